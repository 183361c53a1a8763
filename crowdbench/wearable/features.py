"""Individual behaviours (Roggen et al. 2011, Section 4.3 and Table 1).

A feature takes a `Signal`, and returns one value per frame or an array of channels by frames.
"""

from collections.abc import Callable

import numpy as np

from crowdbench.core.errors import InputError
from crowdbench.core.recording import STANDARD_GRAVITY
from crowdbench.wearable.options import Window
from crowdbench.wearable.preprocessing import compute_magnitude
from crowdbench.wearable.signal import GRID_RATE_HZ, Signal

# The paper names these behaviours without defining them, so all the constants are chosen.
WALKING_WINDOW_S = 1
MIN_WALKING_DEVIATION_M_S2 = 0.7  # of the magnitude within WALKING_WINDOW_S
STEP_SMOOTHING_WINDOWS_S = (0.25, 0.2)  # two moving averages in cascade
STEP_BASELINE_WINDOW_S = 1
STEP_HYSTERESIS_M_S2 = 0.2
MAX_STEP_RISE_S = 1
TURN_WINDOW_S = 1
MIN_SHARP_TURN_RAD_S = np.radians(30)
GRAVITY_WINDOW_S = 2
MIN_GRAVITY_M_S2 = STANDARD_GRAVITY / 2  # below this, the device has subtracted gravity


def variance(signal: Signal, *, w1: Window = 15) -> np.ndarray:
    """Compute the moving variance of the magnitude: the paper's proxy for walking speed.

    Parameters
    ----------
    signal
        One person's signal.
    w1
        The window, in seconds.

    Returns
    -------
    numpy.ndarray
        The behaviour B of Section 4.3 at each frame, in (m/s²)².
    """
    return signal.variance(signal.magnitude, w1)


def mean(signal: Signal, *, w1: Window = 15) -> np.ndarray:
    """Compute the moving average of the magnitude.

    Parameters
    ----------
    signal
        One person's signal.
    w1
        The window, in seconds.

    Returns
    -------
    numpy.ndarray
        The mean at each frame, in m/s².
    """
    return signal.mean(signal.magnitude, w1)


def raw(signal: Signal) -> np.ndarray:
    """Return the unfiltered magnitude: B = S in Section 3.2.

    Parameters
    ----------
    signal
        One person's signal. Use ``rate=64``, since a lower rate averages within each frame.

    Returns
    -------
    numpy.ndarray
        The magnitude at each frame, in m/s².
    """
    return signal.mean(signal.magnitude, 0)


def stop_and_go(signal: Signal, *, w1: Window = 15) -> np.ndarray:
    """Compute the fraction of time spent walking: "stop and go" in Table 1.

    Parameters
    ----------
    signal
        One person's signal.
    w1
        The window, in seconds.

    Returns
    -------
    numpy.ndarray
        The fraction at each frame, from 0 to 1.
    """
    excess_variance = variance(signal, w1=WALKING_WINDOW_S) - MIN_WALKING_DEVIATION_M_S2**2
    walking_indicator = np.heaviside(excess_variance, 0)  # unlike a comparison, it propagates NaN
    return signal.mean(walking_indicator, w1)


def strides(signal: Signal, *, w1: Window = 15) -> np.ndarray:
    """Compute the cadence: "foot stride" in Table 1.

    A footstep is a rising zero crossing, with hysteresis, of the band-passed magnitude.

    Parameters
    ----------
    signal
        One person's signal.
    w1
        The window, in seconds.

    Returns
    -------
    numpy.ndarray
        Footsteps per second at each frame.
    """
    grid_signal = signal.at_grid_rate
    smoothed = signal.magnitude
    for window_seconds in STEP_SMOOTHING_WINDOWS_S:
        smoothed = grid_signal.mean(smoothed, window_seconds)
    band_passed = smoothed - grid_signal.mean(signal.magnitude, STEP_BASELINE_WINDOW_S)

    excursion_indices = np.flatnonzero(np.abs(band_passed) > STEP_HYSTERESIS_M_S2)
    is_rising = np.diff(np.sign(band_passed[excursion_indices])) > 0
    is_fast = np.diff(excursion_indices) < MAX_STEP_RISE_S * GRID_RATE_HZ
    footstep_indices = excursion_indices[1:][is_rising & is_fast]
    impulses = np.where(np.isnan(band_passed), np.nan, 0)
    impulses[footstep_indices] = GRID_RATE_HZ  # each impulse integrates to 1 over time
    return signal.mean(impulses, w1)


def heading(signal: Signal, *, w1: Window = 15) -> np.ndarray:
    """Compute the moving average of the unwrapped heading: "heading" in Table 1.

    Parameters
    ----------
    signal
        One person's signal, with a gyroscope or a heading.
    w1
        The window, in seconds.

    Returns
    -------
    numpy.ndarray
        Radians anticlockwise from the initial heading, at each frame.
    """
    yaw_rate = compute_yaw_rate(signal)
    angle = np.nancumsum(yaw_rate) / GRID_RATE_HZ
    angle[np.isnan(yaw_rate)] = np.nan
    return signal.mean(angle, w1)


def turns(signal: Signal, *, w1: Window = 15) -> np.ndarray:
    """Compute the signed fraction of time spent in sharp turns: "turn" in Table 1.

    Parameters
    ----------
    signal
        One person's signal, with a gyroscope or a heading.
    w1
        The window, in seconds.

    Returns
    -------
    numpy.ndarray
        The fraction at each frame. A left turn counts as 1, and a right turn as -1.
    """
    yaw_rate = signal.mean(compute_yaw_rate(signal), TURN_WINDOW_S)
    is_sharp = np.abs(yaw_rate) > MIN_SHARP_TURN_RAD_S
    return signal.mean(np.sign(yaw_rate) * is_sharp, w1)


def compute_yaw_rate(
    signal: Signal, smooth: Callable[[np.ndarray], np.ndarray] | None = None
) -> np.ndarray:
    """Return rad/s about the vertical, from the heading or the gyroscope of `signal`.

    There is a value for each grid point, unless `smooth` is given. It then maps grid points to
    frames, and averages both the rotation and gravity.
    """
    sensors = signal.samples.sensors
    if "heading" in sensors and np.isfinite(sensors["heading"]).any():
        yaw_rate = _differentiate_heading(signal, sensors["heading"][0])
        return smooth(yaw_rate) if smooth else yaw_rate
    if "gyroscope" not in sensors:
        raise InputError(
            "The features 'turns' and 'heading' need a gyroscope or a heading in the recording."
        )
    angular_velocity = signal.resample_sensor("gyroscope")
    if smooth:
        angular_velocity = smooth(angular_velocity)
        gravity = smooth(signal.acceleration)
    else:
        gravity = signal.at_grid_rate.mean(signal.acceleration, GRAVITY_WINDOW_S)
    gravity_norm = compute_magnitude(gravity)
    projection = (angular_velocity * gravity).sum(axis=0)
    return projection / np.where(gravity_norm > MIN_GRAVITY_M_S2, gravity_norm, np.nan)


def _differentiate_heading(signal: Signal, angles: np.ndarray) -> np.ndarray:
    """Return the derivative of `angles`. Resampling them as unit vectors avoids the wrap at 2π."""
    direction = signal.resample_values(np.cos(angles)) + 1j * signal.resample_values(np.sin(angles))
    angle_increments = np.angle(direction[1:] * direction[:-1].conj())
    return np.r_[np.nan, angle_increments] * GRID_RATE_HZ
