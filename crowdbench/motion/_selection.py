"""The numba kernel of point selection."""

import numpy as np

from crowdbench.core.compilation import compile_kernel

PROCESSED = -1.0  # the priority of a point that is already kept or dropped
TIE_TOLERANCE = 1e-9  # chosen to exceed the rounding error of a sum of correlations


@compile_kernel(nogil=True)
def suppress_correlated_points(
    direction: np.ndarray,
    patch_order: np.ndarray,
    patch_bounds: np.ndarray,
    eta: float,
    priorities: np.ndarray,
    is_kept: np.ndarray,
) -> None:
    """Clear `is_kept` for each point that correlates above `eta` with a kept point of its patch.

    `direction` and the scratch array `priorities` are in `patch_order`, in which `patch_bounds`
    delimit the patches. `is_kept` is in the frame's order.
    """

    def compute_correlation(i: int, j: int) -> float:  # Eq. 1
        cosine = direction[i, 0] * direction[j, 0] + direction[i, 1] * direction[j, 1]
        return min(max(cosine, 0.0), 1.0)

    for patch in range(len(patch_bounds) - 1):
        start = patch_bounds[patch]
        end = patch_bounds[patch + 1]
        for i in range(start, end):
            priorities[i] = 0
            for j in range(start, end):
                if j != i:
                    priorities[i] += compute_correlation(i, j)

        while True:
            representative = start
            for i in range(start, end):
                if priorities[i] > priorities[representative] + TIE_TOLERANCE:
                    representative = i
            if not priorities[representative] >= 0:  # every point is processed
                break
            priorities[representative] = PROCESSED
            for i in range(start, end):
                if priorities[i] >= 0 and compute_correlation(representative, i) > eta:
                    priorities[i] = PROCESSED
                    is_kept[patch_order[i]] = False
