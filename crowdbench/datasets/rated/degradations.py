"""Cached copies of clips with synthetic camera motion, lighting faults or a lower frame rate."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.options import validate_arguments
from crowdbench.core.tracks import DEFAULT_FPS
from crowdbench.datasets.rated.excerpts import load_or_write_copy, resize_image
from crowdbench.video.clip import Clip

CODEC = "MJPG"  # a tenth of the size of a lossless copy, and no artefact spans two frames
DEFAULT_FRAME_COUNT = 61  # strides of 3, 5 and 12 frames all end on the last frame
MAX_FRAME_COUNT = 250  # the zoom is then 2.7-fold

# The strength of each degradation. All values are chosen.
ZOOM_PER_FRAME = 1.004
ROLL_DEGREES_PER_FRAME = 0.15
SIDE_BAR_WIDTH_SHARE = 0.125  # of the image's width, on each side
TICKER_HEIGHT_SHARE = 0.1  # of the image's height
TICKER_SPEED_PX_PER_FRAME = 3
TICKER_TEXT = "TRAFFIC: delays of 25 minutes on all routes +++ WEATHER: rain, 14 degrees +++ "
FONT_HEIGHT_PX = 36  # of a line of OpenCV's Hershey font at scale 1
FLICKER_AMPLITUDE = 0.12
FLICKER_PERIOD_FRAMES = 5  # 120 Hz lighting aliases to 5 Hz at 25 fps
DIM_GAIN = 0.3
DIM_NOISE_STD = 6  # in grey levels

#: Maps an image, its frame index and the clip's frame count to the degraded image.
Transform = Callable[[np.ndarray, int, int], np.ndarray]


def _keep_image(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    return image


def _zoom_image(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    return _warp_image(image, angle_degrees=0, scale=ZOOM_PER_FRAME**index)


def _roll_image(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    """Rotate `image`, magnified so that no corner is empty at the largest angle."""
    middle_index = frame_count // 2
    max_angle = np.radians(ROLL_DEGREES_PER_FRAME * middle_index)
    aspect_ratio = max(image.shape[:2]) / min(image.shape[:2])
    scale = np.cos(max_angle) + aspect_ratio * np.sin(max_angle)
    angle_degrees = ROLL_DEGREES_PER_FRAME * (index - middle_index)
    return _warp_image(image, angle_degrees=angle_degrees, scale=scale)


def _pan_image(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    """Show a window that crosses `image` from left to right, between two black bars."""
    height, width = image.shape[:2]
    bar_width = round(SIDE_BAR_WIDTH_SHARE * width)
    window_left = 2 * bar_width * index / (frame_count - 1)
    translation = np.array([[1, 0, -window_left], [0, 1, 0]])
    window = cv2.warpAffine(image, translation, (width - 2 * bar_width, height))
    return cv2.copyMakeBorder(window, 0, 0, bar_width, bar_width, cv2.BORDER_CONSTANT)


def _add_ticker(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    """Cover the bottom of `image` with white text on black, which scrolls to the left."""
    ticker_height = round(TICKER_HEIGHT_SHARE * image.shape[0])
    font = (cv2.FONT_HERSHEY_SIMPLEX, ticker_height / FONT_HEIGHT_PX)
    (text_width, text_height), _ = cv2.getTextSize(TICKER_TEXT, *font, 1)
    strip = np.zeros((ticker_height, text_width, 3), np.uint8)
    origin = (0, (ticker_height + text_height) // 2)
    cv2.putText(strip, TICKER_TEXT, origin, *font, (255, 255, 255), 1, cv2.LINE_AA)
    columns = np.arange(image.shape[1]) + TICKER_SPEED_PX_PER_FRAME * index
    return np.vstack([image[:-ticker_height], strip.take(columns, axis=1, mode="wrap")])


def _add_flicker(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    gain = 1 + FLICKER_AMPLITUDE * np.cos(2 * np.pi * index / FLICKER_PERIOD_FRAMES)
    return cv2.convertScaleAbs(image, alpha=gain)


def _dim_image(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    noise = np.random.default_rng(index).normal(0, DIM_NOISE_STD, (*image.shape[:2], 1))
    return np.clip(DIM_GAIN * image + noise, 0, 255).round().astype(np.uint8)


def _enlarge_image(image: np.ndarray, index: int, frame_count: int) -> np.ndarray:
    return resize_image(image, 2)


def _warp_image(image: np.ndarray, *, angle_degrees: float, scale: float) -> np.ndarray:
    """Rotate and magnify `image` about its centre."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle_degrees, scale)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


class Degradation(NamedTuple):
    """A change to a clip.

    Parameters
    ----------
    transform
        The change to each image.
    is_cropping
        Whether `transform` hides part of the scene.
    fps
        The frame rate to approximate by dropping frames. The default is the clip's.
    is_still
        Whether every frame shows the clip's first image.
    """

    transform: Transform = _keep_image
    is_cropping: bool = False
    fps: float | None = None
    is_still: bool = False


DEGRADATIONS = {
    "zoom": Degradation(_zoom_image, is_cropping=True),
    "roll": Degradation(_roll_image, is_cropping=True),
    "pan": Degradation(_pan_image, is_cropping=True),
    "ticker": Degradation(_add_ticker, is_cropping=True),
    "flicker": Degradation(_add_flicker),
    "dim": Degradation(_dim_image),
    "double size": Degradation(_enlarge_image),
    "8 fps": Degradation(fps=8),
    "5 fps": Degradation(fps=5),
    "2 fps": Degradation(fps=2),
    "zoomed photo": Degradation(_zoom_image, is_still=True),
}


@validate_arguments
def create_degraded_clip(
    path: str | Path,
    degradation: str,
    *,
    frames: Annotated[int, Field(ge=2, le=MAX_FRAME_COUNT)] = DEFAULT_FRAME_COUNT,
    reference: bool = False,
) -> Path:
    """Write the start of a clip with one degradation, or return the cached copy.

    Parameters
    ----------
    path
        A video, or a directory of frames.
    degradation
        ``"zoom"``, ``"roll"``, ``"pan"``, ``"ticker"``, ``"flicker"``, ``"dim"``,
        ``"double size"``, ``"8 fps"``, ``"5 fps"``, ``"2 fps"`` or ``"zoomed photo"``.
    frames
        The number of frames to read from the start.
    reference
        Whether to write the clip to compare with. If `degradation` hides part of the scene, that
        is the view of its middle frame, held fixed. Otherwise it is the original view.

    Returns
    -------
    pathlib.Path
        A Motion JPEG file in the cache.

    Examples
    --------
    >>> import crowdbench as cb
    >>> video = cb.datasets.rendered_clip(frames=4, size=(96, 64)).video
    >>> path = cb.datasets.create_degraded_clip(video, "double size", frames=4)
    >>> cb.video.Clip(path).frame(1).shape
    (128, 192, 3)
    """
    if degradation not in DEGRADATIONS:
        raise make_unknown_name_error("degradation", degradation, DEGRADATIONS)
    change = DEGRADATIONS[degradation]
    options = [degradation, reference, frames]
    if reference and change.is_cropping:
        change = Degradation(partial(_apply_middle_view, change.transform))
    elif reference:
        change = Degradation()
        options = [frames]  # one file serves all such degradations

    clip = Clip(path)
    source_fps = clip.fps or DEFAULT_FPS
    stride = max(round(source_fps / (change.fps or source_fps)), 1)

    def iterate_images() -> Iterator[np.ndarray]:
        images = repeat(next(clip.frames())) if change.is_still else clip.frames()
        read_count = 0
        for index, image in enumerate(islice(images, frames)):
            read_count += 1
            if index % stride == 0:
                yield change.transform(resize_image(image, 1), index, frames)
        if read_count < frames:
            raise InputError(f"{path}: frames={frames}, but the clip has only {read_count}.")

    return load_or_write_copy(clip, iterate_images(), CODEC, source_fps / stride, options)


def _apply_middle_view(
    transform: Transform, image: np.ndarray, index: int, frame_count: int
) -> np.ndarray:
    return transform(image, frame_count // 2, frame_count)
