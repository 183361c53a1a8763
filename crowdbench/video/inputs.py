"""Resolution of input paths to clips and track files."""

from collections.abc import Callable
from pathlib import Path

from natsort import natsorted

from crowdbench.core.errors import InputError
from crowdbench.core.tracks import Tracks
from crowdbench.io.containers import TABLE_SUFFIXES
from crowdbench.io.tracks.directories import has_track_parts
from crowdbench.io.tracks.files import read_tracks
from crowdbench.io.workbooks import WORKBOOK_SUFFIXES
from crowdbench.video.formats import VIDEO_SUFFIXES
from crowdbench.video.images import IMAGE_SUFFIXES, count_pages, list_image_sequences

TRACK_SUFFIXES = {".mat", ".npy", *TABLE_SUFFIXES, *WORKBOOK_SUFFIXES}
RESULT_FILE_NAME = "result.json"  # identifies a directory of crowdbench's results


def get_track_reader(path: Path) -> Callable[..., Tracks]:
    """Return `track_video` if `path` is a video or has frames, and otherwise `read_tracks`."""
    if path.is_dir():
        has_frames = any(len(paths) > 1 for paths in list_image_sequences(path))
        is_clip = has_frames or not any(map(_has_track_suffix, path.iterdir()))
    else:
        is_clip = path.suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES
    if not is_clip:
        return read_tracks
    from crowdbench.video.tracker import track_video  # slow to import

    return track_video


def load_as_tracks(source: Tracks | str | Path) -> Tracks:
    """Return `source` if it is `Tracks`, and otherwise the tracks of the clip or file it names."""
    if isinstance(source, Tracks):
        return source
    if not isinstance(source, str | Path):
        raise InputError(f"Expected Tracks or a path, not {type(source).__name__}: see cb.Tracks.")
    return get_track_reader(Path(source))(source)


def expand_input_path(path: Path) -> list[Path]:
    """Return the clips and track files under `path` at any depth, or ``[path]`` if there are none.

    A directory's track files are included only if it has no clip at any depth. If they hold
    one individual or frame each, the directory is one input. Directories of crowdbench's results
    are skipped. Each directory entry is examined a constant number of times.
    """
    if not path.is_dir():
        return [path]
    inputs: list[Path] = []
    has_clips = _collect_inputs(path, inputs)
    inputs = natsorted(inputs)
    if not has_clips:  # top-level track files precede those of subdirectories
        inputs.sort(key=lambda input_path: input_path.parent != path)
    return inputs or [path]


def _collect_inputs(directory: Path, inputs: list[Path]) -> bool:
    """Append the inputs under `directory` to `inputs`, and return whether any is a clip."""
    entries = [path for path in directory.iterdir() if not path.name.startswith(".")]
    clips = [path for path in entries if _has_video_suffix(path) and path.is_file()]
    sequences = list_image_sequences(directory)
    is_frame_directory = sequences and len(sequences[0]) > max(len(clips), 1)
    if is_frame_directory and count_pages(sequences[0][0]) <= 1:
        inputs.extend([paths[0] for paths in sequences] if len(sequences) > 1 else [directory])
        return True
    clips += [path for path in entries if count_pages(path) > 1]

    has_nested_clips = False
    for subdirectory in filter(Path.is_dir, entries):
        if subdirectory.is_symlink():  # not searched recursively, because links can form a cycle
            if list_image_sequences(subdirectory):
                clips.append(subdirectory)
        elif not (subdirectory / RESULT_FILE_NAME).exists():
            has_nested_clips |= _collect_inputs(subdirectory, inputs)
    if clips or has_nested_clips:
        inputs.extend(clips)
        return True
    track_files = [path for path in entries if _has_track_suffix(path) and path.is_file()]
    inputs.extend([directory] if has_track_parts(track_files) else track_files)
    return False


def _has_video_suffix(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _has_track_suffix(path: Path) -> bool:
    uncompressed_name = path.name.lower().removesuffix(".gz")
    return Path(uncompressed_name).suffix in TRACK_SUFFIXES
