"""Detection of a delimited table's header line, separator and columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.io.fields import MAX_LINE_CHARACTERS, MISSING_VALUES, NUMBER_PATTERN, split_fields

DefaultHeaders = Mapping[int, Sequence[str]]  # the names of a headerless table, by column count

PUNCTUATION_SEPARATORS = ("\t", ";", ",", "|")
SEPARATORS = (*PUNCTUATION_SEPARATORS, " ")  # in order of precedence
LETTER_PATTERN = re.compile(r"[^\W\d_eE]")  # except e, which may be a number's exponent
UNMATCHABLE_PATTERN = "(?!)"
MAX_SUBHEADER_LINES = 8  # chosen; TrackMate writes three
MAX_HEADER_MESSAGE_CHARACTERS = 300  # chosen; of the list of columns in an error message


class MissingColumnsError(InputError):
    """No line names every required column. `missing_names` are absent from the closest line."""

    missing_names: Sequence[str] = ()


@dataclass(frozen=True)
class Column:
    """The specification of a column to read.

    Attributes
    ----------
    pattern
        A regular expression that must match the entire name in the header, in any letter case.
    is_required
        Whether a header must contain the column.
    is_numeric
        Whether the values are numbers or text. If None, the first value determines it.
    allows_integers
        Whether a text column of a large table is parsed as numbers, which is faster, if its
        first rows contain only integers.
    fallback_patterns
        Less specific patterns, in order of preference, for a header that `pattern` does not match.
        The first matching column is used.
    """

    pattern: str
    is_required: bool = True
    is_numeric: bool | None = True
    allows_integers: bool = False
    fallback_patterns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """The structure of a delimited table.

    Attributes
    ----------
    separator
        The field separator.
    header_names
        The name of every column in the file.
    column_indices
        The index of each requested column that is present.
    first_row_index
        The index of the first line of data, counted from 0.
    header_line
        The text of the header, or None if the table has none.
    preamble_line_count
        The number of lines above the header, or above the rows if there is none.
    units
        The fields of a row of units below the header.
    """

    separator: str
    header_names: list[str]
    column_indices: dict[str, int]
    first_row_index: int
    header_line: str | None = None
    preamble_line_count: int = 0
    units: Sequence[str] = ()


class _HeaderCandidate(NamedTuple):
    """A line that lacks required columns. The greatest is the one shown in the error."""

    match_count: int
    word_count: int
    header_names: list[str]
    missing_names: list[str]


def override_columns(
    columns: Mapping[str, Column], header_names: Mapping[str, str]
) -> dict[str, Column]:
    """Return `columns`, in which each one in `header_names` requires that literal name.

    The other columns no longer match those names.
    """
    for name in header_names.keys() - columns.keys():
        raise make_unknown_name_error("column", name, columns)
    if not header_names:
        return dict(columns)
    exclusion = f"(?!(?-i:{'|'.join(map(re.escape, header_names.values()))})$)"
    resolved_columns = {}
    for name, column in columns.items():
        if name in header_names:
            column = replace(column, is_required=True)
            patterns = [re.escape(header_names[name])]
        else:
            patterns = [f"{exclusion}(?:{p})" for p in (column.pattern, *column.fallback_patterns)]
        resolved_columns[name] = replace(
            column, pattern=patterns[0], fallback_patterns=tuple(patterns[1:])
        )
    return resolved_columns


def make_numbered_headers(min_column_count: int, max_column_count: int) -> dict[int, list[str]]:
    """Return the names "1", "2", … for each count from `min_column_count` to `max_column_count`."""
    names = [str(number) for number in range(1, max_column_count + 1)]
    return {count: names[:count] for count in range(min_column_count, max_column_count + 1)}


def detect_layout(
    lines: list[str],
    columns: Mapping[str, Column],
    default_headers: DefaultHeaders,
    error_hint: str,
) -> Layout:
    """Return the layout of a table that starts with `lines` and contains `columns`.

    A table without a header gets its names from `default_headers`. `error_hint` is appended to
    the error for missing or ambiguous columns.
    """
    lines_with_letters = [line if LETTER_PATTERN.search(line) else "" for line in lines]
    # A number is a column's position, so it must not match a field of the file.
    named_columns = {
        name: replace(column, pattern=UNMATCHABLE_PATTERN) if column.pattern.isdigit() else column
        for name, column in columns.items()
    }
    try:
        layout = _find_header(lines_with_letters, named_columns, error_hint)
    except MissingColumnsError:
        headerless_layout = _find_headerless_rows(lines, columns, default_headers, error_hint)
        if headerless_layout is None:
            raise
        return headerless_layout
    if lines[layout.first_row_index - 1].startswith("#"):
        layout = replace(layout, separator=_detect_row_separator(lines, layout))
    return _skip_subheaders(lines, layout, columns)


def parse_header_unit(
    header_names: Mapping[str, str], names: list[str], unit_patterns: Mapping[str, str]
) -> str | None:
    """Return the key of `unit_patterns` that ends the `header_names` of the columns `names`."""
    units = set()
    for name in header_names.keys() & names:
        for unit, pattern in unit_patterns.items():
            suffix_pattern = rf"[(\[_ ]\s*(?:{pattern})[)\]]?$|^\w+\s*/\s*(?:{pattern})$"
            if re.search(suffix_pattern, header_names[name], re.I):
                units.add(unit)
    if len(units) > 1:
        raise InputError(f"{', '.join(names)} have different units: {', '.join(sorted(units))}.")
    return units.pop() if units else None


def _skip_subheaders(lines: list[str], layout: Layout, columns: Mapping[str, Column]) -> Layout:
    """Move the first row below the lines that have words in place of numbers, such as units."""
    numeric_indices = {
        index
        for name, index in layout.column_indices.items()
        if columns[name].is_numeric is not False
    }
    start_index = layout.first_row_index
    for line_index, line in enumerate(lines[start_index:][:MAX_SUBHEADER_LINES], start_index):
        fields = [field.strip("()[]") for field in split_fields(line, layout.separator)]
        is_ignored = line.startswith("#") or line.lstrip("\ufeff") == layout.header_line
        if is_ignored or all(field in MISSING_VALUES for field in fields):
            continue
        has_words = any(
            index in numeric_indices and field not in MISSING_VALUES and not field[0].isdigit()
            for index, field in enumerate(fields)
        )
        if not has_words or any(map(NUMBER_PATTERN.fullmatch, fields)) or line.count('"') % 2:
            break
        is_aligned = layout.separator != " " or len(fields) == len(layout.header_names)
        units = [f if is_aligned and f not in (*MISSING_VALUES, "-") else "" for f in fields]
        layout = replace(layout, first_row_index=line_index + 1, units=units)
    return layout


def _detect_row_separator(lines: list[str], layout: Layout) -> str:
    """Return the separator of the rows, which may differ from that of a commented header."""
    body_lines = lines[layout.first_row_index :]
    first_row = next((line for line in body_lines if line.strip() and line[0] != "#"), "")
    for separator in (layout.separator, *SEPARATORS):
        if len(split_fields(first_row, separator)) == len(layout.header_names):
            return separator
    return layout.separator


def _find_header(lines: list[str], columns: Mapping[str, Column], error_hint: str) -> Layout:
    """Return the layout given by the first of `lines` that names every required column."""
    required_names = [name for name, column in columns.items() if column.is_required]
    patterns = {
        name: [re.compile(pattern, re.I) for pattern in (column.pattern, *column.fallback_patterns)]
        for name, column in columns.items()
    }
    closest = _HeaderCandidate(0, 0, [], required_names)
    for line_index, line in enumerate(lines):
        if not line:
            continue
        for separator in _get_possible_separators(line):
            header_names = split_fields(line, separator)
            matching_indices = {
                name: _match_names(header_names, patterns[name]) for name in columns
            }
            missing_names = [name for name in required_names if not matching_indices[name]]
            if not missing_names:
                indices = _select_indices(matching_indices, header_names, columns, error_hint)
                return Layout(separator, header_names, indices, line_index + 1, line, line_index)
            match_count = len(required_names) - len(missing_names)
            word_count = 0 if separator == " " else sum(n[:1].isalpha() for n in header_names)
            candidate = _HeaderCandidate(match_count, word_count, header_names, missing_names)
            closest = max(closest, candidate)
    raise _make_missing_columns_error(closest, error_hint)


def _match_names(header_names: list[str], patterns: list[re.Pattern]) -> list[int]:
    """Return the indices that the first of `patterns` matches, or else the first of a fallback."""
    for rank, pattern in enumerate(patterns):
        if indices := [i for i, name in enumerate(header_names) if pattern.fullmatch(name)]:
            return indices if rank == 0 else indices[:1]
    return []


def _get_possible_separators(line: str) -> tuple[str, ...]:
    # In "Gyro x (rad/s),Gyro y (rad/s),…" the spaces are part of the names.
    has_punctuated_fields = re.search(r"[,;]\S.*[,;]\S", line[:MAX_LINE_CHARACTERS])
    return PUNCTUATION_SEPARATORS if has_punctuated_fields else SEPARATORS


def _select_indices(
    matching_indices: Mapping[str, list[int]],
    header_names: list[str],
    columns: Mapping[str, Column],
    error_hint: str,
) -> dict[str, int]:
    """Select one index per column. A literal, case-sensitive match takes precedence."""
    column_indices = {}
    for name, indices in matching_indices.items():
        literal_indices = [
            i for i in indices if re.escape(header_names[i]) == columns[name].pattern
        ]
        indices = literal_indices or indices
        matching_names = [header_names[index] for index in indices]
        if len(set(matching_names)) > 1:
            alternatives = " and ".join(map(repr, matching_names))
            raise InputError(f"column {name} is ambiguous: {alternatives}. {error_hint}".strip())
        if indices:
            column_indices[name] = indices[-1]
    return column_indices


def _make_missing_columns_error(closest: _HeaderCandidate, error_hint: str) -> MissingColumnsError:
    header_description = "The table has no header."
    if closest.header_names:
        header_text = ", ".join(closest.header_names)[:MAX_HEADER_MESSAGE_CHARACTERS]
        header_description = f"The columns are: {header_text}."
    missing_text = ", ".join(closest.missing_names)
    message = f"found no column for {missing_text}. {header_description} {error_hint}"
    error = MissingColumnsError(message.strip())
    error.missing_names = closest.missing_names
    return error


def _find_headerless_rows(
    lines: list[str],
    columns: Mapping[str, Column],
    default_headers: DefaultHeaders,
    error_hint: str,
) -> Layout | None:
    """Return the layout given by the first numeric row.

    Returns None if an unrecognised header precedes that row, or no default header has its width.
    """
    previous_line = ""
    for line_index, line in enumerate(lines):
        if not line.strip("".join(SEPARATORS)):
            continue
        for separator in SEPARATORS:
            fields = split_fields(line.rstrip(separator), separator)
            if not _is_numeric_row(fields):
                continue
            previous_field_count = sum(map(bool, split_fields(previous_line, separator)))
            has_header = separator != " " and previous_field_count >= len(fields) - 1
            if has_header or len(fields) not in default_headers:
                return None
            is_pandas_header = fields == [str(index) for index in range(len(fields))]  # 0,1,2,…
            first_row_index = line_index + 1 if is_pandas_header else line_index
            layout = _find_header(["\t".join(default_headers[len(fields)])], columns, error_hint)
            return Layout(
                separator,
                layout.header_names,
                layout.column_indices,
                first_row_index,
                preamble_line_count=first_row_index,
            )
        previous_line = line
    return None


def _is_numeric_row(fields: list[str]) -> bool:
    """Return whether `fields` are numbers or missing values.

    The first field only has to start with a digit, so it may be a date. If three or more fields
    follow it, one of them may be a label or an invalid value.
    """
    if len(fields) < 2 or not re.match(r"[+-]?\.?\d", fields[0]):
        return False
    values = fields[1:]
    text_values = [v for v in values if v not in MISSING_VALUES and not NUMBER_PATTERN.fullmatch(v)]
    max_text_count = 1 if len(values) >= 3 else 0
    return all(values) and len(text_values) <= max_text_count
