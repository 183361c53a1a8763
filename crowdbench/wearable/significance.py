"""Significance tests for groups. They are not in the paper.

The null hypothesis is that two people walk independently. Their mean disparity is then normal, with
the mean `chance` and a standard deviation of `spread` over the square root of the duration.
"""

from math import comb, log

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from scipy.special import log_ndtr

from crowdbench.core.labels import ALONE, relabel_sequential
from crowdbench.core.options import Share
from crowdbench.wearable.clustering import find_within_group_pairs
from crowdbench.wearable.options import SignificanceLevel, Spread, Window
from crowdbench.wearable.pairwise import get_pair_indices

INTRACLASS_CORRELATION = 0.4  # empirical: between two members' disparities to one non-member
DECORRELATION_WINDOWS = 1.35  # empirical: steps this many times w2 apart count as independent
MIN_EFFECT_RATIO = 0.5  # chosen: of a merge's effect size to each of its children's
MAX_CORRELATION = 0.999  # chosen: keeps a log-determinant finite

# The columns of a SciPy linkage matrix. Row i merges two nodes into the node `person_count + i`.
CHILD_COLUMNS = slice(0, 2)
HEIGHT_COLUMN = 2
SIZE_COLUMN = 3


def compute_pair_z_scores(
    disparity: np.ndarray, seconds: np.ndarray, *, w2: float, chance: float, spread: float
) -> np.ndarray:
    """Return the z-score of each mean `disparity`. See `cluster_by_significance` for the rest."""
    effective_seconds = seconds + DECORRELATION_WINDOWS * w2
    return (disparity - chance) * np.sqrt(effective_seconds) / spread


def cluster_by_significance(
    disparity: np.ndarray,
    *,
    seconds: np.ndarray,
    w2: Window,
    min_link: Share | None,
    chance: Share,
    spread: Spread,
    alpha: SignificanceLevel,
    z_scores: np.ndarray | None = None,
    alpha_fraction: float = 1,
) -> np.ndarray:
    """Cluster by average linkage, and keep the largest subtrees whose top merge is accepted.

    A merge is accepted if all of these hold:

    1. Its p-value, corrected for multiple comparisons, is below `alpha`.
    2. Its mean link is at least `min_link`.
    3. Its effect size, `chance` minus its mean disparity, is at least half of the effect size of
       each of its two children. That of a single person is 0.

    Parameters
    ----------
    disparity
        The mean disparity of each pair, in condensed order.
    seconds
        The number of steps t in each mean.
    w2
        The window of one step, in seconds.
    min_link
        The minimum of 1 - disparity. None means 0.
    chance
        The null mean of a disparity.
    spread
        The null standard deviation of a mean disparity is `spread` / √(t + 1.35 `w2`).
    alpha
        The significance level.
    z_scores
        Each pair's z-score, which is low for a link. The default follows from `spread`.
    alpha_fraction
        The part of `alpha` that this call may spend, if a recording is tested in several windows.

    Returns
    -------
    numpy.ndarray
        A label for each person, with -1 for a person who is alone.
    """
    tree = linkage(disparity, "average")
    if z_scores is None:
        z_scores = compute_pair_z_scores(disparity, seconds, w2=w2, chance=chance, spread=spread)
    log_p_values = log_ndtr(_compute_merge_z_scores(tree, z_scores))
    log_corrections = _compute_log_corrections(tree, compared_fraction=np.mean(seconds > 0))
    is_significant = log_p_values + log_corrections < np.log(alpha) + np.log(alpha_fraction)

    mean_disparities = tree[:, HEIGHT_COLUMN]
    is_linked = mean_disparities <= 1 - (min_link or 0)

    effect_sizes = chance - mean_disparities
    child_effect_sizes = _get_child_values(tree, effect_sizes, leaf_value=0).max(axis=1)
    is_homogeneous = effect_sizes >= MIN_EFFECT_RATIO * child_effect_sizes

    return _label_subtrees(tree, is_significant & is_linked & is_homogeneous)


def reject_insignificant_groups(
    labels: np.ndarray,
    disparity: np.ndarray,
    seconds: np.ndarray,
    *,
    chance: Share,
    spread: Spread,
    alpha: SignificanceLevel = 0.05,
) -> np.ndarray:
    """Label the members of each group that is not significant as alone.

    The p-value of a group of k is multiplied by the number of groups of k that one member could be
    in. As in Holm's method, groups are tested in order of ascending p-value, and the members of an
    accepted group no longer count as candidates.

    Parameters
    ----------
    labels
        The group of each person.
    disparity
        The mean disparity of each pair, in condensed order.
    seconds
        The number of steps t in each mean.
    chance
        The null mean of a disparity.
    spread
        The null standard deviation of a mean disparity is `spread` / √t.
    alpha
        The significance level.

    Returns
    -------
    numpy.ndarray
        A label for each person, with -1 for a person who is alone.
    """
    labels = relabel_sequential(labels)
    group_sizes = np.bincount(labels[labels != ALONE])
    z_scores = _compute_group_z_scores(labels, group_sizes, disparity - chance, seconds, spread)
    log_p_values = log_ndtr(z_scores)

    compared_counts = _count_compared_people(seconds, len(labels))
    unassigned_count = len(labels)
    for label in np.argsort(log_p_values):
        is_member = labels == label
        candidate_count = min(unassigned_count - 1, compared_counts[is_member].max())
        hypothesis_count = max(1, comb(candidate_count, group_sizes[label] - 1))
        if log_p_values[label] + log(hypothesis_count) < log(alpha):
            unassigned_count -= group_sizes[label]
        else:
            labels[is_member] = ALONE
    return labels


def _get_child_values(tree: np.ndarray, merge_values: np.ndarray, leaf_value: float) -> np.ndarray:
    """Return merges by 2: each child's entry of `merge_values`, or `leaf_value` for a person."""
    person_count = len(tree) + 1
    node_values = np.r_[np.full(person_count, leaf_value), merge_values]
    return node_values[tree[:, CHILD_COLUMNS].astype(int)]


def _compute_merge_z_scores(tree: np.ndarray, pair_z_scores: np.ndarray) -> np.ndarray:
    """Combine the z-scores of the pairs that span the two children of each merge."""
    # With each height replaced by its row index, a cophenetic distance is the index of a merge.
    indexed_tree = tree.copy()
    indexed_tree[:, HEIGHT_COLUMN] = np.arange(len(tree))
    merge_indices = cophenet(indexed_tree).astype(int)

    child_sizes = _get_child_values(tree, tree[:, SIZE_COLUMN], leaf_value=1)
    pair_counts = child_sizes.prod(axis=1)
    mean_z_scores = np.bincount(merge_indices, pair_z_scores) / pair_counts

    # The members of a child are correlated, so they count as fewer independent samples.
    design_effects = 1 + INTRACLASS_CORRELATION * (child_sizes - 1)
    effective_sample_sizes = (child_sizes / design_effects).prod(axis=1)
    return mean_z_scores * np.sqrt(effective_sample_sizes)


def _compute_log_corrections(tree: np.ndarray, compared_fraction: float) -> np.ndarray:
    """Return the log of the factor that corrects each merge's p-value for multiple comparisons.

    As in Benjamini and Hochberg's method, the factor is the number of candidate merges over the
    rank of this one. It applies once per two people merged. A crowd therefore needs a lower p-value
    than two people do, and a crowd of independent walkers a lower one than a crowd of groups.
    """
    person_count = len(tree) + 1
    ranks = np.arange(1, person_count)
    cluster_counts = person_count - ranks + 1  # before the merge
    candidate_counts = cluster_counts * (cluster_counts - 1) / 2 * compared_fraction
    factors = (candidate_counts / ranks).clip(1)
    exponents = tree[:, SIZE_COLUMN] / 2
    return exponents * np.log(factors)


def _label_subtrees(tree: np.ndarray, is_accepted: np.ndarray) -> np.ndarray:
    """Label each person with the highest accepted merge above them, or with `ALONE`."""
    person_count = len(tree) + 1
    children = tree[:, CHILD_COLUMNS].astype(int).tolist()
    node_labels = [ALONE] * (person_count + len(tree))
    for merge_index in reversed(range(len(tree))):
        label = node_labels[person_count + merge_index]
        if label == ALONE and is_accepted[merge_index]:
            label = merge_index
        for child in children[merge_index]:
            node_labels[child] = label
    return np.array(node_labels[:person_count])


def _compute_group_z_scores(
    labels: np.ndarray,
    group_sizes: np.ndarray,
    deviations: np.ndarray,
    seconds: np.ndarray,
    spread: float,
) -> np.ndarray:
    """Return a z-score for each group, from each pair's `deviations` from the null mean.

    Two people who correlate with a third also correlate with each other, so the pairs of a group
    are not independent. The statistic is therefore -log det of a correlation matrix whose
    off-diagonal entries all equal the group's mean correlation.
    """
    within_pairs = np.flatnonzero(find_within_group_pairs(labels))
    first, _ = get_pair_indices(len(labels))
    pair_labels = labels[first[within_pairs]]
    pair_seconds = seconds[within_pairs]
    group_count = len(group_sizes)
    total_seconds = np.bincount(pair_labels, pair_seconds, group_count)
    total_deviations = np.bincount(
        pair_labels, pair_seconds * deviations[within_pairs], group_count
    )

    # A disparity is (1 - r) / 2, so r and its standard deviation are twice as large.
    correlations = (-2 * total_deviations / total_seconds.clip(1)).clip(0, MAX_CORRELATION)
    correlation_spread = 2 * spread

    # The matrix of k people has the eigenvalue 1 + (k - 1) r once, and 1 - r with multiplicity k-1.
    multiplicities = group_sizes - 1
    log_largest_eigenvalues = np.log1p(multiplicities * correlations)
    log_determinants = log_largest_eigenvalues + multiplicities * np.log1p(-correlations)
    pair_counts = group_sizes * (group_sizes - 1) / 2
    mean_seconds = total_seconds / pair_counts
    return -np.sqrt((-log_determinants).clip(0) * mean_seconds) / correlation_spread


def _count_compared_people(seconds: np.ndarray, person_count: int) -> np.ndarray:
    """Return the number of others with whom each person shares at least one valid step."""
    if seconds.all():
        return np.full(person_count, person_count - 1)
    return squareform(seconds > 0).sum(axis=0)
