"""The reader of recordings, which merges the tables of several people onto one clock."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals
from pydantic import Field, FiniteFloat

from crowdbench.core.errors import InputError, make_unknown_name_error, prefix_errors_with
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.options import NonNegative, Positive, validate_arguments, validate_value
from crowdbench.core.recording import Recording
from crowdbench.io.geography import project_geographic_coordinates
from crowdbench.io.sensors.clocks import Clock, check_common_origin
from crowdbench.io.sensors.discovery import TableCollector
from crowdbench.io.sensors.options import AccelerationUnit, GyroscopeUnit, ReaderOptions, TimeUnit
from crowdbench.io.sensors.sensor_table import SensorTable
from crowdbench.io.sensors.truth import read_true_groups


@validate_arguments
def read_recording(
    path: str | Path | Sequence[str | Path],
    *,
    columns: Mapping[str, str | int] | None = None,
    unit: AccelerationUnit | None = None,
    time_unit: TimeUnit | None = None,
    time_format: str | None = None,
    rate: Positive | None = None,
    timezone: str | tzinfo | None = None,
    offsets: Mapping[str, FiniteFloat] | None = None,
    align_starts: bool = False,
    start: NonNegative | None = None,
    end: NonNegative | None = None,
    gyro_unit: GyroscopeUnit | None = None,
) -> Recording:
    r"""Read the accelerations of several people onto one clock. Formats are detected by content.

    Parameters
    ----------
    path
        One long table with a column ``person``; or a directory, zip archive or workbook with one
        entry per person, whose name is the person's; or a list of these. A
        ``truth.csv`` in the directory specifies the true groups, in the columns ``person, group``
        and optionally ``start, end``.
    columns
        The files' column names where they are not recognised, as in ``{"x": "ax"}``. For a file
        without a header, the column numbers from 1.
    unit
        The unit of acceleration: ``"m/s2"``, ``"g"`` or ``"mg"``. By default it comes from the
        header or the format, or is inferred from the magnitude of gravity.
    time_unit
        The unit of numeric timestamps: ``"s"``, ``"ms"``, ``"us"`` or ``"ns"``. By default it comes
        from the header, or is inferred from the sample rate.
    time_format
        The format of text timestamps, as for `datetime.strptime`.
    rate
        The sample rate in Hz, for files without timestamps.
    timezone
        The time zone of timestamps without a UTC offset, such as ``"Europe/Zurich"``.
    offsets
        Seconds to add to the clock of each named person.
    align_starts
        Whether to shift each person's first sample to time 0, before `offsets` are added.
    start, end
        The time range to keep, in seconds after the first sample. `end` is exclusive.
    gyro_unit
        The unit of the gyroscope: ``"rad/s"`` or ``"deg/s"``. By default it comes from the header
        or the format, or is inferred from the peak rate.

    Returns
    -------
    Recording
        The samples. Its ``notes`` name each file's format, units and clock, and the skipped files.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     for name in ("ann", "bob"):
    ...         _ = Path(directory, f"{name}.csv").write_text("time,x,y,z\n0,0,0,1\n0.02,0,0,1\n")
    ...     recording = read_recording(directory)
    >>> recording.notes[0]
    'Read ann, bob: table; time in s; acceleration in g; time from an unspecified origin.'
    """
    paths = [path] if isinstance(path, str | Path) else list(path)
    options = ReaderOptions(
        columns={name: str(header_name) for name, header_name in (columns or {}).items()},
        unit=unit,
        time_unit=time_unit,
        time_format=time_format,
        rate=rate,
        timezone=timezone,
        gyro_unit=gyro_unit,
    )
    collector = TableCollector(options)
    for input_path in validate_value("path", paths, Annotated[list[Path], Field(min_length=1)]):
        with prefix_errors_with(input_path):
            collector.read_path(input_path, has_name_prefix=len(paths) > 1)

    tables = collector.tables
    clocks = {name: table.clock for name, table in tables.items()}
    has_manual_alignment = bool(offsets) or align_starts
    if not has_manual_alignment:
        start_times = {name: table.data["time"].min() for name, table in tables.items()}
        check_common_origin(clocks, start_times)
    notes = [*_describe_tables(tables), *collector.notes]
    if len(tables) > 1 and set(clocks.values()) == {Clock.UNSPECIFIED}:
        notes.append("The files do not specify their time origin, so a common one is assumed.")

    samples = project_geographic_coordinates(_concatenate_tables(tables))
    if has_manual_alignment:
        samples["time"] = _align_times(samples, offsets or {}, align_starts)
    if collector.truth_file:
        with prefix_errors_with(collector.truth_file.name):
            samples["group"] = read_true_groups(collector.truth_file, samples)
    with prefix_errors_with(format_truncated_list(paths)):
        return Recording(samples, notes=tuple(notes)).select(start=start, end=end)


def _describe_tables(tables: Mapping[str, SensorTable]) -> list[str]:
    """Return one sentence for each set of tables with the same format, notes and clock."""
    names_by_description = defaultdict(list)
    for name, table in tables.items():
        description = "; ".join([table.format_name, *table.notes, table.clock.value])
        names_by_description[description].append(name)
    return [
        f"Read {format_truncated_list(names)}: {description}."
        for description, names in names_by_description.items()
    ]


def _concatenate_tables(tables: Mapping[str, SensorTable]) -> pd.DataFrame:
    """Concatenate the rows. A table without a column ``person`` gets its name as the person."""
    person_columns = []
    for name, table in tables.items():
        if "person" in table.data:
            person_columns.append(table.data.pop("person").array)
        else:
            person_columns.append(pd.Categorical([name]).repeat(len(table.data)))
    file_counts = Counter(person for column in person_columns for person in column.categories)
    duplicate_people = [person for person, count in file_counts.items() if count > 1]
    if duplicate_people:
        raise InputError(
            "Each person must be in one file, got several files for "
            f"{format_truncated_list(duplicate_people)}."
        )
    samples = pd.concat([table.data for table in tables.values()], ignore_index=True)
    samples.insert(0, "person", union_categoricals(person_columns))
    return samples


def _align_times(
    samples: pd.DataFrame, offsets: Mapping[str, float], align_starts: bool
) -> pd.Series:
    people = samples["person"].cat
    for name in offsets:
        if name not in people.categories:
            raise make_unknown_name_error("person", name, people.categories)
    times = samples["time"]
    if align_starts:
        times = times - times.groupby(people.codes).transform("min")
    person_offsets = np.array([offsets.get(name, 0.0) for name in people.categories])
    return times + person_offsets[people.codes]
