"""Planar k-nearest-neighbour search whose tie-breaking is invariant to rigid transformations."""

import numpy as np

from crowdbench.core.options import Count, validate_value
from crowdbench.motion._knn import search_strips
from crowdbench.motion.stages import Frame, Graph

STRIP_SIZE_FACTOR = 0.7  # points in a strip, over √(points x neighbours); empirical, for speed


def neighbours(frame: Frame, *, k: Count) -> Graph:
    """Build the k-nearest-neighbour graph of a frame (Li 2016, Eq. 2).

    Parameters
    ----------
    frame
        The points.
    k
        The number of neighbours. With `k` points or fewer, each is linked to all the others.

    Returns
    -------
    Graph
        Its distances are the nonzero entries of D in Eq. 2, and every weight is 1.
    """
    k = validate_value("k", k, Count)
    indices, distance = find_nearest_points(frame.position, k + 1)
    # Column 0 is the point itself, unless a coincident point has a lower index: swap the two.
    is_self = indices == np.arange(len(frame))[:, None]
    neighbour_indices = np.where(is_self, indices[:, :1], indices)[:, 1:]
    return Graph(
        frame,
        neighbours=neighbour_indices.copy(),
        distance=distance[:, 1:].copy(),
        weight=np.ones(neighbour_indices.shape),
    )


def find_nearest_points(position: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of and distances to the `count` points nearest to each `position`.

    A point counts among its own nearest points. Distances that are equal to seven digits are ties,
    and the lower index comes first. A library k-d tree breaks ties by its internal layout, which
    would affect the scores of tracks with integer coordinates.
    """
    point_count = len(position)
    count = min(count, point_count)
    x, y = np.array(position, dtype=float).T
    strip_order, strip_size = sort_into_strips(position, count)
    sorted_x = x[strip_order]
    sorted_y = y[strip_order]
    left_edges = np.minimum.reduceat(sorted_x, np.arange(0, point_count, strip_size))
    strip_edges = np.append(left_edges, x.max())

    indices = np.empty((point_count, count), np.int32)
    distance = np.empty((point_count, count))
    squared_distances = np.empty(point_count + 1, np.float32)
    search_strips(
        x.copy(),
        y.copy(),
        sorted_x,
        sorted_y,
        strip_order,
        strip_edges,
        strip_size,
        indices,
        distance,
        # Scratch space. Allocating it in the kernel would make loading the kernel slower.
        candidates=np.empty(point_count + 1, np.int64),
        squared_distances=squared_distances,
        distance_bits=squared_distances.view(np.int32),  # sorts like the non-negative floats
        sorted_keys=np.empty(count + 1, np.int64),
    )
    return indices, distance


def sort_into_strips(position: np.ndarray, neighbour_count: int) -> tuple[np.ndarray, int]:
    """Order the rows of `position` so that each is near its `neighbour_count` neighbours.

    The order runs through vertical strips from left to right, and through each strip by y.
    Returns the sorting indices and the number of points in a strip.
    """
    point_count = len(position)
    strip_size = max(int(STRIP_SIZE_FACTOR * np.sqrt(point_count * neighbour_count)), 1)
    x_order = position[:, 0].argsort()
    y_order = position[:, 1].argsort()
    strip_indices = np.empty(point_count, np.uint16)  # NumPy radix-sorts 16-bit integers
    strip_indices[x_order] = np.arange(point_count) // strip_size
    strip_order = y_order[strip_indices[y_order].argsort(kind="stable")]
    return strip_order, strip_size
