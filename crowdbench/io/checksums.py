"""SHA-256 checksums of files, directories and the package's source code."""

import hashlib
import json
import mimetypes
import sys
import time
from functools import cache
from importlib import metadata
from pathlib import Path

from crowdbench.core.paths import IMPORT_TIME_S, PACKAGE_DIRECTORY

NUMERIC_LIBRARIES = "av networkx numba numpy pandas scikit-image scikit-learn scipy"


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of a file, or one over the names and contents of a directory's files."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    files = [
        directory / name
        for directory, _, names in path.walk(follow_symlinks=True)
        for name in names
        if not name.startswith(".") and (directory / name).is_file()
    ]
    return hash_values([(f.relative_to(path).parts, compute_checksum(f)) for f in sorted(files)])


def compute_input_checksum(path: Path) -> str:
    """Call `compute_checksum`, except that a numbered image stands for its whole sequence."""
    if _is_numbered_image(path) and path.is_file():
        return hash_values(path.name, hash_numbered_images(path.parent))
    return compute_checksum(path)


def hash_numbered_images(directory: Path) -> str:
    """Return a checksum of the images in `directory` that have a digit in their name."""
    image_paths = filter(_is_numbered_image, sorted(directory.glob("[!.]*")))
    return hash_values([(path.name, compute_checksum(path)) for path in image_paths])


def hash_values(*values: object) -> str:
    """Return the SHA-256 of plain data. Values that JSON cannot represent count by their repr."""
    return hashlib.sha256(json.dumps(values, default=repr).encode()).hexdigest()


@cache
def get_versions() -> dict[str, str]:
    """Return the versions of Python, of crowdbench and of the libraries that results depend on."""
    import cv2  # its distribution name differs between package managers

    versions = {name: metadata.version(name) for name in ["crowdbench", *NUMERIC_LIBRARIES.split()]}
    return {"python": sys.version.split()[0], "opencv": cv2.__version__} | versions


def hash_source_code(*subpackages: str) -> str:
    """Return a checksum of the library versions and of `subpackages`, by default all of them.

    A file modified after this process started may differ from the code that is running. The
    checksum is then unique to this process.
    """
    files = [(path, path.stat().st_mtime) for path in _list_source_files(subpackages)]
    is_modified = any(IMPORT_TIME_S < modified_time <= time.time() for _, modified_time in files)
    checksums = [_compute_source_checksum(*file) for file in files]
    return hash_values(get_versions(), checksums, IMPORT_TIME_S if is_modified else None)


def _is_numbered_image(path: Path) -> bool:
    media_type, _ = mimetypes.guess_file_type(path)
    return (media_type or "").startswith("image/") and any(map(str.isdigit, path.stem))


@cache
def _list_source_files(subpackages: tuple[str, ...]) -> list[Path]:
    directories = [PACKAGE_DIRECTORY / name for name in subpackages] or [PACKAGE_DIRECTORY]
    return sorted(path for directory in directories for path in directory.rglob("*.py"))


@cache
def _compute_source_checksum(path: Path, modified_time: float) -> str:
    return compute_checksum(path)
