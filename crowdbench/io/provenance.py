"""References from a saved file to its input that survive a move and disclose no private path."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def make_portable_path(path: Path, directory: Path) -> str:
    """Return `path` relative to `directory`, or only its name if they are in different projects.

    Two paths are in different projects if their closest common ancestor is a file system's root,
    the home directory or one of its ancestors.
    """
    path = path.parent.resolve() / path.name
    directory = directory.resolve()
    common_ancestors = [parent for parent in path.parents if directory.is_relative_to(parent)]
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path.home may raise)
    if len(common_ancestors) < 2 or home.is_relative_to(common_ancestors[0]):
        return path.name
    return path.relative_to(directory, walk_up=True).as_posix()


def get_input_key(path: Path) -> str:
    """Return a hash that identifies the location of `path` without disclosing it."""
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def describe_input(path: Path | None, directory: Path) -> dict[str, str | None]:
    """Return the metadata ``input`` and ``input_key`` of a result saved in `directory`."""
    if path is None:
        return {"input": None, "input_key": None}
    return {"input": make_portable_path(path, directory), "input_key": get_input_key(path)}


def list_stored_input_keys(metadata: Mapping[str, Any], directory: Path) -> list[str]:
    """Return the keys of the input that `metadata` describes: before and after a move."""
    keys = [metadata.get("input_key")]
    if metadata.get("input"):
        keys.append(get_input_key(directory / metadata["input"]))  # absolute in format 1
    return [key for key in keys if key]


def is_same_input(path: Path | None, metadata: Mapping[str, Any], directory: Path) -> bool:
    """Return whether the result in `directory`, which has `metadata`, was computed from `path`."""
    return path is not None and get_input_key(path) in list_stored_input_keys(metadata, directory)
