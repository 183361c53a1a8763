"""The times at which a person's signal is evidence of a group. This is not in the paper.

Strangers also correlate through a common cause: they wait at one traffic light, ride in one bus, or
pocket their phones at the same moment. Those times are excluded from the decision.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening, maximum_filter1d, median_filter

from crowdbench.core.recording import Recording
from crowdbench.wearable.gait import compute_stride_regularity
from crowdbench.wearable.individual import iterate_signals
from crowdbench.wearable.scales import CHANGES_WINDOW_S, compute_tilt, effort
from crowdbench.wearable.signal import Signal

ACTIVITY_RATE = 2  # frames per second
MIN_EFFORT_DEVIATION = 0.04  # chosen: with less, features hold only the ripple of the stride

# Locomotion is either vigorous or periodic. A vehicle's vibration is neither. All are chosen.
MIN_VIGOROUS_VARIANCE_M2_S4 = 4  # of three axes. A phone in a walker's pocket has 20 to 60
MIN_PERIODIC_VARIANCE_M2_S4 = 0.4  # of the magnitude
MIN_STRIDE_REGULARITY = 0.6
MIN_LOCOMOTION_S = 4  # a shorter burst does not end a stop
MIN_STOP_S = 6  # a shorter stop is a pause
MIN_PAUSE_S = 2  # a shorter one, as at a door, is a change of pace
PAUSE_MARGIN_S = 2
HALT_CONTEXT_S = 10  # most of this time before a halt is locomotion
STOP_MARGIN_S = 5  # on either side: deceleration, acceleration and the window of a feature

# The start and the end of a person's recording. All are chosen.
EDGE_S = 15
MIN_HANDLING_VARIANCE_M2_S4 = 6  # of `compute_tilt`: gaits reach 3, and pocketing 12 to 48
MIN_HANDLING_RATIO = 10  # of that variance to the person's median
MAX_SLOW_RATIO = 0.2  # of the variance to the person's median
EDGE_MARGIN_S = 4


class Activity(NamedTuple):
    """Each person's activity, as arrays of people by frames at `ACTIVITY_RATE`.

    Attributes
    ----------
    effort
        The log variance of the acceleration. NaN where data is missing.
    is_excluded
        Whether the frame is in or near a stop, a ride in a vehicle, or the handling of the phone.
    is_paused
        Whether the frame is in or near a short stop, or is separated from the walk by a slow phase
        in the first or last 15 s. `roggen` keeps these frames, as the paper does.
    is_halt
        Whether locomotion ends abruptly at the frame.
    """

    effort: np.ndarray
    is_excluded: np.ndarray
    is_paused: np.ndarray
    is_halt: np.ndarray

    @property
    def is_moving(self) -> np.ndarray:
        """Whether the frame has data and is not excluded."""
        return np.isfinite(self.effort) & ~self.is_excluded

    def find_usable(self) -> np.ndarray:
        """Return the frames of uninterrupted locomotion of the people whose pace varies."""
        is_usable = self.is_moving & ~self.is_paused
        is_usable[self.compute_effort_deviations(is_usable) < MIN_EFFORT_DEVIATION] = False
        return is_usable

    def compute_effort_deviations(self, mask: np.ndarray) -> np.ndarray:
        """Return each person's standard deviation of `effort` over `mask`, or 0 if it is empty."""
        return np.ma.masked_array(self.effort, ~mask).std(axis=1).filled(0)


_ACTIVITY_CACHE: WeakKeyDictionary[Recording, Activity] = WeakKeyDictionary()


def detect_activity(recording: Recording, *, still: float) -> Activity:
    """Return the `Activity` of `recording`, computed once. `still` = 0 excludes nothing."""
    if recording not in _ACTIVITY_CACHE:
        rows = map(_detect_person_activity, iterate_signals(recording, rate=ACTIVITY_RATE))
        _ACTIVITY_CACHE[recording] = Activity(*map(np.array, zip(*rows, strict=True)))
    activity = _ACTIVITY_CACHE[recording]
    if still > 0:
        return activity
    is_excluded = np.zeros_like(activity.is_excluded)
    return activity._replace(is_excluded=is_excluded, is_paused=is_excluded)


def _detect_person_activity(signal: Signal) -> Activity:
    log_variance = effort(signal, w1=CHANGES_WINDOW_S)
    is_valid = np.isfinite(log_variance)
    if not is_valid.any():
        return Activity(log_variance, is_excluded=is_valid, is_paused=is_valid, is_halt=is_valid)

    tilt = np.nan_to_num(compute_tilt(signal), nan=-np.inf)
    min_relative_tilt = np.median(tilt[is_valid]) + np.log(MIN_HANDLING_RATIO)
    is_handled = tilt > max(np.log(MIN_HANDLING_VARIANCE_M2_S4), min_relative_tilt)
    is_inactive = _detect_inactivity(signal, log_variance)
    is_stopped = _expand_runs(is_inactive, MIN_STOP_S, STOP_MARGIN_S)
    is_stopped = ~binary_opening(~is_stopped, _make_structure(MIN_LOCOMOTION_S))
    is_excluded = is_stopped | _extend_to_edges(is_handled, is_valid)

    is_slow = log_variance < np.median(log_variance[is_valid]) + np.log(MAX_SLOW_RATIO)
    is_paused = _expand_runs(is_inactive & is_slow, MIN_PAUSE_S, PAUSE_MARGIN_S)
    is_paused |= _extend_to_edges(is_slow, is_valid)
    return Activity(log_variance, is_excluded, is_paused, _detect_halts(log_variance, is_inactive))


def _detect_halts(log_variance: np.ndarray, is_inactive: np.ndarray) -> np.ndarray:
    """Return the first frame of each steep fall of the variance from locomotion to inactivity."""
    length = HALT_CONTEXT_S * ACTIVITY_RATE + 1
    trailing = {"size": length, "origin": length // 2, "mode": "constant"}
    active_efforts = np.where(is_inactive, -np.inf, np.nan_to_num(log_variance, nan=-np.inf))
    previous_effort = median_filter(active_efforts, cval=-np.inf, **trailing)
    is_halted = is_inactive & (log_variance < previous_effort + np.log(MAX_SLOW_RATIO))
    is_recently_halted = maximum_filter1d(is_halted, **trailing)
    return np.diff(is_recently_halted.astype(int), prepend=0) > 0


def _detect_inactivity(signal: Signal, log_variance: np.ndarray) -> np.ndarray:
    """Return the frames that have data, but neither vigorous nor periodic movement."""
    regularity, variance = compute_stride_regularity(signal)
    is_periodic = (regularity > MIN_STRIDE_REGULARITY) & (variance > MIN_PERIODIC_VARIANCE_M2_S4)
    is_periodic &= log_variance > np.log(MIN_PERIODIC_VARIANCE_M2_S4)  # its window is shorter
    is_vigorous = log_variance > np.log(MIN_VIGOROUS_VARIANCE_M2_S4)
    return np.isfinite(log_variance) & ~is_periodic & ~is_vigorous


def _expand_runs(mask: np.ndarray, min_seconds: float, margin_seconds: float) -> np.ndarray:
    """Return the frames within `margin_seconds` of a run in `mask` of `min_seconds` or more."""
    runs = binary_opening(mask, _make_structure(min_seconds))
    return binary_dilation(runs, _make_structure(2 * margin_seconds))


def _extend_to_edges(is_event: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
    """Return the frames up to the last event near the start, and from the first near the end."""
    valid_indices = np.flatnonzero(is_valid)
    event_indices = np.flatnonzero(is_event)
    edge_length = EDGE_S * ACTIVITY_RATE
    margin_length = EDGE_MARGIN_S * ACTIVITY_RATE
    early_indices = event_indices[event_indices < valid_indices[0] + edge_length]
    late_indices = event_indices[event_indices > valid_indices[-1] - edge_length]
    indices = np.arange(len(is_event))
    is_before = indices < (early_indices + margin_length).max(initial=0)
    is_after = indices > (late_indices - margin_length).min(initial=len(indices))
    return is_before | is_after


def _make_structure(seconds: float) -> np.ndarray:
    """Return a symmetric structuring element that spans `seconds`."""
    return np.ones(round(seconds * ACTIVITY_RATE) + 1, bool)
