"""The individual activity recognition chain, IARC: S → B (Roggen et al. 2011, Section 3.1)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_value
from crowdbench.core.recording import Recording, Samples
from crowdbench.wearable.options import MAX_WINDOW_S, Deviation, Rate
from crowdbench.wearable.preprocessing import impute_linear, remove_outliers
from crowdbench.wearable.signal import GRID_RATE_HZ, Signal
from crowdbench.wearable.validation import convert_to_array, validate_stage_output

SECONDS_PER_DAY = 86_400
MAX_DURATION_DAYS = 8  # chosen
MAX_PAUSE_S = MAX_WINDOW_S  # a longer pause is shortened to this, which no window can span
REST_DEVIATION_M_S2 = 0.08  # chosen: slightly above the noise of a sensor
REST_WINDOW_S = 10  # chosen


class Behaviour(NamedTuple):
    """The individual behaviours B of all people (Section 3.1).

    Attributes
    ----------
    values
        People by channels by frames. NaN where a person's data is missing or they are at rest.
    seconds
        The start of each second on the recording's clock. Long pauses are omitted.
    rate
        Frames per second.
    """

    values: np.ndarray
    seconds: np.ndarray
    rate: int

    @property
    def time(self) -> np.ndarray:
        """The time at which each frame's window ends."""
        return _subdivide_seconds(self.seconds, self.rate) + 1 / self.rate


def compute_behaviour(
    recording: Recording,
    feature: Callable[[Signal], np.ndarray],
    *,
    rate: Rate = 4,
    outliers: Callable[[Samples], Samples] | None = remove_outliers,
    imputation: Callable[..., np.ndarray] = impute_linear,
    still: Deviation = REST_DEVIATION_M_S2,
) -> Behaviour:
    """Map each person's sensor signals to their behaviour: S → B in Section 3.1.

    Parameters
    ----------
    recording
        The signals.
    feature
        A function of a `Signal`, such as `variance`.
    rate
        Frames per second: 1, 2, 4, … 64.
    outliers
        A function that removes invalid samples, or None to keep all.
    imputation
        A function that fills the 64 Hz grid between samples.
    still
        A person is at rest if the standard deviation of the magnitude over 10 s is below this, in
        m/s². The behaviour is NaN from the start of a rest until 10 s after its end. Otherwise all
        the people who sit through one lecture would be grouped.

    Returns
    -------
    Behaviour
        The feature of each person.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.walks(sizes=[2], seconds=30)
    >>> compute_behaviour(recording, cb.wearable.variance).values.shape
    (2, 1, 120)
    """
    feature = validate_value("feature", feature, Callable)
    rate = validate_value("rate", rate, Rate)
    outliers = validate_value("outliers", outliers, Callable | None)
    imputation = validate_value("imputation", imputation, Callable)
    still = validate_value("still", still, Deviation)

    person_values: list[np.ndarray] = []
    for signal in iterate_signals(recording, rate=rate, outliers=outliers, imputation=imputation):
        channels = np.atleast_2d(convert_to_array(feature(signal)))
        channel_count = len(person_values[0]) if person_values else max(1, len(channels))
        shape = (channel_count, signal.frame_count)
        channels = validate_stage_output("feature", channels, shape, "channels by frames")
        person_values.append(np.where(_detect_rest(signal, still), np.nan, channels))
    seconds = signal.grid[::GRID_RATE_HZ].copy()
    return Behaviour(np.array(person_values), seconds, rate)


def iterate_signals(
    recording: Recording,
    *,
    rate: int = 4,
    outliers: Callable[[Samples], Samples] | None = remove_outliers,
    imputation: Callable[..., np.ndarray] = impute_linear,
) -> Iterator[Signal]:
    """Yield the `Signal` of each person in `recording`, all on the same grid.

    `rate`, `outliers` and `imputation` are as in `compute_behaviour`.
    """
    if not isinstance(recording, Recording):
        raise InputError(f"recording must be a Recording, got {type(recording).__name__}.")
    grid = _subdivide_seconds(_compute_covered_seconds(recording), GRID_RATE_HZ)
    for samples in recording.iterate_samples():
        if outliers is not None:
            samples = _validate_samples(outliers(samples))
        yield Signal(samples, grid, rate, imputation)


def _compute_covered_seconds(recording: Recording) -> np.ndarray:
    """Return the whole seconds that `recording` covers.

    A pause in which nobody has a sample is shortened to `MAX_PAUSE_S`.
    """
    segment_starts = []
    segment_ends = []
    for time in recording.split_column("time"):
        pause_indices = np.flatnonzero(np.diff(time) > MAX_PAUSE_S)
        segment_starts.append(time[np.r_[0, pause_indices + 1]])
        segment_ends.append(time[np.r_[pause_indices, -1]])

    # When both are sorted separately, the union of all segments has a pause wherever a start
    # follows the preceding end.
    first_seconds = np.sort(np.floor(np.concatenate(segment_starts)))
    last_seconds = np.sort(np.floor(np.concatenate(segment_ends)))
    pause_indices = np.flatnonzero(first_seconds[1:] > last_seconds[:-1] + MAX_PAUSE_S)
    starts = first_seconds[np.r_[0, pause_indices + 1]]
    stops = np.r_[last_seconds[pause_indices] + MAX_PAUSE_S, last_seconds[-1]] + 1

    duration_days = (stops - starts).sum() / SECONDS_PER_DAY
    if duration_days > MAX_DURATION_DAYS:
        raise InputError(
            f"The recording's duration of {duration_days:.4g} days exceeds the maximum of "
            f"{MAX_DURATION_DAYS}. Select a part with start and end, or check that its times are "
            "in seconds."
        )
    ranges = [np.arange(start, stop) for start, stop in zip(starts, stops, strict=True)]
    return np.concatenate(ranges)


def _detect_rest(signal: Signal, still: float) -> np.ndarray:
    """Return whether each frame is within `REST_WINDOW_S` of the end of a motionless window."""
    is_motionless = signal.variance(signal.magnitude, REST_WINDOW_S) < still**2
    filter_length = 2 * REST_WINDOW_S * signal.rate + 1
    return maximum_filter1d(is_motionless, filter_length, mode="constant")


def _validate_samples(output: object) -> Samples:
    """Return the `output` of the stage ``outliers`` if it is consistent, or raise `InputError`."""
    if not isinstance(output, Samples) or "acceleration" not in output.sensors:
        raise InputError(
            "The stage 'outliers' must return Samples with the sensor 'acceleration', got "
            f"{type(output).__name__}."
        )
    for name, values in output.sensors.items():
        if np.ndim(values) != 2 or np.shape(values)[1:] != np.shape(output.time):
            raise InputError(
                f"The stage 'outliers' returned times of shape {np.shape(output.time)} and {name} "
                f"of shape {np.shape(values)}. Each sensor must be axes by samples."
            )
    return output


def _subdivide_seconds(seconds: np.ndarray, rate: int) -> np.ndarray:
    """Return `rate` evenly spaced times in each of the whole `seconds`."""
    return (seconds[:, None] + np.arange(rate) / rate).ravel()
