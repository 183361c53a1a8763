"""Benchmarks of the methods and of self-driven particles against vectorised SciPy."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import crowdbench as cb
from tests.benchmarks import baselines
from tests.benchmarks.timing import compare_times, measure_growth, register_case

BASELINE_BY_METHOD = {
    "persistent": baselines.compute_scipy_mcc,
    "mcc": baselines.compute_scipy_mcc,
    "rts": baselines.compute_scipy_rts,
}
TARGET_SPEEDUP = 2


def compute_box_size(point_count):
    """Return the side of a square with the density of 600 points in the default 7x7 square."""
    return 7 * np.sqrt(point_count / 600)


def make_mixed_crowd(point_count, frame_count):
    half_count = point_count // 2
    size = compute_box_size(point_count)
    return cb.simulate.sdp(
        half_count, outliers=half_count, noise=0.3, size=size, frames=frame_count, seed=77
    )


def compute_score(tracks, method):
    return cb.collectiveness(tracks, method=method).score


def time_against_baseline(method, point_count, frame_count):
    tracks = make_mixed_crowd(point_count, frame_count)
    run_method = partial(compute_score, tracks, method)
    run_baseline = partial(BASELINE_BY_METHOD[method], tracks.table)
    assert method == "persistent" or abs(run_method() - run_baseline()) < 1e-6
    size = f"{point_count:,} points, {frame_count} frames"
    return compare_times(
        f"`{method}` from tracks", size, run_method, run_baseline, target=TARGET_SPEEDUP
    )


def time_scaling(method, size, small_shape, large_shape):
    run_small = partial(compute_score, make_mixed_crowd(*small_shape), method)
    run_large = partial(compute_score, make_mixed_crowd(*large_shape), method)
    return measure_growth(f"`{method}`", size, run_small, run_large)


def bind_simulation(simulate, point_count, frame_count):
    size = compute_box_size(point_count)
    return partial(simulate, point_count, size=size, frames=frame_count, noise=0.3)


@register_case
def time_tracks_to_score(temporary_directory):
    for method in BASELINE_BY_METHOD:
        with threadpool_limits(1):
            for point_count, frame_count in [(600, 100), (3000, 30), (100_000, 3)]:
                yield time_against_baseline(method, point_count, frame_count)
            yield time_scaling(method, "10,000 to 100,000 points", (10_000, 3), (100_000, 3))
            yield time_scaling(method, "100 to 1,000 frames", (600, 100), (600, 1000))


@register_case
def time_sdp(temporary_directory):
    for point_count, frame_count in [(600, 200), (100_000, 10)]:
        run_simulator = bind_simulation(cb.simulate.sdp, point_count, frame_count)
        run_baseline = bind_simulation(baselines.simulate_scipy_sdp, point_count, frame_count)
        size = f"{point_count:,} particles, {frame_count} steps"
        yield compare_times("SDP", size, run_simulator, run_baseline, target=TARGET_SPEEDUP)
    run_small = bind_simulation(cb.simulate.sdp, 10_000, 10)
    run_large = bind_simulation(cb.simulate.sdp, 100_000, 10)
    yield measure_growth("SDP", "10,000 to 100,000 particles", run_small, run_large)
