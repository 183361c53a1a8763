"""Centred sliding windows along tracks."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from crowdbench.core.tracks import DEFAULT_FPS, Tracks


@dataclass(frozen=True, eq=False)
class TrackWindows:
    """For each row of ``tracks.steps``, the rows of its track within a centred time window.

    Parameters
    ----------
    track_order
        The row indices, sorted by track and then by frame.
    starts, ends
        The window of row i is ``track_order[starts[i]:ends[i]]``.
    """

    track_order: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def compute_sum(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of `values`, one for each row, over each window."""
        prefix_sums = np.r_[0, np.cumsum(values[self.track_order])]
        return prefix_sums[self.ends] - prefix_sums[self.starts]

    def compute_mean(self, values: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
        """Return each window's mean of the `values` with `is_valid`. The others must be 0."""
        return self.compute_sum(values) / np.maximum(self.compute_sum(is_valid), 1)


def build_track_windows(tracks: Tracks, durations_s: Iterable[float]) -> list[TrackWindows]:
    """Return the windows of `tracks` for each of the `durations_s`, which share one sort."""
    piece_ids = tracks.steps["piece"].to_numpy()
    frame_numbers, frame_indices = np.unique(tracks.steps["frame"].to_numpy(), return_inverse=True)
    fps = get_effective_fps(tracks)

    # One ascending integer key for (track, frame) lets a binary search find the window bounds.
    track_order = np.argsort(piece_ids, kind="stable")
    track_offsets = piece_ids[track_order] * (len(frame_numbers) + 1)
    frame_indices = frame_indices[track_order]
    sorted_keys = track_offsets + frame_indices

    def find_bounds(frame_bounds: np.ndarray) -> np.ndarray:
        bound_keys = track_offsets + frame_bounds[frame_indices]
        row_bounds = np.empty(len(track_order), int)
        row_bounds[track_order] = np.searchsorted(sorted_keys, bound_keys)
        return row_bounds

    windows = []
    for duration_s in durations_s:
        half_width = duration_s * fps / 2  # in frame numbers
        frame_starts = np.searchsorted(frame_numbers, frame_numbers - half_width)
        frame_ends = np.searchsorted(frame_numbers, frame_numbers + half_width, side="right")
        starts = find_bounds(frame_starts)
        ends = find_bounds(frame_ends)
        windows.append(TrackWindows(track_order, starts, ends))
    return windows


def get_effective_fps(tracks: Tracks) -> float:
    """Return the frame numbers per second, if unknown for `DEFAULT_FPS` samples per second."""
    if tracks.fps:
        return tracks.fps
    frame_numbers = tracks.table["frame"].unique()
    sampling_interval = np.median(np.diff(frame_numbers)) if len(frame_numbers) > 1 else 1
    return DEFAULT_FPS * float(sampling_interval)
