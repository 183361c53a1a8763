"""The disk cache. Entries are named by checksums, and none is a pickle.

A cache that is read-only or full is still read. New entries then go to a temporary directory, or
are not stored.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdbench.core.errors import make_unknown_name_error
from crowdbench.core.paths import get_cache_directory
from crowdbench.io.checksums import compute_checksum
from crowdbench.io.output import replace_atomically

CATEGORIES = ("results", "tracks", "patches", "rendered", "excerpts", "checkpoints", "videos")
ENTRY_PATTERN = "[0-9a-f]" * 32 + "*"  # anything else in the cache directory is not an entry
CHECKSUM_NAME = ".checksum"


def encode_json(value: Any) -> str:
    """Encode `value`, which may contain DataFrames and arrays, as JSON at full precision."""

    def convert_item(item: Any) -> Any:
        if isinstance(item, pd.DataFrame):
            return {"__table__": item.to_dict("list")}
        if isinstance(item, np.generic | np.ndarray):
            return item.tolist()
        return None if item is pd.NA else str(item)

    return json.dumps(value, default=convert_item)


def decode_json(text: str) -> Any:
    """Invert `encode_json`."""
    return json.loads(
        text, object_hook=lambda d: pd.DataFrame(d["__table__"]) if "__table__" in d else d
    )


def load_value(category: str, key: str) -> Any:
    """Return the value stored under `key`, or None if it is absent or corrupt."""
    try:
        return decode_json(_get_value_path(category, key).read_text("utf-8"))
    except OSError, ValueError:
        return None


def store_value(category: str, key: str, value: Any) -> None:
    """Store a `value` that `encode_json` accepts, if the cache is writable."""
    with suppress(OSError), replace_atomically(_get_value_path(category, key)) as temporary_path:
        temporary_path.write_text(encode_json(value), "utf-8")


def delete_value(category: str, key: str) -> None:
    """Delete the value stored under `key`, if there is one and the cache is writable."""
    with suppress(OSError):
        _get_value_path(category, key).unlink()


def load_or_create_directory(category: str, key: str, create: Callable[[Path], object]) -> Path:
    """Return the directory stored under `key`, calling ``create(directory)`` if it is not intact.

    Of several processes that need the same entry, only one creates it.
    """
    from filelock import FileLock  # slow to import

    directory = get_cache_directory() / category / key
    if _is_intact(directory):
        return directory
    if not is_writable(directory.parent):
        directory = get_temporary_directory() / category / key
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_suffix(".lock")):
        if not _is_intact(directory):
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            create(directory)
            (directory / CHECKSUM_NAME).write_text(compute_checksum(directory))
    return directory


def is_writable(directory: Path) -> bool:
    """Create `directory` if necessary, and return whether a file can be written in it."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
            file.write(b"\0")
    except OSError:
        return False
    return True


def get_temporary_directory() -> Path:
    """Return the substitute for a read-only cache. It is deleted when this process exits."""
    return Path(_create_temporary_directory().name)


def list_cache_contents() -> pd.DataFrame:
    """Return ``kind, files, megabytes, folder`` for each category of the cache."""
    rows = []
    for category in CATEGORIES:
        directory = get_cache_directory() / category
        paths = (path for path in directory.rglob("[!.]*") if path.suffix != ".lock")
        sizes = [path.stat().st_size for path in paths if path.is_file()]
        rows.append([category, len(sizes), round(sum(sizes) / 1e6, 2), str(directory)])
    return pd.DataFrame(rows, columns=["kind", "files", "megabytes", "folder"])


def clear_cache(*categories: str) -> None:
    """Delete the entries of `categories`, by default all. Downloaded data sets are kept."""
    for category in categories:
        if category not in CATEGORIES:
            raise make_unknown_name_error("kind of entry", category, CATEGORIES)
    for category in categories or CATEGORIES:
        for path in (get_cache_directory() / category).glob(ENTRY_PATTERN):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


@cache
def _create_temporary_directory() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="crowdbench-")


def _is_intact(directory: Path) -> bool:
    try:
        return (directory / CHECKSUM_NAME).read_text() == compute_checksum(directory)
    except OSError, ValueError:
        return False


def _get_value_path(category: str, key: str) -> Path:
    return get_cache_directory() / category / f"{key}.json"
