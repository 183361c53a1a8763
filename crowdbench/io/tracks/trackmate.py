"""The spot table that TrackMate exports."""

from itertools import count

import numpy as np
import pandas as pd

from crowdbench.core.messages import format_count
from crowdbench.core.track_validation import REQUIRED_COLUMNS
from crowdbench.io.headers import parse_header_unit
from crowdbench.io.tables import Table
from crowdbench.io.tracks.parsed import ParsedTracks
from crowdbench.io.tracks.times import SECONDS_PER_UNIT, TIME_UNIT_PATTERNS

MAX_LINK_DISTANCE = 1e100  # chosen; keeps the costs finite if a position is infinite


def convert_spots(parsed: ParsedTracks, table: Table) -> ParsedTracks:
    """Return the tracks of a spot table, with a separate id for each branch."""
    spots = parsed.table
    # An uncalibrated image has the time unit "frame".
    time_unit = parse_header_unit(table.header_names, ["spot_time"], TIME_UNIT_PATTERNS)
    if time_unit and spots["spot_time"].max() > 0 and spots["frame"].max() > 0:
        duration_s = spots["spot_time"].max() * SECONDS_PER_UNIT[time_unit]
        parsed = parsed._replace(fps=float(spots["frame"].max() / duration_s))
    parsed = parsed._replace(table=spots.drop(columns="spot_time", errors="ignore"))
    if not set(REQUIRED_COLUMNS) <= set(spots):
        return parsed
    is_untracked = spots[REQUIRED_COLUMNS].isna().any(axis=1)
    parsed = parsed.drop_rows(is_untracked, "spot", "outside any track")
    branches = _split_branches(parsed.table.drop_duplicates())
    if branch_count := branches["id"].nunique() - parsed.table["id"].nunique():
        count_text = format_count(branch_count, "branch")
        parsed = parsed.add_note(f"Assigned a new id to {count_text} where tracks split or merge.")
    return parsed._replace(table=branches)


def _split_branches(spots: pd.DataFrame) -> pd.DataFrame:
    """Assign a new id to each additional branch of a track, such as a cell's second daughter.

    The table omits the links between spots, so consecutive frames are linked by the assignment
    with the minimum total distance.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import
    from scipy.spatial.distance import cdist

    ids = spots["id"].to_numpy().copy()
    positions = spots[["x", "y"]].to_numpy()
    branched_ids = spots["id"][spots.duplicated(["id", "frame"])]
    is_branched = spots["id"].isin(branched_ids).to_numpy()
    branched_rows = np.flatnonzero(is_branched)
    indices_by_id_and_frame = spots[is_branched].groupby(["id", "frame"]).indices
    new_ids = count(spots["id"].max() + 1)

    previous_track_id = None
    previous_rows = np.empty(0, int)
    for (track_id, _), indices in sorted(indices_by_id_and_frame.items()):
        rows = branched_rows[indices]
        if track_id == previous_track_id:
            distances = np.fmin(cdist(positions[previous_rows], positions[rows]), MAX_LINK_DISTANCE)
            previous_matches, current_matches = linear_sum_assignment(distances)
            linked_rows = rows[current_matches]
            ids[linked_rows] = ids[previous_rows[previous_matches]]
        else:
            linked_rows = rows[:1]  # the first spot of a track keeps its id
        for row in np.setdiff1d(rows, linked_rows):
            ids[row] = next(new_ids)
        previous_track_id = track_id
        previous_rows = rows
    return spots.assign(id=ids)
