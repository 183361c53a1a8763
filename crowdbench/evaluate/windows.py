"""Metrics on the disparity of each pair in each window (Roggen et al. 2011, Section 4.5).

A pair is positive in a window if both people have the same true group at that time. The true
groups are the recording's column ``group``.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.options import Count, NonNegative, validate_value
from crowdbench.evaluate.intervals import compute_mean
from crowdbench.evaluate.validation import check_type
from crowdbench.wearable.api import Groups
from crowdbench.wearable.pairwise import get_pair_indices, iterate_sliding_means

WARM_UP_S = 30  # w1 + w2 at their defaults; an earlier window overlaps the mirrored start
ROC_THRESHOLD_COUNT = 201  # chosen: disparities from 0 to 1 in steps of 0.005
DISTANT_PAIR_DISPARITY = 2  # replaces infinity; any value above the maximum of 1 ranks the same


def correlation_within(groups: Groups) -> float:
    """Compute the mean correlation, 1 - 2 disparity, of pairs in the same true group.

    Parameters
    ----------
    groups
        A result of `walking_groups`, for a recording with a column ``group``.

    Returns
    -------
    float
        The mean over all such pairs and windows. NaN if there is none.
    """
    is_same_group, disparities = _label_windows(groups, tf=1, after=0)
    return _compute_mean_correlation(disparities[is_same_group])


def correlation_across(groups: Groups) -> float:
    """Compute the mean correlation, 1 - 2 disparity, of pairs that share no true group.

    Parameters
    ----------
    groups
        A result of `walking_groups`, for a recording with a column ``group``.

    Returns
    -------
    float
        The mean over all such pairs and windows. NaN if there is none.
    """
    is_same_group, disparities = _label_windows(groups, tf=1, after=0)
    return _compute_mean_correlation(disparities[~is_same_group])


def window_auc(groups: Groups, *, tf: Count = 1, after: NonNegative = WARM_UP_S) -> float:
    """Compute the area under the ROC curve of `window_roc`.

    Parameters
    ----------
    groups
        A result of `walking_groups`, for a recording with a column ``group``.
    tf
        The length in seconds of the moving average that is first applied to the disparities.
    after
        Windows that end within this many seconds of the recording's start are excluded.

    Returns
    -------
    float
        The probability that a pair in the same group has a lower disparity than another pair.
        NaN unless there are pairs of both classes.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.walks(sizes=[2], alone=1, seconds=90, seed=0)
    >>> window_auc(cb.walking_groups(recording)) > 0.5
    True
    """
    from sklearn.metrics import roc_auc_score  # slow to import

    is_same_group, disparities = _label_windows(groups, tf=tf, after=after)
    if is_same_group.all() or not is_same_group.any():
        return np.nan
    return float(roc_auc_score(is_same_group, -disparities.clip(max=DISTANT_PAIR_DISPARITY)))


def window_roc(
    results: Groups | Iterable[Groups], *, tf: Count = 1, after: NonNegative = WARM_UP_S
) -> pd.DataFrame:
    """Compute the ROC curve of the classifier "same group if disparity ≤ threshold".

    Parameters
    ----------
    results
        One result of `walking_groups`, or several whose pairs and windows are pooled.
    tf
        The length in seconds of the moving average that is first applied to the disparities.
    after
        Windows that end within this many seconds of the recording's start are excluded.

    Returns
    -------
    pandas.DataFrame
        ``threshold, sensitivity, specificity``.

    References
    ----------
    Roggen et al. (2011), Fig. 7.
    """
    if not isinstance(results, Iterable) or isinstance(results, pd.DataFrame):
        results = [results]
    windows = [_label_windows(groups, tf=tf, after=after) for groups in results]
    if not windows:
        raise InputError("results must contain at least one result of walking_groups, got none.")
    is_same_group = np.concatenate([labels for labels, _ in windows])
    disparities = np.concatenate([values for _, values in windows])
    if is_same_group.all() or not is_same_group.any():
        raise InputError(
            "A ROC curve needs both positive and negative pairs, got "
            f"{is_same_group.sum()} in the same group and {(~is_same_group).sum()} others."
        )
    thresholds = np.linspace(0, 1, ROC_THRESHOLD_COUNT)
    true_positive_rates = _compute_empirical_cdf(disparities[is_same_group], thresholds)
    false_positive_rates = _compute_empirical_cdf(disparities[~is_same_group], thresholds)
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "sensitivity": true_positive_rates,
            "specificity": 1 - false_positive_rates,
        }
    )


def _label_windows(groups: Groups, *, tf: int, after: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the true class and the disparity of every pair and window that has a disparity."""
    check_type("The metric's argument", groups, Groups, "walking_groups")
    tf = validate_value("tf", tf, Count)
    after = validate_value("after", after, NonNegative)

    true_labels = groups.true_labels
    first_indices, second_indices = get_pair_indices(true_labels.shape[1])
    first_labels = true_labels[:, first_indices]
    second_labels = true_labels[:, second_indices]
    is_same_group = (first_labels == second_labels) & (first_labels != ALONE)

    disparities = groups.disparities
    if tf > 1:
        disparities = np.array([mean for mean, _ in iterate_sliding_means([disparities], tf)])
    is_valid = ~np.isnan(disparities)
    is_warm_up = groups.comparison.time < groups.recording.start + after
    is_valid[is_warm_up] = False
    return is_same_group[is_valid], disparities[is_valid]


def _compute_mean_correlation(disparities: np.ndarray) -> float:
    """Invert the map g = (1 - r) / 2 for the mean of the finite `disparities`."""
    return 1 - 2 * compute_mean(disparities[np.isfinite(disparities)])


def _compute_empirical_cdf(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), thresholds, "right") / len(values)
