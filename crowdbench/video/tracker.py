"""The entry point that converts a clip to tracks."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, prefix_errors_with
from crowdbench.core.options import Count, NonNegative, Positive, validate_arguments
from crowdbench.core.progress import iterate_with_progress
from crowdbench.core.segmented_table import StoredTable, iterate_segments, join_segments
from crowdbench.core.tracks import DEFAULT_FPS, NO_SCORE_PREFIX, PARTIAL_SCORE_PREFIX, Tracks
from crowdbench.io.transforms import Homography, Region, reframe
from crowdbench.video.camera import CameraEstimator, compute_max_shift
from crowdbench.video.clip import MIN_FRAME_COUNT, Clip, prefetch_frames
from crowdbench.video.coordinates import convert_segments
from crowdbench.video.feature_selection import find_moving_rows, find_ticker_rows
from crowdbench.video.feature_tracking import track_foreground
from crowdbench.video.foreground import extract_foregrounds
from crowdbench.video.gklt import estimate_background, track_whole_pixels
from crowdbench.video.individuals import estimate_individual_fractions, estimate_mobility
from crowdbench.video.preprocessing import WORKING_SIDE_PX, Preprocessor

# All values are empirical.
BLOCK_DURATION_S = 0.4  # camera motion and the background are estimated in blocks of frames
BLOCK_LENGTH_RANGE = (4, 50)
MAX_FIXED_CAMERA_SHIFT_PX = 2.5
MIN_MOVING_SHARE = 1 / 3  # of the rows that are not stationary; the others are false matches
MIN_FALSE_MATCHES = 30  # per frame; fewer are noise in an empty scene

TICKER_NOTE = "Ignored a band of scrolling text."
FALSE_MATCHES_NOTE = (
    "most of what changes cannot be followed from frame to frame. The frame rate is too low for "
    "the motion, as in a time-lapse, or people only sway, or the clip shows only noise."
)

NumberedImages = Iterator[tuple[int, np.ndarray]]


@validate_arguments
def track_video(
    path: str | Path,
    *,
    whole_pixels: bool = False,
    fixed_camera: bool = False,
    features: Count = 3000,
    fps: Positive | None = None,
    min_side: Count | None = WORKING_SIDE_PX,
    max_side: Count | None = WORKING_SIDE_PX,
    start: NonNegative | None = None,
    end: Positive | None = None,
    region: Region | None = None,
    homography: Homography | None = None,
) -> Tracks:
    """Track the moving features of a video or of a directory of frames.

    Parameters
    ----------
    path
        A video, or a directory of numbered images.
    whole_pixels
        Use the gKLT authors' convention, to compare with their results: positions are rounded to
        integers, stationary points remain until they are dropped, and plain KLT runs on every
        frame at full size, assuming a fixed camera.
    fixed_camera
        Do not estimate camera motion.
    features
        The maximum number of features in one frame.
    fps
        The frame rate, for a directory or for a video with a wrong header.
    min_side, max_side
        Frames are resized so that their longer side in pixels is within these limits. By default
        every clip is tracked at one size, so its resolution changes no score. Raise them if people
        are under about 6 pixels tall at that size. None disables a limit.
    start, end
        The time range in seconds from the first frame, excluding `end`. Other frames are not
        tracked.
    region
        The region of interest in pixels: a rectangle ``(x0, y0, x1, y1)`` or a polygon's vertices.
    homography
        The mapping from pixels to metres on the ground plane. See `crowdbench.reframe`.

    Returns
    -------
    Tracks
        The first image is frame 1, and positions are in the clip's pixels. If the camera moves,
        ``x, y`` are relative to the background of the first tracked frame, ``vx, vy`` are
        included, and ``pixel_x, pixel_y`` are the image coordinates. Without `whole_pixels`, the
        columns ``individual_fraction`` and ``mobility`` relate the features to people. The table
        is empty if nothing can be tracked, and a note gives the reason.

    References
    ----------
    The generalised KLT tracker (gKLT) of Zhou, Tang and Wang.

    Examples
    --------
    >>> import tempfile
    >>> import crowdbench as cb
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     truth = cb.simulate.render_clip(f"{directory}/a.mp4", frames=10, size=(160, 120))
    ...     tracks = cb.track_video(truth.video)
    >>> tracks.notes[0]
    'Tracked 10 frames of 160x120.'
    """
    clip = Clip(path)
    fps = fps or clip.fps
    height, width = next(clip.frames(grey=True)).shape
    start_index, stop_index = clip.find_frame_range(start, end, fps=fps)

    def read_images(title: str) -> NumberedImages:
        images = iterate_with_progress(clip.frames(grey=True), title, total=clip.frame_count)
        numbered_images = islice(enumerate(images, start=1), start_index, stop_index)
        first_images = list(islice(numbered_images, MIN_FRAME_COUNT))
        if len(first_images) < MIN_FRAME_COUNT:
            raise InputError(
                f"{path}: the time range start={start}, end={end} contains fewer than two frames."
            )
        return prefetch_frames(chain(first_images, numbered_images))

    table: StoredTable
    if whole_pixels:
        table, frame_count = _track_with_gklt(read_images, features)
        notes: list[str] = []
    else:
        if max_side == WORKING_SIDE_PX:  # an explicit `min_side` overrides the default
            max_side = max(max_side, min_side or 0)
        preprocessor = Preprocessor(min_side, max_side)
        table, notes = _track_individuals(
            read_images("Tracking"), preprocessor, fps or DEFAULT_FPS, features, fixed_camera
        )
        frame_count = preprocessor.frame_count
    tracks = Tracks(
        table,
        fps=fps,
        unit="px",
        video=clip.path,
        source=clip.path.absolute(),
        simulated=clip.simulated,
        notes=(f"Tracked {frame_count} frames of {width}x{height}.", *clip.notes, *notes),
    )
    with prefix_errors_with(path):
        return reframe(tracks, region=region, homography=homography)


def _track_with_gklt(
    read_images: Callable[[str], NumberedImages], max_feature_count: int
) -> tuple[pd.DataFrame, int]:
    """Return gKLT's table and the number of frames. The clip is decoded twice."""
    images = (image for _, image in read_images("Estimating background"))
    background, frame_count = estimate_background(images)
    table = track_whole_pixels(
        read_images("Tracking"),
        background,
        frame_count=frame_count,
        max_feature_count=max_feature_count,
    )
    return table, frame_count


def _track_individuals(
    images: NumberedImages,
    preprocessor: Preprocessor,
    fps: float,
    max_feature_count: int,
    is_camera_fixed: bool,
) -> tuple[StoredTable, list[str]]:
    """Run the default tracker in one pass over `images`. Return its table and its notes."""
    block_length = round(np.clip(BLOCK_DURATION_S * fps, *BLOCK_LENGTH_RANGE))
    camera = CameraEstimator(block_length)
    frames = preprocessor.prepare_frames(images)
    if not is_camera_fixed:
        frames = camera.attach_homographies(frames)
    foregrounds = prefetch_frames(extract_foregrounds(frames, block_length), 2 * block_length)
    segments = track_foreground(foregrounds, fps=fps, max_feature_count=max_feature_count)
    selection_notes: set[str] = set()
    features = join_segments(
        _select_features(segment, preprocessor.working_size, fps, selection_notes)
        for segment in segments
    )

    notes = []
    if skipped_count := preprocessor.frame_count - preprocessor.used_count:
        notes.append(f"Skipped {skipped_count} of them as blank or repeated.")
    if TICKER_NOTE in selection_notes:
        notes.append(TICKER_NOTE)
    if FALSE_MATCHES_NOTE in selection_notes:
        prefix = PARTIAL_SCORE_PREFIX if len(features) else NO_SCORE_PREFIX
        notes.append(prefix + FALSE_MATCHES_NOTE)
    is_camera_moving = _is_camera_moving(camera, preprocessor.working_size)
    notes += _describe_camera(camera, is_camera_moving)
    moving_camera = camera if is_camera_moving else None
    tables = convert_segments(iterate_segments(features), preprocessor, moving_camera)
    return join_segments(tables), notes


def _select_features(
    table: pd.DataFrame, image_size: tuple[int, int], fps: float, notes: set[str]
) -> pd.DataFrame:
    """Return the rows of the segment `table` that lie on moving individuals. Add to `notes`."""
    is_ticker = find_ticker_rows(table, image_size)
    if is_ticker.any():
        notes.add(TICKER_NOTE)
        table = table[~is_ticker]
    is_moving = find_moving_rows(table)
    width, height = image_size
    table = table.assign(
        individual_fraction=estimate_individual_fractions(table, is_moving, width * height),
        mobility=estimate_mobility(table, fps, max(width, height)),
    )
    false_match_count = (~is_moving & ~table["is_stationary"]).sum()
    if is_moving.sum() < MIN_MOVING_SHARE * (is_moving.sum() + false_match_count):
        is_moving[:] = False
        if false_match_count > MIN_FALSE_MATCHES * table["frame"].nunique():
            notes.add(FALSE_MATCHES_NOTE)
    return table.drop(columns=["blob", "blob_area", "is_stationary"])[is_moving]


def _is_camera_moving(camera: CameraEstimator, image_size: tuple[int, int]) -> bool:
    homographies = np.array([np.eye(3), *camera.homography_by_frame.values()])
    quadrant_centres = np.array([[1, 1], [1, 3], [3, 1], [3, 3]]) * image_size / 4
    return compute_max_shift(homographies, quadrant_centres) > MAX_FIXED_CAMERA_SHIFT_PX


def _describe_camera(camera: CameraEstimator, is_camera_moving: bool) -> list[str]:
    undetermined_share = camera.undetermined_count / max(camera.segment_count, 1)
    if not undetermined_share:
        return ["The camera moves, and its motion was removed."] if is_camera_moving else []
    assumption = (
        f"For {undetermined_share:.0%} of the clip, too little background is visible to measure "
        "camera motion, so the camera is assumed to be fixed."
    )
    return [assumption, "Elsewhere its motion was removed."] if is_camera_moving else [assumption]
