"""The generalised KLT tracker (gKLT) of Zhou, Tang and Wang, which `whole_pixels` selects.

A feature is created at a foreground corner, and is tracked until it is lost or stationary.
"""

from collections.abc import Iterable

import cv2
import numpy as np
import pandas as pd

from crowdbench.video.active_features import Features, StationaryFilter
from crowdbench.video.corners import CornerSettings, detect_new_corners
from crowdbench.video.foreground import compute_median_image
from crowdbench.video.optical_flow import is_inside_image
from crowdbench.video.preprocessing import is_blank

# The settings of gKLT.
MIN_FEATURE_DISTANCE_PX = 10  # between a new feature and any other
FOREGROUND_THRESHOLD_GREY = 16  # the difference of a new feature's pixel from the background
STATIONARY_DISPLACEMENT_PX = 3  # a feature that moves less in `STATIONARY_WINDOW_FRAMES` is dropped
STATIONARY_WINDOW_FRAMES = 20

# Empirical, because gKLT's documentation does not give them.
CORNER_SETTINGS = CornerSettings(MIN_FEATURE_DISTANCE_PX, stride_px=1, block_side=5)
FLOW_WINDOW_PX = (9, 9)
MAX_PYRAMID_LEVEL = 2
FLOW_TERMINATION = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)  # iterations, pixels
MAX_RESIDUAL_GREY = 12  # the mean absolute change of a window at which its feature is lost
MAX_BACKGROUND_SAMPLES = 24


def estimate_background(images: Iterable[np.ndarray]) -> tuple[np.ndarray, int]:
    """Return the median of evenly spaced `images` that are not blank, and the number of images."""
    samples: list[np.ndarray] = []
    stride = 1
    image_count = 0
    non_blank_count = 0
    for image in images:
        image_count += 1
        if is_blank(image):
            continue
        if non_blank_count % stride == 0:
            samples.append(image)
        if len(samples) > MAX_BACKGROUND_SAMPLES:
            samples = samples[::2]
            stride *= 2
        non_blank_count += 1
    return compute_median_image(samples or [image]), image_count


def track_whole_pixels(
    frames: Iterable[tuple[int, np.ndarray]],
    background: np.ndarray,
    *,
    frame_count: int,
    max_feature_count: int,
) -> pd.DataFrame:
    """Return ``frame, id, x, y`` of the foreground features of numbered grey `frames`, rounded.

    If `frame_count` is less than the stationarity window, that test is scaled down in proportion.
    """
    window_frames = min(STATIONARY_WINDOW_FRAMES, frame_count - 1)
    min_displacement_px = STATIONARY_DISPLACEMENT_PX * (window_frames / STATIONARY_WINDOW_FRAMES)
    stationary_filter = StationaryFilter(window_frames, min_displacement_px)
    features = Features()
    next_id = 0
    previous_image = None
    row_blocks = []
    for frame_number, image in frames:
        if previous_image is not None and len(features.ids):
            features = _advance_features(features, previous_image, image)
        previous_image = image
        if len(features.ids) < max_feature_count:
            is_foreground = cv2.absdiff(image, background) >= FOREGROUND_THRESHOLD_GREY
            max_count = max_feature_count - len(features.ids)
            points = detect_new_corners(
                image, CORNER_SETTINGS, max_count, is_foreground, features.positions
            )
            features = features.append_points(points, next_id)
            next_id += len(points)
        frame_numbers = np.full(len(features.ids), frame_number)
        row_blocks.append(np.column_stack([frame_numbers, features.ids + 1, features.positions]))
        features = stationary_filter.filter_features(frame_number, features)
    return pd.DataFrame(np.concatenate(row_blocks).round(), columns=["frame", "id", "x", "y"])


def _advance_features(
    features: Features, previous_image: np.ndarray, image: np.ndarray
) -> Features:
    """Track `features` from `previous_image` to `image` by plain KLT, and drop the lost ones."""
    positions, status, residuals = cv2.calcOpticalFlowPyrLK(
        previous_image,
        image,
        features.positions,
        features.positions.copy(),
        winSize=FLOW_WINDOW_PX,
        maxLevel=MAX_PYRAMID_LEVEL,
        criteria=FLOW_TERMINATION,
    )
    is_tracked = ((status == 1) & (residuals < MAX_RESIDUAL_GREY)).ravel()
    features = features.move_to(positions, positions.astype(float) - features.positions)
    return features.select_rows(is_tracked & is_inside_image(positions, image.shape))
