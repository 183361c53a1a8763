"""Tables that are too long for memory, such as the tracks of an hour of video."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd


class SegmentedTable:
    """Consecutive DataFrames in temporary files, which are deleted with this object."""

    def __init__(self, segments: Iterable[pd.DataFrame]) -> None:
        directory = Path(tempfile.mkdtemp(prefix="crowdbench-"))
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        self._paths: list[Path] = []
        self._row_count = 0
        for index, segment in enumerate(segments):
            self._paths.append(directory / f"{index}.parquet")
            segment.to_parquet(self._paths[-1], index=False)
            self._row_count += len(segment)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(pd.read_parquet, self._paths)

    def __len__(self) -> int:
        return self._row_count

    def __reduce__(self) -> tuple[Any, ...]:
        return pd.DataFrame, (self.concatenated,)  # a copy must outlive the temporary files

    @cached_property
    def concatenated(self) -> pd.DataFrame:
        """All segments, in memory."""
        return pd.concat(self, ignore_index=True)


type StoredTable = pd.DataFrame | SegmentedTable


class LazyTable:
    """A dataclass field that stores a `StoredTable`, and loads it when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> pd.DataFrame:
        if instance is None:
            raise AttributeError(self.name)  # tells dataclasses that the field has no default
        table = get_stored_table(instance, self.name)
        return table.concatenated if isinstance(table, SegmentedTable) else table

    def __set__(self, instance: object, table: StoredTable) -> None:
        vars(instance)[self.name] = table


def get_stored_table(instance: object, name: str = "table") -> StoredTable:
    """Return the `LazyTable` field `name` of `instance` without loading it."""
    return vars(instance)[name]


def join_segments(segments: Iterable[pd.DataFrame]) -> StoredTable:
    """Store one or more `segments`: in memory if at most one has rows, and otherwise on disk."""
    segments = iter(segments)
    first_segment = next(segments)
    segments = (segment for segment in chain([first_segment], segments) if len(segment))
    opening_segments = list(islice(segments, 2))
    if len(opening_segments) < 2:
        return opening_segments[0] if opening_segments else first_segment
    return SegmentedTable(chain(opening_segments, segments))


def iterate_segments(table: StoredTable) -> Iterator[pd.DataFrame]:
    """Iterate over the segments of `table`. A DataFrame is one segment."""
    return iter(table if isinstance(table, SegmentedTable) else [table])


def map_segments(
    function: Callable[[pd.DataFrame], pd.DataFrame], table: StoredTable
) -> StoredTable:
    """Return the results of `function` on each segment of `table`, joined."""
    return join_segments(map(function, iterate_segments(table)))
