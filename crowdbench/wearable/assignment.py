"""The global step: from mean disparities to group labels (Roggen et al. 2011, Section 3.3)."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import num_obs_y, squareform

from crowdbench.core.labels import ALONE, match_labels, relabel_sequential
from crowdbench.wearable.pairwise import get_pair_indices
from crowdbench.wearable.validation import validate_stage_labels

FULL_RELIABILITY_S = 60  # chosen: a mean disparity over this duration is not shrunk

type LabelStage = Callable[..., np.ndarray]


def assign_groups(
    disparity: np.ndarray,
    seconds: np.ndarray,
    *,
    chance: float,
    clustering: LabelStage,
    joining: LabelStage | None = None,
    rejection: LabelStage | None = None,
    z_scores: np.ndarray | None = None,
) -> np.ndarray:
    """Assign each person to a group, separately in each set of people who recorded together.

    Parameters
    ----------
    disparity
        The mean disparity of each pair, in condensed order.
    seconds
        The number of steps in each mean.
    chance
        The null mean, towards which a mean of few steps is shrunk.
    clustering, joining, rejection
        The stages, which run in this order. `clustering` is offered the keyword ``seconds``.
    z_scores
        Each pair's z-score, if the method has its own test. It is offered to `clustering`.

    Returns
    -------
    numpy.ndarray
        Sequential labels, with -1 for a person who is alone.
    """
    run_stages = partial(
        _run_label_stages,
        chance=chance,
        clustering=clustering,
        joining=joining,
        rejection=rejection,
    )
    if seconds.all():
        return run_stages(disparity, seconds, z_scores)

    is_compared = squareform(seconds > 0)
    labels = np.full(len(is_compared), ALONE)
    first, second = get_pair_indices(len(labels))
    for is_member in _find_components(is_compared):
        is_member_pair = is_member[first] & is_member[second]
        member_z_scores = None if z_scores is None else z_scores[is_member_pair]
        member_labels = run_stages(
            disparity[is_member_pair], seconds[is_member_pair], member_z_scores
        )
        label_offset = labels.max() + 1
        labels[is_member] = np.where(member_labels == ALONE, ALONE, member_labels + label_offset)
    return relabel_sequential(labels)


def propagate_labels(step_labels: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield each of `step_labels`, renumbered so that labels persist over time.

    A group inherits the label that most of its members last had, or else gets an unused label.
    """
    last_labels = np.array(ALONE)  # each person's most recent group
    next_label = 0
    for labels in step_labels:
        last_labels = np.broadcast_to(last_labels, labels.shape)
        group_count = labels.max() + 1
        label_map = np.full(group_count + 1, ALONE)  # the index ALONE, -1, selects the extra entry
        matched_groups, inherited_labels, _ = match_labels(labels, last_labels)
        label_map[matched_groups] = inherited_labels
        new_groups = np.flatnonzero(label_map[:group_count] == ALONE)
        label_map[new_groups] = next_label + np.arange(len(new_groups))
        next_label += len(new_groups)
        persistent_labels = label_map[labels]
        last_labels = np.where(labels == ALONE, last_labels, persistent_labels)
        yield persistent_labels


def _run_label_stages(
    disparity: np.ndarray,
    seconds: np.ndarray,
    z_scores: np.ndarray | None,
    *,
    chance: float,
    clustering: LabelStage,
    joining: LabelStage | None,
    rejection: LabelStage | None,
) -> np.ndarray:
    person_count = num_obs_y(disparity)
    disparity = _shrink_disparity(disparity, seconds, chance)
    output = clustering(disparity, seconds=seconds, z_scores=z_scores)
    labels = relabel_sequential(validate_stage_labels("clustering", output, person_count))
    if joining is not None:
        output = joining(labels, disparity)
        labels = validate_stage_labels("joining", output, person_count)
    if rejection is not None:
        output = rejection(labels, disparity, seconds)
        labels = validate_stage_labels("rejection", output, person_count)
    return relabel_sequential(labels)


def _shrink_disparity(disparity: np.ndarray, seconds: np.ndarray, chance: float) -> np.ndarray:
    """Shrink towards `chance` each mean that covers under a minute and less than the longest."""
    reference_seconds = np.clip(seconds.max(), 1, FULL_RELIABILITY_S)
    reliability_weights = np.sqrt(seconds / reference_seconds).clip(max=1)
    shrunk_disparity = (chance + reliability_weights * (disparity - chance)).clip(0, 1)
    return np.where(seconds > 0, shrunk_disparity, chance)


def _find_components(adjacency: np.ndarray) -> list[np.ndarray]:
    """Return a mask of people for each connected component of `adjacency` with two or more."""
    degrees = adjacency.sum(axis=0)
    has_edge = degrees > 0
    if degrees.max() == has_edge.sum() - 1:  # one person is adjacent to all the others
        return [has_edge]
    _, component_labels = connected_components(adjacency, directed=False)
    return [component_labels == label for label in np.unique(component_labels[has_edge])]
