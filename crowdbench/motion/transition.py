"""The collective transition prior (Shao, Loy and Wang 2014), the second stage of `ct`."""

from typing import Annotated

import numpy as np
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.motion._kalman import run_expectation_maximization

MAX_EM_ROUNDS = 100_000  # chosen as a safeguard: a compiled loop cannot be interrupted
RoundCount = Annotated[int, Field(ge=0, le=MAX_EM_ROUNDS)]


def fit_transition(paths: np.ndarray, *, rounds: RoundCount = 10) -> np.ndarray:
    """Fit the affine map that takes each position on the paths to the next.

    Parameters
    ----------
    paths
        One path in each row: positions x + iy in pixels, padded at the end with NaN.
    rounds
        The number of Kalman EM iterations after the least-squares fit.

    Returns
    -------
    numpy.ndarray
        The 3x3 matrix that acts on (x, y, 1).
    """
    sample_counts = (~np.isnan(paths)).sum(axis=1)
    try:
        linear_map, translation = run_expectation_maximization(paths, sample_counts, rounds)
    except ZeroDivisionError:
        raise InputError(
            "The transition cannot be fitted: a covariance is singular with coordinates of up to "
            f"{np.nanmax(abs(paths)):.3g} px. Increase the option pixel."
        ) from None
    xx, xy, yx, yy = linear_map
    return np.array([[xx, xy, translation.real], [yx, yy, translation.imag], [0, 0, 1]])
