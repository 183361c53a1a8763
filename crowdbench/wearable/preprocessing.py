"""Outlier removal and imputation (Roggen et al. 2011, Sections 3.1 and 4.3).

Pre-processing reads at most `MAX_LOOKAHEAD_S` ahead, so a stream gives the same result as a batch.
"""

import numpy as np

from crowdbench.core.recording import STANDARD_GRAVITY, Samples

MAX_LOOKAHEAD_S = 2  # the longest imputed gap, rounded up to whole seconds
MAX_SHORT_GAP_S = 0.25  # chosen: shorter than a footstep, and therefore always imputed
MAX_SAMPLE_INTERVAL_S = 1.5  # chosen: the interval of the slowest sensor that is supported
GAP_INTERVAL_RATIO = 2.5  # chosen: an interval this many times the previous one is a gap
MAX_ACCELERATION_M_S2 = 30 * STANDARD_GRAVITY  # chosen
MIN_SPIKE_HEIGHT_M_S2 = 4 * STANDARD_GRAVITY  # chosen: above both adjacent samples


def compute_magnitude(vectors: np.ndarray) -> np.ndarray:
    """Return the Euclidean norm of each column of `vectors`, an array of axes by samples."""
    return np.sqrt(np.einsum("as,as->s", vectors, vectors))


def remove_outliers(samples: Samples) -> Samples:
    """Return `samples` without spikes, all-zero rows and consecutive duplicates.

    A spike exceeds 30 g, or exceeds both adjacent samples by 4 g. A suspended sensor writes zeros,
    and a stalled one writes duplicates.
    """
    acceleration = samples.sensors["acceleration"]
    magnitude = compute_magnitude(acceleration)
    is_outlier = (magnitude == 0) | (magnitude > MAX_ACCELERATION_M_S2)
    is_outlier[1:] |= (acceleration[:, 1:] == acceleration[:, :-1]).all(axis=0)
    is_outlier[_find_spikes(samples.time, magnitude)] = True
    if not is_outlier.any():
        return samples
    sensors = {name: values[:, ~is_outlier] for name, values in samples.sensors.items()}
    return Samples(samples.time[~is_outlier], sensors)


def impute_linear(grid: np.ndarray, time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `values`, sampled at `time`, at each point of `grid` by linear interpolation."""
    return np.interp(grid, time, values)


def impute_previous(grid: np.ndarray, time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `values`, sampled at `time`, at each point of `grid` by zero-order hold."""
    return values[np.searchsorted(time, grid, "right") - 1]


def find_gaps(grid: np.ndarray, time: np.ndarray) -> list[slice]:
    """Return the slices of `grid` that lie before, after or in a gap of the sample times `time`."""
    intervals = np.diff(time, prepend=time[0])
    long_indices = np.flatnonzero(intervals > MAX_SHORT_GAP_S)
    previous_intervals = intervals[long_indices - 1]
    max_intervals = np.minimum(MAX_SAMPLE_INTERVAL_S, GAP_INTERVAL_RATIO * previous_intervals)
    gap_end_indices = long_indices[intervals[long_indices] > max_intervals]
    starts = np.searchsorted(grid, [-np.inf, *time[gap_end_indices - 1], time[-1]], "right")
    stops = np.searchsorted(grid, [time[0], *time[gap_end_indices], np.inf])
    return [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]


def _find_spikes(time: np.ndarray, magnitude: np.ndarray) -> np.ndarray:
    """Return the indices of the single-sample spikes in `magnitude`."""
    indices = 1 + np.flatnonzero(magnitude[1:-1] > MIN_SPIKE_HEIGHT_M_S2)
    heights = magnitude[indices] - np.maximum(magnitude[indices - 1], magnitude[indices + 1])
    durations = time[indices + 1] - time[indices - 1]
    return indices[(heights > MIN_SPIKE_HEIGHT_M_S2) & (durations < 2 * MAX_SHORT_GAP_S)]
