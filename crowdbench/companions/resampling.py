"""Resampling of tracks to one time grid, in metres and seconds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.tracks import Tracks

OPERATION_NAME = "Group detection"  # the subject of error messages
SAMPLE_INTERVAL_S = 0.4  # that of the ETH and UCY annotations
MAX_GAP_S = 4.0  # chosen: a gap up to this length is interpolated linearly
MAX_MEDIAN_SPEED_M_S = 8.0  # chosen: a higher speed indicates a wrong unit or frame rate
MAX_EXTRAPOLATION_INTERVALS = 0.25  # chosen: beyond either end of a segment
SEGMENT_PADDING_INTERVALS = 3  # keeps consecutive segments from overlapping on the joint axis
ROUNDING_TOLERANCE = 1e-9


@dataclass(frozen=True)
class ResampledTracks:
    """One row per person and grid time, sorted by person and time.

    Vectors are complex numbers, x + iy.

    Parameters
    ----------
    ids
        The sorted ids of the tracks.
    person_indices
        Each row's index into `ids`.
    time_indices
        Each row's time, in multiples of `SAMPLE_INTERVAL_S`.
    positions
        Each row's position, in m.
    velocities
        Each row's velocity, in m/s.
    """

    ids: pd.Index
    person_indices: np.ndarray
    time_indices: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray

    def count_longer_track_rows(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the row count of the longer track of each pair of people `first` and `second`."""
        row_counts = np.bincount(self.person_indices)
        return np.maximum(row_counts[first], row_counts[second])


def resample_tracks(tracks: Tracks, *, velocity_window_s: float = 2.0) -> ResampledTracks:
    """Resample `tracks` to the grid. A velocity is a central difference over `velocity_window_s`.

    Each track is split into segments at gaps of more than `MAX_GAP_S`. All times in this function
    are in units of `SAMPLE_INTERVAL_S`.
    """
    ids, person_indices, times, positions = _average_within_intervals(tracks)
    is_same_person = np.diff(person_indices) == 0
    step_seconds = SAMPLE_INTERVAL_S * np.diff(times)
    step_metres = np.abs(np.diff(positions))
    _check_scale(tracks, step_seconds[is_same_person], step_metres[is_same_person])

    is_continued = is_same_person & (step_seconds <= MAX_GAP_S + ROUNDING_TOLERANCE)
    start_rows = np.flatnonzero(np.r_[True, ~is_continued])
    end_rows = np.r_[start_rows[1:], len(times)] - 1
    first_indices = np.ceil(times[start_rows] - MAX_EXTRAPOLATION_INTERVALS).astype(int)
    last_indices = np.floor(times[end_rows] + MAX_EXTRAPOLATION_INTERVALS).astype(int)
    segment_indices, time_indices = concatenate_ranges(first_indices, last_indices + 1)

    # The segments are concatenated on one time axis, so that one np.interp call handles them all.
    padded_lengths = last_indices - first_indices + SEGMENT_PADDING_INTERVALS
    segment_offsets = np.cumsum(padded_lengths) - last_indices
    joint_times = times + np.repeat(segment_offsets, end_rows - start_rows + 1)
    row_offsets = segment_offsets[segment_indices]
    min_times = times[start_rows][segment_indices]
    max_times = times[end_rows][segment_indices]

    def interpolate_positions(time_shift: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the grid times plus `time_shift`, clipped to their segments, and the positions."""
        query_times = np.clip(time_indices + time_shift, min_times, max_times)
        return query_times, np.interp(query_times + row_offsets, joint_times, positions)

    half_window = velocity_window_s / SAMPLE_INTERVAL_S / 2
    earlier_times, earlier_positions = interpolate_positions(-half_window)
    later_times, later_positions = interpolate_positions(half_window)
    window_seconds = SAMPLE_INTERVAL_S * np.maximum(later_times - earlier_times, ROUNDING_TOLERANCE)
    velocities = (later_positions - earlier_positions) / window_seconds

    clipped_times, clipped_positions = interpolate_positions(0)
    extrapolation = velocities * SAMPLE_INTERVAL_S * (time_indices - clipped_times)
    return ResampledTracks(
        ids=ids,
        person_indices=person_indices[start_rows][segment_indices],
        time_indices=time_indices,
        positions=clipped_positions + extrapolation,
        velocities=velocities,
    )


def convert_tracks_to_metres(tracks: Tracks) -> pd.DataFrame:
    """Return the table of `tracks` in metres, or raise `InputError`."""
    if not isinstance(tracks, Tracks):
        raise InputError(f"tracks must be a Tracks, got {type(tracks).__name__}.")
    return tracks.convert_to_metres(OPERATION_NAME)


def concatenate_ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Concatenate ``range(start, stop)`` for all `starts` and `stops`.

    Returns the index of the range of each integer, and the integers.
    """
    lengths = stops - starts
    range_indices = np.repeat(np.arange(len(lengths)), lengths)
    offsets = stops - np.cumsum(lengths)
    return range_indices, np.arange(len(range_indices)) + offsets[range_indices]


def _average_within_intervals(
    tracks: Tracks,
) -> tuple[pd.Index, np.ndarray, np.ndarray, np.ndarray]:
    """Average each person's rows that round to the same grid time, which reduces jitter.

    Returns the sorted ids, and each averaged row's person index, time and complex position.
    """
    table = convert_tracks_to_metres(tracks)
    frames_per_interval = tracks.require_fps(OPERATION_NAME) * SAMPLE_INTERVAL_S
    person_indices, ids = pd.factorize(table["id"], sort=True)
    times = (table["frame"] - table["frame"].min()).to_numpy() / frames_per_interval
    rows = pd.DataFrame({"time": times, "x": table["x"], "y": table["y"]})
    means = rows.groupby([person_indices, np.floor(times + 0.5)]).mean()
    positions = (means["x"] + 1j * means["y"]).to_numpy()
    return ids, means.index.get_level_values(0).to_numpy(), means["time"].to_numpy(), positions


def _check_scale(tracks: Tracks, step_seconds: np.ndarray, step_metres: np.ndarray) -> None:
    """Raise `InputError` for a wrong unit or frame rate, which would silently yield no groups."""
    error_hint = f"Check the unit ({tracks.unit}) and the frame rate ({tracks.fps:g})."
    if not len(step_seconds):
        raise InputError(
            f"{OPERATION_NAME} needs tracks that last {SAMPLE_INTERVAL_S} s or more. {error_hint}"
        )
    median_interval = np.median(step_seconds)
    if median_interval > MAX_GAP_S:
        raise InputError(
            f"The median sample interval of {median_interval:.3g} s exceeds the maximum of "
            f"{MAX_GAP_S:g} s. {error_hint}"
        )
    median_speed = np.median(step_metres / step_seconds)
    if median_speed > MAX_MEDIAN_SPEED_M_S:
        raise InputError(
            f"The median speed of {median_speed:.3g} m/s exceeds the maximum of "
            f"{MAX_MEDIAN_SPEED_M_S:g} m/s. {error_hint}"
        )
