"""The exception for invalid input, and functions that build its messages."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from crowdbench.core.paths import is_user_code


class InputError(ValueError):
    """A file, table or option is invalid. The message is one line with the cause."""

    def _render_traceback_(self) -> list[str]:
        """Return the lines that IPython displays in place of the traceback."""
        return [f"{type(self).__name__}: {self}"]


def make_unknown_name_error(category: str, name: object, valid_names: Iterable[str]) -> InputError:
    """Build the error for a `name` that is not in `valid_names`, with the closest match."""
    names = sorted(valid_names)
    matches = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {matches[0]!r}?" if matches else ""
    return InputError(f"Unknown {category} {name!r}.{hint} Valid: {', '.join(names) or 'none'}.")


@contextmanager
def prefix_errors_with(prefix: object) -> Iterator[None]:
    """Re-raise an `InputError` or `OSError` as an `InputError` that starts with `prefix`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{prefix}: {error.strerror or error}.") from None
    except InputError as error:
        raise InputError(f"{prefix}: {error}") from None


def locate_user_code(error: BaseException) -> str:
    """Return the file and line of the last traceback frame in user code, or an empty string."""
    location = ""
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_code.co_filename)
        if path.suffix == ".py" and is_user_code(path):
            location = f"{path.name}, line {line_number}"
    return location


def format_error(error: BaseException) -> str:
    """Format an exception as one line, with its location if it arose in user code."""
    if isinstance(error, InputError):
        return str(error)
    location = locate_user_code(error)
    heading = f"{type(error).__name__} at {location}" if location else type(error).__name__
    if isinstance(error, SystemExit):
        return f"{heading}: a plug-in called sys.exit({error.code!r})."
    return f"{heading}: {' '.join(str(error).split())}"
