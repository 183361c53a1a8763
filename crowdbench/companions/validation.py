"""Validation of the tracks, and of the tables that a user passes from one stage to the next."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from crowdbench.companions.resampling import convert_tracks_to_metres
from crowdbench.core.errors import InputError
from crowdbench.core.tables import check_columns
from crowdbench.core.tracks import Tracks

MIN_BODY_DISTANCE_M = 0.2  # chosen: the centres of two heads are rarely closer, even in a crush
MAX_OVERLAP_FRACTION = 0.25  # chosen: of the positions, allowing for errors of annotation
MAX_CHECKED_FRAME_COUNT = 200
TRACKER_NOTE_PATTERN = re.compile(r"Tracked \d+ frames of ")  # saved tracks keep their notes


def check_one_track_per_person(tracks: Tracks) -> None:
    """Raise `InputError` if `tracks` are feature points, or too close to be different people."""
    if isinstance(tracks, Tracks) and any(map(TRACKER_NOTE_PATTERN.match, tracks.notes)):
        raise InputError(
            "Group detection needs one track per person, and these tracks are the feature points "
            "of track_video, several per person. Use the tracks of a person detector."
        )
    table = convert_tracks_to_metres(tracks)
    frames = table["frame"].unique()
    checked_frames = frames[:: len(frames) // MAX_CHECKED_FRAME_COUNT + 1]
    rows = table[table["frame"].isin(checked_frames)]
    # The third coordinate puts the rows of different frames beyond the search radius.
    points = np.c_[rows[["x", "y"]], pd.factorize(rows["frame"])[0]]
    distances, _ = KDTree(points).query(points, [2], distance_upper_bound=MIN_BODY_DISTANCE_M)
    overlap_count = np.isfinite(distances).sum()
    if overlap_count > MAX_OVERLAP_FRACTION * len(rows):
        raise InputError(
            f"Group detection needs one track per person, but {overlap_count / len(rows):.0%} of "
            f"the positions are within {MIN_BODY_DISTANCE_M} m of another track. Check the unit "
            f"({tracks.unit}), and that the tracks are people and not feature points."
        )


def check_table(name: str, table: object, column_names: Iterable[str]) -> None:
    """Raise an `InputError` about the argument `name` unless `table` has all `column_names`."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame, got {type(table).__name__}.")
    check_columns(table, column_names, f"The argument {name!r}")
