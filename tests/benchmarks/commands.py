"""The time of whole processes: a small measurement, its output, and ``crowdbench benchmark``."""

import os
import subprocess
import sys
from functools import partial
from unittest.mock import patch

import crowdbench as cb
from tests.benchmarks.timing import (
    Row,
    compare_times,
    make_command,
    measure_times,
    register_case,
)

SMALL_SIZE = "100 people, 100 frames"
BENCHMARK_TASKS = ["track-groups", "walking-groups", "regimes"]  # those without a video


@register_case
def time_small_commands(directory):
    """Time each command beside a process that only imports pandas, which every command needs."""
    path = directory / "tracks.csv"
    cb.simulate.ideal_crowd("counterflow", frames=100).table.to_csv(path, index=False)
    import_pandas = partial(subprocess.run, [sys.executable, "-c", "import pandas"], check=True)
    for name in ("measure", "describe", "track-groups"):
        run_command = make_command(name, path, "--unit=m", "--fps=25")
        work = f"`crowdbench {name}`, beside `import pandas`"
        yield compare_times(work, SMALL_SIZE, run_command, import_pandas, repeats=5)

    arguments = ["measure", path, "--out", directory / "out"]
    run_commands = [make_command(*arguments, "--no-overlay"), make_command(*arguments)]
    yield compare_times("`--out --no-overlay`, beside `--out`", SMALL_SIZE, *run_commands)


@register_case
def time_benchmark_command(directory):
    """Time tasks with an empty cache and from the cache. Absent data sets are skipped."""
    with patch.dict(os.environ, CROWDBENCH_CACHE=str(directory), CROWDBENCH_OFFLINE="1"):
        for task in BENCHMARK_TASKS:
            run_command = make_command("benchmark", task)
            first_time, cached_time = measure_times(run_command, run_command, repeats=1)
            yield Row("`crowdbench benchmark`", task, first_time)
            yield Row("`crowdbench benchmark` again", task, cached_time, first_time)
