"""Locations of the package's files and of its cache."""

import os
import sysconfig
import time
from functools import cache
from pathlib import Path

import platformdirs

IMPORT_TIME_S = time.time()  # source files modified later may differ from the running code
PACKAGE_DIRECTORY = Path(__file__).parent.parent
LIBRARY_DIRECTORIES = {
    Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "purelib", "platlib")
}


def get_bundled_directory(name: str) -> Path:
    """Return a top-level directory of the project, which a wheel stores inside the package.

    Parameters
    ----------
    name
        ``"notebooks"``, ``"experiments"`` or ``"data_manifests"``.

    Returns
    -------
    pathlib.Path
        The directory, in a checkout or in an installed package.
    """
    wheel_directory = PACKAGE_DIRECTORY / "bundle" / name
    return wheel_directory if wheel_directory.is_dir() else PACKAGE_DIRECTORY.parent / name


def get_cache_directory() -> Path:
    """Return the directory for downloads and results: ``CROWDBENCH_CACHE``, or the user's cache."""
    directory = os.environ.get("CROWDBENCH_CACHE") or platformdirs.user_cache_dir("crowdbench")
    return Path(directory).absolute()


def is_user_code(source_path: str | Path) -> bool:
    """Return whether a source file belongs neither to crowdbench nor to an installed library."""
    return _is_user_directory(os.path.split(source_path)[0])


@cache
def _is_user_directory(name: str) -> bool:
    directory = Path(name)
    if directory == PACKAGE_DIRECTORY or directory in LIBRARY_DIRECTORIES:
        return False
    if directory.name in ("site-packages", "dist-packages"):
        return False
    return directory.parent == directory or _is_user_directory(str(directory.parent))
