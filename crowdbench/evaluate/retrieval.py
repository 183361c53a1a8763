"""Precision, recall and F-measure over thresholds, as the collectiveness papers report them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crowdbench.core.errors import InputError
from crowdbench.evaluate.validation import convert_to_floats

DEFAULT_THRESHOLDS = np.arange(101) / 100  # 0, 0.01, …, 1


def precision_recall(
    truth: ArrayLike, scores: ArrayLike, *, thresholds: ArrayLike = DEFAULT_THRESHOLDS
) -> pd.DataFrame:
    """Compute precision, recall and F-measure of the classifier "score > threshold".

    Parameters
    ----------
    truth
        Whether each item is positive.
    scores
        The score of each item.
    thresholds
        The thresholds to evaluate. The default is 0, 0.01, …, 1.

    Returns
    -------
    pandas.DataFrame
        ``threshold, precision, recall, f``. A threshold that no score exceeds has no row.

    Examples
    --------
    >>> precision_recall([True, True, False], [0.9, 0.2, 0.6], thresholds=[0.5])
       threshold  precision  recall    f
    0        0.5        0.5     0.5  0.5
    """
    is_positive = np.asarray(truth, bool)
    scores = convert_to_floats("scores", scores)
    thresholds = convert_to_floats("thresholds", thresholds)
    if is_positive.shape != scores.shape:
        raise InputError(
            f"truth and scores must have the same shape, got {is_positive.shape} and "
            f"{scores.shape}."
        )
    is_predicted = scores > thresholds[:, None]  # thresholds by items
    has_prediction = is_predicted.any(axis=1)
    is_predicted = is_predicted[has_prediction]
    true_positive_counts = (is_predicted & is_positive).sum(axis=1)
    predicted_counts = is_predicted.sum(axis=1)
    positive_count = is_positive.sum()
    return pd.DataFrame(
        {
            "threshold": thresholds[has_prediction],
            "precision": true_positive_counts / predicted_counts,
            "recall": true_positive_counts / (positive_count or np.nan),
            "f": 2 * true_positive_counts / (predicted_counts + positive_count),
        }
    )


def compute_averaged_prf(truth: ArrayLike, scores: ArrayLike) -> pd.Series:
    """Average precision, recall and F-measure over the thresholds 0, 0.01, …, 1.

    Parameters
    ----------
    truth
        Whether each item is positive.
    scores
        The score of each item.

    Returns
    -------
    pandas.Series
        ``precision, recall, f``: the column means of `precision_recall`.
    """
    return precision_recall(truth, scores).drop(columns="threshold").mean()


def compute_two_class_prf(
    is_positive: np.ndarray, scores: np.ndarray
) -> tuple[float, float, float]:
    """Return `compute_averaged_prf` as a tuple, or NaNs unless `is_positive` has both classes."""
    if is_positive.all() or not is_positive.any():
        return np.nan, np.nan, np.nan
    precision, recall, f_measure = compute_averaged_prf(is_positive, scores)
    return precision, recall, f_measure


def list_distinct_thresholds(scores: np.ndarray) -> np.ndarray:
    """Return the midpoints between consecutive distinct `scores`, from -inf to inf."""
    values = np.unique(scores)
    midpoints = (values[1:] + values[:-1]) / 2
    return np.r_[-np.inf, midpoints, np.inf]
