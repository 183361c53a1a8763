"""Validation and sorting of a table of tracks."""

import string
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_count
from crowdbench.core.spellings import merge_case_variants
from crowdbench.core.tables import check_columns, reject_rows
from crowdbench.core.vertical_motion import check_planar_motion

REQUIRED_COLUMNS = ["frame", "id", "x", "y"]
VELOCITY_COLUMNS = ["vx", "vy"]
MAX_TRACK_ROWS = 100_000_000
MAX_EXACT_INTEGER = 2**53  # in a float64
NATURAL_SORT_DIGITS = 20  # numbers within ids are padded to this width


def check_row_count(row_count: int) -> None:
    """Raise `InputError` if `row_count` exceeds `MAX_TRACK_ROWS`."""
    if row_count > MAX_TRACK_ROWS:
        raise InputError(
            f"{row_count:,} rows are over the limit of {MAX_TRACK_ROWS:,}. Split them in time."
        )


def validate_track_table(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `table` converted and sorted by frame and id, and notes on the rows dropped."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Tracks needs a DataFrame, not {type(table).__name__}: see read_tracks.")
    input_row_count = len(table)
    check_row_count(input_row_count)
    table, standard_names = _arrange_columns(table)
    table = table.assign(**{name: _convert_to_float(table[name]) for name in standard_names[2:]})
    if table["x"].hasnans or table["y"].hasnans:
        table = table.dropna(subset=["x", "y"])
    positioned_row_count = len(table)

    frames = _convert_frames(table["frame"])
    ids, id_ranks = _convert_ids(table["id"], frames)
    table = table.assign(frame=frames, id=ids)
    for name in table.columns.intersection(["z", "Z"]):
        check_columns(table, [name], "Tracks")
        check_planar_motion(table[REQUIRED_COLUMNS].assign(z=table[name]))
    sort_order, has_ties = _compute_sort_order(table["frame"].to_numpy(), id_ranks)
    if has_ties:
        table = table.take(sort_order).drop_duplicates(standard_names)
        is_conflict = table.duplicated(["frame", "id"])
        reject_rows(table["id"], is_conflict, "has two positions in one frame")
    elif sort_order is not None:
        table = _take_rows(table, sort_order)

    dropped_counts = {
        "without a position": input_row_count - positioned_row_count,
        "as duplicates": positioned_row_count - len(table),
    }
    notes = [
        f"Dropped {format_count(count, 'row')} {reason}."
        for reason, count in dropped_counts.items()
        if count
    ]
    return table.reset_index(drop=True), notes


def rank_ids(ids: pd.Series) -> np.ndarray:
    """Return integers in the natural order of `ids`, in which "p2" precedes "p10"."""
    if pd.api.types.is_integer_dtype(ids):
        return ids.to_numpy()
    codes, unique_ids = pd.factorize(ids, sort=True)
    return np.argsort(_compute_natural_keys(unique_ids).argsort(kind="stable"))[codes]


def _compute_natural_keys(names: pd.Index) -> pd.Index:
    """Return keys that sort `names` in natural order, much faster than natsort."""
    prefix = names[0].rstrip(string.digits) if len(names) else ""
    suffixes = names.str[len(prefix) :]
    if names.str.startswith(prefix).all() and suffixes.str.fullmatch("[0-9]{1,18}").all():
        return suffixes.astype("int64")
    padded = names.str.replace("([0-9]+)", "0" * NATURAL_SORT_DIGITS + r"\1", regex=True)
    return padded.str.replace(f"0+([0-9]{{{NATURAL_SORT_DIGITS}}})", r"\1", regex=True)


def _arrange_columns(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `table` with the standard columns first, and their names."""
    index_names = [n for n in table.index.names if n in REQUIRED_COLUMNS and n not in table]
    if index_names:
        table = table.reset_index(index_names)
    has_velocity = "vx" in table or "vy" in table
    standard_names = REQUIRED_COLUMNS + VELOCITY_COLUMNS if has_velocity else REQUIRED_COLUMNS
    check_columns(table, standard_names, "Tracks")
    table = table[standard_names + [name for name in table if name not in standard_names]]
    if has_velocity and len(table) and table["vx"].isna().all():
        return table.drop(columns=VELOCITY_COLUMNS), REQUIRED_COLUMNS
    return table, standard_names


def _compute_sort_order(frames: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray | None, bool]:
    """Return the order by frame and rank (None if already sorted), and whether two rows tie."""
    if len(frames) < 2:
        return None, False
    min_frame = int(frames.min())
    min_rank = int(ranks.min())
    frame_range = int(frames.max()) - min_frame + 1
    rank_range = int(ranks.max()) - min_rank + 1
    row_bits = len(frames).bit_length()
    if (frame_range * rank_range) << row_bits >= 2**63:
        order = np.lexsort((ranks, frames))
        return order, not (np.diff(frames[order]) | np.diff(ranks[order])).all()

    # Frame, rank and row index packed into one integer sort several times faster than lexsort.
    keys = frames - min_frame
    keys *= rank_range
    keys += ranks
    keys -= min_rank
    if (keys[1:] > keys[:-1]).all():
        return None, False
    keys <<= row_bits
    keys += np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    return order, bool((keys[1:] == keys[:-1]).any())


def _take_rows(table: pd.DataFrame, order: np.ndarray) -> pd.DataFrame:
    """Compute ``table.take(order)`` with a thread per column: it dominates the time to read."""

    def take_column(column: pd.Series) -> pd.Series:
        return pd.Series(column.array.take(order), dtype=column.dtype, name=column.name, copy=False)

    with ThreadPoolExecutor() as pool:
        return pd.concat(pool.map(take_column, [column for _, column in table.items()]), axis=1)


def _convert_to_float(column: pd.Series) -> pd.Series:
    if column.dtype == float:
        reject_rows(column, np.isinf(column), "is not a finite number")
        return column
    if column.dtype.kind in "bcmM":
        raise InputError(f"{column.name} holds {column.dtype} values, not numbers.")
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    reject_rows(column, column.notna() & ~np.isfinite(numbers), "is not a finite number")
    return numbers


def _convert_frames(column: pd.Series) -> pd.Series:
    if column.dtype == "int64":
        return column
    numbers = _convert_to_float(column)
    reject_rows(numbers, numbers.isna(), "is missing")
    reject_rows(numbers, ~_is_integer(numbers), "is not an integer")
    return numbers.astype("int64")


def _is_integer(numbers: pd.Series) -> pd.Series:
    return (numbers == numbers.round()) & (numbers.abs() <= MAX_EXACT_INTEGER)


def _convert_ids(column: pd.Series, frames: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Return the ids and their ranks. They are integers if all are, as "7" and 7.0; else text."""
    reject_rows(column, column.isna(), "is missing")
    if pd.api.types.is_integer_dtype(column):
        return column.astype("int64"), column.to_numpy("int64")
    codes, unique_values = pd.factorize(column)
    names = pd.Series(unique_values.astype(str)).str.strip()
    number_like_names = names.where(names.str.match(r"[-+.\d]"))  # parsing words is slow
    without_decimal_comma = number_like_names.str.replace(r",0*$", "", regex=True)
    numbers = pd.to_numeric(without_decimal_comma, errors="coerce").astype(float)
    is_blank = names.str.fullmatch("|nan|na|n/a|none|null", case=False)
    if is_blank.any() and numbers[~is_blank].notna().all():  # among text ids, "NA" is valid
        reject_rows(column, is_blank.take(codes), "is missing")
    # "07" and "7" may be two people.
    has_significant_zeros = numbers.nunique() < names.nunique() and names.str.match(r"0\d").any()
    is_numeric = _is_integer(numbers).all() and not has_significant_zeros
    unique_ids = numbers.astype("int64") if is_numeric else names
    is_unchanged = column.dtype == unique_ids.dtype and unique_ids.array.equals(unique_values.array)
    merged_codes = merge_case_variants(codes, pd.Index(unique_ids), frames.to_numpy)
    if merged_codes is not codes or not is_unchanged:
        codes = merged_codes
        column = pd.Series(unique_ids.array.take(codes), column.index)
    return column, rank_ids(unique_ids)[codes]
