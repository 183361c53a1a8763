"""Uniform, size-limited access to directories, zip archives and gzip files, all in memory."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from natsort import natsorted

from crowdbench.core.errors import InputError
from crowdbench.io.workbooks import WORKBOOK_SUFFIXES, convert_workbook

Entry = Path | zipfile.Path  # a file or directory, on disk or inside a zip archive

# The three limits are chosen. They bound the memory and time that one input can use.
MAX_FILE_BYTES = 2 * 10**9  # of a file, and of the total decompressed content of an archive
MAX_ZIP_MEMBERS = 100_000
MAX_NESTING_DEPTH = 5  # of directories and zip archives
MAX_GZIP_RATIO = 1032  # the maximum compression ratio of DEFLATE
# Hidden files, macOS metadata, Office lock files and Windows thumbnails.
IGNORED_PREFIXES = (".", "__MACOSX", "~$", "Thumbs.db")
DECOMPRESSION_ERRORS = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,  # an encrypted member
    ValueError,
)


def is_archive(entry: Entry) -> bool:
    """Return whether `entry` is a zip archive, or a workbook, whose sheets are its entries."""
    return entry.name.lower().endswith((".zip", *WORKBOOK_SUFFIXES)) and not entry.is_dir()


def is_workbook(entry: Entry) -> bool:
    """Return whether `entry` is a file with the suffix of a workbook."""
    return is_archive(entry) and not entry.name.lower().endswith(".zip")


def is_directly_readable(entry: Entry) -> bool:
    """Return whether `entry` is an uncompressed regular file on disk, within `MAX_FILE_BYTES`."""
    return (
        isinstance(entry, Path)
        and entry.suffix.lower() != ".gz"
        and entry.is_file()
        and entry.stat().st_size <= MAX_FILE_BYTES
    )


def list_entries(container: Entry) -> list[Entry]:
    """Return the entries of a directory or archive `container` in natural order, except ignored."""
    if is_workbook(container):
        container = zipfile.Path(convert_workbook(read_content(container)))
    elif is_archive(container):
        with _convert_decompression_errors():
            archive = zipfile.ZipFile(io.BytesIO(read_content(container)))
            if isinstance(container, Path):  # the check of the outermost archive covers nested ones
                _check_archive_limits(archive)
        container = zipfile.Path(archive)
    entries = [e for e in container.iterdir() if not e.name.startswith(IGNORED_PREFIXES)]
    return natsorted(entries, key=lambda entry: entry.name)


def read_content(entry: Entry) -> bytes:
    """Return the bytes of the file `entry`, decompressed if its suffix is ``.gz``."""
    if isinstance(entry, Path):
        check_size(entry.stat().st_size)
    with _convert_decompression_errors():
        if isinstance(entry, Path):
            content = entry.read_bytes()
        else:
            content = _read_member(entry.root, entry.root.getinfo(entry.at))
        if not entry.name.lower().endswith(".gz"):
            return content
        if len(content) * MAX_GZIP_RATIO > MAX_FILE_BYTES:
            check_size(_compute_decompressed_size(content))
        return gzip.decompress(content)


def check_path(path: Path) -> None:
    """Raise `OSError` if `path` does not exist, or `InputError` if it is malformed."""
    try:
        path.stat()
    except ValueError as error:
        raise InputError(f"path={str(path)!r} is invalid ({error}).") from None


def check_nesting_depth(depth: int) -> None:
    """Raise `InputError` if `depth` exceeds `MAX_NESTING_DEPTH`."""
    if depth > MAX_NESTING_DEPTH:
        raise InputError(
            f"directory or archive nesting depth {depth} exceeds the maximum of "
            f"{MAX_NESTING_DEPTH}."
        )


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Without a size argument, a member that understates its size would be decompressed entirely.
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_archive_limits(outermost_archive: zipfile.ZipFile) -> None:
    """Check the decompressed size, member count and depth, including nested zip and gzip files."""
    total_bytes = 0
    member_count = 0
    pending_archives = [(outermost_archive, 0)]
    while pending_archives:
        archive, depth = pending_archives.pop()
        check_nesting_depth(depth)
        members = archive.infolist()
        total_bytes += sum(member.file_size for member in members)
        check_size(total_bytes)
        member_count += len(members)
        if member_count > MAX_ZIP_MEMBERS:
            raise InputError(
                f"the zip member count {member_count:,} exceeds the maximum of {MAX_ZIP_MEMBERS:,}."
            )
        for member in members:
            file_name = member.filename.rpartition("/")[2].lower()
            if file_name.startswith(IGNORED_PREFIXES):
                continue
            if file_name.endswith(".zip"):
                nested_archive = zipfile.ZipFile(io.BytesIO(_read_member(archive, member)))
                pending_archives.append((nested_archive, depth + 1))
            elif file_name.endswith(".gz"):
                total_bytes += _compute_decompressed_size(_read_member(archive, member))
                check_size(total_bytes)


def _compute_decompressed_size(gzip_content: bytes) -> int:
    """Count the decompressed bytes, up to `MAX_FILE_BYTES` + 1, without storing them."""
    with gzip.open(io.BytesIO(gzip_content)) as file:
        return file.seek(MAX_FILE_BYTES + 1)


def check_size(byte_count: int) -> None:
    """Raise `InputError` if `byte_count` exceeds `MAX_FILE_BYTES`."""
    if byte_count > MAX_FILE_BYTES:
        raise InputError(
            f"the uncompressed size exceeds the maximum of {MAX_FILE_BYTES / 1e9:g} GB. "
            "Split the data into smaller files, or crop it to the time range of interest."
        )


@contextmanager
def _convert_decompression_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DECOMPRESSION_ERRORS as error:
        raise InputError(
            f"cannot decompress: the file is corrupt or encrypted ({error})."
        ) from None
