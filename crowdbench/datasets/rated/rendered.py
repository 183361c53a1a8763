"""Rendered clips with ground-truth tracks, stored in the cache."""

from pathlib import Path
from typing import Any, NamedTuple

import joblib
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.options import Count, resolve_options, validate_arguments, validate_value
from crowdbench.core.paths import get_cache_directory
from crowdbench.core.progress import iterate_with_progress
from crowdbench.core.tracks import Tracks
from crowdbench.datasets.rated.plan import LABEL_COLUMNS, ClipCount, stand_in_plan
from crowdbench.io.cache import is_writable, load_or_create_directory
from crowdbench.io.checksums import hash_source_code, hash_values
from crowdbench.io.output import OutputDirectory
from crowdbench.simulate.render import render_clip


class DatasetSize(NamedTuple):
    """The default dimensions of `stand_in`."""

    scene_count: int
    clip_count: int
    frame_count: int
    image_size_px: tuple[int, int]


# The full counts are the Collective Motion Database's. The other values are chosen.
FULL_SIZE = DatasetSize(scene_count=62, clip_count=413, frame_count=100, image_size_px=(480, 360))
SMALL_SIZE = DatasetSize(scene_count=32, clip_count=32, frame_count=30, image_size_px=(320, 240))
TRACK_DECIMALS = 3
CACHE_CATEGORY = "rendered"
VIDEO_NAME = "clip.mp4"
TRACKS_NAME = "clip.csv"


@validate_arguments
def stand_in(
    *,
    full: bool = False,
    scenes: ClipCount | None = None,
    clips: ClipCount | None = None,
    frames: Count | None = None,
    jobs: int = 1,
) -> pd.DataFrame:
    """Render a synthetic substitute for the Collective Motion Database.

    The simulated motion determines each clip's collectiveness level.

    Parameters
    ----------
    full
        Whether to render the database's 413 clips of 100 frames from 62 scenes, at 480x360. The
        default is one clip of 30 frames from each of 32 scenes, at 320x240.
    scenes
        Overrides the number of scenes. Without `clips`, each scene then has one clip.
    clips
        Overrides the total number of clips.
    frames
        Overrides the number of frames in each clip.
    jobs
        The number of worker processes; -1 is one for each core. With a read-only cache, the clips
        are rendered in this process.

    Returns
    -------
    pandas.DataFrame
        The columns of `stand_in_plan`, and ``input``: the path of the cached video.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.datasets.stand_in(scenes=3, frames=2)["level"].tolist()
    [0, 1, 2]
    """
    if jobs == 0:
        raise InputError("jobs=0: Input should be positive, or -1 for one job for each core.")
    defaults = FULL_SIZE if full else SMALL_SIZE
    scene_count = scenes or defaults.scene_count
    clip_count = clips or scenes or defaults.clip_count
    plan = stand_in_plan(scenes=scene_count, clips=clip_count)

    video_options = {"frames": frames or defaults.frame_count, "size": defaults.image_size_px}
    tasks = [
        joblib.delayed(_load_or_render_video)(scene_options | video_options)
        for scene_options in plan.drop(columns=LABEL_COLUMNS).to_dict("records")
    ]
    if not is_writable(get_cache_directory() / CACHE_CATEGORY):
        jobs = 1  # a worker's temporary directory would be deleted when the worker exits
    video_paths = joblib.Parallel(min(jobs, clip_count), return_as="generator")(tasks)
    video_paths = iterate_with_progress(video_paths, "Rendering", total=clip_count)
    return plan.assign(input=[str(path) for path in video_paths])


def rendered_clip(clip: str | Path | None = None, **options: Any) -> Tracks:
    """Load the ground-truth tracks of a synthetic clip, which is rendered once and cached.

    Parameters
    ----------
    clip
        A value of the column ``input`` of `stand_in`. By default, `options` define the clip.
    **options
        The options of `crowdbench.simulate.render_clip`. They cannot be combined with `clip`.

    Returns
    -------
    Tracks
        Positions in pixels. The attribute ``video`` is the path of the clip.

    Examples
    --------
    >>> import crowdbench as cb
    >>> tracks = cb.datasets.rendered_clip(motion="ring", frames=3, size=(96, 64))
    >>> tracks.unit, tracks.video.name
    ('px', 'clip.mp4')
    """
    if clip is None:
        video_path = _load_or_render_video(options)
    elif options:
        raise InputError(f"Pass either clip or rendering options, got both: {sorted(options)}.")
    else:
        video_path = validate_value("clip", clip, Path)

    tracks_path = video_path.parent / f"{video_path.stem}.csv"
    if not tracks_path.is_file():
        raise InputError(f"{video_path} is not a clip of stand_in: {tracks_path.name} is missing.")
    fps = resolve_options(render_clip, options)["fps"]
    return Tracks(pd.read_csv(tracks_path), fps=fps, unit="px", video=video_path, simulated=True)


def _load_or_render_video(options: dict[str, Any]) -> Path:
    resolved_options = resolve_options(render_clip, options)

    def render_files(directory: Path) -> None:
        tracks = render_clip(directory / VIDEO_NAME, **resolved_options)
        OutputDirectory(directory).write(TRACKS_NAME, tracks.table.round(TRACK_DECIMALS))

    code_checksum = hash_source_code("simulate", "video", "datasets", "core")
    key = hash_values(resolved_options, code_checksum)
    return load_or_create_directory(CACHE_CATEGORY, key, render_files) / VIDEO_NAME
