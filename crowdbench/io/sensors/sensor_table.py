"""The reader of one table of accelerations, as an app or a logger wrote it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.recording_validation import AXES, SENSOR_COLUMNS
from crowdbench.io.archives import Entry
from crowdbench.io.containers import open_source, read_start
from crowdbench.io.geography import GEOGRAPHIC_NAMES
from crowdbench.io.headers import MissingColumnsError, make_numbered_headers, override_columns
from crowdbench.io.sensors.actigraph import check_raw_export, find_idle_sleep
from crowdbench.io.sensors.clocks import Clock
from crowdbench.io.sensors.formats import (
    ACTIGRAPH,
    EMPATICA,
    GENERIC_COLUMNS,
    GRAVITY_NAMES,
    GYROSCOPE_NAMES,
    SensorFormat,
    detect_format,
    detect_other_sensor,
)
from crowdbench.io.sensors.options import ReaderOptions
from crowdbench.io.sensors.people import (
    check_single_signal,
    find_person_rows,
    prepare_labels,
    split_sensors,
)
from crowdbench.io.sensors.sample_times import (
    compute_sample_times,
    interpolate_columns,
    refine_coarse_times,
)
from crowdbench.io.sensors.units import (
    add_gravity,
    convert_acceleration,
    convert_gyroscope,
    convert_heading,
)
from crowdbench.io.tables import NO_ROWS_MESSAGE, Source, Table, read_head, read_table, read_text

COLUMNS_ERROR_HINT = (
    "Specify the columns, as in --column x=ax or columns={'x': 'ax'}; without a header, by "
    "number: x=2."
)
NUMBERED_HEADERS = make_numbered_headers(3, 100)  # the maximum is chosen
# The part of a file in which each kind of signature is searched. Both are chosen.
FORMAT_SIGNATURE_CHARACTERS = 5000
OTHER_SENSOR_SIGNATURE_CHARACTERS = 1000


class NotSensorDataError(MissingColumnsError):
    """The table has no column of any motion sensor."""


class SensorTable(NamedTuple):
    """The samples of one file or export.

    Attributes
    ----------
    data
        The rows, in the units of `Recording`. Positions may still be latitude and longitude.
    clock
        The origin of the column ``time``.
    format_name
        The name of the detected format.
    notes
        Phrases on how the file was read.
    time_unit
        The unit of the file's timestamps, if they are numbers.
    """

    data: pd.DataFrame
    clock: Clock
    format_name: str
    notes: list[str]
    time_unit: str | None = None


def read_sensor_table(
    entry: Entry, options: ReaderOptions, *, is_inverted: bool | None = None
) -> SensorTable:
    """Return the accelerations of one or more people in the file `entry`, read with `options`.

    `is_inverted` is whether they have Apple's sign. If None, the format determines it, but only
    for a table with a gyroscope: the sign affects nothing but the direction of turns.
    """
    source, sensor_format = open_sensor_file(entry)
    notes: list[str] = []
    table = _read_columns(source, sensor_format, options.columns)
    if sensor_format is EMPATICA:
        table = _apply_start_and_rate_rows(table, options.rate)
    data, gyroscope_rows = split_sensors(prepare_labels(table.data, notes), notes)
    table = replace(table, data=data)
    person_rows = find_person_rows(data)
    times, clock, time_unit = compute_sample_times(
        table, sensor_format, options, person_rows, notes
    )
    data["time"] = times
    check_single_signal(table, max(person_rows, key=lambda rows: len(data.index[rows])))
    refine_coarse_times(data, person_rows, notes)

    _drop_incomplete_sensors(data)
    add_gravity(data)
    units, note = convert_acceleration(table, person_rows, options.unit, sensor_format.default_unit)
    notes.append(note)
    _resample_gyroscope(data)
    if len(gyroscope_rows) and not options.rate:
        gyroscope_table = replace(table, data=gyroscope_rows)
        time_options = replace(options, time_unit=time_unit)
        _add_gyroscope_rows(data, gyroscope_table, sensor_format, time_options)
    convert_gyroscope(
        data, table.header_names, options.gyro_unit, sensor_format.gyroscope_unit, notes
    )
    convert_heading(data, table.header_names)
    if is_inverted is None:
        is_inverted = sensor_format.has_apple_signs and units == {"g"} and "gyro_x" in data
    if is_inverted:
        data[AXES] = -data[AXES]
        notes.append("converted from Apple's sign")

    if sensor_format is ACTIGRAPH:
        is_idle_sleep = find_idle_sleep(data)
        if is_idle_sleep.any():
            data = data[~is_idle_sleep]
            notes.append(f"dropped {is_idle_sleep.sum()} rows of idle sleep")
    data = data.drop(columns=["uptime", "gyro_time"], errors="ignore")
    return SensorTable(data, clock, sensor_format.name, notes, time_unit)


def open_sensor_file(entry: Entry) -> tuple[Source, SensorFormat]:
    """Return the source of the table in the file `entry`, and its format."""
    source = open_source(*read_start(entry))
    head = read_head(source)[:FORMAT_SIGNATURE_CHARACTERS]
    sensor_format = detect_format(head)
    if sensor_format is ACTIGRAPH:
        check_raw_export(head)
    if sensor_format.row_terminator and not isinstance(source, pd.DataFrame):
        text = source if isinstance(source, str) else read_text(source)
        source = re.sub(sensor_format.row_terminator, "\n", text)
    return source, sensor_format


def _read_columns(
    source: Source, sensor_format: SensorFormat, header_names: Mapping[str, str]
) -> Table:
    has_column_numbers = any(name.isdigit() for name in header_names.values())
    try:
        return read_table(
            source,
            override_columns(GENERIC_COLUMNS | dict(sensor_format.columns), header_names),
            error_hint=COLUMNS_ERROR_HINT,
            default_headers=NUMBERED_HEADERS
            if has_column_numbers
            else sensor_format.default_headers,
        )
    except MissingColumnsError as error:
        has_any_axis = not set(AXES).issubset(error.missing_names)
        if has_any_axis:
            raise
        sensor = detect_other_sensor(read_head(source)[:OTHER_SENSOR_SIGNATURE_CHARACTERS])
        if sensor:
            raise InputError(f"the file holds {sensor}. Export raw acceleration.") from None
        raise NotSensorDataError(str(error)) from None


def _apply_start_and_rate_rows(table: Table, rate: float | None) -> Table:
    """Replace the first two rows, the start time and the sample rate, by a column ``time``."""
    samples = table.data[2:]
    if samples.empty:
        raise InputError(NO_ROWS_MESSAGE)
    start_time, header_rate = table.data["x"].iloc[:2]
    times = start_time + np.arange(len(samples)) / (rate or header_rate or np.nan)
    return replace(table, data=samples.assign(time=times))


def _add_gyroscope_rows(
    data: pd.DataFrame, gyroscope: Table, sensor_format: SensorFormat, options: ReaderOptions
) -> None:
    """Interpolate, in place, the axes of `gyroscope` at the times of the same person in `data`."""
    person_rows = find_person_rows(gyroscope.data)
    times, _, _ = compute_sample_times(gyroscope, sensor_format, options, person_rows, [])
    samples = gyroscope.data[AXES].set_axis(GYROSCOPE_NAMES, axis=1).assign(time=times)
    samples_by_person = dict(iter(samples.groupby(_get_people(gyroscope.data))))
    rates = np.full((len(data), len(AXES)), np.nan)
    for person, rows in data.groupby(_get_people(data)).indices.items():
        person_samples = samples_by_person.get(person, samples[:0])
        if columns := interpolate_columns(person_samples, data["time"].to_numpy()[rows]):
            rates[rows] = np.column_stack(list(columns.values()))
    data[GYROSCOPE_NAMES] = rates


def _get_people(data: pd.DataFrame) -> np.ndarray:
    return data["person"].array.codes if "person" in data else np.zeros(len(data))


def _drop_incomplete_sensors(data: pd.DataFrame) -> None:
    """Delete, in place, the columns of each optional sensor that lacks one of its axes."""
    for names in (GYROSCOPE_NAMES, GRAVITY_NAMES, GEOGRAPHIC_NAMES, SENSOR_COLUMNS["position"]):
        present_names = [name for name in names if name in data]
        if len(present_names) < len(names):
            for name in present_names:
                del data[name]


def _resample_gyroscope(data: pd.DataFrame) -> None:
    """Interpolate, in place, a gyroscope with its own timestamps at the accelerometer's times."""
    if "gyro_x" not in data or "gyro_time" not in data:
        return
    gyroscope = data[["gyro_time", *GYROSCOPE_NAMES]].rename(columns={"gyro_time": "time"})
    for name, values in interpolate_columns(gyroscope, data["time"].to_numpy()).items():
        data[name] = values
