"""Synthetic tracks with known groups, shared by the tests of `crowdbench.companions`."""

import numpy as np
import pandas as pd

import crowdbench as cb


def make_tracks(*, fps=2.5, seconds=12, **paths):
    """Return a track for each of `paths`, which maps time to x + iy, or to NaN for no sample."""
    frames = np.arange(round(seconds * fps))
    tables = []
    for name, path in paths.items():
        positions = path(frames / fps) + 0j
        columns = {"frame": frames, "id": name, "x": positions.real, "y": positions.imag}
        tables.append(pd.DataFrame(columns))
    return cb.Tracks(pd.concat(tables), fps=fps, unit="m")


def make_street(fps=2.5):
    """Return the group of ann and bob, whose track has a gap, and four people who are alone."""
    return make_tracks(
        fps=fps,
        ann=lambda t: 1.2 * t,
        bob=lambda t: np.where(abs(t - 6) < 1, np.nan, 1.2 * t + 0.7j),
        oncoming=lambda t: 14 - 1.2 * t - 0.7j,
        overtaking=lambda t: 1.9 * t - 4 + 1.4j,
        parallel=lambda t: 1.2 * t + 5j,
        single_sample=lambda t: np.where(t == 0, 0.4j, np.nan),
    )


def make_label_table(labels):
    """Return ``id, group`` with the ids 0, 1, …."""
    return pd.DataFrame({"id": range(len(labels)), "group": labels})
