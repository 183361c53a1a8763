"""Agreement of predicted groups with true groups, for walking groups and groups from tracks.

A metric is NaN where it is undefined, such as `couples_found` without a true group of two.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crowdbench.core.labels import ALONE, Grouping, match_labels, relabel_sequential
from crowdbench.evaluate.intervals import compute_mean
from crowdbench.evaluate.links import compute_link_f1, compute_mitre_shares, compute_pair_shares
from crowdbench.evaluate.members import align_labels, extract_predicted_labels
from crowdbench.evaluate.validation import check_type

if TYPE_CHECKING:
    from crowdbench.wearable.api import Groups


def pairwise_f1(truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None = None) -> float:
    """Compute the F1 score over all pairs of people who share a group.

    Parameters
    ----------
    truth
        A result with the tables ``truth`` and ``overall``, such as that of `walking_groups`. Or
        a table of the true ``group`` of each ``id`` or ``person``, with -1 for no group. A person
        with several rows has their most frequent label.
    predicted
        A table of the predicted groups in the same form, if `truth` is a table. It must contain
        every person of `truth`. Other people are ignored.

    Returns
    -------
    float
        NaN if there is no true and no predicted pair.

    Examples
    --------
    >>> import pandas as pd
    >>> truth = pd.DataFrame({"id": [1, 2, 3, 4], "group": [0, 0, 0, -1]})
    >>> pairwise_f1(truth, truth.assign(group=[0, 0, -1, -1]))
    0.5
    """
    link_shares = compute_pair_shares(align_labels(truth, predicted))
    return float(compute_link_f1(link_shares.sum(axis=1)))


def group_mitre(truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None = None) -> float:
    """Compute the Group-MITRE F1 score, over the links of each group's spanning tree.

    A group's weight is linear in its size, whereas it is quadratic in `pairwise_f1`. A singleton
    has one link, to a dummy partner, so a correct singleton contributes to the score.

    Parameters
    ----------
    truth, predicted
        One result, or two tables, as in `pairwise_f1`.

    Returns
    -------
    float
        From 0 to 1.

    References
    ----------
    Solera, Calderara and Cucchiara, who extend the score of Vilain et al. (1995) to singletons.
    """
    link_shares = compute_mitre_shares(align_labels(truth, predicted))
    return float(compute_link_f1(link_shares.sum(axis=1)))


def placed_correctly(
    truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None = None
) -> float:
    """Compute the group assignment accuracy.

    Predicted and true groups are matched one to one, so both a split and a merge reduce it.

    Parameters
    ----------
    truth, predicted
        One result, or two tables, as in `pairwise_f1`.

    Returns
    -------
    float
        The fraction of people who are in the match of their true group, or are correct singletons.

    Examples
    --------
    >>> import pandas as pd
    >>> truth = pd.DataFrame({"person": ["a", "b", "c", "d"], "group": [0, 0, 0, -1]})
    >>> placed_correctly(truth, truth.assign(group=[7, 7, -1, -1]))
    0.75
    """
    labels = align_labels(truth, predicted)
    return _compute_assignment_accuracy(labels.true, labels.predicted)


def placed_over_time(groups: "Groups") -> float:
    """Compute the time-averaged group assignment accuracy.

    Parameters
    ----------
    groups
        A result of `walking_groups`, for a recording with a column ``group``.

    Returns
    -------
    float
        The mean of `placed_correctly` over the seconds of ``groups.membership``.
    """
    from crowdbench.wearable.api import Groups  # slow to import

    check_type("The metric's argument", groups, Groups, "walking_groups")
    true_timeline = groups.true_labels
    predicted_timeline = groups.membership["group"].to_numpy().reshape(true_timeline.shape)
    accuracies = [
        _compute_assignment_accuracy(relabel_sequential(true_labels), predicted_labels)
        for true_labels, predicted_labels in zip(true_timeline, predicted_timeline, strict=True)
    ]
    return compute_mean(accuracies)


def wrongly_grouped(truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None = None) -> float:
    """Compute the false grouping rate.

    Parameters
    ----------
    truth, predicted
        One result, or two tables, as in `pairwise_f1`.

    Returns
    -------
    float
        The fraction of true singletons that are in a predicted group. NaN without a singleton.
    """
    labels = align_labels(truth, predicted)
    is_true_singleton = labels.true == ALONE
    return compute_mean(labels.predicted[is_true_singleton] != ALONE)


def couples_found(truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None = None) -> float:
    """Compute the exact-match recall of groups of two.

    Parameters
    ----------
    truth, predicted
        One result, or two tables, as in `pairwise_f1`.

    Returns
    -------
    float
        The fraction of true groups of two that are predicted with no further member. NaN without
        a true group of two.
    """
    labels = align_labels(truth, predicted)
    true_couples = _find_couples(labels.true)
    predicted_couples = _find_couples(labels.predicted)
    return compute_mean([couple in predicted_couples for couple in true_couples])


def largest_group(predicted: Grouping | pd.DataFrame) -> float:
    """Compute the relative size of the largest predicted group. It needs no true groups.

    Parameters
    ----------
    predicted
        A result, or a table with the ``group`` of each ``id`` or ``person``.

    Returns
    -------
    float
        The fraction of all people who are in that group. A singleton has size 1.
    """
    labels = extract_predicted_labels(predicted)
    if not len(labels):
        return np.nan
    group_sizes = np.bincount(labels[labels != ALONE])
    return float(group_sizes.max(initial=1) / len(labels))


def _compute_assignment_accuracy(true_labels: np.ndarray, predicted_labels: np.ndarray) -> float:
    if not len(true_labels):
        return np.nan
    is_correct_singleton = (true_labels == ALONE) & (predicted_labels == ALONE)
    _, _, match_sizes = match_labels(true_labels, predicted_labels)
    return float((is_correct_singleton.sum() + match_sizes.sum()) / len(true_labels))


def _find_couples(labels: np.ndarray) -> set[tuple[int, ...]]:
    """Return the member indices of each group of two."""
    group_sizes = np.bincount(labels[labels != ALONE])
    return {tuple(np.flatnonzero(labels == label)) for label in np.flatnonzero(group_sizes == 2)}
