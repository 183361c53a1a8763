"""The individual stage of `detect_behaviours`: when a person advances, but cannot walk freely."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening, find_objects, label

from crowdbench.core.recording import STANDARD_GRAVITY, Samples
from crowdbench.wearable.gait import DECIMATED_RATE_HZ, POWER_FLOOR, extract_centred_windows
from crowdbench.wearable.scales import VARIANCE_FLOOR_M2_S4, effort
from crowdbench.wearable.signal import Signal

FRAME_RATE = 4  # frames per second

# All values are chosen. An amplitude is the root of the three axes' total variance.
AMPLITUDE_WINDOW_S = 2
MAX_LINEAR_MAGNITUDE_M_S2 = 0.8 * STANDARD_GRAVITY  # a lower median means no gravity
SPECTRUM_WINDOW_S = 4
FREQUENCIES_HZ = np.arange(0.125, 8, 0.125)
PEAK_HALF_WIDTH_HZ = 0.4
MIN_FUNDAMENTAL_RATIO = 0.35  # of the power to the strongest peak's, which may be a harmonic

# Free walking is vigorous, as in a pocket, or has a normal cadence, as in a hand.
MIN_VIGOROUS_AMPLITUDE_M_S2 = 3.3
MIN_FREE_AMPLITUDE_M_S2 = 0.8
FREE_CADENCE_RANGE_HZ = (1.6, 1.9)  # of the minimum, which is higher for a person who steps fast
MIN_FREE_CADENCE_RATIO = 0.9  # to the person's cadence in vigorous walking
MIN_FREE_S = 4  # a shorter walk is an advance in a queue
FREE_MARGIN_S = 2  # of deceleration and acceleration

# Short steps are periodic and mostly vertical, unlike fidgeting.
MIN_STEP_AMPLITUDE_M_S2 = 0.25
MIN_PEAK_POWER_SHARE = 0.35
MIN_VERTICAL_SHARE = 0.4  # the magnitude's variance over the total variance
MIN_STEPPING_S = 4
MAX_WAIT_S = 25  # an episode extends this far from a step, while the person does not walk freely
MIN_EPISODE_S = 8

# Unlike a stroll, an impeded walk has very weak steps, or is much weaker than the person's own.
WEAK_QUANTILE = 0.2
MAX_WEAK_AMPLITUDE_M_S2 = 1.3
MAX_FREE_RATIO = 0.6


class Episode(NamedTuple):
    """A time in which one person advances slowly, and may be impeded.

    Attributes
    ----------
    start
        The first frame.
    log_amplitude
        The log amplitude in each frame.
    has_slowed
        Whether the person's own free walking is recorded too, and is much stronger.
    has_weak_steps
        Whether the amplitude is often lower than a stroller's.
    """

    start: int
    log_amplitude: np.ndarray
    has_slowed: bool
    has_weak_steps: bool

    @property
    def stop(self) -> int:
        """The frame after the last."""
        return self.start + len(self.log_amplitude)


def find_impeded_episodes(signal: Signal) -> list[Episode]:
    """Return the episodes of short steps and waiting in `signal`, whose rate is `FRAME_RATE`."""
    signal = _restore_gravity(signal)
    variance = np.exp(effort(signal, w1=AMPLITUDE_WINDOW_S)) - VARIANCE_FLOOR_M2_S4
    amplitude = _centre_frames(np.sqrt(variance.clip(POWER_FLOOR)), AMPLITUDE_WINDOW_S)
    frequency, peak_share = (_centre_frames(v, SPECTRUM_WINDOW_S) for v in _find_peaks(signal))
    mean, mean_square = (
        signal.compute_tapered_mean(signal.magnitude**power, AMPLITUDE_WINDOW_S) for power in (1, 2)
    )
    vertical_variance = _centre_frames(mean_square - mean**2, AMPLITUDE_WINDOW_S)

    is_vigorous = amplitude >= MIN_VIGOROUS_AMPLITUDE_M_S2
    own_cadence = np.median(frequency[is_vigorous]) if is_vigorous.any() else 0
    min_cadence = np.clip(MIN_FREE_CADENCE_RATIO * own_cadence, *FREE_CADENCE_RANGE_HZ)
    is_free = is_vigorous | ((frequency >= min_cadence) & (amplitude >= MIN_FREE_AMPLITUDE_M_S2))
    is_free = binary_opening(is_free, np.ones(MIN_FREE_S * FRAME_RATE + 1))
    free_amplitude = np.median(amplitude[is_free]) if is_free.any() else np.nan

    is_step = (amplitude >= MIN_STEP_AMPLITUDE_M_S2) & (peak_share >= MIN_PEAK_POWER_SHARE)
    is_step &= vertical_variance >= MIN_VERTICAL_SHARE * amplitude**2
    is_step &= ~binary_dilation(is_free, iterations=FREE_MARGIN_S * FRAME_RATE)
    is_impeded = binary_dilation(
        is_step, iterations=MAX_WAIT_S * FRAME_RATE, mask=np.isfinite(amplitude) & ~is_free
    )
    episodes = []
    for (frames,) in find_objects(label(is_impeded)[0]):
        is_long = frames.stop - frames.start >= MIN_EPISODE_S * FRAME_RATE
        has_steps = is_step[frames].sum() >= MIN_STEPPING_S * FRAME_RATE
        has_slowed = bool(amplitude[frames].mean() <= MAX_FREE_RATIO * free_amplitude)
        is_weak = np.quantile(amplitude[frames], WEAK_QUANTILE) <= MAX_WEAK_AMPLITUDE_M_S2
        if is_long and has_steps:
            log_amplitude = np.log(amplitude[frames] ** 2 + VARIANCE_FLOOR_M2_S4) / 2
            episodes.append(Episode(frames.start, log_amplitude, has_slowed, is_weak))
    return episodes


def _restore_gravity(signal: Signal) -> Signal:
    """Add gravity along the axis of most motion if `signal` has none, which would rectify steps."""
    acceleration = signal.samples.sensors["acceleration"]
    finite = acceleration[:, np.isfinite(acceleration).all(axis=0)]
    if not finite.size or np.median(np.linalg.norm(finite, axis=0)) > MAX_LINEAR_MAGNITUDE_M_S2:
        return signal
    vertical = np.linalg.eigh(finite @ finite.T).eigenvectors[:, -1:]
    sensors = {"acceleration": acceleration + STANDARD_GRAVITY * vertical}
    return replace(signal, samples=Samples(signal.samples.time, sensors))


def _find_peaks(signal: Signal) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's fundamental frequency of the magnitude, and its top peak's share."""
    windows = extract_centred_windows(signal, SPECTRUM_WINDOW_S)
    sample_times = np.arange(windows.shape[-1]) / DECIMATED_RATE_HZ
    fourier_basis = np.exp(-2j * np.pi * np.outer(sample_times, FREQUENCIES_HZ))
    power = abs((windows * np.hanning(len(sample_times))) @ fourier_basis) ** 2
    is_strong = power >= MIN_FUNDAMENTAL_RATIO * power.max(axis=1, keepdims=True)
    is_falling = np.diff(power, axis=1, append=0) <= 0
    frequency = FREQUENCIES_HZ[(is_strong & is_falling).argmax(axis=1)]
    peak_frequency = FREQUENCIES_HZ[power.argmax(axis=1), None]
    is_in_peak = abs(FREQUENCIES_HZ - peak_frequency) <= PEAK_HALF_WIDTH_HZ
    return frequency, np.vecdot(power, is_in_peak) / (power.sum(axis=1) + POWER_FLOOR)


def _centre_frames(values: np.ndarray, window_s: float) -> np.ndarray:
    """Move each of `values` from the end of its window to the middle, repeating the last."""
    shift = round(window_s * FRAME_RATE / 2)
    return values[np.minimum(np.arange(len(values)) + shift, len(values) - 1)]
