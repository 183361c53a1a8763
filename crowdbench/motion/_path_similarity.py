"""The numba kernel of MCC."""

import numpy as np

from crowdbench.core.compilation import compile_kernel

MAX_SWEEPS = 60  # with |W| ≤ 1 each sweep at least halves the error; 2⁻⁶⁰ is below float64 rounding
CONVERGENCE_TOLERANCE = 1e-11  # of the largest change in a sweep; chosen


@compile_kernel(nogil=True, fastmath={"reassoc", "contract"})
def solve_path_series(
    neighbours: np.ndarray, weight: np.ndarray, z: float, series_sums: np.ndarray
) -> None:
    """Solve s = 1 + `z` W s for s = `series_sums` in place, by Gauss-Seidel sweeps.

    Row i of W has the values ``weight[i]`` in the columns ``neighbours[i]``.
    """
    for _ in range(MAX_SWEEPS):
        max_change = 0.0
        for i in range(len(series_sums)):
            neighbour_sum = 0.0
            for column in range(neighbours.shape[1]):
                j = np.uint32(neighbours[i, column])  # unsigned: no test for a negative index
                neighbour_sum += weight[i, column] * series_sums[j]
            max_change = max(max_change, abs(1 + z * neighbour_sum - series_sums[i]))
            series_sums[i] = 1 + z * neighbour_sum
        if max_change < CONVERGENCE_TOLERANCE:
            break
