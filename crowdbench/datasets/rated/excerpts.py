"""Cached copies of clips with fewer frames, a lower resolution or a lower frame rate."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_arguments
from crowdbench.core.tracks import DEFAULT_FPS
from crowdbench.io.cache import load_or_create_directory
from crowdbench.io.checksums import compute_checksum, hash_source_code, hash_values
from crowdbench.simulate.render import open_video_writer
from crowdbench.video.clip import Clip

LOSSLESS_CODEC = "HFYU"  # Huffyuv
MIN_FPS = 0.001  # OpenCV's writer rounds a lower rate to zero; empirical
FrameCount = Annotated[int, Field(gt=0, le=sys.maxsize)]  # the range that islice accepts


@validate_arguments
def create_excerpt(
    path: str | Path,
    *,
    frames: FrameCount | None = None,
    scale: Annotated[float, Field(gt=0, le=1)] = 1.0,
    every: FrameCount = 1,
) -> Path:
    """Write the start of a clip as a lossless video, or return the cached copy.

    Parameters
    ----------
    path
        A video, or a directory of frames.
    frames
        The number of frames to read from the start. The default is all.
    scale
        The factor for the width and the height, which are then rounded to even numbers.
    every
        The frame stride. The frame rate is divided by it.

    Returns
    -------
    pathlib.Path
        An AVI file in the cache.

    Examples
    --------
    >>> import crowdbench as cb
    >>> video = cb.datasets.rendered_clip(frames=4, size=(96, 64)).video
    >>> cb.video.Clip(cb.datasets.create_excerpt(video, scale=0.5)).frame(1).shape
    (32, 48, 3)
    """
    clip = Clip(path)
    fps = (clip.fps or DEFAULT_FPS) / every
    if fps <= MIN_FPS:
        raise InputError(f"every={every} gives {fps:g} fps. The frame rate must exceed {MIN_FPS}.")

    def iterate_images() -> Iterator[np.ndarray]:
        for image in islice(clip.frames(), 0, frames, every):
            yield resize_image(image, scale)

    return load_or_write_copy(clip, iterate_images(), LOSSLESS_CODEC, fps, [frames, scale, every])


def load_or_write_copy(
    clip: Clip, images: Iterator[np.ndarray], codec: str, fps: float, options: list
) -> Path:
    """Return the cached AVI file of `images`, which `options` derive from `clip`.

    `images` is consumed only if the cache has no such file.
    """
    stem = clip.path.stem.lstrip(".") or "clip"  # the cache does not verify hidden files
    file_name = f"{stem}.avi"

    def write_video(directory: Path) -> None:
        first_image = next(images)
        size = (first_image.shape[1], first_image.shape[0])
        path = directory / file_name
        with open_video_writer(path, codec, size, fps, simulated=clip.simulated) as writer:
            for image in chain([first_image], images):
                writer.write(image)

    input_checksums = [compute_checksum(file) for file in clip.image_paths or [clip.path]]
    code_checksum = hash_source_code("simulate", "video", "datasets", "core")
    key = hash_values(input_checksums, file_name, codec, options, code_checksum)
    return load_or_create_directory("excerpts", key, write_video) / file_name


def resize_image(image: np.ndarray, scale: float) -> np.ndarray:
    """Resize `image` by the factor `scale`, to the even width and height that codecs need."""
    size = (_round_to_even(image.shape[1] * scale), _round_to_even(image.shape[0] * scale))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC)


def _round_to_even(length_px: float) -> int:
    return 2 * max(round(length_px / 2), 1)
