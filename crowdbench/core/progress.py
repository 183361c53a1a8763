"""Progress reporting on standard error, which is disabled by default."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar

LOG_INTERVAL_S = 30  # between progress lines when standard error is not a terminal
NESTED_BAR_DELAY_S = 0.3  # shorter loops show no bar
_is_enabled = ContextVar("is_progress_enabled", default=False)


@contextmanager
def enable_progress(is_enabled: bool = True) -> Iterator[None]:
    """Show the progress of every `iterate_with_progress` call inside the block."""
    with _is_enabled.set(is_enabled):
        yield


def iterate_with_progress[T](
    items: Iterable[T], title: str, *, total: int | None = None, show: bool = False
) -> Iterable[T]:
    """Iterate over `items`, and report progress if `show` is true or inside `enable_progress`."""
    if not (show or _is_enabled.get()):
        return items
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    if not (sys.stderr.isatty() or is_notebook):
        return _iterate_with_log(items, title, len(items) if isinstance(items, Sized) else total)
    from tqdm import tqdm  # slow to import

    delay = 0 if show else NESTED_BAR_DELAY_S
    return tqdm(items, desc=title, total=total, leave=False, mininterval=0.5, delay=delay)


def print_message(message: object, *, is_result: bool = False) -> None:
    """Print a line to standard error, or to standard output if it `is_result`.

    It does not corrupt a progress bar, which can exist only if tqdm has been imported.
    """
    stream = sys.stdout if is_result else sys.stderr
    write_line = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print
    write_line(str(message), file=stream)
    stream.flush()


def _iterate_with_log[T](items: Iterable[T], title: str, total: int | None) -> Iterator[T]:
    last_log_time = time.monotonic()
    for count, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last_log_time >= LOG_INTERVAL_S:
            print_message(f"{title}: {count}/{total or '?'}")
            last_log_time = time.monotonic()
