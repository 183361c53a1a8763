"""The features of `multiscale`: several time scales of one signal. They are not in the paper."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from crowdbench.wearable.features import compute_yaw_rate
from crowdbench.wearable.options import Window
from crowdbench.wearable.preprocessing import compute_magnitude
from crowdbench.wearable.signal import Signal
from crowdbench.wearable.validation import validate_stage_output

# All the constants are empirical. The floors keep a logarithm from amplifying sensor noise.
VARIANCE_FLOOR_M2_S4 = 0.05
MAGNITUDE_FLOOR_M_S2 = 0.1
CHANGES_WINDOW_S = 2.5
SWAY_WINDOW_S = 1
HIGH_PASS_WINDOW_S = 1.5
TILT_FLOOR_M2_S4 = 0.001
TILT_LOW_PASS_WINDOW_S = 2  # its Hann taper suppresses the stride frequency and above
TILT_WINDOW_S = 2.5
LOAD_WINDOW_S = 3
TURN_WINDOW_S = 4
MAX_FIXED_HISTORY_S = CHANGES_WINDOW_S + HIGH_PASS_WINDOW_S  # of every feature but `effort`


def effort(signal: Signal, *, w1: Window = 4) -> np.ndarray:
    """Compute the log of the total variance of the three axes in a Hann window.

    It responds to pace, stairs and stops. The logarithm makes a relative change equal for weak and
    strong gaits, and the total variance barely depends on whether gravity was recorded.

    Parameters
    ----------
    signal
        One person's signal.
    w1
        The window, in seconds.

    Returns
    -------
    numpy.ndarray
        One value per frame.
    """
    acceleration = signal.acceleration
    squared_norm = np.einsum("as,as->s", acceleration, acceleration)
    mean_square = signal.compute_tapered_mean(squared_norm, w1)
    squared_mean = (signal.compute_tapered_mean(acceleration, w1) ** 2).sum(axis=0)
    total_variance = (mean_square - squared_mean).clip(0)
    return np.log(total_variance + VARIANCE_FLOOR_M2_S4)


def changes(signal: Signal) -> np.ndarray:
    """Compute the high-passed log variance: `effort` over 2.5 s, minus its mean over 1.5 s.

    It responds to deceleration and acceleration, as at doors and stops.

    Parameters
    ----------
    signal
        One person's signal.

    Returns
    -------
    numpy.ndarray
        One value per frame.
    """
    return _apply_high_pass(signal, effort(signal, w1=CHANGES_WINDOW_S))


def sway(signal: Signal) -> np.ndarray:
    """Compute the high-passed log magnitude: that over 1 s, minus its mean over 1.5 s.

    It responds to synchronous movement, such as walking in step and dancing.

    Parameters
    ----------
    signal
        One person's signal.

    Returns
    -------
    numpy.ndarray
        One value per frame.
    """
    mean_magnitude = signal.mean(signal.magnitude, SWAY_WINDOW_S)
    return _apply_high_pass(signal, np.log(mean_magnitude + MAGNITUDE_FLOOR_M_S2))


def compute_tilt(signal: Signal) -> np.ndarray:
    """Compute the log variance over 2.5 s of the acceleration below the stride frequency.

    It responds to manoeuvres: braking, leaning into a curve, kerbs and changes of posture.

    Parameters
    ----------
    signal
        One person's signal.

    Returns
    -------
    numpy.ndarray
        One value per frame.
    """
    low_passed = signal.compute_tapered_mean(signal.acceleration, TILT_LOW_PASS_WINDOW_S)
    return np.log(signal.variance(low_passed, TILT_WINDOW_S).sum(axis=0) + TILT_FLOOR_M2_S4)


def compute_load(signal: Signal) -> np.ndarray:
    """Compute the magnitude of the mean acceleration in a Hann window of 3 s.

    It differs from gravity in a curve, where the slope changes, and with the swing of the sensor.

    Parameters
    ----------
    signal
        One person's signal.

    Returns
    -------
    numpy.ndarray
        The magnitude at each frame, in m/s².
    """
    return compute_magnitude(signal.compute_tapered_mean(signal.acceleration, LOAD_WINDOW_S))


def compute_turn_rate(signal: Signal) -> np.ndarray:
    """Compute the rate of turning about the vertical, in a Hann window of 4 s.

    Parameters
    ----------
    signal
        One person's signal.

    Returns
    -------
    numpy.ndarray
        Radians per second, anticlockwise, at each frame. NaN unless the recording has a heading,
        or both a gyroscope and gravity.
    """
    sensors = signal.samples.sensors
    if not any(np.isfinite(sensors.get(name, np.nan)).any() for name in ("gyroscope", "heading")):
        return np.full(signal.frame_count, np.nan)
    return compute_yaw_rate(signal, partial(signal.compute_tapered_mean, seconds=TURN_WINDOW_S))


def stack_features(
    signal: Signal, *, features: Mapping[str, Callable[[Signal], np.ndarray]]
) -> np.ndarray:
    """Return channels by frames: a channel of `signal` for each of `features`, by stage name."""
    channels = [
        validate_stage_output(name, feature(signal), (signal.frame_count,), "frames")
        for name, feature in features.items()
    ]
    return np.array(channels)


def _apply_high_pass(signal: Signal, values: np.ndarray) -> np.ndarray:
    return values - signal.mean(values, HIGH_PASS_WINDOW_S)
