"""Group refinement by the collective transition prior (Shao, Loy and Wang 2014)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.motion._kalman import predict_paths
from crowdbench.motion.stage_validation import validate_array
from crowdbench.motion.stages import Prior

# Both as in the authors' method.
MIN_SEED_COUNT = 3
SEED_OVERLAP_DIVISOR = 3  # a seed shares the anchor's cluster in at least a third of the frames


class RefinedGroup(NamedTuple):
    """The indices of a group's members, and their mean RMSE from its transition."""

    member_indices: np.ndarray
    rmse_px: float


class _ClusterIndex:
    """The points of each cluster of one frame, so that a lookup does not scan all `labels`."""

    def __init__(self, labels: np.ndarray) -> None:
        self._label_order = np.argsort(labels)
        self._starts = np.bincount(labels - ALONE).cumsum().tolist()  # ALONE sorts first

    def get_members(self, label: int) -> np.ndarray:
        """Return the indices of the points with `label`."""
        return self._label_order[self._starts[label] : self._starts[label + 1]]


def refine_groups(
    paths: np.ndarray,
    cluster_labels: np.ndarray,
    track_lengths: np.ndarray,
    *,
    prior: Prior,
    seed_cosine: float,
    tolerance: float,
) -> Iterator[RefinedGroup]:
    """Extract the groups of one window, one at a time.

    The anchor is the longest unassigned track. The candidates are the unassigned points that share
    its cluster in any frame. The seeds are the candidates that share it in a third of the frames
    and move in its direction. The group is the seeds, plus the candidates whose paths the seeds'
    transition predicts.

    Parameters
    ----------
    paths
        Shape (points, frames): positions x + iy in pixels, padded at the end with NaN.
    cluster_labels
        Shape (points, frames): the labels from coherent filtering.
    track_lengths
        The number of samples in each point's whole track.
    prior
        The stage that fits a transition to the seeds' paths.
    seed_cosine
        The minimum cosine between the displacements of a seed and of the anchor.
    tolerance
        The maximum prediction error of a member that is not a seed, in pixels.

    Yields
    ------
    RefinedGroup
        Disjoint groups, in descending order of the anchor's track length.
    """
    sample_counts = (~np.isnan(paths)).sum(axis=1)
    last_positions = paths[np.arange(len(paths)), sample_counts - 1]
    directions = np.sign(last_positions - paths[:, 0])  # complex numbers of modulus 1, or 0
    cluster_indices = [_ClusterIndex(labels) for labels in cluster_labels.T]

    is_available = sample_counts > 1
    first_labels = cluster_labels[:, 0]
    cluster_bins = first_labels - ALONE  # bincount needs non-negative values
    available_counts = np.bincount(cluster_bins[is_available], minlength=cluster_bins.max() + 1)
    anchors = np.flatnonzero(first_labels != ALONE)
    anchors = anchors[np.argsort(-track_lengths[anchors], kind="stable")]
    for anchor in anchors.tolist():
        if not is_available[anchor] or available_counts[cluster_bins[anchor]] < MIN_SEED_COUNT:
            continue
        candidates, has_seed_overlap = _find_candidates(
            cluster_labels[anchor], cluster_indices, is_available
        )
        anchor_cosines = (directions[candidates] * directions[anchor].conj()).real
        is_seed = has_seed_overlap & (anchor_cosines >= seed_cosine)
        if np.count_nonzero(is_seed) < MIN_SEED_COUNT:
            continue

        squared_errors = _sum_squared_errors(paths[candidates], is_seed, prior)
        candidate_sample_counts = sample_counts[candidates]
        fitting_errors = np.sqrt(squared_errors) / candidate_sample_counts
        rmse_px = np.sqrt(squared_errors / candidate_sample_counts)
        is_member = is_seed | (fitting_errors < tolerance)
        members = candidates[is_member]
        is_available[members] = False
        np.subtract.at(available_counts, cluster_bins[members], 1)
        yield RefinedGroup(members, float(rmse_px[is_member].mean()))


def _find_candidates(
    anchor_labels: np.ndarray, cluster_indices: list[_ClusterIndex], is_available: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the available points in the anchor's clusters, and which have a seed's overlap."""
    anchor_clusters = [
        cluster_index.get_members(label)
        for cluster_index, label in zip(cluster_indices, anchor_labels.tolist(), strict=True)
        if label != ALONE
    ]
    occurrences = np.concatenate(anchor_clusters)
    candidates, overlaps = np.unique(occurrences[is_available[occurrences]], return_counts=True)
    return candidates, SEED_OVERLAP_DIVISOR * overlaps >= len(anchor_clusters)


def _sum_squared_errors(paths: np.ndarray, is_seed: np.ndarray, prior: Prior) -> np.ndarray:
    """Return each path's summed squared distance from its prediction by the seeds' transition."""
    transition = validate_array("prior", prior(paths[is_seed]), (3, 3)).astype(float, copy=False)
    if not np.isfinite(transition).all():
        raise InputError(f"The prior stage must return finite numbers, got {transition.tolist()}.")
    squared_errors = abs(paths - predict_paths(transition, paths)) ** 2
    return np.fmax(squared_errors, 0).sum(axis=1)  # fmax replaces the NaN padding with 0
