"""Signals of body-worn sensors, validated once and immutable afterwards."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.options import NonNegative, validate_value
from crowdbench.core.recording_validation import SENSOR_COLUMNS, validate_recording_table
from crowdbench.core.tables import ImmutableTable, cache_immutable_table

STANDARD_GRAVITY = 9.80665  # m/s², by definition
UNIX_TIME_RANGE_S = (9e8, 4e9)  # 1998 to 2096: a time in this range counts seconds since 1970
RATE_SAMPLE_COUNT = 10_000  # the sample rate is estimated from this many samples
DROPOUT_FACTOR = 10  # an interval this many times the 90th percentile is a dropout


class Samples(NamedTuple):
    """One person's rows: ascending times, and each sensor as an array of axes by samples."""

    time: np.ndarray
    sensors: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """The accelerations of several people on one clock.

    Instances are immutable: `table` and `spans` return copies.

    Parameters
    ----------
    table
        Columns ``person``, ``time`` (s, or datetimes) and ``x, y, z`` (m/s², with or without
        gravity), in any row order. People may differ in rate and gaps. Optional columns are
        ``gyro_x, gyro_y, gyro_z`` (rad/s), ``heading`` (rad, anticlockwise), ``east, north`` (m),
        ``activity``, and the true ``group``, in which -1 or a missing value means alone.
        Rows without a time or an acceleration are dropped, and rows that share a time stamp are
        averaged. The attribute is sorted by person and time.
    simulated
        Whether the data is simulated, which every figure of it states.
    synthesized
        Whether it is simulated from trajectories, by `crowdbench.simulate.synthesize_recording`.
    notes
        Sentences on what was read and dropped.

    Examples
    --------
    >>> Recording(pd.DataFrame({"person": "ann", "time": [0, 2], "x": 0, "y": 0, "z": 9.8}))
    Recording(1 people, 2 s, 2 samples)
    """

    table: ImmutableTable = ImmutableTable()  # noqa: RUF009 (a descriptor)
    _: KW_ONLY
    simulated: bool = False
    synthesized: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        table, notes = validate_recording_table(self.table)
        vars(self).update(table=table, notes=(*self.notes, *notes))

    def __repr__(self) -> str:
        duration = self.spans["end"].max() - self.start
        return f"Recording({len(self.people)} people, {duration:.0f} s, {len(self.table)} samples)"

    @cached_property
    def people(self) -> pd.Index:
        """The names, in natural order: "p2" precedes "p10"."""
        return self.table["person"].cat.categories

    @property
    def start(self) -> float:
        """The time of the first sample."""
        return float(self.spans["start"].min())

    @cache_immutable_table
    def spans(self) -> pd.DataFrame:
        """``person, start, end, samples, rate``. The rate, in Hz, excludes dropouts."""
        rows = [(t[0], t[-1], len(t), _estimate_rate(t)) for t in self.split_column("time")]
        spans = pd.DataFrame(rows, self.people, columns=["start", "end", "samples", "rate"])
        return spans.reset_index(names="person")

    def split_column(self, name: str) -> list[np.ndarray]:
        """Split a column by person.

        Parameters
        ----------
        name
            The column.

        Returns
        -------
        list of numpy.ndarray
            A read-only array for each of `people`.
        """
        table = self.table
        if name not in table:
            raise InputError(f"The recording has no column {name!r}.")
        codes = table["person"].array.codes
        boundaries = np.searchsorted(codes, np.arange(1, len(self.people), dtype=codes.dtype))
        return np.split(table[name].to_numpy(), boundaries)

    def iterate_samples(self) -> Iterator[Samples]:
        """Iterate over the people's sensor data.

        Yields
        ------
        Samples
            The times and sensor values of each of `people`.
        """
        columns_by_sensor = {
            sensor: [self.split_column(name) for name in names]
            for sensor, names in SENSOR_COLUMNS.items()
            if names[0] in self.table
        }
        for person_index, times in enumerate(self.split_column("time")):
            sensors = {
                sensor: np.array([column[person_index] for column in columns], float)
                for sensor, columns in columns_by_sensor.items()
            }
            yield Samples(times, sensors)

    def get_values_at(self, name: str, times: np.ndarray) -> np.ndarray:
        """Look up a column's most recent value at each of `times`.

        Parameters
        ----------
        name
            The column.
        times
            Seconds on the recording's clock.

        Returns
        -------
        numpy.ndarray
            Times by people. Before a person's first sample, its value is used.
        """
        person_values = []
        columns = zip(self.split_column("time"), self.split_column(name), strict=True)
        for sample_times, values in columns:
            sample_indices = np.searchsorted(sample_times, times, "right") - 1
            person_values.append(values[sample_indices.clip(0)])
        return np.stack(person_values, axis=1)

    def select(
        self,
        *,
        people: Iterable[Hashable] | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> Self:
        """Select some people or a time range.

        Parameters
        ----------
        people
            The names to keep. The default is all.
        start, end
            Seconds after the first sample. `end` is exclusive.

        Returns
        -------
        Recording
            The selected samples.
        """
        start = validate_value("start", start, NonNegative | None)
        end = validate_value("end", end, NonNegative | None)
        has_time_range = start is not None or end is not None
        if people is None and not has_time_range:
            return self
        table = self.table
        if people is not None:
            names = list(people)
            for name in names:
                if name not in self.people:
                    raise make_unknown_name_error("person", name, map(str, self.people))
            table = table[table["person"].isin(names)]
        if has_time_range:
            elapsed = table["time"] - self.start
            table = table[elapsed.between(start or 0, np.inf if end is None else end, "left")]
            if table.empty:
                raise InputError(f"No sample lies between start={start} and end={end}: {self!r}.")
        note = f"Selected {len(table)} of {len(self.table)} samples."
        return replace(self, table=table, notes=(*self.notes, note))


def format_spans(spans: pd.DataFrame) -> str:
    """Format each person's start and end as a sentence. Unix times are shown as dates."""
    rows = spans[["person", "start", "end"]].itertuples(index=False)
    texts = (f"{name} {_format_time(start)} to {_format_time(end)}" for name, start, end in rows)
    return f"The spans are: {format_truncated_list(texts)}."


def _format_time(time: float) -> str:
    if UNIX_TIME_RANGE_S[0] < time < UNIX_TIME_RANGE_S[1]:
        return f"{pd.Timestamp(time, unit='s'):%Y-%m-%d %H:%M:%S}"
    return f"{time:.1f} s"


def _estimate_rate(times: np.ndarray) -> float:
    intervals = np.diff(times[:RATE_SAMPLE_COUNT])
    if not len(intervals):
        return np.nan
    is_regular = intervals <= DROPOUT_FACTOR * np.quantile(intervals, 0.9)
    return 1 / intervals[is_regular].mean()
