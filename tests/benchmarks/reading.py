"""The time to read track files, relative to `pandas.read_csv` on the same rows as standard CSV."""

from functools import partial

import numpy as np
import pandas as pd

import crowdbench as cb
from tests.benchmarks.timing import compare_times, measure_growth, register_case

ROW_COUNT = 2_000_000
SMALL_ROW_COUNT = ROW_COUNT // 10
TRACK_LENGTH_FRAMES = 100
MIN_SPEED_RATIO = 0.5  # chosen; relative to pandas, which neither validates nor sorts


def generate_random_walks(row_count, seed=0):
    """Return tracks with random start frames, ordered by id as a tracker writes them."""
    rng = np.random.default_rng(seed)
    track_count = row_count // TRACK_LENGTH_FRAMES
    start_frames = rng.integers(1, max(track_count // 10, 2), (track_count, 1))
    start_positions = rng.uniform(100, 900, (track_count, 1, 2))
    steps = rng.normal(size=(track_count, TRACK_LENGTH_FRAMES, 2))
    frames = start_frames + np.arange(TRACK_LENGTH_FRAMES)
    positions = start_positions + steps.cumsum(axis=1)
    x, y = positions.reshape(-1, 2).round(3).T
    ids = np.repeat(np.arange(track_count) + 1, TRACK_LENGTH_FRAMES)
    return pd.DataFrame({"frame": frames.ravel(), "id": ids, "x": x, "y": y})


def write_csv(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


def write_gklt(table, path):
    tracks = table[["x", "y", "frame"]].to_numpy().reshape(-1, TRACK_LENGTH_FRAMES * 3).tolist()
    line_template = f"{TRACK_LENGTH_FRAMES}\t" + "({},{},{})" * TRACK_LENGTH_FRAMES + "\n"
    path.write_text("".join(line_template.format(*track) for track in tracks))
    return path


def compare_with_pandas(title, path, baseline_path):
    read_tracks = partial(cb.read_tracks, path)
    read_baseline = partial(pd.read_csv, baseline_path)
    return compare_times(
        title, f"{ROW_COUNT:,} rows", read_tracks, read_baseline, target=MIN_SPEED_RATIO
    )


def measure_scaling(title, small_path, large_path):
    read_small = partial(cb.read_tracks, small_path)
    read_large = partial(cb.read_tracks, large_path)
    return measure_growth(
        title, f"{SMALL_ROW_COUNT:,} to {ROW_COUNT:,} rows", read_small, read_large
    )


@register_case
def time_read_track_table(directory):
    table = generate_random_walks(ROW_COUNT)
    csv_path = write_csv(table, directory / "standard.csv")
    yield compare_with_pandas("Read tracks: CSV", csv_path, csv_path)

    path = write_csv(
        table, directory / "semicolon.csv", sep=";", decimal=",", lineterminator="\r\n"
    )
    yield compare_with_pandas("Read tracks: semicolons, decimal commas", path, csv_path)

    path = write_csv(table, directory / "headerless.txt", sep=" ", header=False)
    yield compare_with_pandas("Read tracks: spaces, no header", path, csv_path)

    path = write_csv(table.assign(id="p" + table["id"].astype(str)), directory / "text_ids.csv")
    yield compare_with_pandas("Read tracks: text ids", path, path)

    small_path = write_csv(generate_random_walks(SMALL_ROW_COUNT), directory / "small.csv")
    yield measure_scaling("read CSV", small_path, csv_path)


@register_case
def time_read_gklt_text(directory):
    table = generate_random_walks(ROW_COUNT).astype(int)
    gklt_path = write_gklt(table, directory / "large.txt")
    csv_path = write_csv(table, directory / "standard.csv")
    yield compare_with_pandas("Read tracks: gKLT text", gklt_path, csv_path)

    small_table = generate_random_walks(SMALL_ROW_COUNT).astype(int)
    small_path = write_gklt(small_table, directory / "small.txt")
    yield measure_scaling("read gKLT text", small_path, gklt_path)
