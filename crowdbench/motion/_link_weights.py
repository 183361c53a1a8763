"""The numba kernels of the link weights."""

import numpy as np

from crowdbench.core.compilation import compile_kernel


@compile_kernel(nogil=True)
def fill_link_dot_products(
    vectors: np.ndarray, neighbours: np.ndarray, products: np.ndarray
) -> None:
    """Fill `products` with the dot product of each of the `vectors` with its `neighbours`."""
    for i in range(len(neighbours)):
        for column in range(neighbours.shape[1]):
            j = np.uint32(neighbours[i, column])  # unsigned: no test for a negative index
            products[i, column] = vectors[i, 0] * vectors[j, 0] + vectors[i, 1] * vectors[j, 1]


@compile_kernel(nogil=True)
def copy_matching_weights(
    neighbours: np.ndarray,
    other_indices: np.ndarray,
    other_neighbours: np.ndarray,
    other_weights: np.ndarray,
    dense_row: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Copy `other_weights` to `weights` for the links in both `neighbours` and `other_neighbours`.

    `other_indices` maps each point to its index in the other graph, or to -1. `dense_row` is zeroed
    scratch space for one row of the other graph's matrix, plus a last 0 that the index -1 reads.
    """
    for i in range(len(other_indices)):
        other_i = other_indices[i]
        if other_i < 0:
            continue
        for column in range(other_neighbours.shape[1]):
            dense_row[other_neighbours[other_i, column]] = other_weights[other_i, column]
        for column in range(neighbours.shape[1]):
            weights[i, column] = dense_row[other_indices[neighbours[i, column]]]
        for column in range(other_neighbours.shape[1]):
            dense_row[other_neighbours[other_i, column]] = 0
