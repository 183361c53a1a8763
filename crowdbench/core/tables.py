"""What the validated tables of `Tracks` and `Recording` have in common."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.segmented_table import LazyTable


class ImmutableTable(LazyTable):
    """A dataclass field that returns a copy of its DataFrame, so that no caller can modify it.

    The copy is shallow: pandas duplicates a column only when it is written to.
    """

    def __get__(self, instance: object, owner: type) -> pd.DataFrame:
        table = super().__get__(instance, owner)
        return table.copy(deep=False) if isinstance(table, pd.DataFrame) else table


def cache_immutable_table(compute: Callable[[Any], pd.DataFrame]) -> Any:
    """Decorate a method like `functools.cached_property`, but return a copy of the DataFrame."""

    @wraps(compute)
    def get_table(instance: object) -> pd.DataFrame:
        if compute.__name__ not in vars(instance):
            vars(instance)[compute.__name__] = compute(instance)
        return vars(instance)[compute.__name__].copy(deep=False)

    return property(get_table)


def check_columns(table: pd.DataFrame, required_names: Iterable[str], type_name: str) -> None:
    """Raise `InputError` unless `table` has exactly one column for each of `required_names`."""
    for name in required_names:
        if (count := list(table.columns).count(name)) != 1:
            raise InputError(
                f"{type_name} needs one column {name!r} and has {count}. "
                f"The columns are: {', '.join(map(str, table.columns))}."
            )


def format_row_location(column: pd.Series, row_index: int) -> str:
    """Identify a row by its line in the file if a reader indexed it so, or else by its index."""
    noun = "line" if column.index.name == "line" else "row"
    return f"{noun} {column.index[row_index]}"


def reject_rows(column: pd.Series, is_invalid: pd.Series, error_message: str) -> None:
    """Raise an `InputError` for the first invalid row, if there is one."""
    if is_invalid.any():
        row_index = int(is_invalid.to_numpy().argmax())
        value = column.iloc[row_index]
        subject = column.name if pd.isna(value) else f"{column.name} {value}"
        raise InputError(f"{format_row_location(column, row_index)}: {subject} {error_message}.")
