"""A sweep with two jobs beside one, and from the cache."""

import os
from unittest.mock import patch

import yaml

from crowdbench.io.cache import clear_cache
from tests.benchmarks.timing import Row, make_command, measure_times, register_case

EXPERIMENT = {
    "data": {"source": "mixed_sdp"},
    "methods": ["rts", "mcc"],
    "grid": {"k": [10, 20, 30, 50]},
    "seeds": 30,
    "metrics": ["separation"],
}


@register_case
def time_sweeps(directory):
    """Each time includes starting the command and its workers, and writing the report."""
    path = directory / "study.yaml"

    def run_sweep(jobs=1):
        make_command("run", path, "--out", directory / "out", "--jobs", jobs)()

    def run_uncached(jobs):
        clear_cache("results")
        run_sweep(jobs)

    with patch.dict(os.environ, CROWDBENCH_CACHE=str(directory / "cache")):
        path.write_text(yaml.safe_dump(EXPERIMENT | {"seeds": 1}))
        run_sweep()  # compiles the kernels
        path.write_text(yaml.safe_dump(EXPERIMENT))
        parallel_time, serial_time, cached_time = measure_times(
            lambda: run_uncached(2), lambda: run_uncached(1), run_sweep, repeats=1
        )
    yield Row("`crowdbench run`: two jobs, beside one", "240 runs", parallel_time, serial_time, 1.6)
    yield Row("`crowdbench run` again, beside the first time", "240 runs", cached_time, serial_time)
