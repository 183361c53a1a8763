"""Local copies of the data sets: lookup, verification and completion by download."""

import fnmatch
import logging
import os
from pathlib import Path

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.options import validate_arguments
from crowdbench.core.paths import get_cache_directory
from crowdbench.core.progress import iterate_with_progress
from crowdbench.datasets.manifests import ManifestFile, manifest
from crowdbench.io.cache import get_temporary_directory, is_writable
from crowdbench.io.checksums import compute_checksum

logger = logging.getLogger(__name__)

MAX_LISTED_FILES = 20  # in an error message; chosen


class Unavailable(InputError):
    """The error for a data set that is not on this machine and cannot be downloaded."""


@validate_arguments
def fetch(name: str, pattern: str = "*", *, progress: bool = False) -> Path:
    """Return the directory of a data set, after downloading its missing or corrupt files.

    ``CROWDBENCH_DATA`` is searched first and is never written to. Downloads go to the cache or, if
    that is read-only, to a temporary directory. ``CROWDBENCH_OFFLINE`` forbids them.

    Parameters
    ----------
    name
        One of `names`.
    pattern
        A glob pattern that selects files by their relative path.
    progress
        Whether to report the downloads on standard error.

    Returns
    -------
    pathlib.Path
        A directory in which every file that matches `pattern` has the expected SHA-256.

    Raises
    ------
    Unavailable
        If a file is missing or corrupt, and cannot be downloaded.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.datasets.fetch("eth-ucy", "hotel/*").name  # doctest: +SKIP
    'eth-ucy'
    """
    description = manifest(name)
    files = {path: description.files[path] for path in fnmatch.filter(description.files, pattern)}
    if not files:
        listed_paths = list(description.files)[:MAX_LISTED_FILES]
        raise make_unknown_name_error(f"file of {name}", pattern, listed_paths)

    for directory in _list_search_directories(name):
        invalid_files = _find_invalid_files(directory, files)
        if not invalid_files:
            return directory

    # `directory` is now the copy in the cache.
    if os.environ.get("CROWDBENCH_OFFLINE", "") not in ("", "0"):
        first_path = directory / next(iter(invalid_files))
        raise Unavailable(f"{first_path} is missing or corrupt, and CROWDBENCH_OFFLINE is set.")
    if not is_writable(directory):
        directory = _create_temporary_copy_directory(name)
        invalid_files = _find_invalid_files(directory, files)
    for path in iterate_with_progress(invalid_files, f"Fetching {name}", show=progress):
        url = files[path].url or description.base_url + path
        _fetch_file(url, files[path].sha256, directory / path)
    return directory


def verify(name: str) -> tuple[Path, dict[str, str]]:
    """Check the local files of a data set against their checksums, without downloading.

    Parameters
    ----------
    name
        One of `names`.

    Returns
    -------
    directory : pathlib.Path
        The most complete copy, in ``CROWDBENCH_DATA`` or in the cache.
    invalid_files : dict
        ``"missing"`` or ``"corrupt"`` by relative path. It is empty if the copy is intact.
    """
    files = manifest(name).files
    copies = {
        directory: _find_invalid_files(directory, files)
        for directory in _list_search_directories(name)
    }

    def count_invalid_files(directory: Path) -> tuple[int, int]:
        states = list(copies[directory].values())
        return states.count("missing"), states.count("corrupt")

    best_directory = min(copies, key=count_invalid_files)
    return best_directory, copies[best_directory]


def _list_search_directories(name: str) -> list[Path]:
    """Return the directories that may contain the data set `name`. The cache is the last."""
    cache_directory = get_cache_directory() / "data" / name
    user_root = os.environ.get("CROWDBENCH_DATA")
    if not user_root:
        return [cache_directory]
    return [Path(user_root).expanduser() / name, cache_directory]


def _create_temporary_copy_directory(name: str) -> Path:
    directory = get_temporary_directory() / "data" / name
    if not directory.exists():
        directory.mkdir(parents=True, exist_ok=True)
        logger.warning(
            f"The cache {get_cache_directory()} is not writable, so {name} is deleted when this "
            "process exits. Set CROWDBENCH_CACHE to a writable directory to keep it."
        )
    return directory


def _find_invalid_files(directory: Path, files: dict[str, ManifestFile]) -> dict[str, str]:
    invalid_files = {}
    for path, file in files.items():
        if not (directory / path).is_file():
            invalid_files[path] = "missing"
        elif compute_checksum(directory / path) != file.sha256:
            invalid_files[path] = "corrupt"
    return invalid_files


def _fetch_file(url: str, sha256: str, target_path: Path) -> None:
    # pooch and requests are slow to import, and most processes download nothing.
    from crowdbench.datasets.download import DownloadError, download_file

    try:
        download_file(url, sha256, target_path)
    except DownloadError as error:
        raise Unavailable(
            f"Could not download {url}: {error}. Try again, or set CROWDBENCH_DATA to a "
            "directory that contains the data."
        ) from error
