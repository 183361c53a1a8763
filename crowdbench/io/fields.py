"""The fields of delimited text: splitting a line, and converting text to numbers."""

import csv
import re

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError

MISSING_VALUES = ["", "NaN", "nan", "NAN", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"]
MAX_LINE_CHARACTERS = 2**17  # the csv module's limit for a field; the remainder is not inspected
MAX_FIELD_CHARACTERS = 10_000  # chosen; bounds the time to match a column's pattern
MAX_QUOTED_CHARACTERS = 40  # chosen; of a value in an error message
NUMBER_PATTERN = re.compile(r"[+\-−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
THOUSANDS_PATTERN = r"-?[1-9]\d{0,2}(,\d{3})+"  # as in 12,345
THOUSANDS_SAMPLE_ROWS = 1000  # chosen
MIN_WHOLE_FRACTION = 0.1  # chosen; of a column in which points separate thousands
# Quoted text, or a word with an optional unit in brackets, as in "x [m]".
SPACE_SEPARATED_FIELD_PATTERN = re.compile(r'(?:"[^"]*")+|\S+(?: [(\[][^\s()\[\]]*[)\]](?!\S))?')


def split_fields(line: str, separator: str) -> list[str]:
    """Split `line` at `separator`, and return its fields without quotes or a leading ``#``."""
    line = line[:MAX_LINE_CHARACTERS].lstrip("#")
    if separator == " ":
        fields = [field.strip('"').strip() for field in SPACE_SEPARATED_FIELD_PATTERN.findall(line)]
    else:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        fields = [field.strip().removeprefix("# ") for field in fields]
    return [field[:MAX_FIELD_CHARACTERS] for field in fields]


def convert_text_columns(data: pd.DataFrame, separator: str) -> dict[str, pd.Series]:
    """Return the non-numeric columns of `data` as numbers, by name.

    pandas leaves a column as text if it has decimal commas or an invalid value. The latter raises
    `InputError`. `separator` is the table's field separator.
    """
    text_columns = {
        name: data[name].astype("string").str.strip()
        for name in data.select_dtypes(exclude="number")
    }
    if not text_columns:
        return {}
    _check_decimal_commas(text_columns, data.drop(columns=list(text_columns)), separator)
    return {name: _parse_numbers(name, column) for name, column in text_columns.items()}


def check_thousands_points(data: pd.DataFrame) -> None:
    """Raise `InputError` if a column of `data` has values such as 987, 998 and 1.012."""
    for name, column in data.head(THOUSANDS_SAMPLE_ROWS).select_dtypes(float).items():
        values = column[np.isfinite(column)].abs()
        is_whole = values % 1 == 0
        fractions = values[~is_whole]
        if fractions.empty or is_whole.mean() < MIN_WHOLE_FRACTION:
            continue
        thousands = (1000 * fractions).round(6)
        is_grouped = ((thousands % 1 == 0) & thousands.between(1000, 100_000)).all()
        if is_grouped and 100 <= values[is_whole].median() < 1000:
            raise InputError(
                f"line {fractions.index[0]}: the point in {name} {fractions.iloc[0]:.3f} may "
                "separate thousands. Save the numbers without a thousands separator."
            )


def _check_decimal_commas(
    text_columns: dict[str, pd.Series], numeric_data: pd.DataFrame, separator: str
) -> None:
    """Raise `InputError` if the commas in `text_columns` could be thousands separators."""
    values = pd.concat(text_columns).dropna()
    comma_values = values[values.str.contains(",")]
    if comma_values.empty:
        return
    has_fractions = (numeric_data % 1 > 0).any(axis=None)
    has_decimal_points = has_fractions or values.str.contains(".", regex=False).any()
    has_groups_of_three = comma_values.str.fullmatch(THOUSANDS_PATTERN).all()
    has_comma_in_every_value = len(comma_values) == len(values)
    is_ambiguous = has_groups_of_three and (separator == "," or not has_comma_in_every_value)
    if has_decimal_points or is_ambiguous:
        name, line_number = comma_values.index[0]
        raise InputError(
            f"line {line_number}: the comma in {name} {comma_values.iloc[0]!r} may separate "
            "decimals or thousands. Save the numbers with one decimal mark and no thousands "
            "separator."
        )


def _parse_numbers(name: str, column: pd.Series) -> pd.Series:
    normalized_text = column.str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(normalized_text, errors="coerce").astype(float)
    is_invalid = numbers.isna() & column.notna() & ~column.isin(MISSING_VALUES)
    if is_invalid.any():
        line_number = is_invalid.idxmax()
        column_label = f"column {name}" if name.isdigit() else name
        value = column[line_number][:MAX_QUOTED_CHARACTERS]
        raise InputError(f"line {line_number}: {column_label} {value!r} is not a number.")
    return numbers
