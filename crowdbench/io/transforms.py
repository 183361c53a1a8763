"""Cropping of tracks to a time range or a region, and projection to the ground plane."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_count
from crowdbench.core.options import NonNegative, Positive, validate_arguments
from crowdbench.core.segmented_table import (
    StoredTable,
    get_stored_table,
    iterate_segments,
    map_segments,
)
from crowdbench.core.track_validation import MAX_EXACT_INTEGER
from crowdbench.core.tracks import Tracks, get_pixel_positions
from crowdbench.io.transform_options import parse_homography, parse_region

Region = Annotated[Any, AfterValidator(parse_region)]
Homography = Annotated[Any, AfterValidator(parse_homography)]

ROUNDING_TOLERANCE_FRAMES = 1e-6  # chosen; absorbs the floating-point error of time * fps


@validate_arguments
def reframe(
    tracks: Tracks,
    *,
    start: NonNegative | None = None,
    end: Positive | None = None,
    region: Region | None = None,
    homography: Homography | None = None,
) -> Tracks:
    """Crop tracks in time and space, and transform their coordinates.

    Parameters
    ----------
    tracks
        The tracks to transform.
    start, end
        Seconds after the first frame. `end` is exclusive. Both require the frame rate.
    region
        A rectangle ``(x0, y0, x1, y1)`` or the vertices of a polygon, in the coordinates of the
        image or of the track file.
    homography
        The projection from those coordinates to metres on the ground plane: a 3x3 matrix, four or
        more rows of ``x, y, ground x, ground y`` to which one is fitted, or a text file of either.

    Returns
    -------
    Tracks
        The remaining rows, with notes that count the dropped ones. After a homography, the unit
        is m and the original positions are in ``pixel_x, pixel_y``.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"frame": range(50), "id": 1, "x": range(50), "y": 0})
    >>> reframe(Tracks(table, fps=25), start=1).notes
    ('Dropped 25 rows outside the time range.',)
    """
    if not (start or end) and region is None and homography is None:
        return tracks
    table = get_stored_table(tracks)
    notes = list(tracks.notes)
    if start or end:
        start_index, stop_index = compute_frame_range(start, end, tracks.fps)
        first_frame = next(iterate_segments(table))["frame"].min()
        frame_range = (first_frame + start_index, first_frame + stop_index - 1)
        table = _filter_rows(
            table, lambda rows: rows["frame"].between(*frame_range), "the time range", notes
        )
    if region is not None:
        table = _filter_rows(
            table, partial(_find_points_inside, region=region), "the region", notes
        )
    if homography is None:
        return replace(tracks, table=table, notes=tuple(notes))
    find_ground_points = partial(_find_points_below_horizon, homography=homography)
    table = _filter_rows(table, find_ground_points, "the ground plane, below the horizon", notes)
    table = map_segments(partial(_project_to_ground, homography=homography), table)
    notes.append("Mapped to ground coordinates by a homography.")
    return replace(tracks, table=table, unit="m", box=None, notes=tuple(notes))


def compute_frame_range(
    start: float | None, end: float | None, fps: float | None
) -> tuple[int, int]:
    """Convert `start` and `end`, in seconds, to a half-open range of frame indices at `fps`."""
    if fps is None:
        raise InputError("A time range needs the frame rate. Pass it, as in --fps 25 or fps=25.")
    start = start or 0
    end = end or np.inf
    if start >= end:
        raise InputError(f"The time range from start={start:g} s to end={end:g} s is empty.")
    return _convert_to_frame_index(start, fps), _convert_to_frame_index(end, fps)


def _convert_to_frame_index(time: float, fps: float) -> int:
    """Return the index of the first frame at or after `time`."""
    fractional_index = min(time * fps, MAX_EXACT_INTEGER)
    return int(np.ceil(fractional_index - ROUNDING_TOLERANCE_FRAMES))


def _filter_rows(
    table: StoredTable,
    find_inside: Callable[[pd.DataFrame], np.ndarray | pd.Series],
    description: str,
    notes: list[str],
) -> StoredTable:
    """Keep the rows inside the range named by `description`, and count the others in `notes`."""
    inside_rows = map_segments(lambda rows: rows[find_inside(rows)], table)
    if len(table) and not len(inside_rows):
        segments = iterate_segments(table)
        limits = pd.concat(rows[["frame", "x", "y"]].agg(["min", "max"]) for rows in segments)
        ranges = ", ".join(
            f"{name} {limits[name].min():g} to {limits[name].max():g}" for name in limits
        )
        raise InputError(f"No point lies in {description}. The tracks span {ranges}.")
    if outside_count := len(table) - len(inside_rows):
        notes.append(f"Dropped {format_count(outside_count, 'row')} outside {description}.")
    return inside_rows


def _find_points_inside(table: pd.DataFrame, region: np.ndarray) -> np.ndarray:
    from skimage.measure import points_in_poly  # slow to import

    return points_in_poly(get_pixel_positions(table), region)


def _find_points_below_horizon(table: pd.DataFrame, homography: np.ndarray) -> np.ndarray:
    """Return a mask of the majority side, because the sign of a homography is arbitrary."""
    scales = table[["x", "y"]].to_numpy() @ homography[2, :2] + homography[2, 2]
    is_positive = scales > 0
    is_negative = scales < 0
    return is_positive if is_positive.sum() >= is_negative.sum() else is_negative


def _project_to_ground(table: pd.DataFrame, homography: np.ndarray) -> pd.DataFrame:
    """Map positions by `homography` and velocities by its Jacobian. Keep the pixel positions."""
    homogeneous_positions = table[["x", "y"]].to_numpy() @ homography[:, :2].T + homography[:, 2]
    scales = homogeneous_positions[:, 2:]
    ground_positions = homogeneous_positions[:, :2] / scales
    ground_table = table.copy()
    ground_table[["pixel_x", "pixel_y"]] = get_pixel_positions(table)
    ground_table[["x", "y"]] = ground_positions
    if "vx" in table:
        homogeneous_velocities = table[["vx", "vy"]].to_numpy() @ homography[:, :2].T
        scale_rates = homogeneous_velocities[:, 2:]
        numerator = homogeneous_velocities[:, :2] - ground_positions * scale_rates  # quotient rule
        ground_table[["vx", "vy"]] = numerator / scales
    return ground_table
