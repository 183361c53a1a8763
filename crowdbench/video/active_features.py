"""The set of features that a tracker currently follows."""

from collections import deque
from typing import NamedTuple, Self

import numpy as np


class Features(NamedTuple):
    """The active features. Velocity and displacement are relative to the background."""

    ids: np.ndarray = np.empty(0, int)
    positions: np.ndarray = np.empty((0, 2), np.float32)
    velocities: np.ndarray = np.empty((0, 2))
    displacements: np.ndarray = np.empty((0, 2))  # since the feature was created

    def select_rows(self, mask: np.ndarray) -> Self:
        """Return the features for which `mask` is true."""
        return type(self)(*(values[mask] for values in self))

    def append_points(self, points: np.ndarray, first_id: int) -> Self:
        """Return these features and new ones at `points`, with ids that start at `first_id`."""
        zeros = np.zeros((len(points), 2))
        new_features = (first_id + np.arange(len(points)), points, zeros, zeros)
        return type(self)(*map(np.concatenate, zip(self, new_features, strict=True)))

    def move_to(self, positions: np.ndarray, steps: np.ndarray, frame_gap: int = 1) -> Self:
        """Return the features at `positions`, after moving by `steps` in `frame_gap` frames."""
        return type(self)(self.ids, positions, steps / frame_gap, self.displacements + steps)


class StationaryFilter:
    """Drops the features that move less than `min_displacement_px` in `window_frames`."""

    def __init__(self, window_frames: int, min_displacement_px: float) -> None:
        self.start_frame_by_id: dict[int, int] = {}  # when each dropped feature became stationary
        self._window_frames = window_frames
        self._min_displacement_px = min_displacement_px
        self._history: deque[tuple[int, Features]] = deque()

    def filter_features(self, frame_number: int, features: Features) -> Features:
        """Return those `features` of the next frame that are not stationary."""
        self._history.append((frame_number, features))
        while frame_number - self._history[0][0] >= self._window_frames:
            start_frame, earlier = self._history.popleft()
            _, indices, earlier_indices = np.intersect1d(
                features.ids, earlier.ids, assume_unique=True, return_indices=True
            )
            change = features.displacements[indices] - earlier.displacements[earlier_indices]
            is_stationary = np.zeros(len(features.ids), bool)
            is_stationary[indices] = np.linalg.norm(change, axis=1) < self._min_displacement_px
            stationary_ids = features.ids[is_stationary].tolist()
            self.start_frame_by_id |= dict.fromkeys(stationary_ids, start_frame)
            features = features.select_rows(~is_stationary)
        return features
