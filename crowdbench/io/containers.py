"""Opening of a file as the source of a table: text, or a binary container through its library."""

import io
import math
import re
import sqlite3
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.track_validation import check_row_count
from crowdbench.io.archives import Entry, check_size, is_directly_readable, read_content
from crowdbench.io.tables import HEAD_BYTE_COUNT, Source, read_text

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".traj", ".ndjson", ".jsonl"),
    *(".parquet", ".h5", ".hdf5", ".sqlite", ".sqlite3", ".db", ".npz"),
)
TABLE_FILE_PATTERN = re.compile(
    rf"(.*)(?:{'|'.join(map(re.escape, TABLE_SUFFIXES))})(?:\.gz)?", re.I | re.S
)
PREFERRED_TABLE_PATTERN = re.compile("traj|track|acc", re.I)  # among a container's tables
UNSUPPORTED_SIGNATURES = {
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded. Save the table as CSV or Parquet",
    rb"\xd0\xcf": "an Excel workbook. Give it the suffix .xls",
    rb"\x1f\x8b": "compressed. Give it the suffix .gz",
    rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*": "an image, not a table",
    rb"\0\0\0\x01|....ftyp|RIFF|\x1aE\xdf\xa3": "a video. Give it its suffix, or use track_video",
}
NULL_PADDED_PATTERN = re.compile(rb".{0,100}GENEActiv", re.S)  # pads its preamble with null bytes
MAX_CAUSE_CHARACTERS = 200  # chosen; of a library's message in an error
SQLITE_JOURNAL_BYTES = slice(18, 20)  # must be 1, 1 for a database in memory: sqlite3_deserialize


def get_table_stem(entry: Entry) -> str | None:
    """Return the name of `entry` without its suffixes, or None if it is not a table's file."""
    match = TABLE_FILE_PATTERN.fullmatch(entry.name)
    return match[1] if match and not entry.is_dir() else None


def read_start(entry: Entry) -> tuple[bytes, Path | bytes]:
    """Return the first bytes of `entry`, and its path if it is a plain file or else its content."""
    if isinstance(entry, Path) and is_directly_readable(entry):
        with entry.open("rb") as file:
            return file.read(HEAD_BYTE_COUNT), entry
    content = read_content(entry)
    return content[:HEAD_BYTE_COUNT], content


def read_all(content: Path | bytes) -> bytes:
    """Return the bytes of `content`, the second result of `read_start`."""
    return content if isinstance(content, bytes) else content.read_bytes()


def open_source(start: bytes, content: Path | bytes) -> Source:
    """Return the argument of `read_table` for the result of `read_start`."""
    for signature, (format_name, read_container) in CONTAINERS.items():
        if re.match(signature, start):
            try:
                return read_container(read_all(content))
            except InputError:
                raise
            except Exception as error:  # the libraries raise many exception types
                cause = " ".join(str(error).split())[:MAX_CAUSE_CHARACTERS]
                raise InputError(f"cannot read the {format_name} file ({cause}).") from None
    for signature, description in UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, start, re.S):
            raise InputError(f"the file is {description}.")
    if NULL_PADDED_PATTERN.match(start):
        return read_text(read_all(content).replace(b"\0", b""))
    # pandas reads a large table fastest from its path.
    return content if isinstance(content, Path) and start.isascii() else read_text(content)


def attach_metadata(data: pd.DataFrame, metadata: Mapping[str, Any]) -> pd.DataFrame:
    """Return `data` with plain dtypes, and with `metadata` as the lines of a preamble."""
    data = data.reset_index([name for name in data.index.names if name and name not in data])
    data = data.rename(columns=lambda name: " ".join(str(name).split()))
    for index, (_, column) in enumerate(data.items()):
        if column.dtype.kind in "iuf" and not isinstance(column.dtype, np.dtype):
            data.isetitem(index, column.astype(float))
        elif column.dtype.kind in "OS":
            data.isetitem(index, column.astype("str"))
    data.attrs["preamble"] = [
        f"{key}: {value.decode(errors='replace') if isinstance(value, bytes) else value}"
        for key, value in metadata.items()
    ]
    return data


def _select_table(names: Iterable[str]) -> str:
    names = list(names)
    preferred_names = list(filter(PREFERRED_TABLE_PATTERN.search, names)) or names
    if len(preferred_names) != 1:
        raise InputError(
            f"expected one table of samples, got: {format_truncated_list(names) or 'none'}. "
            "Save the table as CSV or Parquet."
        )
    return preferred_names[0]


def _read_parquet(content: bytes) -> pd.DataFrame:
    return attach_metadata(pd.read_parquet(io.BytesIO(content)), {})


def _read_ndjson(content: bytes) -> pd.DataFrame:
    """Read one record per line. Nested fields get names such as ``track.x``."""
    from pyarrow import json

    data = json.read_json(io.BytesIO(content)).flatten().flatten().to_pandas()
    data.index = pd.RangeIndex(1, len(data) + 1)
    frame_rates = data.filter(regex=r"(^|\.)fps$").stack().dropna()
    return attach_metadata(data, {"fps": frame_rates.iloc[0]} if len(frame_rates) else {})


def _read_sqlite(content: bytes) -> pd.DataFrame:
    """Read a copy of the database in memory. Views are ignored, because they contain queries."""
    database = bytearray(content)
    database[SQLITE_JOURNAL_BYTES] = b"\1\1"
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(database)
        rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        names = [name for (name,) in rows if not name.startswith("sqlite_")]
        name = _select_table(name for name in names if name != "metadata")
        quoted_name = '"' + name.replace('"', '""') + '"'
        check_row_count(connection.execute(f"SELECT count(*) FROM {quoted_name}").fetchone()[0])
        data = pd.read_sql_query(f"SELECT * FROM {quoted_name}", connection)
        metadata = connection.execute("SELECT * FROM metadata") if "metadata" in names else []
        return attach_metadata(data, {"table": name} | {row[0]: row[-1] for row in metadata})


def _read_hdf5(content: bytes) -> pd.DataFrame:
    """Read a compound data set at the top level, or the array of a SLEAP analysis file."""
    import pyfive  # slow to import

    file = pyfive.File(io.BytesIO(content))
    datasets = {name: item for name, item in file.items() if isinstance(item, pyfive.Dataset)}
    is_sleap = {"tracks", "track_names", "node_names"} <= datasets.keys()
    table_names = ["tracks"] if is_sleap else [n for n in datasets if datasets[n].dtype.names]
    name = _select_table(table_names)
    dataset = datasets[name]
    check_size(math.prod(dataset.shape) * dataset.dtype.itemsize)
    if not is_sleap:
        return attach_metadata(pd.DataFrame(dataset[:]), {"table": name, **dataset.attrs})

    _, _, node_count, frame_count = dataset.shape
    node_names = pd.Series(datasets["node_names"][:]).astype("str")
    coordinates = dataset[:].transpose(0, 3, 2, 1).reshape(-1, 2 * node_count)
    track_names = pd.Series(datasets["track_names"][:]).astype("str")
    index = pd.MultiIndex.from_product(
        [track_names, range(frame_count)], names=["track", "frame_idx"]
    )
    column_names = [f"{node}.{axis}" for node in node_names for axis in "xy"]
    return attach_metadata(pd.DataFrame(coordinates, index, column_names), {"software": "SLEAP"})


def _read_npz(content: bytes) -> pd.DataFrame:
    """Read the longest vectors as columns and the scalars as metadata, as TRex stores them."""
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if not all(member.filename.endswith(".npy") for member in members):
        raise InputError("the file is a zip archive or a workbook. Give it its suffix.")
    check_size(sum(member.file_size for member in members))
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    row_count = max(array.size for array in arrays.values() if array.ndim == 1)
    columns = {name: array for name, array in arrays.items() if array.shape == (row_count,)}
    metadata = {name: array.item() for name, array in arrays.items() if array.size == 1}
    return attach_metadata(pd.DataFrame(columns), metadata)


CONTAINERS: dict[bytes, tuple[str, Callable[[bytes], pd.DataFrame]]] = {  # by signature
    rb"PAR1": ("Parquet", _read_parquet),
    rb"\x89HDF": ("HDF5", _read_hdf5),
    rb"SQLite format": ("SQLite", _read_sqlite),
    rb"PK\x03": ("NumPy", _read_npz),
    rb'(?:\xef\xbb\xbf)?\s*\{\s*"': ("newline-delimited JSON", _read_ndjson),
}
