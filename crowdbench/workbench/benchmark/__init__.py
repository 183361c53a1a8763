"""The benchmark: the experiments in ``experiments/benchmark/``, and their joint summary."""
