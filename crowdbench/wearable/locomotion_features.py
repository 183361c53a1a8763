"""The feature vectors of the locomotion classifier: X = Ψ(W) (Roggen et al. 2011, Section 3.1)."""

import numpy as np

from crowdbench.wearable.preprocessing import compute_magnitude
from crowdbench.wearable.signal import GRID_RATE_HZ, Signal

# The paper leaves Ψ open, so all the constants are chosen.
BAND_EDGES_HZ = (0.6, 1.3, 2.3, 3.3, 5, 8)
QUANTILE_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
MIN_GRAVITY_NORM_M_S2 = 1e-9  # prevents division by zero
DEVIATION_FLOOR = 1e-6  # prevents division by zero


def extract_window_features(signal: Signal, *, window: float = 4) -> np.ndarray:
    """Return frames by features for windows of `window` seconds of `signal`; NaN at gaps.

    The direction of gravity separates sitting from standing. The other features describe the
    movement along and across gravity, so they are invariant to the sensor's orientation.
    """
    vertical = signal.at_grid_rate.mean(signal.acceleration, window / 2)
    vertical /= compute_magnitude(vertical).clip(MIN_GRAVITY_NORM_M_S2)
    windows = signal.extract_windows(_compute_invariant_series(signal, vertical), window)
    orientation = np.abs(signal.mean(vertical, window))
    return np.vstack([orientation, *_compute_window_statistics(windows)]).T


def _compute_invariant_series(signal: Signal, vertical: np.ndarray) -> np.ndarray:
    """Return series by grid points. `vertical` is the unit vector of gravity at each grid point."""
    vertical_acceleration = (signal.acceleration * vertical).sum(axis=0)
    horizontal_acceleration = signal.acceleration - vertical_acceleration * vertical
    series = [signal.magnitude, vertical_acceleration, compute_magnitude(horizontal_acceleration)]
    if "gyroscope" in signal.samples.sensors:
        angular_velocity = signal.resample_sensor("gyroscope")
        yaw_rate = (angular_velocity * vertical).sum(axis=0)
        series += [compute_magnitude(angular_velocity), np.abs(yaw_rate)]
    return np.array(series)


def _compute_window_statistics(windows: np.ndarray) -> list[np.ndarray]:
    """Return statistics of the last axis of `windows`, each as series by frames."""
    mean = windows.mean(axis=-1)
    deviation = windows.std(axis=-1) + DEVIATION_FLOOR
    z_scores = (windows - mean[..., None]) / deviation[..., None]
    squares = z_scores * z_scores  # products are faster than powers
    skewness = (squares * z_scores).mean(axis=-1)
    kurtosis = (squares * squares).mean(axis=-1)
    increments = np.diff(z_scores)
    increment_deviation = increments.std(axis=-1) + DEVIATION_FLOOR
    increment_cubes = increments * increments * increments
    increment_skewness = increment_cubes.mean(axis=-1) / increment_deviation**3
    return [
        mean,
        deviation,
        increment_deviation,
        skewness,
        kurtosis,
        increment_skewness,
        *np.quantile(z_scores, QUANTILE_LEVELS, axis=-1),
        *_compute_band_powers(z_scores),
    ]


def _compute_band_powers(windows: np.ndarray) -> np.ndarray:
    """Return the spectral power of `windows` as bands by series by frames."""
    power = np.abs(np.fft.rfft(windows)) ** 2
    frequencies = np.fft.rfftfreq(windows.shape[-1], 1 / GRID_RATE_HZ)
    band_indices = np.digitize(frequencies, BAND_EDGES_HZ)
    is_in_band = band_indices[:, None] == np.arange(len(BAND_EDGES_HZ) + 1)
    return np.moveaxis(power @ is_in_band, -1, 0)
