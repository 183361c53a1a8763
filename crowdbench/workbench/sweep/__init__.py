"""Experiments: methods and parameters swept over data and seeds, cached and summarised."""
