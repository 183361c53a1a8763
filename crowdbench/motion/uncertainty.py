"""A confidence interval for the mean of a series whose correlation time is unknown.

The series is reduced to a few batch means, which are modelled as averages of a stationary
Ornstein-Uhlenbeck process. A short clip says little about its correlation time, so the interval
averages over that time's posterior. One estimate of it would give too narrow an interval.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax, stdtr

CONFIDENCE_LEVEL = 0.95
ROUNDING_TOLERANCE = 1e-12  # relative; a series that varies less is constant

MIN_BATCH_COUNT = 4
RELATIVE_HALF_WIDTHS = np.geomspace(1e-4, 1, 100)  # the grid on which coverage is inverted
STEPS_PER_BATCH = 4  # the resolution of the model


class SeriesModel(NamedTuple):
    """The number of batches, and the prior of a series' duration over its correlation time."""

    batch_count: int
    duration_ratios: np.ndarray


# Chosen on simulations. With few batches, the fast dynamics of a crowd need not fit the model.
INSTANTANEOUS_SCORES = SeriesModel(16, np.geomspace(1.4, 300, 16))
AVERAGED_SCORES = SeriesModel(10, np.geomspace(1.1, 80, 16))  # from velocities averaged over time


def estimate_half_width(
    values: np.ndarray, weights: np.ndarray, model: SeriesModel = INSTANTANEOUS_SCORES
) -> float:
    """Return the half width of a 95 % interval for the long-run weighted mean of `values`.

    `values` are in order of time. With fewer than `MIN_BATCH_COUNT`, the result is NaN.
    """
    batch_count = min(model.batch_count, len(values))
    if batch_count < MIN_BATCH_COUNT:
        return np.nan
    mean = np.average(values, weights=weights)
    batches = np.arange(len(values)) * batch_count // len(values)
    # Linearization of a ratio: the error of the weighted mean is the plain mean of these.
    residuals = np.bincount(batches, weights * (values - mean)) / np.bincount(batches)
    residuals /= weights.mean()
    residual_scale = float(np.ptp(residuals))
    if residual_scale <= ROUNDING_TOLERANCE * abs(mean):
        return 0.0
    covariances = _build_covariances(batch_count, model.duration_ratios)
    return residual_scale * _invert_posterior(residuals / residual_scale, covariances)


def _invert_posterior(residuals: np.ndarray, covariances: np.ndarray) -> float:
    """Return the half width of the posterior interval about 0 for the mean of `residuals`.

    For each of `covariances`, the posterior is the t distribution of generalized least squares.
    """
    degrees_of_freedom = len(residuals) - 1
    precisions = np.linalg.inv(covariances)
    mean_precisions = precisions.sum(axis=(1, 2))
    means = precisions.sum(axis=1) @ residuals / mean_precisions
    squared_errors = residuals @ precisions @ residuals - means**2 * mean_precisions
    standard_errors = np.sqrt(squared_errors / (degrees_of_freedom * mean_precisions))
    log_determinants = np.linalg.slogdet(precisions).logabsdet - np.log(mean_precisions)
    posterior = softmax((log_determinants - degrees_of_freedom * np.log(squared_errors)) / 2)

    half_widths = (abs(means) + 10 * standard_errors).max() * RELATIVE_HALF_WIDTHS
    limits = np.multiply.outer([-1, 1], half_widths)[..., None]
    lower, upper = stdtr(degrees_of_freedom, (limits - means) / standard_errors)
    return float(np.interp(CONFIDENCE_LEVEL, (upper - lower) @ posterior, half_widths))


def _build_covariances(batch_count: int, duration_ratios: np.ndarray) -> np.ndarray:
    """Return the covariance matrix of the batch means under each model of the prior."""
    times = (np.arange(batch_count * STEPS_PER_BATCH) + 0.5) / (batch_count * STEPS_PER_BATCH)
    lags = abs(times[:, None] - times)
    processes = np.exp(-duration_ratios[:, None, None] * lags)
    return processes.reshape(-1, *[batch_count, STEPS_PER_BATCH] * 2).mean(axis=(2, 4))
