"""Removal of absolute paths from results, which users share with others."""

import re
from collections.abc import Mapping
from pathlib import PurePath, PureWindowsPath
from typing import Any

ELLIPSIS = "…"
PATH_ROOT = r"(?:/|[A-Za-z]:[\\/]|\\\\)"  # POSIX, a Windows drive or a UNC share
WHOLE_PATH = re.compile(rf"{PATH_ROOT}\S.*")
QUOTED_PATH = re.compile(rf"(?<=['\"]){PATH_ROOT}[^\s'\"][^'\"]*(?=['\"])")
# The directories of an unquoted path. Any but the first may contain single spaces.
UNQUOTED_DIRECTORIES = re.compile(
    rf"(?<![^\s(\[='\"]){PATH_ROOT}[^\s/\\]+[/\\]+(?:[^\s/\\:,]+(?: [^\s/\\:,]+)*[/\\]+)*"
)


def redact_value(value: Any) -> Any:
    """Return `value` with each absolute path in it, at any depth, reduced to ``…/name``."""
    match value:
        case PurePath():
            return type(value)(redact_value(str(value)))
        case str():
            return _shorten_path(value) if WHOLE_PATH.fullmatch(value) else redact_text(value)
        case list() | tuple() | set() | frozenset():
            return type(value)(map(redact_value, value))
        case Mapping():
            return {redact_value(key): redact_value(item) for key, item in value.items()}
    return value


def redact_text(text: str) -> str:
    """Return the message `text` with each absolute path in it reduced to ``…/name``."""
    text = QUOTED_PATH.sub(lambda match: _shorten_path(match[0]), text)
    return UNQUOTED_DIRECTORIES.sub(f"{ELLIPSIS}/", text)


def _shorten_path(path: str) -> str:
    return f"{ELLIPSIS}/{PureWindowsPath(path).name}"  # this class splits at both separators
