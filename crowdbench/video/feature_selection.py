"""Selection of the tracked features that lie on moving individuals."""

import numpy as np
import pandas as pd

from crowdbench.video.feature_tracking import STATIONARY_DISPLACEMENT_PX

# All values are empirical.
MIN_TRACK_SAMPLES = 3  # a false match rarely survives a second step
MIN_OVERLAY_MOTION_RATIO = 0.3  # of a feature's motion in the image to that over the background

# A news ticker is a band of features with one horizontal velocity, in the top or bottom third.
MIN_TICKER_FEATURES = 15
MIN_TICKER_TRAVEL_PX = 15
MAX_TICKER_SLOPE = 0.02
TICKER_SPEED_TOLERANCE = 0.02
MAX_TICKER_HEIGHT_FRACTION = 0.25
MIN_TICKER_WIDTH_FRACTION = 0.5
MIN_TICKER_SHARE = 0.5  # of the travelling features in its band
TICKER_MARGIN_PX = 10


def summarize_features(table: pd.DataFrame, indices: np.ndarray) -> pd.DataFrame:
    """Return the first ``frame, x, y``, the ``samples`` and the columns' changes of each feature.

    `indices` numbers the feature of each row, from 0 and without a gap.
    """
    sample_counts = np.bincount(indices)
    first_rows = np.full(len(sample_counts), len(table))
    last_rows = np.zeros_like(first_rows)
    np.minimum.at(first_rows, indices, np.arange(len(table)))
    np.maximum.at(last_rows, indices, np.arange(len(table)))
    summary = {name: table[name].to_numpy()[first_rows] for name in ("frame", "x", "y")}
    for name in ("frame", "x", "y", "displacement_x", "displacement_y"):
        values = table[name].to_numpy()
        summary[f"{name}_change"] = values[last_rows] - values[first_rows]
    return pd.DataFrame(summary | {"samples": sample_counts})


def find_moving_rows(table: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows in which a lasting feature moves over the background.

    A feature that stays in place in the image, while the camera moves, is part of an overlay.
    """
    is_active = ~table["is_stationary"].to_numpy()
    active_rows = table[is_active]
    indices, _ = pd.factorize(active_rows["id"])
    features = summarize_features(active_rows, indices)
    squared_distance = active_rows["displacement_x"] ** 2 + active_rows["displacement_y"] ** 2
    has_moved = np.bincount(indices, squared_distance >= STATIONARY_DISPLACEMENT_PX**2) > 0
    image_motion = np.hypot(features["x_change"], features["y_change"])
    scene_motion = np.hypot(features["displacement_x_change"], features["displacement_y_change"])
    is_overlay = image_motion < MIN_OVERLAY_MOTION_RATIO * scene_motion
    is_overlay &= image_motion < STATIONARY_DISPLACEMENT_PX
    is_moving_feature = has_moved & ~is_overlay & (features["samples"] >= MIN_TRACK_SAMPLES)
    is_moving = np.zeros(len(table), bool)
    is_moving[is_active] = is_moving_feature.to_numpy()[indices]
    return is_moving


def find_ticker_rows(table: pd.DataFrame, image_size: tuple[int, int]) -> pd.Series:
    """Return a mask of the rows that lie in a band of scrolling text."""
    width, height = image_size
    features = summarize_features(table, table["id"].to_numpy())
    features = features[features["x_change"].abs() > MIN_TICKER_TRAVEL_PX]
    is_ticker = pd.Series(False, table.index)
    for is_in_third in (features["y"] < height / 3, features["y"] > 2 * height / 3):
        is_level = features["y_change"].abs() < MAX_TICKER_SLOPE * features["x_change"].abs()
        candidates = features[is_in_third & is_level]
        speed = candidates["x_change"] / candidates["frame_change"]
        members = candidates[(speed / speed.median() - 1).abs() < TICKER_SPEED_TOLERANCE]
        if len(members) < MIN_TICKER_FEATURES:
            continue
        top, bottom = members["y"].quantile([0.02, 0.98])
        covered_width = np.ptp(np.r_[members["x"], members["x"] + members["x_change"]])
        if (
            bottom - top < MAX_TICKER_HEIGHT_FRACTION * height
            and covered_width > MIN_TICKER_WIDTH_FRACTION * width
            and len(members) > MIN_TICKER_SHARE * features["y"].between(top, bottom).sum()
        ):
            is_ticker |= table["y"].between(top - TICKER_MARGIN_PX, bottom + TICKER_MARGIN_PX)
    return is_ticker
