"""Link counts: the terms of pairwise F1 and Group-MITRE, attributed to each person.

The counts are additive over people, so they can be summed over any subset and then resampled.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE, Grouping
from crowdbench.evaluate.members import AlignedLabels, align_labels

LINK_COLUMNS = ["correct", "true", "predicted"]


def count_pair_links(
    truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Count each person's share of the pairs within groups: the terms of `pairwise_f1`.

    Parameters
    ----------
    truth, predicted
        One result, or two tables, as in `pairwise_f1`.

    Returns
    -------
    pandas.DataFrame
        ``correct, true, predicted``, indexed by ``id`` or ``person``. Each pair contributes 1/2
        to both of its members. A correct pair is both true and predicted.
    """
    labels = align_labels(truth, predicted)
    return pd.DataFrame(compute_pair_shares(labels).T, labels.members, LINK_COLUMNS)


def count_mitre_links(
    truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Count each person's share of the spanning-tree links: the terms of `group_mitre`.

    Parameters
    ----------
    truth, predicted
        One result, or two tables, as in `pairwise_f1`.

    Returns
    -------
    pandas.DataFrame
        ``correct, true, predicted``, indexed by ``id`` or ``person``. A group of n has n - 1
        links. A singleton has one link, to a dummy partner.
    """
    labels = align_labels(truth, predicted)
    return pd.DataFrame(compute_mitre_shares(labels).T, labels.members, LINK_COLUMNS)


def compute_link_f1(links: ArrayLike) -> np.ndarray:
    """Compute F1 = 2 correct / (true + predicted) from link counts.

    Parameters
    ----------
    links
        Counts of shape (..., 3), in the order correct, true, predicted.

    Returns
    -------
    numpy.ndarray
        F1 of shape (...). NaN where there is no true and no predicted link.
    """
    counts = np.asarray(links)
    if counts.shape[-1:] != (len(LINK_COLUMNS),) or counts.dtype.kind not in "iuf":
        raise InputError(
            f"links must be numbers of shape (..., 3), got {counts.dtype} of shape {counts.shape}."
        )
    correct_count, true_count, predicted_count = np.moveaxis(counts, -1, 0)
    total_count = true_count + predicted_count
    return 2 * correct_count / np.where(total_count > 0, total_count, np.nan)


def compute_pair_shares(labels: AlignedLabels) -> np.ndarray:
    """Return `count_pair_links` for `labels`, as an array of `LINK_COLUMNS` by members."""
    return (_compute_size_table(labels) - 1) / 2


def compute_mitre_shares(labels: AlignedLabels) -> np.ndarray:
    """Return `count_mitre_links` for `labels`, as an array of `LINK_COLUMNS` by members."""
    is_true_singleton = labels.true == ALONE
    is_predicted_singleton = labels.predicted == ALONE
    is_correct_singleton = is_true_singleton & is_predicted_singleton
    dummy_links = np.stack([is_correct_singleton, is_true_singleton, is_predicted_singleton])
    spanning_links = 1 - 1 / _compute_size_table(labels)
    return spanning_links + dummy_links


def _compute_size_table(labels: AlignedLabels) -> np.ndarray:
    """Return the sizes of each member's intersection, true group and predicted group, as rows."""
    is_grouped_in_both = (labels.true != ALONE) & (labels.predicted != ALONE)
    joint_labels = labels.true * len(labels.members) + labels.predicted
    intersection_labels = np.where(is_grouped_in_both, joint_labels, ALONE)
    labellings = (intersection_labels, labels.true, labels.predicted)
    return np.stack([_compute_group_sizes(labelling) for labelling in labellings])


def _compute_group_sizes(labels: np.ndarray) -> np.ndarray:
    """Return the size of each member's group, with 1 for `ALONE`."""
    unique = np.unique_all(labels)
    return np.where(labels == ALONE, 1, unique.counts[unique.inverse_indices])
