"""The division of a large crowd into subcrowds, within which all pairs are compared.

This is not in the paper. Each person is screened against their nearest neighbours, and the most
similar neighbours share a subcrowd. The cost per person therefore depends neither on the size of
the crowd nor on its density.

The screening selects pairs by the signals that are tested afterwards. A subcrowd has over twice as
many people as a person has screened neighbours, so its own correction for multiple comparisons
counts at least as many pairs as the screening saw.
"""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from crowdbench.wearable.activity import ACTIVITY_RATE
from crowdbench.wearable.alignment import standardise_behaviour
from crowdbench.wearable.crowd import Crowd
from crowdbench.wearable.scan import POSITION_SAMPLE_COUNT, list_windows, sample_positions

# All the constants are chosen.
MAX_UNDIVIDED_PEOPLE = 500  # up to here, comparing all pairs costs less than the features do
MAX_ALL_PAIRS_PEOPLE = 3000  # time and memory are quadratic if all pairs are compared
NEIGHBOUR_COUNT = 64
MAX_COMPONENT_SIZE = 150  # also the minimum size of a subcrowd
MIN_WINDOW_S = 60
BATCH_ELEMENT_COUNT = 2**17  # a batch of this size fits in the CPU cache


def should_partition(positions: np.ndarray | None) -> bool:
    """Return whether a crowd with `positions`, frames by people, is divided into subcrowds."""
    if positions is None or positions.shape[1] <= MAX_UNDIVIDED_PEOPLE:
        return False
    return positions.shape[1] > MAX_ALL_PAIRS_PEOPLE or not find_unlocated_people(positions).any()


def find_unlocated_people(positions: np.ndarray) -> np.ndarray:
    """Return whether each person has no finite value in `positions`, frames by people."""
    return ~np.isfinite(positions).any(axis=0)


def partition_crowd(crowd: Crowd, *, radius: float, max_lag: float) -> list[np.ndarray]:
    """Return the ascending indices of the people in each subcrowd of `crowd`, which has positions.

    Neighbours are screened over the whole recording and in shorter windows, if their root mean
    square distance is within `radius` metres. Their lag is at most `max_lag` seconds.
    """
    assert crowd.positions is not None
    channel_weights = np.ones(crowd.behaviour.values.shape[1])
    values = standardise_behaviour(crowd.behaviour, channel_weights, crowd.activity.find_usable())
    has_data = np.isfinite(crowd.activity.effort)
    coordinates = [_fill_gaps(axis) for axis in (crowd.positions.real, crowd.positions.imag)]
    person_count, frame_count = has_data.shape

    window_links = []
    for frames in [slice(None), *list_windows(frame_count, MIN_WINDOW_S)]:
        paths = np.vstack([sample_positions(axis[frames]) for axis in coordinates]).T
        pairs = _find_neighbours(paths, has_data[:, frames].any(axis=1), radius)
        scores = _score_pairs(values[:, frames], pairs, round(max_lag * ACTIVITY_RATE))
        window_links.append(_find_spanning_links(pairs, scores, person_count))
    links = pd.concat(window_links).sort_values("score", ascending=False, kind="stable")
    return _pack_components(_join_components(links, person_count))


def _fill_gaps(coordinate: np.ndarray) -> np.ndarray:
    """Replace each non-finite value in `coordinate`, frames by people, by the person's last one."""
    return pd.DataFrame(coordinate).where(np.isfinite).ffill().bfill().to_numpy()


def _find_neighbours(paths: np.ndarray, is_present: np.ndarray, radius: float) -> np.ndarray:
    """Return 2 by pairs of the people whose `paths`, people by coordinates, are nearest."""
    people = np.flatnonzero(is_present & np.isfinite(paths).all(axis=1))
    max_distance = radius * np.sqrt(POSITION_SAMPLE_COUNT)
    tree = KDTree(paths[people])
    _, neighbours = tree.query(tree.data, NEIGHBOUR_COUNT + 1, distance_upper_bound=max_distance)
    rows, columns = np.nonzero(neighbours < len(people))  # the other entries mean "none"
    first, second = np.sort(people[[rows, neighbours[rows, columns]]], axis=0)
    pair_codes = np.unique((first * len(paths) + second)[first != second])
    return np.array(np.divmod(pair_codes, len(paths)))


def _score_pairs(values: np.ndarray, pairs: np.ndarray, max_lag_frames: int) -> np.ndarray:
    """Return each pair's highest sum of products at any lag, over the root of its frame count.

    `values` is people by frames by channels, and 0 where a frame is not valid.
    """
    _, frame_count, channel_count = values.shape
    is_valid = values.any(axis=2)
    offsets = channel_count * np.arange(1, min(max_lag_frames + 1, frame_count))
    batch_size = max(1, BATCH_ELEMENT_COUNT // max(values[0].size, 1))
    scores = np.empty(pairs.shape[1])
    for start in range(0, len(scores), batch_size):
        batch = pairs[:, start : start + batch_size]
        first, second = values[batch].reshape(*batch.shape, -1)
        sums = [np.vecdot(first, second)]
        sums += [np.vecdot(first[:, offset:], second[:, :-offset]) for offset in offsets]
        sums += [np.vecdot(second[:, offset:], first[:, :-offset]) for offset in offsets]
        common_counts = is_valid[batch].all(axis=0).sum(axis=1)
        scores[start : start + batch_size] = np.max(sums, axis=0) / np.sqrt(common_counts.clip(1))
    return scores


def _find_spanning_links(pairs: np.ndarray, scores: np.ndarray, person_count: int) -> pd.DataFrame:
    """Return ``first, second, score`` of the `pairs` in the spanning forest of highest `scores`."""
    ceiling = scores.max(initial=0) + 1  # SciPy minimises, and a weight of 0 is no edge
    graph = coo_array((ceiling - scores, tuple(pairs)), shape=(person_count, person_count))
    forest = minimum_spanning_tree(graph).tocoo()
    return pd.DataFrame({"first": forest.row, "second": forest.col, "score": ceiling - forest.data})


def _join_components(links: pd.DataFrame, person_count: int) -> list[set[int]]:
    """Join the people of each of `links` in turn, unless that exceeds `MAX_COMPONENT_SIZE`."""
    components = DisjointSet(range(person_count))
    for first, second in zip(links["first"].tolist(), links["second"].tolist(), strict=True):
        if components.subset_size(first) + components.subset_size(second) <= MAX_COMPONENT_SIZE:
            components.merge(first, second)
    return components.subsets()


def _pack_components(components: list[set[int]]) -> list[np.ndarray]:
    """Return unions of `components` that each have at least `MAX_COMPONENT_SIZE` people."""
    subcrowds: list[list[int]] = [[]]
    remaining_count = sum(map(len, components))
    for component in components:
        if min(len(subcrowds[-1]), remaining_count) >= MAX_COMPONENT_SIZE:
            subcrowds.append([])
        subcrowds[-1] += component
        remaining_count -= len(component)
    return [np.sort(people) for people in subcrowds]
