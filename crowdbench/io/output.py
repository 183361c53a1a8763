"""Atomic output that never overwrites a file that crowdbench did not write."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.io.checksums import compute_checksum

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MANIFEST_NAME = ".crowdbench-written"
FIGURE_DPI = 150
MAX_FILE_NAME_LENGTH = 100
# Matches the start of text that a spreadsheet would evaluate, unless the text is a number.
FORMULA_START = r"^(?![+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$)(?=[=+\-@\t\r])"


def format_csv(table: pd.DataFrame, *, header: bool = True, float_format: str | None = None) -> str:
    """Format `table` as CSV. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].astype("string").str.replace(FORMULA_START, "'", regex=True)
    table.columns = table.columns.astype(str).str.replace(FORMULA_START, "'", regex=True)
    # pandas quotes only the characters of the line terminator, and a lone CR must be quoted.
    text = table.to_csv(
        index=False, header=header, float_format=float_format, lineterminator="\r\n"
    )
    return text.replace("\r\n", "\n")


def sanitize_file_name(text: str) -> str:
    """Convert arbitrary text to a file name without separators or special characters."""
    return re.sub(r"[^\w.=+-]+", "_", text).strip("._")[:MAX_FILE_NAME_LENGTH] or "unnamed"


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block raises no exception.

    The temporary path is absolute, because FFmpeg reads a relative ``a:b`` as a protocol.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.absolute().with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


class OutputDirectory:
    """A directory of results.

    A hidden manifest lists the checksum of each file written. Only files that still match it are
    replaced or removed, so inputs, unrelated files and edited results are preserved. File names
    are relative POSIX paths.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def owns(self, name: str) -> bool:
        """Return whether the file `name` exists and is unchanged since crowdbench wrote it."""
        path = self.path / name
        manifest_path = self.path / MANIFEST_NAME
        if not (path.is_file() and manifest_path.is_file()):
            return False
        return _format_entry(name, path) in manifest_path.read_bytes().replace(b"\r\n", b"\n")

    def check_writable(self, *names: str) -> None:
        """Raise `InputError` if writing any of `names` would overwrite a file that is not owned."""
        for name in names:
            if os.path.lexists(self.path / name) and not self.owns(name):
                raise InputError(
                    f"{self.path / name} was not written by crowdbench, or was changed since. "
                    "Move it, or choose another output directory."
                )

    def prepare(self, *names: str) -> None:
        """Call `check_writable` and create the directory, to fail before any long computation."""
        self.check_writable(*names)
        self.path.mkdir(parents=True, exist_ok=True)

    def adopt(self, name: str) -> None:
        """Add the existing file `name` to the manifest, which permits replacing it."""
        self._append_to_manifest({name: self.path / name})

    @contextmanager
    def replace_file(self, name: str) -> Iterator[Path]:
        """Yield a temporary path, which becomes the file `name` if the block succeeds."""
        self.prepare(name)
        with replace_atomically(self.path / name) as temporary_path:
            yield temporary_path
            self._append_to_manifest({name: temporary_path})

    def write(self, name: str, content: "str | bytes | pd.DataFrame | Figure") -> None:
        """Write text, bytes, a table (as CSV) or a figure to the file `name`, atomically."""
        if isinstance(content, pd.DataFrame):
            content = format_csv(content)
        if isinstance(content, str):
            content = content.encode(errors="replace")
        with self.replace_file(name) as temporary_path:
            if isinstance(content, bytes):
                temporary_path.write_bytes(content)
            else:
                content.savefig(temporary_path, dpi=FIGURE_DPI)

    @contextmanager
    def replace_files(self, obsolete_names: Iterable[str] = ()) -> Iterator[OutputDirectory]:
        """Yield a staging directory, whose files replace those here all together or not at all.

        Owned files among `obsolete_names` are removed in the same transaction. Nothing changes
        until every new file is written, and an exception during the renames reverts them.
        """
        self.prepare()
        work_directory = self.path.absolute() / f".{uuid.uuid4().hex}"
        staging = OutputDirectory(work_directory / "new")
        try:
            staging.prepare()
            yield staging
            self._commit(staging.path, work_directory / "old", obsolete_names)
        finally:
            shutil.rmtree(work_directory, ignore_errors=True)

    def _commit(self, staging: Path, backup: Path, obsolete_names: Iterable[str]) -> None:
        new_files = {
            path.relative_to(staging).as_posix(): path
            for path in sorted(staging.rglob("*"))
            if path.is_file() and path.name != MANIFEST_NAME
        }
        self.check_writable(*new_files)
        old_names = [
            name for name in dict.fromkeys([*new_files, *obsolete_names]) if self.owns(name)
        ]
        renames = [(self.path / name, backup / name) for name in old_names]
        renames += [(path, self.path / name) for name, path in new_files.items()]
        for _, target in renames:
            target.parent.mkdir(parents=True, exist_ok=True)
        self._append_to_manifest(new_files)
        attempted_renames = []
        try:
            for source, target in renames:
                attempted_renames.append((source, target))
                source.replace(target)
        except BaseException:
            for source, target in reversed(attempted_renames):
                if not source.exists():
                    target.replace(source)
            raise

    def _append_to_manifest(self, files: dict[str, Path]) -> None:
        entries = b"".join(_format_entry(name, path) for name, path in files.items())
        with (self.path / MANIFEST_NAME).open("ab") as manifest:
            manifest.write(entries)


def _format_entry(name: str, path: Path) -> bytes:
    return os.fsencode(f"{compute_checksum(path)} {name}\n")
