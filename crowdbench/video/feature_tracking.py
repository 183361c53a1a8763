"""The default tracker's loop: it follows foreground corners until they are lost or stationary."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from crowdbench.core.geometry import project_points
from crowdbench.video.active_features import Features, StationaryFilter
from crowdbench.video.corners import CornerSettings, detect_new_corners
from crowdbench.video.foreground import Foreground
from crowdbench.video.optical_flow import Pyramid, track_points

# All values are empirical.
NEAR_SEARCH_LEVEL = 0  # of the image pyramid, around a prediction
WIDE_SEARCH_LEVEL = 4
CORNER_SETTINGS = CornerSettings(min_distance_px=9)
DETECTION_INTERVAL_S = 0.12
STATIONARY_WINDOW_S = 0.8  # gKLT's 20 frames at 25 fps
STATIONARY_DISPLACEMENT_PX = 2.5
PREDICTION_ERROR_RATIO = 0.6  # to the step; a larger deviation from it needs a wide search
PREDICTION_ERROR_RANGE_PX = (1, 2.5)  # limits that tolerance
MAX_NEAR_RESIDUAL_GREY = 10  # as does a larger residual
MAX_ROUND_TRIP_ERROR_PX = 1.5
OUTLIER_RESIDUAL_RATIO = 4  # relative to the lower quartile of a frame's residuals
MIN_OUTLIER_RESIDUAL_GREY = 16

MAX_SEGMENT_ROWS = 1_000_000  # chosen; about 40 s of a dense crowd, scored in 0.5 GB
COLUMN_NAMES = ["frame", "id", "x", "y", "displacement_x", "displacement_y", "blob", "blob_area"]


def track_foreground(
    foregrounds: Iterable[Foreground], *, fps: float, max_feature_count: int
) -> Iterator[pd.DataFrame]:
    """Track up to `max_feature_count` features at once, in segments of `MAX_SEGMENT_ROWS`.

    Each segment starts with new features, and with ids from 0. It has the `COLUMN_NAMES`, in which
    a displacement is relative to the background, and the blobs are NaN between detections. Its
    ``is_stationary`` is true in the window that ended a feature for lack of motion.
    """
    foregrounds = iter(foregrounds)
    while True:
        table = _track_segment(foregrounds, fps, max_feature_count)
        yield table
        if len(table) < MAX_SEGMENT_ROWS:
            return


def _track_segment(
    foregrounds: Iterator[Foreground], fps: float, max_feature_count: int
) -> pd.DataFrame:
    window_frames = max(round(min(STATIONARY_WINDOW_S * fps, 1e9)), 2)
    stationary_filter = StationaryFilter(window_frames, STATIONARY_DISPLACEMENT_PX)
    features = Features()
    next_id = 0
    next_detection_frame = -np.inf
    previous = None
    row_count = 0
    blocks = [np.empty((len(COLUMN_NAMES), 0))]
    for foreground in foregrounds:
        frame = foreground.frame
        if previous is not None:
            features = _advance_features(features, previous, foreground)
        previous = foreground
        is_detection_frame = frame.number >= next_detection_frame
        if is_detection_frame:
            next_detection_frame = frame.number + DETECTION_INTERVAL_S * fps - 0.5
        if is_detection_frame and (max_count := max_feature_count - len(features.ids)):
            is_foreground = foreground.difference >= foreground.threshold
            points = detect_new_corners(
                frame.image, CORNER_SETTINGS, max_count, is_foreground, features.positions
            )
            features = features.append_points(points, next_id)
            next_id += len(points)
        frame_numbers = np.full(len(features.ids), frame.number)
        blobs = np.full((2, len(features.ids)), np.nan)
        if is_detection_frame:
            blobs[:] = foreground.measure_blobs(features.positions)
        columns = [
            frame_numbers,
            features.ids,
            features.positions.T,
            features.displacements.T,
            blobs,
        ]
        blocks.append(np.vstack(columns))
        row_count += len(features.ids)
        if row_count >= MAX_SEGMENT_ROWS:
            break
        features = stationary_filter.filter_features(frame.number, features)

    table = pd.DataFrame(np.hstack(blocks).T, columns=COLUMN_NAMES, copy=False)
    table = table.astype({"frame": int, "id": int})
    stationary_start = table["id"].map(stationary_filter.start_frame_by_id)
    return table.assign(is_stationary=table["frame"] >= stationary_start)


def _advance_features(features: Features, previous: Foreground, current: Foreground) -> Features:
    """Track `features` from the `previous` to the `current` frame, and drop those that are lost."""
    frame_gap = current.frame.number - previous.frame.number
    camera_step = previous.frame.compute_homography_to(current.frame)
    positions_if_stationary = project_points(features.positions, camera_step)
    predictions = positions_if_stationary + frame_gap * features.velocities
    images = (previous.pyramid, current.pyramid)
    positions, residuals = track_points(*images, features.positions, NEAR_SEARCH_LEVEL, predictions)
    step_lengths = frame_gap * np.hypot(*features.velocities.T)
    tolerances = np.clip(PREDICTION_ERROR_RATIO * step_lengths, *PREDICTION_ERROR_RANGE_PX)
    is_unexpected = np.hypot(*(positions - predictions).T) > tolerances
    is_unexpected |= residuals > MAX_NEAR_RESIDUAL_GREY
    is_unexpected |= step_lengths == 0  # a new feature has no prediction
    positions[is_unexpected], residuals[is_unexpected] = _track_both_ways(
        *images, features.positions[is_unexpected], predictions[is_unexpected]
    )
    is_tracked = np.isfinite(residuals)
    if is_tracked.any():  # a window that contains two motions has an outlying residual
        lower_quartile = np.quantile(residuals[is_tracked], 0.25)
        max_residual = max(OUTLIER_RESIDUAL_RATIO * lower_quartile, MIN_OUTLIER_RESIDUAL_GREY)
        is_tracked &= residuals < max_residual
    steps = positions - positions_if_stationary
    return features.move_to(positions, steps, frame_gap).select_rows(is_tracked)


def _track_both_ways(
    source: Pyramid, target: Pyramid, points: np.ndarray, predictions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Call `track_points` with a wide search. A point is lost unless it can be tracked back."""
    positions, residuals = track_points(source, target, points, WIDE_SEARCH_LEVEL, predictions)
    errors = positions - predictions
    far = np.flatnonzero(np.isfinite(residuals) & (np.hypot(*errors.T) > MAX_ROUND_TRIP_ERROR_PX))
    returned_positions, _ = track_points(
        target, source, positions[far], WIDE_SEARCH_LEVEL, points[far] + errors[far]
    )
    round_trip_errors = np.hypot(*(returned_positions - points[far]).T)
    residuals[far[round_trip_errors > MAX_ROUND_TRIP_ERROR_PX]] = np.inf
    return positions, residuals
