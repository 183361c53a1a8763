"""Benchmarks of `track_groups`."""

from dataclasses import replace
from functools import partial

import pandas as pd

import crowdbench as cb
from tests.benchmarks.timing import make_command, measure_growth, measure_time, register_case

TILE_COUNT = 10
TILE_SPACING_M = 20  # chosen: people of different tiles are never neighbours


def tile_tracks(tracks):
    """Return `TILE_COUNT` simultaneous copies of `tracks`, offset along y."""
    table = tracks.table
    tiles = [
        table.assign(id=TILE_COUNT * table["id"] + index, y=table["y"] + TILE_SPACING_M * index)
        for index in range(TILE_COUNT)
    ]
    return replace(tracks, table=pd.concat(tiles))


@register_case
def time_track_groups(temporary_directory):
    """Time the function and the command, and their growth with duration and with crowd size."""
    short_tracks = cb.simulate.plaza(1000, flow=2)
    long_tracks = cb.simulate.plaza(10_000, flow=2)
    tiled_tracks = tile_tracks(short_tracks)
    path = temporary_directory / "tracks.csv"
    long_tracks.table.to_csv(path, index=False)

    run_short = partial(cb.track_groups, short_tracks)
    run_long = partial(cb.track_groups, long_tracks)
    run_tiled = partial(cb.track_groups, tiled_tracks)
    run_command = make_command("track-groups", path, "--unit=m", "--fps=2.5")
    long_size = f"{long_tracks.table['id'].nunique():,} people, {len(long_tracks.table):,} rows"
    tiled_size = f"{len(tiled_tracks.table):,} rows"
    yield measure_time("`track_groups`", long_size, run_long)
    yield measure_time("`crowdbench track-groups`", long_size, run_command)
    yield measure_growth("`track_groups`, ten times as long", long_size, run_short, run_long)
    yield measure_growth("`track_groups`, ten squares at once", tiled_size, run_short, run_tiled)
