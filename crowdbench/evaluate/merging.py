"""How well a matrix of pairwise relevance recovers known clusters."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import squareform

from crowdbench.core.errors import InputError


def best_merging(relevance: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, float]:
    """Find the single-linkage clustering with the highest adjusted Rand index.

    Collective merging is single linkage at a threshold. Every threshold is scored against
    `truth`, so the index is an upper bound for this matrix.

    Parameters
    ----------
    relevance
        A matrix of shape (n, n). A pair's similarity is the larger of its two entries.
    truth
        The true cluster of each of the n points.

    Returns
    -------
    labels : numpy.ndarray
        The cluster of each point at the best threshold, numbered from 0.
    adjusted_rand_index : float
        The agreement of `labels` with `truth`.
    """
    relevance = np.asarray(relevance)
    truth = np.asarray(truth)
    if truth.ndim != 1 or len(truth) < 2 or relevance.shape != (len(truth), len(truth)):
        raise InputError(
            "relevance must have shape (n, n) and truth shape (n,), with n >= 2; "
            f"got {relevance.shape} and {truth.shape}."
        )
    similarities = squareform(np.maximum(relevance, relevance.T), checks=False)
    if not np.isfinite(similarities).all():
        raise InputError("relevance must be finite, got NaN or infinity off the diagonal.")
    dendrogram = linkage(similarities.max() - similarities, "single")
    thresholds = dendrogram[:, 2]
    is_true_pair = squareform(truth[:, None] == truth, checks=False)
    rand_indices = _compute_adjusted_rand_indices(cophenet(dendrogram), is_true_pair, thresholds)
    labels = fcluster(dendrogram, thresholds[rand_indices.argmax()], "distance") - 1
    return labels, float(rand_indices.max())


def _compute_adjusted_rand_indices(
    merge_heights: np.ndarray, is_true_pair: np.ndarray, thresholds: np.ndarray
) -> np.ndarray:
    """Return the index at each of `thresholds`, given the height at which each pair merges."""
    predicted_counts = np.searchsorted(np.sort(merge_heights), thresholds, side="right")
    correct_counts = np.searchsorted(np.sort(merge_heights[is_true_pair]), thresholds, side="right")
    expected_counts = predicted_counts * is_true_pair.mean()
    maximum_counts = (predicted_counts + is_true_pair.sum()) / 2
    return (correct_counts - expected_counts) / (maximum_counts - expected_counts)
