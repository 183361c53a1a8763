"""Validation and sorting of a table of sensor samples."""

import numpy as np
import pandas as pd
from natsort import natsorted

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.spellings import merge_case_variants
from crowdbench.core.tables import check_columns, format_row_location

AXES = ["x", "y", "z"]
SENSOR_COLUMNS = {
    "acceleration": AXES,
    "gyroscope": ["gyro_x", "gyro_y", "gyro_z"],
    "heading": ["heading"],
    "position": ["east", "north"],
}
MAX_TIME_S = 1e11  # about the year 5000 in Unix time; a larger value is not in seconds


def validate_recording_table(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `table` converted and sorted by person and time, and notes on the rows dropped.

    Valid columns are not copied, because a recording may fill half of the memory.
    """
    if not isinstance(table, pd.DataFrame):
        type_name = type(table).__name__
        raise InputError(f"Recording needs a DataFrame, not {type_name}: see read_recording.")
    index_names = [n for n in table.index.names if n in ("person", "time") and n not in table]
    table = table.reset_index(index_names) if index_names else table.copy(deep=False)
    numeric_names = ["time"]
    for names in SENSOR_COLUMNS.values():
        if names is AXES or set(names) & set(table):
            numeric_names += names
    standard_names = ["person", *numeric_names]
    check_columns(table, standard_names, "Recording")
    for name in numeric_names:
        if table[name].dtype not in ([float] if name == "time" else [float, np.float32]):
            table[name] = _convert_to_float(table[name])

    notes = []
    is_complete = find_complete_rows(table)
    if not is_complete.any():
        raise InputError("The recording is empty: no row has a time and an acceleration.")
    if not is_complete.all():
        notes.append(f"Dropped {(~is_complete).sum()} rows without a time or an acceleration.")
        table = table[is_complete]
    if (max_time := max(table["time"].max(), -table["time"].min())) > MAX_TIME_S:
        raise InputError(f"time={max_time:g} is too large to be seconds. Convert it to seconds.")
    table["person"] = _convert_people(table["person"], table["time"])
    if "group" in table and table["group"].dtype.kind != "i":
        table["group"] = _convert_group_labels(table["group"])

    unmerged_row_count = len(table)
    table = _sort_and_merge_rows(table)
    if merged_count := unmerged_row_count - len(table):
        notes.append(f"Merged {merged_count} rows that repeat a time stamp.")
    table.index = pd.RangeIndex(len(table))
    if list(table.columns[: len(standard_names)]) != standard_names:
        table = table[standard_names + [name for name in table if name not in standard_names]]
    return table, notes


def find_complete_rows(table: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows that have a finite time and acceleration."""
    return np.logical_and.reduce([np.isfinite(table[name].to_numpy()) for name in ["time", *AXES]])


def _convert_to_float(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    invalid = column[column.notna() & numbers.isna()]
    if invalid.size:
        location = format_row_location(invalid, 0)
        raise InputError(f"{location}: {column.name} {invalid.iloc[0]!r} is not a number.")
    return numbers


def _convert_people(column: pd.Series, times: pd.Series) -> pd.Categorical:
    people = pd.Categorical(column)
    if people.codes.min() < 0:
        location = format_row_location(column, people.codes.argmin())
        raise InputError(f"{location}: the person is missing.")
    codes = merge_case_variants(people.codes, people.categories, times.to_numpy)
    people = pd.Categorical.from_codes(codes, dtype=people.dtype, validate=False)
    is_used = np.zeros(len(people.categories), bool)
    is_used[people.codes] = True
    return people.set_categories(natsorted(people.categories[is_used]))


def _convert_group_labels(column: pd.Series) -> np.ndarray:
    """Keep integer labels, number any others, and map missing values to `ALONE`."""
    codes, labels = pd.factorize(column)
    numbers = pd.to_numeric(np.asarray(labels, object), errors="coerce").astype(float)
    are_integers = (np.abs(numbers) < 2**31).all() and (numbers % 1 == 0).all()
    if not are_integers:
        numbers = np.where(numbers == ALONE, ALONE, np.arange(len(labels)))
    return np.r_[numbers, ALONE].astype(np.int32)[codes]  # a missing value has the code -1


def _sort_and_merge_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Sort by person and time, and average the sensor columns of rows that share both."""
    people = table["person"].array.codes
    times = table["time"].to_numpy()
    is_same_person = people[1:] == people[:-1]
    if ((people[1:] > people[:-1]) | is_same_person & (times[1:] > times[:-1])).all():
        return table

    order = np.argsort(people, kind="stable")
    people = people[order]
    times = times[order]
    is_same_person = people[1:] == people[:-1]
    if (is_same_person & (times[1:] < times[:-1])).any():
        time_order = np.lexsort((times, people))
        order = order[time_order]
        times = times[time_order]
    run_starts = np.flatnonzero(np.r_[True, ~is_same_person | (times[1:] != times[:-1])])
    if len(run_starts) == len(table):
        return table.iloc[order]
    sensor_names = [name for names in SENSOR_COLUMNS.values() for name in names if name in table]
    means = {
        name: _average_runs(table[name].to_numpy()[order], run_starts, is_angle=name == "heading")
        for name in sensor_names
    }
    return table.iloc[order[run_starts]].assign(**means)


def _average_runs(values: np.ndarray, run_starts: np.ndarray, *, is_angle: bool) -> np.ndarray:
    """Return the mean of the finite `values` in each run. Angles are averaged across their wrap."""
    is_finite = np.isfinite(values)
    values = np.where(is_finite, values, np.nan)
    if is_angle:
        run_lengths = np.diff(run_starts, append=len(values))
        references = np.repeat(np.fmax.reduceat(values, run_starts), run_lengths)
        values = values + 2 * np.pi * np.round((references - values) / (2 * np.pi))
    counts = np.add.reduceat(is_finite, run_starts, dtype=int)
    sums = np.add.reduceat(np.where(is_finite, values, 0), run_starts)
    return sums / np.where(counts > 0, counts, np.nan)
