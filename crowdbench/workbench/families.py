"""The three method families behind one interface, with tracking and segmentation cached."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import crowdbench as cb
from crowdbench.core.options import serialize_option
from crowdbench.core.segmented_table import join_segments
from crowdbench.core.stages import BoundStage, FunctionRegistry
from crowdbench.core.tracks import Tracks, attach_source, iterate_track_segments
from crowdbench.io.cache import load_or_create_directory
from crowdbench.io.checksums import hash_source_code, hash_values
from crowdbench.io.tracks.saved import load_tracks, write_tracks
from crowdbench.video.inputs import expand_input_path, get_track_reader
from crowdbench.workbench.fingerprints import (
    compute_fingerprint,
    hash_path,
    hash_read_options,
    is_builtin,
)

VIDEO_SUBPACKAGES = ("core", "io", "video")  # all the code that tracks and patches depend on


@dataclass(frozen=True)
class Family:
    """A family of methods.

    Parameters
    ----------
    apply_method
        Computes a result from data, a ``method`` and its options.
    methods
        The built-in methods.
    get_reader
        Returns the function that reads a path.
    expand_path
        Lists the inputs that a path stands for.
    default_metrics
        Names in `crowdbench.evaluate`, by label.
    """

    apply_method: Callable[..., Any]
    methods: FunctionRegistry
    get_reader: Callable[[Path], Callable[..., Any]]
    expand_path: Callable[[Path], list[Path]]
    default_metrics: dict[str, str]


def get_family(name: str) -> Family:
    """Import and return the family ``collectiveness``, ``groups`` or ``track_groups``."""
    if name == "groups":
        from crowdbench.wearable.methods import METHODS

        return Family(
            cb.walking_groups,
            METHODS,
            lambda path: cb.read_recording,
            lambda path: [path],
            {"placed_correctly": "placed_correctly"},
        )
    if name == "track_groups":
        from crowdbench.companions.methods import METHODS

        return Family(
            _group_tracks,
            METHODS,
            lambda path: cb.read_tracks,
            expand_input_path,
            {"pairwise_f1": "pairwise_f1"},
        )
    from crowdbench.motion.methods import METHODS

    return Family(
        _measure_collectiveness,
        METHODS,
        get_track_reader,
        expand_input_path,
        {"collectiveness": "score"},
    )


def is_video_reader(reader: Callable[..., Any]) -> bool:
    """Return whether `reader` is `crowdbench.track_video`, without importing the tracker."""
    return reader.__module__.startswith("crowdbench.video.")


def load_input(reader: Callable[..., Any], path: Path, options: Mapping[str, Any]) -> Any:
    """Return ``reader(path, **options)``. The tracks of a video come from the cache."""
    read_input = cache(partial(reader, path, **options))
    if not is_video_reader(reader) or not path.exists():
        return read_input()
    code_checksum = hash_source_code(*VIDEO_SUBPACKAGES)
    key = hash_values(code_checksum, hash_path(path), hash_read_options(reader, options))
    try:
        directory = load_or_create_directory(
            "tracks", key, lambda target: _write_segments(read_input(), target)
        )
    except OSError:  # the cache's disk is full
        return read_input()
    return attach_source(_load_segments(directory, path), path)


def _write_segments(tracks: Tracks, directory: Path) -> None:
    for index, segment in enumerate(iterate_track_segments(tracks)):
        write_tracks(segment, directory / f"{index:06}.parquet")


def _load_segments(directory: Path, video: Path) -> Tracks:
    first_path, *other_paths = sorted(directory.glob("*.parquet"))
    tracks = load_tracks(first_path, video=video)
    if not other_paths:
        return tracks
    tables = (load_tracks(path, video=video).table for path in [first_path, *other_paths])
    return replace(tracks, table=join_segments(tables))


def _group_tracks(tracks: Tracks, **options: Any) -> Any:
    from crowdbench.companions.api import TrackGrouping

    return TrackGrouping(tracks, cb.track_groups(tracks, **options))


def _measure_collectiveness(tracks: Tracks, **options: Any) -> Any:
    """Call `crowdbench.collectiveness`, with a built-in segmentation stage cached."""
    segmentation = options.get("segmentation")
    is_cacheable = "patches" in options and is_builtin(getattr(segmentation, "func", segmentation))
    if not (is_cacheable and getattr(tracks, "video", None)):
        return cb.collectiveness(tracks, **options)
    cached_stage = partial(_load_patches, segmentation)
    result = cb.collectiveness(tracks, **options | {"segmentation": cached_stage})
    parameters = result.parameters | {"segmentation": serialize_option(segmentation)}
    return replace(result, parameters=parameters)


def _load_patches(segmentation: Any, tracks: Tracks, *, patches: int) -> np.ndarray:
    """Return the output of the stage `segmentation`, from the cache if possible."""
    segment_tracks = cache(partial(BoundStage(segmentation, {"patches": patches}), tracks))
    code_checksum = hash_source_code(*VIDEO_SUBPACKAGES)
    key = compute_fingerprint([code_checksum, tracks, segmentation, patches])
    try:
        directory = load_or_create_directory(
            "patches", key, lambda target: np.save(target / "patches.npy", segment_tracks())
        )
    except OSError:  # the cache's disk is full
        return segment_tracks()
    return np.load(directory / "patches.npy")
