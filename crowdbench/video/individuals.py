"""What a table of features says about individuals: their number, and how many of them move."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from crowdbench.video.feature_selection import summarize_features
from crowdbench.video.feature_tracking import STATIONARY_WINDOW_S

# Chosen on rendered clips and on three real clips with annotated people.
INDIVIDUAL_AREA_QUANTILE = 0.4  # of the blobs, weighted by their side; larger ones are groups
MAX_WEIGHTED_AREA_FRACTION = 0.02  # of the image
MAX_INDIVIDUAL_AREA_FRACTION = 0.01
MIN_GROUP_AREA_RATIO = 1.5  # a smaller blob is one individual, perhaps nearer to the camera
MIN_INDIVIDUAL_FRACTION = 0.01

# Chosen on real clips.
FULL_MOBILITY_SPEED = 0.019  # image sides per second, at which crossing the image takes a minute
MOBILITY_NEIGHBOUR_COUNT = 12
MIN_INTERVAL_FRAMES = 4
FULL_MOBILITY_SHARE = 0.9  # some features of any walker are slow, as on a standing foot


def estimate_individual_fractions(
    table: pd.DataFrame, is_moving: np.ndarray, image_area: int
) -> pd.Series:
    """Return the fraction of an individual that each row's feature represents.

    A foreground blob counts as its area over that of a typical individual. The features in it
    share that count, and each feature's share is averaged over its track.
    """
    is_measured = table["blob"].notna().to_numpy()
    rows = table[is_measured]
    blobs = rows[is_moving[is_measured] & (rows["blob"] > 0)].groupby(["frame", "blob"])
    areas = blobs["blob_area"].first().to_numpy()
    if not len(areas):
        return pd.Series(MIN_INDIVIDUAL_FRACTION, table.index)
    sides = np.sqrt(areas.clip(max=MAX_WEIGHTED_AREA_FRACTION * image_area))
    typical_area = np.quantile(
        areas, INDIVIDUAL_AREA_QUANTILE, weights=sides, method="inverted_cdf"
    )
    area_ratio = rows["blob_area"] / min(typical_area, MAX_INDIVIDUAL_AREA_FRACTION * image_area)
    individual_count = np.maximum(area_ratio.clip(upper=1), area_ratio / MIN_GROUP_AREA_RATIO)
    feature_count = rows.groupby(["frame", "blob"])["id"].transform("size")
    fractions = (individual_count / feature_count).clip(upper=1)
    fraction_by_id = fractions.groupby(rows["id"]).mean().clip(lower=MIN_INDIVIDUAL_FRACTION)
    return table["id"].map(fraction_by_id)


def estimate_mobility(table: pd.DataFrame, fps: float, image_side: int) -> pd.Series:
    """Return, from 0 to 1, how much of the foreground around each row's feature visibly moves.

    A standing person leaves stationary features, which are not part of the tracks. A feature
    slower than `FULL_MOBILITY_SPEED` counts in proportion to its speed.
    """
    interval_frames = max(STATIONARY_WINDOW_S * fps, MIN_INTERVAL_FRAMES)
    intervals = (table["frame"].to_numpy() / interval_frames).astype(int)
    feature_indices, _ = pd.factorize(intervals * 2**32 + table["id"].to_numpy())
    features = summarize_features(table, feature_indices)
    durations = features["frame_change"].to_numpy()
    distance = np.hypot(features["displacement_x_change"], features["displacement_y_change"])
    speed = distance / durations.clip(1) * fps / image_side
    stationary_share = np.bincount(feature_indices, table["is_stationary"]) / features["samples"]
    own_mobility = ((speed / FULL_MOBILITY_SPEED).clip(upper=1) * (1 - stationary_share)).to_numpy()

    positions = features[["x", "y"]].to_numpy()
    local_mobility = np.zeros(len(features))
    feature_intervals = (features["frame"] / interval_frames).astype(int)
    for indices in features.groupby(feature_intervals).indices.values():
        neighbour_ranks = list(range(1, min(MOBILITY_NEIGHBOUR_COUNT, len(indices)) + 1))
        neighbours = indices[
            KDTree(positions[indices]).query(positions[indices], neighbour_ranks)[1]
        ]
        weights = durations[neighbours] + 1e-9
        local_mobility[indices] = np.average(own_mobility[neighbours], axis=1, weights=weights)
    mobility = (local_mobility / FULL_MOBILITY_SHARE).clip(max=1)
    return pd.Series(mobility[feature_indices], table.index)
