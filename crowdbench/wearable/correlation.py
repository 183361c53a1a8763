"""Corr and g in C = g(Corr(f(B), f(B'))) (Roggen et al. 2011, Sections 3.2 and 4.4)."""

from collections.abc import Sequence
from math import comb

import numpy as np

from crowdbench.core.options import NonNegative
from crowdbench.wearable.options import LagCost, Rate
from crowdbench.wearable.pairwise import extract_triangles

MIN_VALID_FRACTION = 0.75  # chosen: a window with less valid data has no correlation
# Chosen: a window whose variation is within these rounding errors is constant.
RELATIVE_TOLERANCE = 1e-7
ENERGY_TOLERANCE = 1e-18


def compute_cross_correlation(
    windows: np.ndarray,
    *,
    lag: NonNegative = 1,
    rate: Rate = 4,
    lag_cost: LagCost = 0,
    exact: bool = True,
) -> np.ndarray:
    """Compute Corr of Section 4.4: the maximum of the mean-removed, normalised cross-correlation.

    Parameters
    ----------
    windows
        Steps by people by channels by frames.
    lag
        The maximum lag, in seconds.
    rate
        Frames per second.
    lag_cost
        The penalty that is subtracted from the correlation per second of lag. The paper has none.
    exact
        Whether to multiply in float64 instead of float32.

    Returns
    -------
    numpy.ndarray
        Steps by pairs, from -1 to 1. NaN where either window is constant or missing.
    """
    step_count, person_count, channel_count, frame_count = windows.shape
    # With the channels interleaved, a lag is a slice of each person's vector.
    vectors = _normalize_windows(windows).mT
    vectors = vectors.reshape(step_count, person_count, frame_count * channel_count)
    if not exact:
        vectors = vectors.astype(np.float32)

    max_correlation = vectors @ vectors.mT
    correlation = np.empty_like(max_correlation)
    max_lag_frames = round(min(lag * rate, frame_count - 1))
    for lag_frames in range(1, max_lag_frames + 1):
        offset = lag_frames * channel_count
        np.matmul(vectors[..., offset:], vectors[..., :-offset].mT, out=correlation)
        if lag_cost:
            correlation -= lag_cost * lag_frames / rate
        np.maximum(max_correlation, correlation, out=max_correlation)

    # The upper triangle holds the positive lags, and the lower triangle the negative lags.
    return np.maximum(*extract_triangles(max_correlation))


def compute_mean_correlation(
    windows: np.ndarray,
    *,
    lags: Sequence[float],
    weights: Sequence[float],
    lag_cost: float,
    rate: Rate,
) -> np.ndarray:
    """Return the weighted mean of `compute_cross_correlation` over the channels of `windows`.

    `lags` and `weights` have one entry per channel, and `lag_cost` and `rate` apply to all. The
    result is steps by pairs in float32, which halves the time for a large crowd. A channel that
    either person lacks is omitted for that pair.
    """
    step_count, person_count = windows.shape[:2]
    weighted_sum = np.zeros((step_count, comb(person_count, 2)), np.float32)
    weight_sum = np.zeros_like(weighted_sum)
    for index, (lag, weight) in enumerate(zip(lags, weights, strict=True)):
        channel_windows = windows[:, :, [index]]
        if np.isnan(channel_windows).all():
            continue
        correlation = compute_cross_correlation(
            channel_windows, lag=lag, rate=rate, lag_cost=lag_cost, exact=False
        )
        is_valid = ~np.isnan(correlation)
        np.add(weighted_sum, weight * correlation, out=weighted_sum, where=is_valid)
        np.add(weight_sum, weight, out=weight_sum, where=is_valid)
    return weighted_sum / np.where(weight_sum > 0, weight_sum, np.nan)


def convert_to_disparity(correlation: np.ndarray) -> np.ndarray:
    """Return g(r) = (1 - r) / 2 of each `correlation` r, clipped to the range 0 to 1."""
    return ((1 - correlation) / 2).clip(0, 1)


def _normalize_windows(windows: np.ndarray) -> np.ndarray:
    """Give each channel zero mean, and each person's channels together unit energy.

    The result is NaN for a person whose channels are all constant, or who has a missing channel.
    """
    centred, channel_means = _subtract_means(windows)
    channel_energy = np.einsum("...t,...t->...", centred, centred)
    tolerance = windows.shape[-1] * (RELATIVE_TOLERANCE * channel_means) ** 2 + ENERGY_TOLERANCE
    channel_energy *= np.heaviside(channel_energy - tolerance, 0)  # 0 if constant, NaN if missing
    energy = channel_energy.sum(axis=-1)
    inverse_norm = 1 / np.sqrt(np.where(energy > 0, energy, np.nan))
    centred *= inverse_norm[..., None, None]
    return centred


def _subtract_means(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centred `windows`, with 0 for a missing value, and their means.

    A mean is NaN if less than `MIN_VALID_FRACTION` of its window is valid.
    """
    frame_count = windows.shape[-1]
    means = np.einsum("...t->...", windows) / frame_count
    centred = windows - means[..., None]
    has_gap = np.isnan(means)
    if has_gap.any():
        incomplete_windows = windows[has_gap]
        valid_counts = np.isfinite(incomplete_windows).sum(axis=-1)
        is_usable = valid_counts >= MIN_VALID_FRACTION * frame_count
        sums = np.nansum(incomplete_windows, axis=-1)
        means[has_gap] = sums / np.where(is_usable, valid_counts, np.nan)
        centred[has_gap] = np.nan_to_num(incomplete_windows - means[has_gap, None])
    return centred, means
