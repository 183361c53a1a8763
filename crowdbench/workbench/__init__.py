"""The executor, batches, sweeps, notebooks and the command line."""
