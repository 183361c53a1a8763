"""The numba kernels of the nearest-neighbour search."""

import numpy as np

from crowdbench.core.compilation import compile_kernel

TIE_MARGIN = 1 + 1e-6  # exceeds the float32 rounding that defines a tie between distances
INITIAL_RADIUS_FACTOR = 1.15  # times the previous point's neighbourhood radius; empirical
RADIUS_GROWTH_FACTOR = 1.4  # after a search with too small a radius; empirical
INDEX_BITS = 32  # a sort key is a float32 squared distance above a 32-bit index
INDEX_MASK = (1 << INDEX_BITS) - 1


@compile_kernel(nogil=True, error_model="numpy")
def search_strips(
    x: np.ndarray,
    y: np.ndarray,
    sorted_x: np.ndarray,
    sorted_y: np.ndarray,
    strip_order: np.ndarray,
    strip_edges: np.ndarray,
    strip_size: int,
    indices: np.ndarray,
    distance: np.ndarray,
    candidates: np.ndarray,
    squared_distances: np.ndarray,
    distance_bits: np.ndarray,
    sorted_keys: np.ndarray,
) -> None:
    """Fill `indices` and `distance`, of shape (n, count), for the points (`x`, `y`).

    `sorted_x` and `sorted_y` are in `strip_order`: vertical strips of `strip_size` points between
    the x coordinates `strip_edges`, each sorted by y. Consecutive points are close, so the search
    radius starts from that of the previous point and grows until it contains enough points.
    """
    point_count, count = indices.shape
    farthest_distance = np.inf  # from the previous point to its last neighbour
    for rank in range(point_count):
        i = strip_order[rank]
        x_offset = abs(sorted_x[rank] - sorted_x[rank - 1])
        y_offset = abs(sorted_y[rank] - sorted_y[rank - 1])
        # By the triangle inequality, this radius contains all neighbours of the previous point.
        sufficient_radius = (farthest_distance + x_offset + y_offset) * TIE_MARGIN**3
        radius = INITIAL_RADIUS_FACTOR * farthest_distance
        while True:
            candidate_count = _collect_candidates(
                sorted_x,
                sorted_y,
                strip_edges,
                strip_size,
                rank,
                radius,
                candidates,
                squared_distances,
            )
            if candidate_count >= count:
                _sort_candidates(
                    candidates, distance_bits, candidate_count, strip_order, sorted_keys
                )
                for column in range(count):
                    j = sorted_keys[column] & INDEX_MASK
                    indices[i, column] = j
                    distance[i, column] = np.sqrt((x[j] - x[i]) ** 2 + (y[j] - y[i]) ** 2)
                farthest_distance = distance[i, count - 1]
                if farthest_distance * TIE_MARGIN <= radius:  # no tie lies outside the radius
                    break
            radius = RADIUS_GROWTH_FACTOR * radius if radius > 0 else sufficient_radius


@compile_kernel(nogil=True, error_model="numpy", inline="always")
def _collect_candidates(
    sorted_x: np.ndarray,
    sorted_y: np.ndarray,
    strip_edges: np.ndarray,
    strip_size: int,
    centre_rank: int,
    radius: float,
    candidates: np.ndarray,
    squared_distances: np.ndarray,
) -> int:
    """Fill `candidates` with the ranks within `radius` of `centre_rank`, and return their count."""
    centre_x = sorted_x[centre_rank]
    centre_y = sorted_y[centre_rank]
    strip = centre_rank // strip_size
    while strip > 0 and centre_x - strip_edges[strip] <= radius:
        strip -= 1

    candidate_count = 0
    while strip < len(strip_edges) - 1 and strip_edges[strip] - centre_x <= radius:
        rank = strip * strip_size
        strip_end = min((strip + 1) * strip_size, len(sorted_x))
        interval_length = strip_end - rank
        while interval_length > 1:  # branchless binary search for the lowest y in range
            half_length = interval_length >> 1
            rank += half_length * (centre_y - sorted_y[rank + half_length] > radius)
            interval_length -= half_length
        while rank < strip_end and sorted_y[rank] - centre_y <= radius:
            squared_distance = (sorted_x[rank] - centre_x) ** 2 + (sorted_y[rank] - centre_y) ** 2
            # Branchless append: the next point overwrites an entry that is out of range.
            squared_distances[candidate_count] = squared_distance
            candidates[candidate_count] = rank
            candidate_count += squared_distance <= radius * radius
            rank += 1
        strip += 1
    return candidate_count


@compile_kernel(nogil=True, error_model="numpy", inline="always")
def _sort_candidates(
    candidates: np.ndarray,
    distance_bits: np.ndarray,
    candidate_count: int,
    strip_order: np.ndarray,
    sorted_keys: np.ndarray,
) -> None:
    """Insertion-sort the smallest keys into `sorted_keys`, whose last entry is scratch space."""
    last_slot = len(sorted_keys) - 1
    for candidate in range(candidate_count):
        point_index = strip_order[candidates[candidate]]
        key = (np.int64(distance_bits[candidate]) << INDEX_BITS) | point_index
        slot = min(candidate, last_slot)
        while slot > 0 and sorted_keys[slot - 1] > key:
            sorted_keys[slot] = sorted_keys[slot - 1]
            slot -= 1
        sorted_keys[slot] = key
