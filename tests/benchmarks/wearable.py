"""Benchmarks of accelerometer data: reading, pairwise disparities and walking groups."""

import json
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd

import crowdbench as cb
from tests.benchmarks.timing import (
    MAX_GROWTH,
    Row,
    compare_times,
    make_command,
    measure_growth,
    measure_time,
    register_case,
)
from tests.wearable import reference

COLUMNS = ["person", "time", "x", "y", "z"]
METHOD_NAMES = ("multiscale", "roggen")
CROWD_DURATION_S = 600
MAX_MEMORY_GB = 2  # the target in docs/speed.md
LARGE_CROWD_RATE_HZ = 25  # 10,000 people then have 150 million samples, in 5 GB

# It runs in a process of its own, and prints the seconds, the peak bytes and the accuracy.
CROWD_SCRIPT = """
import json, resource, sys
import crowdbench as cb
from tests.benchmarks.timing import read_clock

method, simulation_options = json.loads(sys.argv[1])
recording = cb.simulate.walks(**simulation_options)
start_time = read_clock()
groups = cb.walking_groups(recording, method=method, radius=30)
groups.overall, groups.membership, groups.links
elapsed_seconds = read_clock() - start_time
bytes_per_unit = 1 if sys.platform == "darwin" else 1024
peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit
print(elapsed_seconds, peak_bytes, cb.evaluate.placed_correctly(groups))
"""


def measure_crowd(method, person_count, **options):
    """Return the seconds, the peak gigabytes with the samples, and the assignment accuracy."""
    sizes = [2, 3, 5] * (7 * person_count // 100)
    options |= {"sizes": sizes, "alone": person_count - sum(sizes), "seconds": CROWD_DURATION_S}
    arguments = json.dumps([method, options | {"seed": 71}])
    output = subprocess.check_output([sys.executable, "-c", CROWD_SCRIPT, arguments])
    elapsed_seconds, peak_bytes, accuracy = map(float, output.split())
    return elapsed_seconds, peak_bytes / 1e9, accuracy


def simulate_groups_of_five(person_count, seconds):
    return cb.simulate.walks(sizes=[5] * (person_count // 5), seconds=seconds, seed=70)


def detect_groups(recording, method):
    groups = cb.walking_groups(recording, method=method)
    return groups.overall, groups.membership


def compute_disparities(recording):
    return cb.walking_groups(recording, method="roggen").disparities


def compute_reference_disparities(recording, rate):
    variances = reference.compute_variance(recording.table, rate=rate)
    return reference.compute_disparities(variances, rate=rate)


def write_recording(recording, path):
    recording.table[COLUMNS].to_csv(path, index=False)
    return path


@register_case
def time_pair_disparities(temporary_directory):
    """Time the chain from samples to disparities, against `scipy.signal.correlate`.

    The baseline has either 4 frames per second, which gives the same result, or the paper's 64.
    """
    for person_count, seconds, rate in [(10, 400, 64), (10, 400, 4), (50, 120, 4)]:
        recording = simulate_groups_of_five(person_count, seconds)
        size = f"{person_count} people, {seconds} s; baseline at {rate} frames per second"
        run_method = partial(compute_disparities, recording)
        run_baseline = partial(compute_reference_disparities, recording, rate)
        yield compare_times("Pair disparities", size, run_method, run_baseline, target=50)


@register_case
def time_thousand_walkers(temporary_directory):
    """Time a large crowd against real time. The peak memory includes the samples."""
    for method in METHOD_NAMES:
        elapsed_seconds, peak_gb, _ = measure_crowd(method, 1000)
        size = f"1,000 people, {CROWD_DURATION_S} s, with the timeline; {peak_gb:.2f} GB"
        if peak_gb > MAX_MEMORY_GB:
            size += f", **over {MAX_MEMORY_GB} GB**"
        yield Row(f"Walking groups by `{method}`", size, elapsed_seconds, CROWD_DURATION_S, 10)


@register_case
def time_ten_thousand_walkers(temporary_directory):
    """Time a crowd with positions against real time, and against a tenth of it in the same area."""
    options = {"rate": LARGE_CROWD_RATE_HZ, "sensors": ["position"]}
    for method in METHOD_NAMES:
        work = f"walking groups by `{method}`, with positions"
        durations = []
        for person_count in (1000, 10_000):
            elapsed_seconds, peak_gb, accuracy = measure_crowd(method, person_count, **options)
            size = f"{person_count:,} people; {peak_gb:.2f} GB; accuracy {accuracy:.3f}"
            yield Row(work.capitalize(), size, elapsed_seconds, CROWD_DURATION_S, 1)
            durations.append(elapsed_seconds)
        size = "1,000 to 10,000 people"
        yield Row(f"Growth: {work}", size, durations[1], 10 * durations[0], 10 / MAX_GROWTH)


@register_case
def time_read_recording(temporary_directory):
    """Time three layouts of a sensor table, against `pandas.read_csv`."""
    table = simulate_groups_of_five(20, 1200).table[COLUMNS]
    table = table.astype(dict.fromkeys("xyz", float)).round(6)
    single_person = table.drop(columns="person").assign(time=np.arange(len(table)) / 100)
    timestamps = pd.to_datetime(1.7e9 + single_person["time"], unit="s").dt.round("ms")
    phyphox_columns = ["Time (s)", *(f"Acceleration {axis} (m/s^2)" for axis in "xyz")]
    table_by_layout = {
        "long table": table,
        "phyphox": single_person.set_axis(phyphox_columns, axis=1),
        "timestamps as text": single_person.assign(time=timestamps),
    }
    path = temporary_directory / "walk.csv"
    for layout, layout_table in table_by_layout.items():
        layout_table.to_csv(path, index=False)
        date_columns = list(layout_table.select_dtypes("datetime"))
        run_reader = partial(cb.read_recording, path)
        run_baseline = partial(pd.read_csv, path, parse_dates=date_columns)
        size = f"{layout}, {len(table):,} rows"
        yield compare_times("Reading sensors", size, run_reader, run_baseline, target=0.5)


@register_case
def time_walking_growth(temporary_directory):
    """Time the growth with duration and with crowd size."""
    short_recording = simulate_groups_of_five(10, 600)
    long_recording = simulate_groups_of_five(10, 6000)
    for method in METHOD_NAMES:
        run_short = partial(detect_groups, short_recording, method)
        run_long = partial(detect_groups, long_recording, method)
        yield measure_growth(
            f"`{method}`", "10 people, 600 s to 6,000 s", run_short, run_long, repeats=2
        )

    run_small = partial(cb.wearable.multiscale, simulate_groups_of_five(20, 120))
    run_large = partial(cb.wearable.multiscale, simulate_groups_of_five(200, 120))
    yield measure_growth("individual behaviours", "20 to 200 people", run_small, run_large)

    short_path = write_recording(short_recording, temporary_directory / "short.csv")
    long_path = write_recording(long_recording, temporary_directory / "long.csv")
    read_short = partial(cb.read_recording, short_path)
    read_long = partial(cb.read_recording, long_path)
    size = f"to {len(long_recording.table):,} rows"
    yield measure_growth("reading sensors", size, read_short, read_long, repeats=2)


@register_case
def time_walking_groups(temporary_directory):
    """Time the function and the command on a typical recording."""
    recording = simulate_groups_of_five(10, 600)
    size = "10 people, 600 s"
    path = write_recording(recording, temporary_directory / "walk.csv")
    run_function = partial(detect_groups, recording, "multiscale")
    run_with_output = make_command("groups", path, "--out", temporary_directory / "results")
    yield measure_time("`multiscale`, with the timeline", size, run_function)
    yield measure_time("`crowdbench groups`", size, make_command("groups", path))
    yield measure_time("`crowdbench groups --out`", size, run_with_output)
