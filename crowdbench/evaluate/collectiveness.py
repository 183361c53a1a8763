"""Metrics that summarise one result of `crowdbench.collectiveness`."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.evaluate.validation import check_type

if TYPE_CHECKING:
    from crowdbench.motion.api.measurement import Collectiveness


def score(result: "Collectiveness") -> float:
    """Return the collectiveness of the whole clip.

    Parameters
    ----------
    result
        A result of `crowdbench.collectiveness`.

    Returns
    -------
    float
        ``result.score``.
    """
    _check_result(result)
    return result.score


def final_score(result: "Collectiveness") -> float:
    """Return the collectiveness of the last scored frame.

    Parameters
    ----------
    result
        A result of `crowdbench.collectiveness`.

    Returns
    -------
    float
        NaN if no frame was scored.
    """
    _check_result(result)
    frame_scores = result.frames["collectiveness"]
    return float(frame_scores.iloc[-1]) if len(frame_scores) else np.nan


def get_frame_scores(result: "Collectiveness") -> pd.DataFrame:
    """Return the collectiveness of each frame, as a metric whose results a sweep caches.

    Parameters
    ----------
    result
        A result of `crowdbench.collectiveness`.

    Returns
    -------
    pandas.DataFrame
        ``result.frames``.
    """
    _check_result(result)
    return result.frames


def roughness(result: "Collectiveness") -> float:
    """Compute the root mean square of the second difference of the frames' collectiveness.

    It measures frame-to-frame noise. A linear trend does not contribute.

    Parameters
    ----------
    result
        A result of `crowdbench.collectiveness`.

    Returns
    -------
    float
        NaN with fewer than three frames.
    """
    _check_result(result)
    second_differences = result.frames["collectiveness"].diff().diff()
    return float(np.sqrt((second_differences**2).mean()))


def separation(result: "Collectiveness") -> float:
    """Compute the average precision of ranking inliers above outliers in the last frame.

    Parameters
    ----------
    result
        A result for tracks with a boolean column ``outlier``, such as those of
        `crowdbench.simulate.mixed_sdp`.

    Returns
    -------
    float
        1 if every inlier has a higher collectiveness than every outlier.
    """
    from sklearn.metrics import average_precision_score  # slow to import

    _check_result(result)
    points = result.points
    if "outlier" not in points:
        raise InputError(
            "separation needs tracks with a column 'outlier', as simulate.mixed_sdp returns."
        )
    last_points = points[points["frame"] == points["frame"].max()]
    is_inlier = ~last_points["outlier"].astype(bool)
    return float(average_precision_score(is_inlier, last_points["collectiveness"]))


def _check_result(result: object) -> None:
    from crowdbench.motion.api.measurement import Collectiveness  # slow to import

    check_type("The metric's argument", result, Collectiveness, "collectiveness")
