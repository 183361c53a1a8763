"""The pairwise stage of `detect_behaviours`: how closely, and how late, one repeats another."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from crowdbench.wearable.impediment import FRAME_RATE, Episode

# All values are chosen.
MAX_LAG_FRAMES = round(3.5 * FRAME_RATE)
CLIPPED_QUANTILES = (0.1, 0.9)  # so that one event, such as a common start, does not dominate
MIN_OVERLAP_S = 12
MIN_CORRELATION_TIME_S = 1.5  # per independent sample; Bartlett's formula may give more
MAX_CORRELATION = 0.999  # keeps a z-score finite
BLOCK_EPISODE_COUNT = 16  # correlated at once with all the episodes that overlap them


class Delays(NamedTuple):
    """Matrices of episodes by episodes.

    Attributes
    ----------
    correlation
        The highest correlation of the log amplitudes at any delay. 0 without enough overlap.
    delay_s
        The time by which the column follows the row at that correlation.
    z_score
        Fisher's z of the correlation.
    """

    correlation: np.ndarray
    delay_s: np.ndarray
    z_score: np.ndarray


def compute_delays(episodes: Sequence[Episode], high_pass_s: int) -> Delays:
    """Cross-correlate each pair of `episodes` that overlap, without trends over `high_pass_s`."""
    series = [_extract_changes(episode.log_amplitude, high_pass_s) for episode in episodes]
    starts = np.array([episode.start for episode in episodes])
    stops = np.array([episode.stop for episode in episodes])
    overlaps = np.minimum.outer(stops, stops) - np.maximum.outer(starts, starts)
    correlation = np.zeros(overlaps.shape)
    delay_s = np.zeros(overlaps.shape)
    is_compared = np.triu(overlaps >= MIN_OVERLAP_S * FRAME_RATE, 1)
    autocorrelations = np.empty((len(series), 2 * MAX_LAG_FRAMES + 1))
    for rows in np.array_split(np.arange(len(series)), ceil(len(series) / BLOCK_EPISODE_COUNT)):
        columns = np.union1d(rows, np.flatnonzero(is_compared[rows].any(axis=0)))
        frames = np.arange(starts[rows].min() - MAX_LAG_FRAMES, stops[rows].max() + MAX_LAG_FRAMES)
        values = np.array(
            [_extract_frames(series[index], frames - starts[index]) for index in columns]
        )
        row_indices = np.searchsorted(columns, rows)
        lag_correlations = _correlate_series(values[row_indices], values)
        autocorrelations[rows] = lag_correlations[:, np.arange(len(rows)), row_indices].T
        block = np.ix_(rows, columns)
        lags_s = (lag_correlations.argmax(axis=0) - MAX_LAG_FRAMES) / FRAME_RATE
        correlation[block] = np.where(is_compared[block], lag_correlations.max(axis=0), 0)
        delay_s[block] = np.where(is_compared[block], lags_s, 0)
    correlation += correlation.T
    correlation_frames = (autocorrelations @ autocorrelations.T).clip(
        MIN_CORRELATION_TIME_S * FRAME_RATE
    )
    sample_counts = (overlaps / correlation_frames - 3).clip(0)  # Fisher's correction
    z_score = np.arctanh(correlation.clip(0, MAX_CORRELATION)) * np.sqrt(sample_counts)
    return Delays(correlation, delay_s - delay_s.T, z_score)


def _extract_frames(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return `values` at `indices`, and NaN at those out of range."""
    is_inside = (indices >= 0) & (indices < len(values))
    return np.where(is_inside, values.take(indices, mode="clip"), np.nan)


def _correlate_series(leading: np.ndarray, following: np.ndarray) -> np.ndarray:
    """Return lags by `leading` by `following`: the correlation of two series where both exist.

    Both are series by frames, with zero means and NaN outside an episode. `leading` starts and ends
    with `MAX_LAG_FRAMES` of NaN, so that a circular shift is a linear one.
    """
    has_leading = np.isfinite(leading).astype(float)
    has_following = np.isfinite(following).astype(float)
    leading = np.nan_to_num(leading)
    following = np.nan_to_num(following)
    covariances = [
        (leading * np.roll(has_leading, -lag, axis=1))
        @ (has_following * np.roll(following, -lag, axis=1)).T
        for lag in range(-MAX_LAG_FRAMES, MAX_LAG_FRAMES + 1)
    ]
    norms = np.sqrt((leading**2 @ has_following.T) * (has_leading @ following.T**2))
    return covariances / np.where(norms > 0, norms, np.inf)


def _extract_changes(values: np.ndarray, high_pass_s: int) -> np.ndarray:
    changes = values - uniform_filter1d(values, high_pass_s * FRAME_RATE + 1)
    changes = changes.clip(*np.quantile(changes, CLIPPED_QUANTILES))
    return changes - changes.mean()
