"""Point estimates with bootstrap confidence intervals."""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_value
from crowdbench.evaluate.validation import check_callable, convert_metric_value

INTERVAL_QUANTILES = (0.025, 0.975)  # a central 95 % interval
MAX_RESAMPLES = 1_000_000  # chosen: the indices of all resamples are in memory at once

ResampleCount = Annotated[int, Field(gt=0, le=MAX_RESAMPLES)]


class Estimate(NamedTuple):
    """A point estimate with its 95 % confidence interval.

    Parameters
    ----------
    value
        The point estimate.
    low, high
        The bounds of the interval, or NaN if it is undefined.
    """

    value: float
    low: float
    high: float


def bootstrap(
    values: ArrayLike,
    *,
    statistic: Callable[[np.ndarray], float] | None = None,
    resamples: ResampleCount = 2000,
    seed: int = 0,
) -> Estimate:
    """Estimate a statistic of independent values, with a 95 % percentile bootstrap interval.

    Parameters
    ----------
    values
        One value, or one row, for each independent unit, such as a seed, a scene or a person.
        For a paired comparison, pass the differences.
    statistic
        A function from an array like `values` to a number. The default is the mean.
    resamples
        The number of resamples.
    seed
        The seed of the resampling.

    Returns
    -------
    Estimate
        The statistic of `values`. The interval is NaN with fewer than two units.

    Examples
    --------
    >>> estimate = bootstrap([1, 2, 3, 4, 5])
    >>> estimate.value
    3.0
    >>> estimate.low < estimate.value < estimate.high
    True
    """
    resamples = validate_value("resamples", resamples, ResampleCount)
    rng = _create_generator(seed)
    sample = np.asarray(values)
    if sample.ndim == 0:
        raise InputError(f"values must be a sequence or an array, got {type(values).__name__}.")
    if statistic is None and sample.dtype.kind in "SU":
        raise InputError(f"values must be numeric unless statistic is given, got {sample.dtype}.")
    compute_statistic = np.mean if statistic is None else statistic
    check_callable("statistic", compute_statistic)

    unit_count = len(sample)
    value = convert_metric_value("statistic", compute_statistic(sample)) if unit_count else np.nan
    if unit_count < 2 or np.isnan(value):
        return Estimate(value, np.nan, np.nan)
    resample_indices = rng.integers(unit_count, size=(resamples, unit_count))
    replicates: ArrayLike
    if statistic is None and sample.ndim == 1:
        replicates = sample[resample_indices].mean(axis=1)
    else:
        replicates = [compute_statistic(sample[indices]) for indices in resample_indices]
    low, high = np.nanquantile(replicates, INTERVAL_QUANTILES)
    return Estimate(value, float(low), float(high))


def compute_mean(values: np.ndarray | Sequence[float]) -> float:
    """Return the mean of `values`, or NaN without a warning if there is none."""
    return float(np.mean(values)) if len(values) else np.nan


def _create_generator(seed: int) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise InputError(f"seed={seed!r}: Input should be a non-negative integer.") from None
