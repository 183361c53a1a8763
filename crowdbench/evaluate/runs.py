"""Metrics over a method's runs, in which a run without a score counts as the worst result.

So a method cannot improve its figure by refusing the difficult inputs.
"""

import numpy as np

from crowdbench.core.options import validate_value
from crowdbench.evaluate.clips import Clips, get_column, get_scores
from crowdbench.evaluate.intervals import compute_mean
from crowdbench.evaluate.validation import convert_to_floats

MAX_ERROR = 1.0  # scores range from 0 to 1


def compute_ranking_accuracy(runs: Clips, column: str = "level") -> float:
    """Compute the concordance index: the share of differently labelled pairs in the right order.

    Parameters
    ----------
    runs
        ``collectiveness`` and `column` of each run. Runs without a label are excluded.
    column
        The name of the column of ordinal labels.

    Returns
    -------
    float
        1/2 by chance. A tie counts as 1/2, and a pair with a missing score as 0. NaN if all labels
        are equal.

    Examples
    --------
    >>> compute_ranking_accuracy({"collectiveness": [0.1, 0.9, np.nan], "level": [0, 1, 1]})
    0.5
    """
    labels = _get_floats(runs, column)
    scores = get_scores(runs)
    higher_indices, lower_indices = np.nonzero(labels[:, None] > labels)
    difference_signs = np.sign(scores[higher_indices] - scores[lower_indices])
    return compute_mean(np.nan_to_num((difference_signs + 1) / 2, nan=0))


def compute_paired_error(runs: Clips) -> float:
    """Compute the mean absolute difference between each run's score and that of its reference.

    Parameters
    ----------
    runs
        ``collectiveness``, ``is_reference`` and the integer ``pair`` of each run. Pairs with a run
        whose optional column ``is_measurable`` is false are excluded.

    Returns
    -------
    float
        From 0 to 1. A difference counts as at most 1, and as 1 if either score is missing. NaN
        without a pair.

    Examples
    --------
    >>> runs = {"collectiveness": [0.5, 0.75], "pair": [0, 0], "is_reference": [False, True]}
    >>> compute_paired_error(runs)
    0.25
    """
    is_selected = ~_get_flags(runs, "is_reference") & _get_flags(runs, "is_measurable", True)
    errors = np.abs(get_scores(runs) - _get_reference_scores(runs))
    return compute_mean(np.fmin(errors[is_selected], MAX_ERROR))


def compute_refusal_rate(runs: Clips) -> float:
    """Compute the share of the unmeasurable inputs, such as photos, that correctly have no score.

    A refusal counts only if the run did not fail and its reference has a score.

    Parameters
    ----------
    runs
        The columns of `compute_paired_error`, ``is_measurable``, and optionally ``is_failed``.

    Returns
    -------
    float
        NaN if every input is measurable.
    """
    is_refused = np.isnan(get_scores(runs)) & ~_get_flags(runs, "is_failed", False)
    is_correct = is_refused & ~np.isnan(_get_reference_scores(runs))
    return compute_mean(is_correct[~_get_flags(runs, "is_measurable")])


def compute_imputed_mean(runs: Clips, column: str = "collectiveness", missing: float = 0) -> float:
    """Compute the mean of a column, with a constant in place of each missing value.

    Parameters
    ----------
    runs
        `column` of each run.
    column
        The name of a numeric column.
    missing
        The metric's worst value. With NaN, the mean is NaN unless every run has a value.

    Returns
    -------
    float
        The mean over all runs.

    Examples
    --------
    >>> compute_imputed_mean({"f1": [0.8, np.nan]}, "f1")
    0.4
    """
    values = _get_floats(runs, column)
    return compute_mean(np.where(np.isnan(values), missing, values))


def _get_floats(runs: Clips, column: str) -> np.ndarray:
    values = get_column(runs, validate_value("column", column, str))
    return convert_to_floats(f"The column {column!r}", values)


def _get_flags(runs: Clips, column: str, default: bool | None = None) -> np.ndarray:
    """Return the boolean `column`, which is optional if it has a `default`."""
    if default is not None and column not in runs:
        return np.full(len(get_scores(runs)), default)
    return get_column(runs, column).astype(bool)


def _get_reference_scores(runs: Clips) -> np.ndarray:
    """Return, for each run, the score of its pair's reference, or NaN if that is absent."""
    pairs, pair_indices = np.unique_inverse(get_column(runs, "pair"))
    is_reference = _get_flags(runs, "is_reference")
    score_by_pair = np.full(len(pairs), np.nan)
    score_by_pair[pair_indices[is_reference]] = get_scores(runs)[is_reference]
    return score_by_pair[pair_indices]
