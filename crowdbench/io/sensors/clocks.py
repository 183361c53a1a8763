"""The origin from which a file's times count, and whether several files share one."""

from collections.abc import Mapping
from datetime import tzinfo
from enum import Enum

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.recording import UNIX_TIME_RANGE_S

CLOCK_SAMPLE_COUNT = 1000  # chosen; the times from which the clock is detected
SECONDS_PER_HOUR = 3600
MIN_CLOCK_CHANGE_S = 1700  # just below the smallest change of summer time, 30 minutes
CLOCK_CHANGE_TOLERANCE_S = 2  # chosen; above any sample interval
TIMEZONE_ERROR_HINT = "Specify the time zone with --timezone or timezone=, as in Europe/Zurich."
OFFSETS_ERROR_HINT = (
    "Specify the seconds to add to a clock with --offset NAME=SECONDS or offsets={NAME: SECONDS}. "
    "If all recordings started simultaneously, use --align-starts or align_starts=True."
)


class Clock(Enum):
    """The origin of a file's times. The values appear in notes and error messages."""

    UTC = "Unix time"
    LOCAL = "local time without a time zone"
    TIME_OF_DAY = "time of day"
    UNSPECIFIED = "time from an unspecified origin"
    ELAPSED = "time since the start of the app or device"


def detect_clock(seconds: np.ndarray) -> Clock:
    """Return `Clock.UTC` if the median of the first `seconds` is a Unix time, else UNSPECIFIED."""
    sorted_seconds = np.sort(seconds[np.isfinite(seconds)][:CLOCK_SAMPLE_COUNT])
    if not len(sorted_seconds):
        return Clock.UNSPECIFIED
    median = sorted_seconds[len(sorted_seconds) // 2]
    min_unix_time, max_unix_time = UNIX_TIME_RANGE_S
    return Clock.UTC if min_unix_time < median < max_unix_time else Clock.UNSPECIFIED


def convert_local_times(local_times: np.ndarray, timezone: str | tzinfo) -> np.ndarray:
    """Return one person's `local_times`, which were parsed as UTC, in Unix time.

    The offset of `timezone` is looked up at the start and after each jump of the clock, so this
    is right both for a phone that follows summer time and for a logger that does not.
    """
    valid_times = pd.Series(local_times).ffill().bfill().fillna(0).to_numpy()
    steps = np.diff(valid_times, prepend=valid_times[0])
    starts = np.r_[0, np.flatnonzero(np.abs(steps) > MIN_CLOCK_CHANGE_S)]
    is_backward = steps[starts] < 0
    # The repeated hour is summer time before the step back. Without a step, it is ambiguous.
    is_summer_time = np.cumsum(is_backward) == 0
    start_times = pd.to_datetime(np.floor(valid_times[starts]), unit="s")
    try:
        localized_times = start_times.tz_localize(
            timezone,
            ambiguous=is_summer_time if len(starts) > 1 else "raise",
            nonexistent=pd.Timedelta(hours=-1),
        )
    except (KeyError, ValueError, TypeError, OSError) as error:
        raise InputError(
            f"timezone={timezone!r}: {error}. Specify a name such as Europe/Zurich, or +02:00."
        ) from None
    offsets = (localized_times.tz_localize(None) - localized_times.tz_convert(None)).total_seconds()
    return local_times - np.repeat(offsets.to_numpy(), np.diff(starts, append=len(local_times)))


def check_continuous_clock(local_times: np.ndarray) -> None:
    """Raise `InputError` if one person's `local_times` jump by one hour at a full hour."""
    is_hour_step = (
        np.abs(np.abs(np.diff(local_times)) - SECONDS_PER_HOUR) < CLOCK_CHANGE_TOLERANCE_S
    )
    is_ordered = np.count_nonzero(local_times[1:] < local_times[:-1]) <= len(local_times) / 10
    for time in local_times[1:][is_hour_step]:
        if is_ordered and time % SECONDS_PER_HOUR < CLOCK_CHANGE_TOLERANCE_S:
            raise InputError(
                f"the clock jumps by one hour to {pd.Timestamp(time, unit='s'):%Y-%m-%d %H:%M}, as "
                f"at a change of summer time. {TIMEZONE_ERROR_HINT}"
            )


def check_common_origin(clocks: Mapping[str, Clock], start_times: Mapping[str, float]) -> None:
    """Raise `InputError` unless `clocks` share an origin. `start_times` are for the message."""
    distinct_clocks = set(clocks.values())
    has_common_origin = len(distinct_clocks) == 1 and Clock.ELAPSED not in distinct_clocks
    if len(clocks) < 2 or has_common_origin:
        return
    example_names = {clock: name for name, clock in clocks.items()}
    examples = "; ".join(
        f"{name} has {clock.value}, from {start_times[name]:.3f} s"
        for clock, name in example_names.items()
    )
    is_timezone_missing = distinct_clocks == {Clock.UTC, Clock.LOCAL}
    error_hint = TIMEZONE_ERROR_HINT if is_timezone_missing else OFFSETS_ERROR_HINT
    raise InputError(f"The clocks have no common origin: {examples}. {error_hint}")
