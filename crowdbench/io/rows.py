"""Parsing of a delimited table's rows with pandas, given its layout.

Both parsers return a DataFrame that is indexed by line number, with columns numbered from 0.
"""

import io
import mmap
import re
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.io.fields import MAX_LINE_CHARACTERS, MISSING_VALUES, split_fields
from crowdbench.io.headers import Layout

COMMENT_LINE_PATTERN = re.compile(r"(?m)^#(?: .*|[^\n\t;,|]*)$")
DECIMAL_COMMA_PATTERN = re.compile(r"\d,(?:\d\d?|\d{4,})\b|\b0,\d")  # not a thousands separator
LINE_ENDING_SAMPLE_BYTES = 100_000  # chosen; searched for a carriage return without a line feed


def parse_rows(body: str, layout: Layout, text_indices: Collection[int]) -> pd.DataFrame:
    """Parse `body`, the text from the first row of `layout` on, and return the rows.

    The columns at `text_indices` remain text. Empty rows, ``#`` comments and repeated headers are
    skipped.
    """
    column_count = len(layout.header_names)
    first_line_number = layout.first_row_index + 1
    if "#" in body:
        body = COMMENT_LINE_PATTERN.sub("", body)
    if layout.header_line:
        body = body.replace(f"\ufeff{layout.header_line}", "").replace(layout.header_line, "")

    data = _parse_with_extra_column(body, layout, text_indices)
    data = _index_by_line_number(data, first_line_number)
    extra_field_line_number = data.pop(column_count).first_valid_index()
    if extra_field_line_number is not None:
        raise _make_extra_field_error(extra_field_line_number)
    if layout.separator == " ":
        _check_short_rows(data, body, first_line_number)
    return data


def parse_regular_rows(
    source: str | Path,
    layout: Layout,
    head_lines: list[str],
    *,
    numeric_indices: Collection[int],
    text_indices: Collection[int],
    alphabetic_indices: Collection[int],
) -> pd.DataFrame | None:
    """Parse a large table in one pass, which is much faster than `parse_rows`.

    Parameters
    ----------
    source
        The entire text, or the path of the file.
    layout
        The structure of the table.
    head_lines
        The first lines of `source`, from which the decimal mark and any padding are detected.
    numeric_indices, text_indices
        The columns that must be numbers, and those that remain text.
    alphabetic_indices
        The text columns whose first rows all contain letters. pandas parses them twice as fast if
        it infers their dtype.

    Returns
    -------
    pandas.DataFrame or None
        The result of `parse_rows` and `convert_text_columns`, or None if any row is irregular.
    """
    separator = layout.separator
    has_unclosed_quote = any(line.count('"') % 2 for line in head_lines[: layout.first_row_index])
    if has_unclosed_quote or _has_unsupported_bytes(source):
        return None
    first_rows = "\n".join(head_lines[layout.first_row_index :])
    has_decimal_commas = separator != "," and DECIMAL_COMMA_PATTERN.search(first_rows)
    padding_pattern = r"(?m)^ | $|  |\t" if separator == " " else re.escape(f"{separator} ")
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            data = _read_csv(
                source.absolute() if isinstance(source, Path) else io.BytesIO(source.encode()),
                separator,
                len(layout.header_names),
                text_indices,
                has_padding=bool(re.search(padding_pattern, first_rows)),
                inferred_indices=alphabetic_indices,
                header=None,
                skiprows=layout.first_row_index,
                index_col=False,
                compression=None,
                decimal="," if has_decimal_commas else ".",
            )
    except ValueError, TypeError, OverflowError, pd.errors.ParserWarning:
        return None

    data = _index_by_line_number(data, layout.first_row_index + 1)
    is_irregular = (
        any(data[index].dtype.kind not in "iuf" for index in numeric_indices)
        or any(pd.api.types.infer_dtype(data[index]) != "string" for index in alphabetic_indices)
        or (data[0].dtype.kind == "O" and data[0].astype("str").str.startswith("#").any())
        or (separator == " " and data.isna().any(axis=None))
    )
    return None if is_irregular else data


def _parse_with_extra_column(
    body: str, layout: Layout, text_indices: Collection[int]
) -> pd.DataFrame:
    """Parse one column more than the header has, so that pandas accepts a trailing separator."""
    field_count = len(layout.header_names) + 1
    first_line_number = layout.first_row_index + 1
    first_line = body[:MAX_LINE_CHARACTERS].partition("\n")[0]
    if len(split_fields(first_line, layout.separator)) > field_count:
        # pandas would use the extra fields as an index.
        raise _make_extra_field_error(first_line_number)
    placeholder_header = layout.separator.join(["0"] * field_count)
    source = io.BytesIO(f"{placeholder_header}\n{body}".encode())
    try:
        data = _read_csv(
            source, layout.separator, field_count, text_indices, header=0, low_memory=False
        )
    except pd.errors.ParserError as error:
        if match := re.search(r"in line (\d+), saw", str(error)):
            row_index = int(match[1]) - 2  # pandas counts from 1, and includes the placeholder
            raise _make_extra_field_error(first_line_number + row_index) from None
        raise InputError("a quotation mark is not closed.") from None
    except OverflowError:
        raise InputError("a number has too many digits for a 64-bit float.") from None
    if not isinstance(data.index, pd.RangeIndex):
        raise _make_extra_field_error(first_line_number)
    return data


def _check_short_rows(data: pd.DataFrame, body: str, first_line_number: int) -> None:
    """Raise `InputError` for a short space-separated row, whose absent field is unknown."""
    column_count = data.shape[1]
    incomplete_line_numbers = data.index[data[column_count - 1].isna()]
    if incomplete_line_numbers.empty:
        return
    lines = body.split("\n")
    for line_number in incomplete_line_numbers:
        if len(lines[line_number - first_line_number].split()) < column_count:
            raise InputError(
                f"line {line_number} has fewer than the table's {column_count} fields. "
                "Write NaN for a missing value, and no spaces within a column name."
            )


def _has_unsupported_bytes(source: str | Path) -> bool:
    """Detect null bytes, at which pandas ends a number, and CR line endings, which it miscounts."""
    if isinstance(source, str):
        return "\0" in source
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
        has_null_byte = view.find(b"\0") >= 0
        has_cr_line_ending = bool(re.search(rb"\r[^\n]", view[:LINE_ENDING_SAMPLE_BYTES]))
    return has_null_byte or has_cr_line_ending


def _read_csv(
    source: Path | io.BytesIO,
    separator: str,
    column_count: int,
    text_indices: Collection[int],
    *,
    has_padding: bool = True,  # allowing spaces around fields slows pandas by a third
    inferred_indices: Collection[int] = (),
    **pandas_options: Any,
) -> pd.DataFrame:
    dtypes = {index: "str" for index in text_indices if index not in inferred_indices}
    missing_values = {
        index: [""] if index in text_indices else MISSING_VALUES for index in range(column_count)
    }
    return pd.read_csv(
        source,
        sep=r"\s+" if separator == " " and has_padding else separator,
        dtype=dtypes or None,
        names=range(column_count),
        skipinitialspace=has_padding,
        skip_blank_lines=False,
        keep_default_na=False,
        na_values=missing_values,
        **pandas_options,
    )


def _index_by_line_number(data: pd.DataFrame, first_line_number: int) -> pd.DataFrame:
    """Number the rows from `first_line_number`, and then drop the empty ones."""
    data.index = pd.RangeIndex(first_line_number, first_line_number + len(data), name="line")
    return data.dropna(how="all") if data[0].hasnans else data


def _make_extra_field_error(line_number: int) -> InputError:
    return InputError(
        f"line {line_number} has more fields than the header. "
        "Check that the comma is not both the separator and the decimal mark."
    )
