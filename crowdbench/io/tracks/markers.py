"""Removal of the rows with which trackers mark a lost individual."""

import numpy as np
import pandas as pd

from crowdbench.io.tracks.parsed import ParsedTracks

MARKER_VALUES = (0, -1, -99, -999, -9999)  # of both x and y
LOST_FLAGS = [1, "1", "1.0", "true", "True", "TRUE"]
MIN_JUMP_RATIO = 3  # chosen; of the steps to and from a marker to the 90th percentile of the others


def drop_lost_rows(parsed: ParsedTracks) -> ParsedTracks:
    """Drop the rows that are flagged as lost, are infinite, or are at a marker such as (0, 0)."""
    if "lost" in parsed.table:
        parsed = parsed.drop_rows(parsed.table["lost"].isin(LOST_FLAGS), "row", "flagged as lost")
        parsed = parsed._replace(table=parsed.table.drop(columns="lost"))
    is_infinite = np.isinf(parsed.table["x"]) | np.isinf(parsed.table["y"])
    parsed = parsed.drop_rows(is_infinite, "row", "with an infinite position")
    x = parsed.table["x"]
    diagonal_values = x[x == parsed.table["y"]]
    for value in MARKER_VALUES:
        if (diagonal_values == value).any():
            is_at_value = (parsed.table["x"] == value) & (parsed.table["y"] == value)
            is_at_value &= ~_find_conflicts(parsed.table, is_at_value)
            if is_at_value.any() and _is_marker(
                parsed.table.assign(is_at_value=is_at_value), value
            ):
                reason = f"at ({value}, {value}), which marks a lost individual"
                parsed = parsed.drop_rows(is_at_value, "row", reason)
    return parsed


def _find_conflicts(table: pd.DataFrame, is_at_value: pd.Series) -> pd.Series:
    """Return a mask of the rows whose frame and id have another position, which is an error."""
    keys = table.filter(["frame", "time", "id"])
    return keys.duplicated(keep=False) & ~keys.assign(mask=is_at_value).duplicated(keep=False)


def _is_marker(table: pd.DataFrame, value: float) -> bool:
    """Return whether tracks jump to the position (`value`, `value`), and do not walk through it."""
    key = "frame" if "frame" in table else "time"
    table = table.dropna(subset=["x", "y"]).reset_index(drop=True)
    marked_rows = table[table["is_at_value"]]
    other_rows = table[~table["is_at_value"]]
    steps = table.sort_values(key).groupby("id")[["x", "y"]].diff()
    is_at_value = table["is_at_value"].astype(float)
    was_at_value = is_at_value.loc[steps.index].groupby(table["id"]).shift()
    lengths = np.hypot(steps["x"], steps["y"]).sort_index()
    end_count = is_at_value + was_at_value  # the ends of each step that are at the value
    jumps = lengths[end_count == 1]
    if len(jumps):
        return jumps.median() > MIN_JUMP_RATIO * lengths[end_count == 0].quantile(0.9)
    is_shared = marked_rows.duplicated(key).any()
    is_outside_scene = (other_rows[["x", "y"]] > value).all(axis=None)
    return len(other_rows) > 0 and (is_shared or is_outside_scene)
