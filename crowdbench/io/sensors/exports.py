"""One person's export from an app: a directory, zip or workbook with a table per sensor."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from crowdbench.core.errors import InputError, prefix_errors_with
from crowdbench.core.recording_validation import AXES
from crowdbench.io.archives import Entry, list_entries, read_content
from crowdbench.io.containers import get_table_stem
from crowdbench.io.headers import Column
from crowdbench.io.sensors.clocks import Clock
from crowdbench.io.sensors.formats import (
    ANGLE_SUFFIX,
    GENERIC_COLUMNS,
    GYROSCOPE_PREFIX,
    PHYPHOX,
    SENSOR_LOGGER,
)
from crowdbench.io.sensors.options import ReaderOptions
from crowdbench.io.sensors.sample_times import (
    MAX_SAMPLE_DISTANCE_S,
    compute_sample_times,
    interpolate_columns,
)
from crowdbench.io.sensors.sensor_table import SensorTable, open_sensor_file, read_sensor_table
from crowdbench.io.sensors.units import convert_gyroscope
from crowdbench.io.tables import EMPTY_MESSAGES, read_table, read_text

SensorFiles = Mapping[str, Entry]  # by the name that `get_table_name` returns

WATCH_NAMES = ["wristmotion", "watchaccelerometer", "watchaccelerometeruncalibrated"]
ACCELEROMETER_NAMES = [  # in order of preference
    "totalacceleration",
    "accelerometer",
    "acceleration",
    "linearacceleration",
    "linearaccelerometer",
    "rawdata",
    "accelerometeruncalibrated",
    *WATCH_NAMES,
]
OTHER_SENSOR_NAMES = [
    *("gyroscope", "magnetometer", "gravity", "orientation", "barometer", "headphone"),
    *("gyroscopeuncalibrated", "magnetometeruncalibrated", "watchgyroscope", "watchmagnetometer"),
]
SENSOR_NAMES = {*ACCELEROMETER_NAMES, *OTHER_SENSOR_NAMES}
SENSOR_ALIASES = {
    **dict.fromkeys(("acc", "accel"), "accelerometer"),
    **dict.fromkeys(("gyr", "gyro"), "gyroscope"),
    **dict.fromkeys(("mag", "magn"), "magnetometer"),
    "gps": "location",
}
# A person's name beside the sensor's, as in "ann_acc". MetaWear appends the rate and the firmware.
NAMED_SENSOR_PATTERN = re.compile(
    rf"(?:(.*?)[ _-])??({'|'.join(sorted({*SENSOR_NAMES, *SENSOR_ALIASES, 'location'}))})"
    r"(?:_[\d.]+Hz.*|[ _-](.*))?",
    re.I | re.S,
)

PLATFORM_COLUMNS = {  # of Sensor Logger's Metadata.csv
    "platform": Column("platform", is_numeric=False),
    "is_standardized": Column("standardi[sz]ation", is_required=False, is_numeric=False),
}
GRAVITY_COLUMNS = {axis: GENERIC_COLUMNS[axis] for axis in AXES}
GYROSCOPE_COLUMNS = {
    f"gyro_{axis}": Column(rf"{GYROSCOPE_PREFIX}?{axis}(?:-axis)?{ANGLE_SUFFIX}") for axis in AXES
}
LOCATION_COLUMNS = {
    "latitude": Column(GENERIC_COLUMNS["latitude"].pattern),
    "longitude": Column(GENERIC_COLUMNS["longitude"].pattern),
    "accuracy": Column(r"horizontal ?accuracy(?: \(m\))?", is_required=False),
}
EVENT_COLUMNS = {  # of phyphox's meta/time.csv
    "event": Column("event", is_numeric=False),
    "experiment_time": Column("experiment time"),
    "system_time": Column("system time"),
}
MAX_LOCATION_ERROR_M = 30  # chosen; less accurate fixes are dropped
MAX_FIX_DISTANCE_S = 15  # chosen; to the nearest fix, beyond which the position is NaN


def get_table_name(entry: Entry) -> str | None:
    """Return the stem of `entry` in lower case and without spaces, or None if it is no table."""
    stem = get_table_stem(entry)
    if stem is None:
        return None
    name = stem.lower().replace(" ", "")
    return SENSOR_ALIASES.get(name, name)


def find_export_files(entries: Sequence[Entry]) -> SensorFiles:
    """Return the tables in `entries`, with phyphox's ``meta/time.csv`` as ``metadatatime``."""
    files = {name: entry for entry in entries if (name := get_table_name(entry)) is not None}
    for entry in entries:
        if entry.name.lower() == "meta" and entry.is_dir():
            files |= {
                f"metadata{name}": e for name, e in find_export_files(list_entries(entry)).items()
            }
    return files


def is_export(files: SensorFiles) -> bool:
    """Return whether `files` are the sensors of one person, not the files of several people."""
    return "metadatatime" in files or not SENSOR_NAMES.isdisjoint(files)


def group_named_sensors(entries: Sequence[Entry]) -> dict[str, SensorFiles]:
    """Return the files such as ``ann_acc.csv`` and ``ann_gyro.csv`` by person.

    A person with an accelerometer's file alone is omitted, because that is an ordinary table.
    """
    files_by_person: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        if match := NAMED_SENSOR_PATTERN.fullmatch(get_table_stem(entry) or ""):
            person = "_".join(filter(None, (match[1], match[3])))
            sensor = SENSOR_ALIASES.get(match[2].lower(), match[2].lower())
            files_by_person[person][sensor] = entry
    return {
        person: files
        for person, files in files_by_person.items()
        if "gyroscope" in files or (len(files) > 1 and files.keys() & ACCELEROMETER_NAMES)
    }


def read_export(
    files: SensorFiles, options: ReaderOptions, acceleration_file: Entry | None = None
) -> SensorTable:
    """Return the acceleration, gyroscope and location in `files`, read with `options`.

    `acceleration_file` defaults to the preferred file that contains accelerations.
    """
    is_inverted = _has_apple_signs(files)
    if acceleration_file is None:
        acceleration_file, table = _read_preferred_accelerometer(files, options, is_inverted)
    else:
        table = read_sensor_table(acceleration_file, options, is_inverted=is_inverted)
    data = table.data
    times = data["time"].to_numpy()
    notes = [f"from {acceleration_file.name}", *table.notes]
    options = replace(options, time_unit=table.time_unit)
    sensor_name = get_table_name(acceleration_file)

    is_without_gravity = table.format_name == SENSOR_LOGGER.name and sensor_name == "accelerometer"
    if is_without_gravity and "gravity" in files:
        gravity = _read_auxiliary_sensor(files["gravity"], GRAVITY_COLUMNS, options, times, notes)
        sign = -1 if is_inverted else 1
        data = data.assign(**{axis: data[axis] + sign * values for axis, values in gravity.items()})
    if "gyroscope" in files and sensor_name not in WATCH_NAMES:
        gyroscope_file = files["gyroscope"]
        data = data.assign(
            **_read_auxiliary_sensor(gyroscope_file, GYROSCOPE_COLUMNS, options, times, notes)
        )
    if "location" in files:
        location = _read_auxiliary_sensor(
            files["location"], LOCATION_COLUMNS, options, times, notes, MAX_FIX_DISTANCE_S
        )
        data = data.assign(**location)

    if "metadatatime" not in files:
        return SensorTable(data, table.clock, table.format_name, notes)
    with prefix_errors_with("meta/time.csv"):
        data["time"] = _convert_to_system_time(times, files["metadatatime"])
    return SensorTable(data, Clock.UTC, PHYPHOX.name, notes)


def _has_apple_signs(files: SensorFiles) -> bool | None:
    """Return whether Sensor Logger ran on iOS without standardisation, or None if unknown."""
    with suppress(KeyError, InputError):
        metadata = read_table(read_text(read_content(files["metadata"])), PLATFORM_COLUMNS).data
        values = {name: str(value).strip().lower() for name, value in metadata.iloc[0].items()}
        return values["platform"] == "ios" and values.get("is_standardized") != "true"
    return None


def _read_preferred_accelerometer(
    files: SensorFiles, options: ReaderOptions, is_inverted: bool | None
) -> tuple[Entry, SensorTable]:
    """Read the first file that contains accelerations. Apps use custom names and empty files."""
    sensor_files = {name: file for name, file in files.items() if not name.startswith("metadata")}
    accelerometer_names = [name for name in ACCELEROMETER_NAMES if name in files]
    custom_names = [name for name in sensor_files if name not in SENSOR_NAMES]
    errors = []
    for name in accelerometer_names or custom_names:
        try:
            with prefix_errors_with(files[name].name):
                return files[name], read_sensor_table(files[name], options, is_inverted=is_inverted)
        except InputError as error:
            if accelerometer_names and not str(error).endswith(EMPTY_MESSAGES):
                raise
            errors.append(error)
    has_other_sensor = any(name in files for name in OTHER_SENSOR_NAMES)
    if errors and (accelerometer_names or not has_other_sensor):
        raise errors[0]
    file_names = ", ".join(entry.name for entry in sensor_files.values()) or "metadata"
    raise InputError(f"the export has no accelerometer, only {file_names}.")


def _read_auxiliary_sensor(
    entry: Entry,
    columns: dict[str, Column],
    options: ReaderOptions,
    times: np.ndarray,
    notes: list[str],
    max_distance_s: float = MAX_SAMPLE_DISTANCE_S,
) -> dict[str, np.ndarray]:
    """Return `columns` interpolated at `times`. An invalid file gives a note and no columns."""
    try:
        source, sensor_format = open_sensor_file(entry)
        format_columns = GENERIC_COLUMNS | dict(sensor_format.columns)
        time_columns = {
            name: format_columns[name] for name in format_columns.keys() & {"time", "uptime"}
        }
        table = read_table(source, columns | time_columns)
        data = table.data
        data["time"], _, _ = compute_sample_times(table, sensor_format, options, [slice(None)], [])
    except InputError as error:
        notes.append(f"skipped {entry.name} ({str(error).rstrip('.')})")
        return {}
    with prefix_errors_with(entry.name):
        default_unit = sensor_format.gyroscope_unit
        convert_gyroscope(data, table.header_names, options.gyro_unit, default_unit, notes)
    if "accuracy" in data:
        location_errors = data.pop("accuracy").fillna(0)
        data = data[location_errors.between(0, MAX_LOCATION_ERROR_M)]
    data = data.drop(columns="uptime", errors="ignore")
    interpolated_columns = interpolate_columns(data, times, max_distance_s=max_distance_s)
    if interpolated_columns:
        notes.append(f"added {entry.name}")
    return interpolated_columns


def _convert_to_system_time(experiment_times: np.ndarray, event_file: Entry) -> np.ndarray:
    """Add the offset of the latest START event, because experiment time stops during a pause."""
    events = read_table(read_text(read_content(event_file)), EVENT_COLUMNS).data.dropna()
    starts = events[events["event"].str.strip().str.upper() == "START"]
    if starts.empty:
        raise InputError("the file has no START event.")
    starts = starts.sort_values(["experiment_time", "system_time"])
    start_times = starts["experiment_time"].to_numpy(float)
    offsets = starts["system_time"].to_numpy(float) - start_times
    start_indices = np.searchsorted(start_times, experiment_times, "right") - 1
    return experiment_times + offsets[start_indices.clip(0)]
