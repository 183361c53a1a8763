"""Averages over parts of the scene: the cells of a map, and a user's regions frame by frame."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from skimage.measure import points_in_poly

from crowdbench.core.errors import InputError
from crowdbench.core.tracks import Tracks
from crowdbench.motion.segments import get_length_scale, remove_velocity_columns
from crowdbench.motion.smoothing import remove_jumps, smooth_motion

# All values are chosen.
VELOCITY_WINDOW_S = 1
CELLS_PER_SIDE = 20  # of the scene's longer side, by default
MAX_CELLS_PER_SIDE = 1000

MEAN_COLUMNS = ["collectiveness", "vx", "vy", "speed"]


def build_point_table(tracks: Tracks, scored_points: pd.DataFrame) -> pd.DataFrame:
    """Return ``frame, x, y, fraction`` and the `MEAN_COLUMNS`, or NaN, of each row of `tracks`.

    Lengths are in metres, and velocities per second, where `tracks` have the unit and the rate.
    """
    tracks = remove_velocity_columns(tracks)
    step_velocity = remove_jumps(tracks)
    motion = smooth_motion(tracks, step_velocity, VELOCITY_WINDOW_S)
    scale = get_length_scale(tracks)
    velocity = motion.velocity * scale * (tracks.fps or 1)
    velocity[np.isnan(step_velocity).any(axis=1) & ~velocity.any(axis=1)] = np.nan
    table = tracks.table[["frame", "id", "x", "y"]]
    table = table.assign(
        **table[["x", "y"]] * scale,
        vx=velocity[:, 0],
        vy=velocity[:, 1],
        speed=np.hypot(*velocity.T),
        fraction=motion.fraction,
    )
    scores = scored_points[["frame", "id", "collectiveness"]].drop_duplicates(["frame", "id"])
    return table.merge(scores, how="left", on=["frame", "id"])


def average_in_cells(points: pd.DataFrame, cell_size: float | None) -> pd.DataFrame:
    """Return the centre and the means of each occupied square cell, and its mean ``count``."""
    positions = points[["x", "y"]]
    side = (positions.max() - positions.min()).max()
    if cell_size is None:
        cell_size = side / CELLS_PER_SIDE if side > 0 else 1.0
    if side > MAX_CELLS_PER_SIDE * cell_size:
        raise InputError(
            f"cell_size={cell_size:g} gives more than {MAX_CELLS_PER_SIDE} cells along the "
            f"scene's side of {side:g}."
        )
    centres = (positions // cell_size + 0.5) * cell_size
    cells = _average_groups(points, [centres["x"], centres["y"]]).reset_index()
    return cells.assign(count=cells["count"] / points["frame"].nunique(), cell_size=cell_size)


def average_in_regions(points: pd.DataFrame, polygons: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return the means, the ``count`` and the ``density`` in each of `polygons` in each frame."""
    positions = points[["x", "y"]].to_numpy()
    frames = pd.Index(points["frame"].unique(), name="frame")
    tables = []
    for name, vertices in polygons.items():
        _check_overlap(name, vertices, positions)
        x, y = (vertices - vertices[0]).T
        area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2  # the shoelace formula
        if not area > 0:
            raise InputError(f"The region {name!r} has no area: {vertices.tolist()}.")
        inside = points[points_in_poly(positions, vertices)]
        table = _average_groups(inside, [inside["frame"]]).reindex(frames).fillna({"count": 0})
        tables.append(table.assign(region=name, density=table["count"] / area).reset_index())
    return pd.concat(tables, ignore_index=True)


def _average_groups(points: pd.DataFrame, keys: list[pd.Series]) -> pd.DataFrame:
    """Return each group's `MEAN_COLUMNS` per individual, and its ``count`` of individuals."""
    values = points[MEAN_COLUMNS].astype(float)
    sums = values.mul(points["fraction"], axis=0).groupby(keys).sum()
    weights = values.notna().mul(points["fraction"], axis=0).groupby(keys).sum()
    return (sums / weights).assign(count=points["fraction"].groupby(keys).sum())


def _check_overlap(name: str, vertices: np.ndarray, positions: np.ndarray) -> None:
    """Raise `InputError` for a region beside the scene, which suggests another unit."""
    if not len(positions):
        return
    lower = positions.min(axis=0)
    upper = positions.max(axis=0)
    if (vertices.min(axis=0) > upper).any() or (vertices.max(axis=0) < lower).any():
        raise InputError(
            f"The region {name!r} lies outside the tracks, whose x is {lower[0]:g} to {upper[0]:g} "
            f"and y is {lower[1]:g} to {upper[1]:g}. Regions are in metres if the unit converts."
        )
