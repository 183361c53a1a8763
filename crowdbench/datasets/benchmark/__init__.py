"""The inputs of the benchmark's tasks, as tables that an experiment takes as its data."""
