"""The reader of delimited text, which all track and sensor formats share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.io.fields import NUMBER_PATTERN, check_thousands_points, convert_text_columns
from crowdbench.io.headers import Column, DefaultHeaders, Layout, detect_layout
from crowdbench.io.rows import parse_regular_rows, parse_rows

# The head of a table is the part in which the header is searched. Both limits are chosen.
HEAD_LINE_COUNT = 200
HEAD_BYTE_COUNT = 1_000_000  # a longer table is large, and is first tried with the fast parser
SMALL_INTEGER_PATTERN = r"0|[1-9]\d{0,8}"  # without leading zeros, so that parsing is lossless
SUMMARY_LABEL_PATTERN = re.compile("(?:(?:grand )?totals?|sum|mean|average):?", re.I)
NO_ROWS_MESSAGE = "the table has a header but no rows."
EMPTY_FILE_MESSAGE = "the file is empty."
EMPTY_MESSAGES = (NO_ROWS_MESSAGE, EMPTY_FILE_MESSAGE)
# For text without a byte-order mark, in order of preference. Latin-1 accepts every byte.
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]

# Text, the path of an ASCII file, or a binary container's table.
type Source = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Table:
    """The result of `read_table`.

    Attributes
    ----------
    data
        The requested columns, indexed by line number. Text columns are unchanged.
    column_names
        The name in the file of each column of `data`.
    header_names
        The same names, followed by the unit in parentheses if a row of units has one.
    preamble
        The lines above the header.
    all_data
        Every column under its name in the file, as pandas parsed it.
    separator
        The field separator.
    """

    data: pd.DataFrame
    column_names: dict[str, str]
    header_names: dict[str, str]
    preamble: list[str]
    all_data: pd.DataFrame
    separator: str

    def convert_numbers(self, column_indices: Mapping[str, int]) -> pd.DataFrame:
        """Return the columns of `all_data` at `column_indices` as numbers, under new names."""
        data = self.all_data.iloc[:, list(column_indices.values())]
        data = data.set_axis(list(column_indices), axis=1)
        return _convert_numbers(data, list(column_indices), self.separator)


def read_text(source: Path | bytes) -> str:
    """Return the text of `source`, a file or its content, in UTF-8, UTF-16 or Windows-1252."""
    content = source if isinstance(source, bytes) else source.read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4.dammit import UnicodeDammit  # slow to import

        text = UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or ""
    if not text or text.isspace():
        raise InputError(EMPTY_FILE_MESSAGE)
    if "\0" in text:
        raise InputError("the file contains null bytes: it is corrupt, or in an unknown format.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_head(source: Source) -> str:
    """Return the start of `source`, up to `HEAD_BYTE_COUNT`. A DataFrame's ends with its header."""
    if isinstance(source, pd.DataFrame):
        return "\n".join([*source.attrs["preamble"], "\t".join(source.columns)])
    if isinstance(source, str):
        return source[:HEAD_BYTE_COUNT]
    with source.open("rb") as file:
        return read_text(file.read(HEAD_BYTE_COUNT))


def read_table(
    source: Source,
    columns: Mapping[str, Column],
    *,
    error_hint: str = "",
    default_headers: DefaultHeaders | None = None,
) -> Table:
    """Read columns of a delimited table with any separator and decimal mark.

    The header is the first line that names every required column. Titles above it, empty rows,
    ``#`` comments and repeated headers are skipped. A row of units may follow the header.

    Parameters
    ----------
    source
        The result of `read_text` or of `open_source`.
    columns
        The columns to read, by their names in the result.
    error_hint
        Advice that is appended to the error for missing or ambiguous columns.
    default_headers
        The names to assume if the table has no header, by column count.

    Returns
    -------
    Table
        The columns that are present, their names in the file, and the preamble.
    """
    if isinstance(source, pd.DataFrame):
        *preamble, header_line = read_head(source).split("\n")
        layout = detect_layout([header_line], columns, {}, error_hint)
        all_data = source.set_axis(range(source.shape[1]), axis=1)
    else:
        all_data, layout, preamble = _parse_text(source, columns, default_headers or {}, error_hint)
    if all_data.empty:
        raise InputError(NO_ROWS_MESSAGE)
    _check_duplicate_columns(all_data, layout)

    indices = layout.column_indices
    data = all_data[list(indices.values())].set_axis(list(indices), axis=1)
    numeric_names = [name for name in indices if _is_numeric(columns[name], data[name])]
    data = _convert_numbers(data, numeric_names, layout.separator)
    column_names = {name: layout.header_names[index] for name, index in indices.items()}
    units = {index: f" ({unit})" for index, unit in enumerate(layout.units) if unit}
    header_names = {name: column_names[name] + units.get(i, "") for name, i in indices.items()}
    all_data = all_data.rename(columns=dict(enumerate(layout.header_names)))
    return Table(data, column_names, header_names, preamble, all_data, layout.separator)


def find_summary_label(labels: pd.Series) -> str | None:
    """Return the last of `labels` if it is unique and marks a spreadsheet's total or mean row."""
    last_label = labels.iloc[-1]
    text = str(last_label).strip()
    is_summary = SUMMARY_LABEL_PATTERN.fullmatch(text) and (labels == last_label).sum() == 1
    return text if is_summary else None


def _convert_numbers(data: pd.DataFrame, names: list[str], separator: str) -> pd.DataFrame:
    if separator == ";":  # the separator of the locales in which a point separates thousands
        check_thousands_points(data[names])
    return data.assign(**convert_text_columns(data[names], separator))


def _parse_text(
    source: str | Path,
    columns: Mapping[str, Column],
    default_headers: DefaultHeaders,
    error_hint: str,
) -> tuple[pd.DataFrame, Layout, list[str]]:
    """Return all columns, numbered from 0, the layout and the preamble."""
    size = len(source) if isinstance(source, str) else source.stat().st_size
    is_large = size > HEAD_BYTE_COUNT
    head_lines = read_head(source).split("\n", HEAD_LINE_COUNT)[:HEAD_LINE_COUNT]
    if is_large and len(head_lines) < HEAD_LINE_COUNT:
        head_lines.pop()  # it may be truncated
    layout = detect_layout(head_lines, columns, default_headers, error_hint)
    indices = layout.column_indices
    text_indices = {index for name, index in indices.items() if columns[name].is_numeric is False}
    data = None
    if is_large:
        data = _parse_large_table(source, head_lines, layout, columns, text_indices)
    if data is None:
        data = parse_rows(_read_body(source, layout.first_row_index), layout, text_indices)
    return data, layout, head_lines[: layout.preamble_line_count]


def _read_body(source: str | Path, first_row_index: int) -> str:
    text = source if isinstance(source, str) else read_text(source)
    parts = text.split("\n", first_row_index)
    return parts[-1].rstrip("\n") if len(parts) > first_row_index else ""


def _parse_large_table(
    source: str | Path,
    head_lines: list[str],
    layout: Layout,
    columns: Mapping[str, Column],
    text_indices: set[int],
) -> pd.DataFrame | None:
    """Parse all rows with the dtypes of the first rows. Return None if they are irregular."""
    try:
        head_body = "\n".join(head_lines[layout.first_row_index :])
        first_rows = parse_rows(head_body, layout, text_indices)
    except InputError:
        return None
    numeric_indices = set()
    for name, index in layout.column_indices.items():
        values = first_rows[index]
        column = columns[name]
        if _is_numeric(column, values) or (column.allows_integers and _has_only_integers(values)):
            numeric_indices.add(index)
    text_indices = text_indices - numeric_indices
    alphabetic_indices = {
        index for index in text_indices if first_rows[index].str.contains(r"[A-Za-z]").all()
    }
    return parse_regular_rows(
        source,
        layout,
        head_lines,
        numeric_indices=numeric_indices,
        text_indices=text_indices,
        alphabetic_indices=alphabetic_indices,
    )


def _check_duplicate_columns(data: pd.DataFrame, layout: Layout) -> None:
    """Allow a name twice, as for trackpy's ``frame``, only if the two columns are equal."""
    for index in layout.column_indices.values():
        header_name = layout.header_names[index]
        first_index = layout.header_names.index(header_name)
        if first_index == index:
            continue
        if not data[first_index].astype("str").equals(data[index].astype("str")):
            raise InputError(f"two different columns are named {header_name!r}. Rename one.")


def _is_numeric(column: Column, values: pd.Series) -> bool:
    if column.is_numeric is not None:
        return column.is_numeric
    first_values = values.iloc[:HEAD_LINE_COUNT].dropna()
    return first_values.empty or bool(NUMBER_PATTERN.fullmatch(str(first_values.iloc[0]).strip()))


def _has_only_integers(values: pd.Series) -> bool:
    return values.astype("str").str.fullmatch(SMALL_INTEGER_PATTERN).all()
