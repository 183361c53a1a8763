"""Conversion of tracks with times to frames that all individuals share."""

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.tables import reject_rows
from crowdbench.core.track_validation import MAX_EXACT_INTEGER, check_row_count
from crowdbench.io.sensors.formats import TIME_UNIT_PATTERNS as SENSOR_TIME_UNIT_PATTERNS
from crowdbench.io.sensors.timestamps import TICKS_PER_SECOND, find_unix_time_unit
from crowdbench.io.tracks.parsed import ParsedTracks, TrackOptions

SECONDS_PER_UNIT = {unit: 1 / ticks for unit, ticks in TICKS_PER_SECOND.items()} | {
    "min": 60,
    "h": 3600,
}
TIME_UNIT_PATTERNS = SENSOR_TIME_UNIT_PATTERNS | {"min": "min|minutes", "h": "h|hours"}
# All are chosen.
MAX_ASSUMED_INTERVAL_S = 10  # times without a unit and with a longer interval may be milliseconds
MAX_PHASE_ERROR = 0.1  # in intervals; samples this close to the common times are not interpolated
MAX_GAP_INTERVALS = 2.5  # of a track's own interval, so one missing sample is bridged
ROUNDING_TOLERANCE = 1e-4  # in intervals
FPS_DIGITS = 6


def convert_times_to_frames(
    parsed: ParsedTracks, options: TrackOptions, *, origin_s: float | None = None
) -> ParsedTracks:
    """Replace the column ``time`` by ``frame``, which is 0 at `origin_s` or the earliest time.

    The frames are one median sampling interval apart, rounded to frame numbers if the frame rate
    is known. Positions are interpolated unless they were sampled at those times.
    """
    table = parsed.table
    reject_rows(table["time"], ~np.isfinite(table["time"]), "is missing or infinite")
    reject_rows(table["id"], table["id"].isna(), "is missing")
    if table.empty:
        return parsed._replace(table=table.rename(columns={"time": "frame"}))
    id_codes, _ = pd.factorize(table["id"])
    raw_times = table["time"].to_numpy(float)
    order = np.lexsort((raw_times, id_codes))
    is_continued = np.diff(id_codes[order]) == 0
    raw_interval = _estimate_interval(np.diff(raw_times[order])[is_continued])
    unit = options.time_unit or parsed.time_unit or _infer_unit(raw_times, raw_interval, options)
    if unit is None:
        parsed = parsed.add_note("The times are consecutive whole numbers, and are read as frames.")
        return parsed._replace(table=table.rename(columns={"time": "frame"}))

    seconds_per_unit = SECONDS_PER_UNIT[unit]
    interval_s = raw_interval * seconds_per_unit
    fps = options.fps or parsed.fps or 1 / interval_s
    origin = raw_times.min() if origin_s is None else origin_s / seconds_per_unit
    frames = (raw_times - origin) * seconds_per_unit * fps
    if not max(np.abs(frames).max(), interval_s * fps) < MAX_EXACT_INTEGER:
        raise InputError(f"the times span too many frames at fps={fps:g}.")
    frame_step = max(round(interval_s * fps), 1)
    first_frame = np.round(frames.min())
    ticks = (frames - first_frame) / frame_step
    table = table.drop(columns="time")
    is_synchronous = np.abs(ticks - ticks.round()).max() < MAX_PHASE_ERROR
    if is_synchronous and interval_s * fps > 1 - MAX_PHASE_ERROR:
        table = table.assign(frame=ticks.round())
    else:
        table = _interpolate_tracks(table.assign(frame=ticks).iloc[order], id_codes[order])
        parsed = parsed.add_note(f"Interpolated to common times, {frame_step / fps:.4g} s apart.")
    table["frame"] = (first_frame + table["frame"] * frame_step).astype("int64")
    return parsed._replace(table=table, fps=float(f"{fps:.{FPS_DIGITS}g}"), first_frame=0)


def _estimate_interval(intervals: np.ndarray) -> float:
    """Return the mean of the intervals near the median, in which rounding errors cancel."""
    intervals = intervals[intervals > 0]
    if not len(intervals):
        raise InputError("no individual has two samples at different times.")
    median = np.quantile(intervals, 0.5, method="lower")
    return float(intervals[np.abs(intervals / median - 1) < 0.5].mean())


def _infer_unit(times: np.ndarray, interval: float, options: TrackOptions) -> str | None:
    """Return the unit of `times`, or None if they are frame numbers."""
    if unix_unit := find_unix_time_unit(times):
        return unix_unit
    has_fractions = (times % 1 > 0).any()
    if "time" in options.columns or (has_fractions and interval <= MAX_ASSUMED_INTERVAL_S):
        return "s"
    if interval == 1:
        return None
    raise InputError(
        f"the times have no unit, and are {interval:g} apart. Specify it with --time-unit or "
        "time_unit= (s, ms, us, ns, min or h), or specify their column as frame."
    )


def _interpolate_tracks(table: pd.DataFrame, id_codes: np.ndarray) -> pd.DataFrame:
    """Interpolate `table`, sorted by id and a fractional ``frame``, at whole frames."""
    is_kept = (table[["x", "y"]].notna().all(axis=1) & ~table.duplicated()).to_numpy()
    table = table[is_kept]
    id_codes = id_codes[is_kept]
    reject_rows(table["id"], table.duplicated(["id", "frame"]), "has two positions at one time")
    ticks = table["frame"].to_numpy()
    gaps = np.diff(ticks, append=np.nan)
    gaps[np.diff(id_codes, append=-1) != 0] = np.nan
    track_intervals = pd.Series(gaps).groupby(id_codes).transform("quantile", 0.5, "lower")
    is_bridged = gaps <= MAX_GAP_INTERVALS * np.fmax(track_intervals.to_numpy(), 1)

    first_ticks = np.ceil(ticks - ROUNDING_TOLERANCE)
    last_sample_stops = np.floor(ticks + ROUNDING_TOLERANCE) + 1
    stop_ticks = np.where(is_bridged, np.roll(first_ticks, -1), last_sample_stops)
    counts = (stop_ticks - first_ticks).astype(np.int64)
    check_row_count(int(counts.sum(dtype=float)))
    rows = np.repeat(np.arange(len(table)), counts)
    new_ticks = first_ticks[rows] + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    weights = np.where(is_bridged[rows], (new_ticks - ticks[rows]) / gaps[rows], 0)
    names = table.columns.difference(["id", "frame"], sort=False)
    values = table[names].to_numpy(float)
    next_rows = rows + is_bridged[rows]
    result = table.iloc[rows].assign(frame=new_ticks)
    result[names] = values[rows] + weights[:, None] * (values[next_rows] - values[rows])
    return result
