"""The time of each row of a sensor table, and interpolation of other sensors at those times."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.io.headers import parse_header_unit
from crowdbench.io.sensors.actigraph import compute_times_from_preamble
from crowdbench.io.sensors.clocks import (
    Clock,
    check_continuous_clock,
    convert_local_times,
    detect_clock,
)
from crowdbench.io.sensors.formats import (
    ACTIGRAPH,
    EMPATICA,
    TIME_AND_AXES,
    TIME_UNIT_PATTERNS,
    SensorFormat,
)
from crowdbench.io.sensors.options import ReaderOptions
from crowdbench.io.sensors.timestamps import (
    TICKS_PER_SECOND,
    has_coarse_resolution,
    infer_time_unit,
    interpolate_repeated_times,
    parse_timestamps,
    unwrap_counter,
)
from crowdbench.io.sensors.units import RowSelector
from crowdbench.io.tables import Table

# All four are chosen.
MAX_SAMPLE_DISTANCE_S = 1.5  # to the nearest sample, beyond which an interpolated value is NaN
UPTIME_SAMPLE_COUNT = 1000  # the rows from which the offset of the uptime is estimated
DUPLICATE_SAMPLE_COUNT = 1000  # the rows in which duplicates are counted
MIN_DUPLICATE_FRACTION = 0.9  # of repeated timestamps, to attribute them to duplicate rows


class SampleTimes(NamedTuple):
    """The seconds of each row, their clock, and the unit of the file's numeric timestamps."""

    seconds: np.ndarray
    clock: Clock
    unit: str | None = None


def compute_sample_times(
    table: Table,
    sensor_format: SensorFormat,
    options: ReaderOptions,
    person_rows: list[RowSelector],
    notes: list[str],
) -> SampleTimes:
    """Return the time of each row of `table`, on a continuous clock.

    The times come from the file's header, ``options.rate`` or the time column, depending on
    `sensor_format` and `options`. `person_rows` selects each person. Appends to `notes`.
    """
    data = table.data
    preamble = "\n".join(table.preamble)
    if sensor_format is ACTIGRAPH and "time" not in data:
        is_day_first = _parse_date_order(preamble)
        times = SampleTimes(
            *compute_times_from_preamble(preamble, len(data), options, is_day_first)
        )
    elif sensor_format is EMPATICA and "time" in data:
        times = SampleTimes(data["time"].to_numpy(), Clock.UTC)
    elif options.rate:
        notes.append("times computed from the option rate")
        people = data.get("person", np.zeros(len(data)))
        sample_indices = data.groupby(people, observed=True).cumcount().to_numpy()
        times = SampleTimes(sample_indices / options.rate, Clock.UNSPECIFIED)
    elif "time" not in data or data["time"].isna().all():
        raise InputError(
            "found no timestamps. Specify their column, as in --column time=clock or "
            "columns={'time': 'clock'}, or the sample rate with --rate or rate=."
        )
    elif data["time"].dtype.kind not in "iuf":
        times = SampleTimes(*_parse_text_times(table, preamble, options.time_format))
    else:
        times = _convert_numeric_times(table, sensor_format, options, person_rows, notes)
    if times.clock is not Clock.LOCAL:
        return times

    seconds = times.seconds.copy()
    for rows in person_rows:
        if options.timezone:
            seconds[rows] = convert_local_times(seconds[rows], options.timezone)
        else:
            check_continuous_clock(seconds[rows])
    return SampleTimes(seconds, Clock.UTC if options.timezone else Clock.LOCAL)


def refine_coarse_times(
    data: pd.DataFrame, person_rows: list[RowSelector], notes: list[str]
) -> None:
    """Space the repeated times of `data` evenly in place, for each of `person_rows` that is coarse.

    Appends to `notes` if any time changes.
    """
    times = data["time"].to_numpy()
    coarse_person_rows = [
        rows
        for rows in person_rows
        if has_coarse_resolution(times[rows]) and not _has_duplicate_rows(data.iloc[rows])
    ]
    if not coarse_person_rows:
        return
    times = times.copy()
    for rows in coarse_person_rows:
        times[rows] = interpolate_repeated_times(times[rows])
    data["time"] = times
    notes.append("rows with equal timestamps were spaced evenly")


def interpolate_columns(
    data: pd.DataFrame, times: np.ndarray, *, max_distance_s: float = MAX_SAMPLE_DISTANCE_S
) -> dict[str, np.ndarray]:
    """Return the columns of `data`, except ``time``, interpolated linearly at `times`.

    A value is NaN if no row lies within `max_distance_s`. Without complete rows, returns nothing.
    """
    data = data.dropna().sort_values("time")
    sample_times = data.pop("time").to_numpy()
    if data.empty:
        return {}
    next_indices = np.searchsorted(sample_times, times).clip(max=len(sample_times) - 1)
    previous_indices = (next_indices - 1).clip(0)
    distances = np.abs(sample_times[[previous_indices, next_indices]] - times).min(axis=0)
    is_in_gap = distances > max_distance_s
    return {
        name: np.where(is_in_gap, np.nan, np.interp(times, sample_times, values))
        for name, values in data.items()
    }


def _convert_numeric_times(
    table: Table,
    sensor_format: SensorFormat,
    options: ReaderOptions,
    person_rows: list[RowSelector],
    notes: list[str],
) -> SampleTimes:
    timestamps = table.data["time"].to_numpy(float, copy=True)
    for rows in person_rows:
        timestamps[rows] = unwrap_counter(timestamps[rows])
    header_unit = parse_header_unit(table.header_names, ["time"], TIME_UNIT_PATTERNS)
    unit = options.time_unit or header_unit or sensor_format.time_unit
    if unit is None:
        longest_rows = max(person_rows, key=lambda rows: len(table.data.index[rows]))
        unit = infer_time_unit(timestamps[longest_rows])
    notes.append(f"time in {unit}")
    seconds = timestamps / TICKS_PER_SECOND[unit]
    if detect_clock(seconds) is Clock.UTC:
        return SampleTimes(seconds, Clock.UTC, unit)
    is_elapsed_time = re.match("uptime|elapsed", table.header_names["time"], re.I)
    return SampleTimes(seconds, Clock.ELAPSED if is_elapsed_time else sensor_format.clock, unit)


def _parse_text_times(
    table: Table, preamble: str, time_format: str | None
) -> tuple[np.ndarray, Clock]:
    data = table.data
    if "uptime" in data:  # the sensor's clock is more precise than the phone's logging time
        unit = parse_header_unit(table.header_names, ["uptime"], TIME_UNIT_PATTERNS) or "s"
        data = data.assign(uptime=data["uptime"] / TICKS_PER_SECOND[unit])
        first_rows = data[["time", "uptime"]].iloc[:UPTIME_SAMPLE_COUNT].dropna()
        if len(first_rows):
            logging_times, clock = parse_timestamps(first_rows["time"], time_format=time_format)
            boot_time = np.median(logging_times - first_rows["uptime"])
            return data["uptime"].to_numpy() + boot_time, clock
    seconds, clock = parse_timestamps(
        data["time"].astype("string"),
        time_format=time_format,
        is_day_first=_parse_date_order(preamble),
    )
    utc_offset_s = _parse_utc_offset(preamble)
    if clock is Clock.LOCAL and utc_offset_s is not None:
        return seconds - utc_offset_s, Clock.UTC
    return seconds, clock


def _parse_date_order(preamble: str) -> bool | None:
    """Return whether the date format in `preamble` starts with the day, or None without one."""
    match = re.search(r"date format ([dm])", preamble, re.I)
    return match[1].lower() == "d" if match else None


def _parse_utc_offset(preamble: str) -> int | None:
    """Return the seconds ahead of UTC in a line such as GENEActiv's "Time Zone,GMT -04"."""
    match = re.search(r"Time Zone\W+GMT *([+-])(\d\d?)(?::?(\d\d))?", preamble, re.I)
    if match is None:
        return None
    sign, hours, minutes = match.groups(default="0")
    seconds = 3600 * int(hours) + 60 * int(minutes)
    return -seconds if sign == "-" else seconds


def _has_duplicate_rows(person_data: pd.DataFrame) -> bool:
    """Return whether timestamps repeat only because entire rows are duplicated."""
    first_rows = person_data.iloc[:DUPLICATE_SAMPLE_COUNT][TIME_AND_AXES].to_numpy()
    is_unchanged = np.diff(first_rows, axis=0) == 0
    duplicate_row_count = is_unchanged.all(axis=1).sum()
    repeated_time_count = is_unchanged[:, 0].sum()
    return duplicate_row_count > MIN_DUPLICATE_FRACTION * repeated_time_count
