"""Tracks as Parquet files, which read back unchanged."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from crowdbench.core.errors import InputError
from crowdbench.core.track_validation import check_row_count
from crowdbench.core.tracks import Tracks, VideoReference
from crowdbench.io.cache import load_value, store_value
from crowdbench.io.checksums import compute_input_checksum, hash_numbered_images
from crowdbench.io.output import OutputDirectory
from crowdbench.io.provenance import make_portable_path

FORMAT_VERSION = 2  # format 1 has an absolute `video` and no `video_checksum`
METADATA_KEY = b"crowdbench"
PLAIN_FIELDS = ("fps", "unit", "box", "simulated", "notes")
MAX_CAUSE_LENGTH = 100


def save_tracks(tracks: Tracks, path: str | Path) -> None:
    """Save tracks as a Parquet file, which `read_tracks` reads back with all their attributes.

    The video is stored as a relative path and a checksum, so the two files can be moved together.

    Parameters
    ----------
    tracks
        The tracks to save.
    path
        A name that ends in ``.parquet``. Only a file that crowdbench wrote is replaced.
    """
    path = Path(path)
    if path.suffix != ".parquet":
        raise InputError(
            f"{path}: the name must end in .parquet. For CSV, use tracks.table.to_csv."
        )
    with OutputDirectory(path.parent).replace_file(path.name) as temporary_path:
        write_tracks(tracks, temporary_path, base_directory=path.parent)


def write_tracks(tracks: Tracks, path: Path, *, base_directory: Path | None = None) -> None:
    """Write `tracks` to `path`, with the video relative to `base_directory` or else omitted."""
    from pyarrow import parquet  # slow to import

    metadata: dict[str, Any] = {"format": FORMAT_VERSION, "video": None, "video_checksum": None}
    metadata |= {name: getattr(tracks, name) for name in PLAIN_FIELDS}
    if base_directory and tracks.video:
        checksum = _hash_video(tracks.video)
        metadata["video"] = make_portable_path(tracks.video, base_directory)
        metadata["video_checksum"] = checksum
        if checksum:  # the user's own cache finds a video outside the project
            store_value("videos", checksum, str(tracks.video))
    elif tracks.missing_video:
        metadata["video"], metadata["video_checksum"] = tracks.missing_video
    try:
        table = pa.Table.from_pandas(tracks.table, preserve_index=False)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"A column cannot be saved: {error.args[-1]}.") from None
    schema_metadata = table.schema.metadata | {METADATA_KEY: json.dumps(metadata, default=str)}
    with path.open("wb") as file:  # PyArrow would read a colon in a path as a URI scheme
        table = table.replace_schema_metadata(schema_metadata)
        parquet.write_table(table, file, write_page_checksum=True)


def load_tracks(path: Path, *, video: Path | None = None) -> Tracks:
    """Read a file of `write_tracks`. A `video` replaces the one that the file refers to."""
    content = read_parquet(path.read_bytes(), path.parent, video=video)
    return content if isinstance(content, Tracks) else Tracks(content)


def read_parquet(
    content: bytes, base_directory: Path, *, video: Path | None = None
) -> Tracks | pd.DataFrame:
    """Return the tracks that `write_tracks` stored, or the table of any other Parquet file.

    Unless `video` is given, the tracks' video is searched for from `base_directory`.
    """
    from pyarrow import parquet  # slow to import

    try:
        file = parquet.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        check_row_count(file.metadata.num_rows)
        metadata = _parse_metadata(file.schema_arrow)
        table = file.read().to_pandas()
        if not metadata:
            return table
        fields = {name: metadata[name] for name in PLAIN_FIELDS}
        video = video or _find_video(metadata, base_directory)
    except InputError:
        raise
    except Exception as error:  # PyArrow raises many types
        cause = " ".join(str(error).split())[:MAX_CAUSE_LENGTH]
        raise InputError(f"this Parquet file is damaged ({cause}).") from None
    if metadata["video"] and not video:
        name = re.split(r"[/\\]", metadata["video"])[-1]
        fields["missing_video"] = VideoReference(name, metadata.get("video_checksum"))
    return Tracks(table, video=video, **fields)


def find_linked_video(path: Path) -> Path | None:
    """Return the video of the saved tracks at `path`, or None if it has none or is another file."""
    from pyarrow import parquet  # slow to import

    try:
        with path.open("rb") as file:
            return _find_video(_parse_metadata(parquet.read_schema(file)), path.parent)
    except OSError, ValueError, LookupError:
        return None


def _parse_metadata(schema: pa.Schema) -> dict[str, Any]:
    metadata = json.loads((schema.metadata or {}).get(METADATA_KEY, "{}"))
    if metadata and metadata["format"] > FORMAT_VERSION:
        raise InputError(f"it has format {metadata['format']}, from a later crowdbench.")
    return metadata


def _find_video(metadata: dict[str, Any], base_directory: Path) -> Path | None:
    """Return the first existing candidate for the video that has the stored checksum, if any."""
    if not metadata["video"]:
        return None
    checksum = metadata.get("video_checksum")
    stored_path = Path(metadata["video"])
    candidates = [base_directory / stored_path, base_directory / stored_path.name]
    if not checksum:  # nothing verifies a video at any other location
        return candidates[0].resolve() if candidates[0].exists() else None
    if re.fullmatch("[0-9a-f]{64}", checksum) and (recorded_path := load_value("videos", checksum)):
        candidates.append(Path(recorded_path))
    return next((path.resolve() for path in candidates if _hash_video(path) == checksum), None)


def _hash_video(path: Path) -> str | None:
    """Return the checksum of a video file or of a sequence of images; None if it is absent."""
    if not path.exists():
        return None
    return hash_numbered_images(path) if path.is_dir() else compute_input_checksum(path)
