"""The descriptions of the data sets, one TOML file each in ``data_manifests/``."""

import tomllib

from pydantic import BaseModel

from crowdbench.core.errors import make_unknown_name_error
from crowdbench.core.paths import get_bundled_directory


class ManifestFile(BaseModel):
    """The size, checksum and optional URL of one file. The default URL is base_url plus path."""

    bytes: int
    sha256: str
    url: str | None = None


class Manifest(BaseModel):
    """The title, authors, licence and files of a data set. Files are keyed by relative path."""

    title: str
    credit: str
    licence: str
    base_url: str
    files: dict[str, ManifestFile]


def names() -> list[str]:
    """List the names of the data sets.

    Returns
    -------
    list of str
        The names that `fetch`, `verify` and `manifest` accept, sorted.

    Examples
    --------
    >>> import crowdbench as cb
    >>> "eth-ucy" in cb.datasets.names()
    True
    """
    return sorted(path.stem for path in get_bundled_directory("data_manifests").glob("*.toml"))


def manifest(name: str) -> Manifest:
    """Load the description of a data set.

    Parameters
    ----------
    name
        One of `names`.

    Returns
    -------
    Manifest
        The attributes ``title``, ``credit``, ``licence``, ``base_url`` and ``files``. The last maps
        each relative path to its ``bytes``, ``sha256`` and ``url``.

    Examples
    --------
    >>> import crowdbench as cb
    >>> "hotel/obsmat.txt" in cb.datasets.manifest("eth-ucy").files
    True
    """
    if name not in names():
        raise make_unknown_name_error("data set", name, names())
    path = get_bundled_directory("data_manifests") / f"{name}.toml"
    return Manifest(**tomllib.loads(path.read_text("utf-8")))
