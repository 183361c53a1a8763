"""Checksums of data and options, which name the entries of the cache."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from crowdbench.core.options import serialize_option, validate_options
from crowdbench.core.recording import Recording
from crowdbench.core.tracks import Tracks
from crowdbench.io.checksums import compute_input_checksum, hash_values


def is_builtin(function: object) -> bool:
    """Return whether `function` is crowdbench's own, and so depends only on its arguments."""
    return (
        isinstance(function, FunctionType)
        and function.__module__.startswith("crowdbench.")
        and "<locals>" not in function.__qualname__
    )


def hash_object(value: Any) -> str:
    """Return a checksum of the pickled `value`."""
    import joblib  # slow to import

    return joblib.hash(value)


def compute_fingerprint(value: Any, hash_plugin: Callable[[Any], str] = hash_object) -> str:
    """Return a checksum of `value`, in which a `pathlib.Path` counts by its content.

    `hash_plugin` is called for each part that is neither plain data nor a built-in function.
    """

    def convert_value(item: Any) -> Any:
        match item:
            case None | bool() | int() | float() | str():
                return item
            case Path():
                return ["file", hash_path(item)]
            case list() | tuple() | range():
                return [type(item).__name__, *map(convert_value, item)]
            case Mapping():
                return ["mapping", *map(convert_value, item.items())]
            case partial():
                return ["partial", *map(convert_value, (item.func, item.args, item.keywords))]
            case np.generic() | np.ndarray() if not item.dtype.hasobject:
                return ["array", hash_object(item)]
            case pd.DataFrame():
                return ["table", _hash_table(item)]
            case Tracks() | Recording():
                names = [field.name for field in fields(item) if field.name != "source"]
                return convert_value({name: getattr(item, name) for name in names})
            case _ if is_builtin(item):
                return ["function", serialize_option(item)]
        return ["plug-in", hash_plugin(item)]

    return hash_values(convert_value(value))


def hash_read_options(reader: Callable[..., Any], options: Mapping[str, Any]) -> str:
    """Return a checksum of a reader's `options`, in which files count by their content."""
    validated_options = validate_options(reader, options)  # loads a homography or a region
    if video := validated_options.get("video"):
        validated_options["video"] = Path(video)
    return compute_fingerprint(validated_options)


def hash_path(path: Path) -> str:
    """Return the checksum of a file or directory, or the reason why it cannot be read."""
    try:
        return compute_input_checksum(path)
    except OSError as error:
        return f"unreadable: {error.strerror}"


def _hash_table(table: pd.DataFrame) -> list[str]:
    try:
        row_hashes = pd.util.hash_pandas_object(table).to_numpy()
    except TypeError:  # a column holds unhashable objects
        return [hash_object(table)]
    return [str(table.dtypes.to_dict()), hashlib.sha256(row_hashes.tobytes()).hexdigest()]
