"""The numba kernel of the local flow."""

import numpy as np

from crowdbench.core.compilation import compile_kernel

COSINE_EXPONENT = 4  # empirical; a neighbour at 45° has a quarter of the weight


@compile_kernel(nogil=True)
def sum_aligned_vectors(
    neighbours: np.ndarray, cosines: np.ndarray, vectors: np.ndarray, sums: np.ndarray
) -> None:
    """Add to `sums` the `vectors` of each point's `neighbours`, weighted by their `cosines`."""
    for i in range(len(neighbours)):
        for column in range(neighbours.shape[1]):
            j = neighbours[i, column]
            weight = max(cosines[i, column], 0.0) ** COSINE_EXPONENT
            sums[i, 0] += weight * vectors[j, 0]
            sums[i, 1] += weight * vectors[j, 1]
