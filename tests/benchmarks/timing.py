"""Side-by-side timing. A case is a function that takes a temporary directory and yields `Row`s."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

CASES = {}
CPU_TIME_VARIABLE = "BENCHMARK_CPU_TIME"  # set it on a busy machine
MAX_GROWTH = 12  # the permitted factor in time for ten times the input


class Row(NamedTuple):
    """`ours` and `baseline` are in seconds. `target` is the minimum ratio of baseline to ours."""

    work: str
    size: str
    ours: float
    baseline: float | None = None
    target: float | None = None


def register_case(function):
    """Register `function` under its name without the prefix ``time_``."""
    CASES[function.__name__.removeprefix("time_")] = function
    return function


def read_clock():
    """Return the wall time, or with `CPU_TIME_VARIABLE` the CPU time with that of children."""
    if not os.getenv(CPU_TIME_VARIABLE):
        return time.perf_counter()
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure_times(*functions, repeats=3):
    """Return each function's minimum time over interleaved runs, which excludes compiling."""
    durations = [[] for _ in functions]
    for _ in range(repeats):
        for function, function_durations in zip(functions, durations, strict=True):
            start_time = read_clock()
            function()
            function_durations.append(read_clock() - start_time)
    return [min(function_durations) for function_durations in durations]


def compare_times(work, size, ours, baseline, *, target=None, repeats=3):
    """Time the function `ours` beside its `baseline`."""
    return Row(work, size, *measure_times(ours, baseline, repeats=repeats), target)


def measure_growth(work, size, run_small, run_tenfold, *, repeats=3):
    """Time an input ten times as large. The baseline is ten runs of the small input."""
    small_time, tenfold_time = measure_times(run_small, run_tenfold, repeats=repeats)
    return Row(f"Growth: {work}", size, tenfold_time, 10 * small_time, 10 / MAX_GROWTH)


def measure_time(work, size, ours, *, repeats=2):
    """Time a function that has no baseline."""
    return Row(work, size, *measure_times(ours, repeats=repeats))


def make_command(*arguments):
    """Return a function that runs the command line, including its start-up."""
    command = [sys.executable, "-m", "crowdbench", *map(str, arguments)]
    no_cache = {"CROWDBENCH_CACHE": os.devnull} if arguments[0] == "measure" else {}  # unwritable
    return lambda: subprocess.run(
        command, env=os.environ | no_cache, check=True, capture_output=True
    )
