"""Detection of tracks whose third coordinate is motion, and not a person's height."""

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError

# All are chosen. A spread is a standard deviation.
MAX_SPREAD_RATIO = 0.3  # of z to x, y within tracks; z then has 8 % of the variance
MAX_SCENE_RATIO = 0.1  # of the spread of z within tracks to that of all x, y
MAX_DRIFT_FRACTION = 0.7  # of the variance of z that the means of a track's segments explain
SEGMENT_COUNT = 4  # per track
SAMPLE_TRACK_COUNT = 100
SAMPLE_ROW_COUNT = 100_000  # a larger table is tested on a sample of its tracks
MAX_COORDINATE = 1e100  # clipping to it prevents overflow


def check_planar_motion(table: pd.DataFrame) -> None:
    """Raise `InputError` if the column ``z`` of `table`, with ``frame, id, x, y``, is motion.

    It is motion if it varies within tracks by an amount comparable to x and y, and either drifts
    or covers a substantial part of the scene. A height is constant, or oscillates by centimetres.
    """
    z = pd.to_numeric(table["z"], errors="coerce").astype(float)
    if not z.max() > z.min():
        return
    points = _sample_tracks(table[["frame", "id", "x", "y"]].assign(z=z))
    coordinates = points[["x", "y", "z"]].astype(float).clip(-MAX_COORDINATE, MAX_COORDINATE)
    ids, _ = pd.factorize(points["id"])
    deviations = coordinates - coordinates.groupby(ids).transform("mean")
    variances = (deviations**2).mean()
    vertical_variance = variances["z"]
    horizontal_variance = variances["x"] + variances["y"]
    is_constant = (coordinates["z"].groupby(ids).nunique() <= 1).all()
    if is_constant or vertical_variance <= MAX_SPREAD_RATIO**2 * horizontal_variance:
        return

    segments = np.ceil(points["frame"].groupby(ids).rank(pct=True) * SEGMENT_COUNT)
    drift = deviations["z"].groupby([ids, segments]).transform("mean")
    is_drifting = (drift**2).mean() > MAX_DRIFT_FRACTION * vertical_variance
    scene_variance = coordinates[["x", "y"]].var().sum()
    if is_drifting or vertical_variance > MAX_SCENE_RATIO**2 * scene_variance:
        raise InputError(
            f"the tracks move in three dimensions (within a track, z varies by "
            f"{vertical_variance**0.5:.3g} and x, y by {horizontal_variance**0.5:.3g}), and only "
            "motion in a plane is measured. Choose the plane: for a file, specify both axes, as in "
            "--column x=x --column y=z or columns={'x': 'x', 'y': 'z'} (by number without a "
            "header); for a DataFrame, put them in x and y and drop z."
        )


def _sample_tracks(points: pd.DataFrame) -> pd.DataFrame:
    """Return the complete, finite rows of evenly spaced tracks."""
    if len(points) > SAMPLE_ROW_COUNT:
        ids = points["id"].unique()
        track_count = np.clip(len(ids) * SAMPLE_ROW_COUNT // len(points), 10, SAMPLE_TRACK_COUNT)
        points = points[points["id"].isin(ids[:: max(len(ids) // track_count, 1)])]
    is_finite = np.isfinite(points[["x", "y", "z"]].astype(float)).all(axis=1)
    return points[is_finite].dropna().reset_index(drop=True)
