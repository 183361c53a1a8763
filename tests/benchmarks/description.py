"""Benchmarks of `describe_crowd` from tracks, and of `detect_behaviours`."""

from functools import partial

import crowdbench as cb
from tests.benchmarks.timing import (
    compare_times,
    make_command,
    measure_growth,
    measure_time,
    register_case,
)


def describe_tracks(tracks):
    description = cb.describe_crowd(tracks)
    return description.overview, description.flows


@register_case
def time_describe(directory):
    """Time the description beside the score that it includes, and its growth."""
    simulate = partial(cb.simulate.ideal_crowd, "counterflow", seed=80)
    small_tracks = simulate(frames=250)
    larger_tracks = {
        "100 people, 2,500 frames": simulate(frames=2500),
        "1,000 people, 250 frames": simulate(frames=250, people=1000),
    }
    run_small = partial(describe_tracks, small_tracks)
    yield measure_time("`describe_crowd`", "100 people, 250 frames", run_small)
    for size, tracks in larger_tracks.items():
        run_large = partial(describe_tracks, tracks)
        run_score = partial(cb.collectiveness, tracks)
        yield compare_times(
            "`describe_crowd`, beside the score", size, run_large, run_score, repeats=2
        )
        yield measure_growth("`describe_crowd`", size, run_small, run_large, repeats=2)

    path = directory / "tracks.parquet"
    cb.save_tracks(small_tracks, path)
    yield measure_time(
        "`crowdbench describe`", "100 people, 250 frames", make_command("describe", path)
    )


@register_case
def time_behaviours(directory):
    """Time the growth with duration and with the number of people who are impeded at once."""
    for simulate in (cb.simulate.queue, cb.simulate.clogging):
        work = f"`detect_behaviours`, {simulate.__name__}"
        run_small, run_long, run_large = (
            partial(cb.detect_behaviours, simulate(people=person_count, seconds=seconds))
            for person_count, seconds in [(50, 120), (50, 1200), (500, 120)]
        )
        yield measure_time(work, "50 people, 120 s", run_small)
        yield measure_growth(work, "to 1,200 s", run_small, run_long, repeats=1)
        yield measure_growth(work, "to 500 people", run_small, run_large, repeats=1)
