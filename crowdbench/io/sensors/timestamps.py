"""Conversion of numeric and text timestamps to seconds."""

import re

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.io.fields import MAX_QUOTED_CHARACTERS
from crowdbench.io.sensors.clocks import Clock, detect_clock

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
SECONDS_PER_DAY = 86_400
# Chosen; the unit of numeric timestamps is the one that gives a sample rate in this range.
MIN_SAMPLE_RATE_HZ = 0.6
MAX_SAMPLE_RATE_HZ = 1200
UNIT_SAMPLE_COUNT = 10_000  # chosen; the timestamps from which the unit is inferred
MIN_COARSE_REPEAT_FRACTION = 0.4  # chosen; two samples per timestamp give 0.5
COUNTER_PERIODS = (2**16, 2**24, 2**31, 2**32, SECONDS_PER_DAY, 1000 * SECONDS_PER_DAY)
MAX_WRAP_INTERVALS = 100  # chosen; the sample intervals that may be lost at a wrap
MAX_WRAP_FRACTION = 0.1  # chosen; of the steps, that may go backwards

ISO_8601_PATTERN = r"\d{4}-\d\d-\d\d[T ][\d:]{5,8}(\.\d+)? ?(Z|[+-][\d:]+)?"
UTC_OFFSET_PATTERN = r":\d\d.*(Z|UTC|GMT|[+-]\d\d:?\d*)$"
TIME_OF_DAY_PATTERN = r"(\d\d?:\d\d:\d\d)(?:[:,.](\d+))?"
YEAR_LAST_DATE_PATTERN = r"^(\d\d?)[./-](\d\d?)[./-](\d{4}),?"
SHORT_YEAR_PATTERN = r"^(\d\d?[./-]\d\d?[./-])(\d\d)\b"
FORMAT_ERROR_HINT = (
    "Specify the format, as in --time-format '%d/%m/%Y %H:%M:%S.%f' or time_format=."
)


def infer_time_unit(timestamps: np.ndarray) -> str:
    """Return the unit in which one person's `timestamps` have a plausible rate or are Unix time."""
    timestamps = timestamps[np.isfinite(timestamps)][:UNIT_SAMPLE_COUNT]
    interval = _estimate_sample_interval(timestamps)
    units = [unit for unit in TICKS_PER_SECOND if _has_plausible_rate(interval, unit)]
    unit = units[0] if len(units) == 1 else find_unix_time_unit(timestamps)
    if unit is None:
        raise InputError(
            f"cannot infer the time unit from a sample interval of {interval:g}. Specify it with "
            "--time-unit or time_unit= (s, ms, us or ns), or replace the timestamps with --rate "
            "or rate=."
        )
    return unit


def find_unix_time_unit(timestamps: np.ndarray) -> str | None:
    """Return the unit in which `timestamps` are Unix time, if there is one."""
    for unit, ticks in TICKS_PER_SECOND.items():
        if detect_clock(timestamps[:UNIT_SAMPLE_COUNT] / ticks) is Clock.UTC:
            return unit
    return None


def parse_timestamps(
    timestamps: pd.Series, *, time_format: str | None = None, is_day_first: bool | None = None
) -> tuple[np.ndarray, Clock]:
    """Convert text to seconds since 1970. A time without a UTC offset is parsed as UTC.

    Parameters
    ----------
    timestamps
        The text, indexed by line number.
    time_format
        A format for `datetime.strptime`. Without it, the year may be first or last.
    is_day_first
        Whether the day precedes the month if the year is last. None infers it from the dates.

    Returns
    -------
    tuple of numpy.ndarray and Clock
        The seconds, with NaN for missing values, and their origin.
    """
    first_timestamp = str(timestamps.dropna().iloc[0]).strip()
    clock = Clock.UTC if re.search(UTC_OFFSET_PATTERN, first_timestamp) else Clock.LOCAL
    if time_format:
        return _convert_to_seconds(timestamps, timestamps, time_format), clock

    text = timestamps
    if not re.fullmatch(ISO_8601_PATTERN, first_timestamp):
        # The fraction of a second may follow a colon or a comma.
        text = text.str.strip().str.replace(r"(:\d\d:\d\d)[:,]", r"\1.", regex=True)
        text = text.str.replace(r" ?(UTC|GMT)", "", regex=True)
    if re.fullmatch(TIME_OF_DAY_PATTERN, first_timestamp):
        seconds = _convert_to_seconds("1970-01-01 " + text, timestamps)
        is_valid = np.isfinite(seconds)
        seconds[is_valid] = np.unwrap(seconds[is_valid], period=SECONDS_PER_DAY)  # across midnight
        return seconds, Clock.TIME_OF_DAY
    has_short_year = is_day_first is not None and re.match(SHORT_YEAR_PATTERN, first_timestamp)
    if has_short_year:
        text = text.str.replace(SHORT_YEAR_PATTERN, r"\g<1>20\2", regex=True)
    if has_short_year or re.match(YEAR_LAST_DATE_PATTERN, first_timestamp):
        if is_day_first is None:
            is_day_first = _is_day_first(text)
        iso_date = r"\3-\2-\1" if is_day_first else r"\3-\1-\2"
        text = text.str.replace(YEAR_LAST_DATE_PATTERN, iso_date, regex=True)
    return _convert_to_seconds(text, timestamps), clock


def unwrap_counter(timestamps: np.ndarray) -> np.ndarray:
    """Return one person's `timestamps`, continued where they wrap at one of `COUNTER_PERIODS`."""
    if not (timestamps[1:] < timestamps[:-1]).any():
        return timestamps
    finite_timestamps = timestamps[np.isfinite(timestamps)]
    steps = np.diff(timestamps, prepend=np.nan)
    finite_steps = steps[np.isfinite(steps)]
    if not len(finite_steps) or (finite_steps < 0).mean() > MAX_WRAP_FRACTION:  # not in time order
        return timestamps
    max_step = MAX_WRAP_INTERVALS * np.quantile(np.abs(finite_steps), 0.9)
    for period in COUNTER_PERIODS:
        is_wrap = (steps < 0) & (steps + period > 0) & (steps + period <= max_step)
        if is_wrap.any() and np.ptp(finite_timestamps) < period:
            return timestamps + period * np.cumsum(is_wrap)
    return timestamps


def has_coarse_resolution(times: np.ndarray) -> bool:
    """Return whether many consecutive `times` are equal, as with a resolution of one second."""
    repeat_count = np.count_nonzero(times[1:] == times[:-1])
    return bool(repeat_count >= MIN_COARSE_REPEAT_FRACTION * len(times))


def interpolate_repeated_times(times: np.ndarray) -> np.ndarray:
    """Return one person's `times`, with each run of equal values spaced evenly."""
    run_starts = np.flatnonzero(np.diff(times, prepend=np.nan) != 0)
    run_lengths = np.diff(run_starts, append=len(times))
    run_intervals = np.diff(times[run_starts])
    if not (run_intervals > 0).any():
        return times
    resolution = np.median(run_intervals[run_intervals > 0])
    median_run_length = np.median(run_lengths)
    indices_in_run = np.arange(len(times)) - np.repeat(run_starts, run_lengths)
    # A short first run is the end of a complete one.
    indices_in_run[: run_lengths[0]] += max(0, round(median_run_length) - run_lengths[0])
    sample_intervals = resolution / np.maximum(run_lengths, median_run_length)
    return times + indices_in_run * np.repeat(sample_intervals, run_lengths)


def _estimate_sample_interval(timestamps: np.ndarray) -> float:
    """Return the median interval, divided by the mean number of samples per timestamp."""
    unique_timestamps = np.unique(timestamps)
    if len(unique_timestamps) < 2:
        return 0
    return np.median(np.diff(unique_timestamps)) * len(unique_timestamps) / len(timestamps)


def _has_plausible_rate(interval: float, unit: str) -> bool:
    """Return whether a sample `interval` in `unit` gives a rate within the accepted range."""
    tick_s = 1 / TICKS_PER_SECOND[unit]
    return MIN_SAMPLE_RATE_HZ * tick_s * interval <= 1 <= MAX_SAMPLE_RATE_HZ * tick_s * interval


def _is_day_first(text: pd.Series) -> bool:
    dates = text.str[: len("31/12/2024")].drop_duplicates()
    date_fields = dates.str.extract(YEAR_LAST_DATE_PATTERN).dropna().astype(int)
    first_fields = date_fields[0]
    second_fields = date_fields[1]
    if (second_fields > 12).any():
        return False
    is_order_irrelevant = (first_fields == second_fields).all()
    has_dot_separator = "." in text.dropna().iloc[0][: len("31.")]  # day first by convention
    if (first_fields > 12).any() or is_order_irrelevant or has_dot_separator:
        return True
    line_number = date_fields.index[0]
    raise InputError(
        f"line {line_number}: the order of day and month in {text[line_number]!r} is ambiguous. "
        f"{FORMAT_ERROR_HINT}"
    )


def _convert_to_seconds(
    text: pd.Series, original_text: pd.Series, time_format: str = "ISO8601"
) -> np.ndarray:
    """Parse the normalised `text`. An error quotes `original_text`, as it is in the file."""
    try:
        datetimes = pd.to_datetime(text, format=time_format, utc=True, errors="coerce", cache=False)
    except (ValueError, re.error) as error:
        raise InputError(f"time_format={time_format!r}: {error}.") from None
    invalid_text = original_text[datetimes.isna()].dropna()
    if invalid_text.size:
        value = invalid_text.iloc[0][:MAX_QUOTED_CHARACTERS]
        raise InputError(
            f"line {invalid_text.index[0]}: cannot parse {value!r} as a time. {FORMAT_ERROR_HINT}"
        )
    time_since_epoch = datetimes.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")
    return time_since_epoch / np.timedelta64(1, "s")
