"""The rows of each person and sensor in a long table."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.recording_validation import AXES
from crowdbench.core.spellings import merge_case_variants
from crowdbench.io.sensors.formats import LABEL_NAMES, TIME_AND_AXES
from crowdbench.io.sensors.timestamps import has_coarse_resolution
from crowdbench.io.sensors.units import MAX_SAMPLED_VALUE, RowSelector
from crowdbench.io.tables import Table, find_summary_label

ACCELEROMETER_LABEL_PATTERNS = (  # in order of preference
    "total[ _]?acc.*",
    r"(?:.*\.|type_)?(?:a|acc|accel|accelerometer|acceleration)",
    r"(?:.*[^a-z])?(?:linear|user|raw)?acc.*",
)
GYROSCOPE_LABEL_PATTERN = r"(?:.*\.|type_)?gyr(?:o|oscope)?"
OTHER_LABEL_PATTERN = re.compile(r"gyr|mag|grav|orient|baro", re.I)
PERSON_ERROR_HINT = (
    "Specify the column of the person, as in --column person=wearer or "
    "columns={'person': 'wearer'}, or keep one sensor of one person in each file."
)

# The tests for several signals in one table. All values are chosen.
SAMPLE_ROW_COUNT = 20_000  # consecutive in time
MIN_ROWS_PER_LABEL = 10  # on average; a column with more labels numbers the rows
MIN_SWITCH_FRACTION = 0.25  # of the rows in time order at which interleaved labels change
MIN_RESTART_S = 1  # a step back in time that may start another person's rows
MAX_SPLIT_ROUGHNESS = 0.7  # of the signal split by a numeric label, relative to the whole
MAX_ADJACENT_ROUGHNESS = 0.9  # of adjacent rows, relative to those one timestamp apart
MAX_FINE_RESOLUTION_S = 0.5  # over longer intervals gait is periodic, so roughness is no evidence
CYCLE_SAMPLE_COUNT = 2000
MAX_CYCLE_ROWS = 8
MAX_CYCLE_S = 0.25  # shorter than a running step
MIN_CYCLE_VARIANCE_FRACTION = 0.25  # that the position of a row in the cycle explains
NOISE_VARIANCE = 1e-6  # below it, a signal is constant in any unit


def prepare_labels(data: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return `data` with categorical labels and without a summary row. Appends to `notes`."""
    if "identifier" in data:
        identifiers = data.pop("identifier")
        if "person" not in data and _is_label(identifiers):
            data["person"] = identifiers
    if "person" in data and len(data) > 1 and (label := find_summary_label(data["person"])):
        notes.append(f"dropped the row {label!r}")
        data = data[:-1].copy()
    for name in data.columns.intersection([*LABEL_NAMES, "sensor"]):
        data[name] = _convert_labels(data[name])
    if "person" in data:
        people = data["person"].array
        codes = merge_case_variants(people.codes, people.categories, lambda: _get_time_keys(data))
        if (codes != people.codes).any():
            people = pd.Categorical.from_codes(codes, people.categories)
            data["person"] = people.remove_unused_categories()
            notes.append("merged names that differ only in letter case")
    return data


def split_sensors(data: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the accelerometer's and the gyroscope's rows, by the column ``sensor`` if any."""
    if "sensor" not in data:
        return data, data[:0]
    sensors = data.pop("sensor")
    labels = sensors.cat.categories
    for pattern in ACCELEROMETER_LABEL_PATTERNS:
        matches = labels[labels.str.fullmatch(pattern, case=False)]
        if len(matches):
            matches = matches[matches.str.casefold() == matches[0].casefold()]
            notes.append(f"used the rows of the sensor {matches[0]!r}")
            gyroscope_labels = labels[labels.str.fullmatch(GYROSCOPE_LABEL_PATTERN, case=False)]
            return data[sensors.isin(matches)], data[sensors.isin(gyroscope_labels)]
    if len(labels) and all(map(OTHER_LABEL_PATTERN.search, labels)):
        raise InputError(
            f"the column sensor has no accelerometer, only {format_truncated_list(labels)}."
        )
    return data, data[:0]


def find_person_rows(data: pd.DataFrame) -> list[RowSelector]:
    """Return each person's rows: as slices, which avoid copies, if all are contiguous."""
    if "person" not in data:
        return [slice(None)]
    missing_line_numbers = data.index[data["person"].isna()]
    if missing_line_numbers.size:
        raise InputError(f"line {missing_line_numbers[0]}: the person is missing.")
    codes = data["person"].array.codes
    person_count = len(data["person"].cat.categories)
    # With more than `person_count` runs, a person must recur, so later runs are irrelevant.
    change_indices = np.flatnonzero(codes[1:] != codes[:-1])[:person_count] + 1
    run_starts = [0, *change_indices]
    if len(np.unique(codes[run_starts])) == len(run_starts):
        return [slice(start, stop) for start, stop in pairwise([*run_starts, len(codes)])]
    row_order = np.argsort(codes, kind="stable")
    row_counts = np.bincount(codes)
    boundaries = np.cumsum(row_counts[row_counts > 0])[:-1]
    return [*np.split(row_order, boundaries)]


def check_single_signal(table: Table, rows: RowSelector) -> None:
    """Raise `InputError` if the `rows` of one person in `table` hold simultaneous signals."""
    data = table.data[TIME_AND_AXES].iloc[rows]
    times = data["time"].to_numpy()
    is_increasing = (times[1:] > times[:-1]).all()
    if is_increasing:
        samples = data.iloc[max(len(data) - SAMPLE_ROW_COUNT, 0) // 2 :][:SAMPLE_ROW_COUNT]
    else:
        data = data.assign(run=np.cumsum(np.diff(times, prepend=0) < -MIN_RESTART_S))
        distances = (data["time"] - data["time"].median()).abs()
        samples = data[distances <= distances.nsmallest(SAMPLE_ROW_COUNT).max()]
        samples = samples.drop_duplicates(TIME_AND_AXES).sort_values("time", kind="stable")
    samples = samples[np.isfinite(samples).all(axis=1)]

    read_names = [name for key, name in table.column_names.items() if key in table.data]
    other_data = table.all_data.drop(columns=read_names).select_dtypes(exclude="float")
    for name, labels in other_data.loc[samples.index].items():
        if _is_interleaved(labels) and (_is_text(labels) or _is_smoother(samples, labels)):
            values = format_truncated_list(labels.unique(), 4)
            raise InputError(
                f"the column {name!r} ({values}) separates simultaneous people or sensors. "
                f"{PERSON_ERROR_HINT}"
            )
    if "person" in table.data:
        return
    is_overlapping = not is_increasing and _is_interleaved(samples["run"])
    if is_overlapping or _has_simultaneous_rows(samples) or _has_alternating_rows(samples):
        raise InputError(
            "the table has several signals at the same times, and no column person. "
            f"{PERSON_ERROR_HINT}"
        )


def _is_label(values: pd.Series) -> bool:
    return 2 <= values.nunique() <= len(values) / MIN_ROWS_PER_LABEL


def _is_interleaved(labels: pd.Series) -> bool:
    codes, _ = pd.factorize(labels.dropna())
    return _is_label(labels) and int(np.count_nonzero(np.diff(codes))) > MIN_SWITCH_FRACTION * len(
        labels
    )


def _is_text(labels: pd.Series) -> bool:
    """Return whether `labels` are words. Unread numbers with decimal commas are strings too."""
    return labels.dtype.kind == "O" and labels.astype("str").str.match(r"[^\W\d]").all()


def _compute_roughness(differences: pd.DataFrame) -> float:
    return differences.abs().mean(axis=None)


def _is_smoother(samples: pd.DataFrame, labels: pd.Series) -> bool:
    split_roughness = _compute_roughness(samples[AXES].groupby(labels).diff())
    return split_roughness < MAX_SPLIT_ROUGHNESS * _compute_roughness(samples[AXES].diff())


def _has_simultaneous_rows(samples: pd.DataFrame) -> bool:
    """Return whether rows that share a timestamp are unrelated, and not consecutive samples."""
    row_counts = samples["time"].value_counts(sort=False)
    resolution = row_counts.index.to_series().diff().median()
    if not (
        has_coarse_resolution(samples["time"].to_numpy()) and resolution < MAX_FINE_RESOLUTION_S
    ):
        return False
    lagged_roughness = _compute_roughness(samples[AXES].diff(max(int(row_counts.median()), 2)))
    return _compute_roughness(samples[AXES].diff()) > MAX_ADJACENT_ROUGHNESS * lagged_roughness


def _has_alternating_rows(samples: pd.DataFrame) -> bool:
    """Return whether the rows cycle through signals with different means, faster than any gait."""
    samples = samples[:CYCLE_SAMPLE_COUNT]
    if len(samples) < MAX_CYCLE_ROWS * MIN_ROWS_PER_LABEL:
        return False
    accelerations = samples[AXES].to_numpy().clip(-MAX_SAMPLED_VALUE, MAX_SAMPLED_VALUE)
    row_interval = np.ptp(samples["time"]) / len(samples)
    rows_per_timestamp = round(len(samples) / samples["time"].nunique())
    variance = accelerations.var(axis=0).sum()
    for row_count in range(2, MAX_CYCLE_ROWS + 1):
        if row_count * row_interval < MAX_CYCLE_S or row_count == rows_per_timestamp:
            means = [accelerations[start::row_count].mean(axis=0) for start in range(row_count)]
            if (
                np.var(means, axis=0).sum()
                > MIN_CYCLE_VARIANCE_FRACTION * variance + NOISE_VARIANCE
            ):
                return True
    return False


def _get_time_keys(data: pd.DataFrame) -> np.ndarray:
    """Return numbers in the order of the rows' times, which are not parsed yet."""
    if "time" not in data:
        return np.arange(len(data))
    if data["time"].dtype.kind in "iuf":
        return data["time"].to_numpy(float)
    return pd.factorize(data["time"], sort=True)[0]


def _convert_labels(column: pd.Series) -> pd.Categorical:
    """Convert text to categories, merging those that differ in padding or Unicode normal form."""
    codes, raw_labels = pd.factorize(column)
    normalized_labels = raw_labels.astype("str").str.strip().str.normalize("NFC")
    merged_codes, labels = pd.factorize(normalized_labels)
    if len(labels) < len(raw_labels):
        codes = np.r_[merged_codes, -1][codes]  # a missing value keeps the code -1
    return pd.Categorical.from_codes(codes, labels, validate=False)
