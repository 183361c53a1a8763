"""The frequency and the regularity of the gait. They are not in the paper."""

import numpy as np

from crowdbench.wearable.signal import GRID_RATE_HZ, Signal

DECIMATION_FACTOR = 4  # from 64 Hz to 16 Hz, which keeps the first harmonics of a step
DECIMATED_RATE_HZ = GRID_RATE_HZ // DECIMATION_FACTOR
DECIMATION_WEIGHTS = np.full(DECIMATION_FACTOR, 1 / DECIMATION_FACTOR)
STEP_FREQUENCIES_HZ = np.linspace(1.2, 2.8, 33)  # from strolling to jogging
STRIDE_LAG_RANGE_S = (0.75, 2)  # two steps, from jogging to a shuffle
CADENCE_WINDOW_S = 3  # empirical
REGULARITY_WINDOW_S = 6  # chosen: at least three strides
POWER_FLOOR = 1e-12  # avoids a division by zero for a constant signal


def compute_cadence(signal: Signal) -> np.ndarray:
    """Compute the log of the step frequency, from the spectrum of the magnitude over 3 s.

    It is the centroid of the squared power from 1.2 to 2.8 Hz, which is continuous where the
    position of the peak is not. Companions differ in cadence, but change it together.

    Parameters
    ----------
    signal
        One person's signal.

    Returns
    -------
    numpy.ndarray
        One value per frame.
    """
    windows = extract_centred_windows(signal, CADENCE_WINDOW_S)
    sample_count = windows.shape[-1]
    taper = np.hanning(sample_count + 2)[1:-1]
    sample_times = np.arange(sample_count) / DECIMATED_RATE_HZ
    phases = 2 * np.pi * np.outer(sample_times, STEP_FREQUENCIES_HZ)
    cosine_parts, sine_parts = windows @ (taper[:, None] * [np.cos(phases), np.sin(phases)])
    power = cosine_parts**2 + sine_parts**2
    weights = power**2 + POWER_FLOOR
    return np.log(weights @ STEP_FREQUENCIES_HZ / weights.sum(axis=-1))


def compute_stride_regularity(signal: Signal) -> tuple[np.ndarray, np.ndarray]:
    """Return the magnitude's highest autocorrelation at the lag of a stride, and its variance.

    Both have one value per frame of `signal`, and are computed at 16 Hz over 6 s.
    """
    windows = extract_centred_windows(signal, REGULARITY_WINDOW_S)
    variance = np.vecdot(windows, windows) / windows.shape[-1]
    min_lag, max_lag = (round(seconds * DECIMATED_RATE_HZ) for seconds in STRIDE_LAG_RANGE_S)
    covariances = [
        np.vecdot(windows[:, lag:], windows[:, :-lag]) / (windows.shape[-1] - lag)
        for lag in range(min_lag, max_lag + 1)
    ]
    return np.max(covariances, axis=0) / (variance + POWER_FLOOR), variance


def extract_centred_windows(signal: Signal, seconds: float) -> np.ndarray:
    """Return frames by samples of the magnitude at 16 Hz, with each window's mean removed."""
    block_means = signal.magnitude.reshape(-1, DECIMATION_FACTOR) @ DECIMATION_WEIGHTS
    windows = signal.extract_windows(block_means.repeat(DECIMATION_FACTOR), seconds)
    windows = windows[:, ::DECIMATION_FACTOR]
    return windows - windows.mean(axis=-1, keepdims=True)
