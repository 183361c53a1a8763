"""Normalisation of frames, so that borders, resolution, exposure and noise change no score."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import cv2
import numpy as np

from crowdbench.core.errors import InputError
from crowdbench.video.clip import MAX_FRAME_SIDE_PX, downscale_image

# All values are empirical.
WORKING_SIDE_PX = 640  # every length in pixels of the tracker refers to this longer side
OPENING_FRAME_COUNT = 5  # borders and noise are measured on the first frames
MAX_BLANK_DEVIATION_GREY = 1  # a frame with a smaller standard deviation is blank
MAX_BORDER_GREY = 26  # black in video is 16, plus compression noise
MIN_EDGE_BRIGHT_FRACTION = 0.3  # of the first line inside a black border
BORDER_RINGING_PX = 3

PIXEL_CHANGE_THRESHOLD_GREY = 10
DUPLICATE_WINDOW_FRAMES = 12
DUPLICATE_CHANGE_RATIO = 0.05  # relative to the largest change in that window
MIN_DISTINCT_CHANGE_FRACTION = 0.002  # of the pixels; with less, no later frame is a duplicate

CONTRAST_QUANTILES = (0.002, 0.998)
NORMALIZED_RANGE_GREY = (12, 242)  # of those quantiles
MIN_CONTRAST_GREY = 24  # limits the gain
EXPOSURE_UPDATE_RATE = 0.05  # per frame
NOISE_PER_BLUR_PX = 6  # grey levels of noise for each pixel of Gaussian blur
BLUR_RANGE_PX = (0.5, 2.5)  # a smaller blur is skipped


class VideoFrame(NamedTuple):
    """A grey image, with the homography from the first frame's background to its own."""

    number: int
    image: np.ndarray
    homography: np.ndarray = np.eye(3)

    def compute_homography_to(self, other: VideoFrame) -> np.ndarray:
        """Return the homography from this frame's background to that of `other`."""
        return other.homography @ np.linalg.inv(self.homography)


@dataclass
class Preprocessor:
    """Converts a clip's frames to working frames, and records how.

    `min_side` and `max_side` limit the longer side of a working frame. None disables a limit.
    """

    min_side: int | None
    max_side: int | None
    frame_count: int = 0
    used_count: int = 0  # of the frames that are neither blank nor duplicates
    origin: np.ndarray = field(default_factory=lambda: np.zeros(2))  # of the crop, in clip pixels
    pixel_size: np.ndarray = field(default_factory=lambda: np.ones(2))  # in clip pixels
    working_size: tuple[int, int] = (1, 1)

    def prepare_frames(self, images: Iterable[tuple[int, np.ndarray]]) -> Iterator[VideoFrame]:
        """Yield the working frames of numbered grey `images`."""
        frames = self._crop_and_resize(self._drop_blank_frames(images))
        for frame in _reduce_noise(_drop_duplicates(_normalize_exposure(frames))):
            self.used_count += 1
            yield frame

    def convert_to_clip_pixels(self, positions: np.ndarray) -> np.ndarray:
        """Map `positions` in a working frame to the clip's pixels, aligning pixel centres."""
        return (positions + 0.5) * self.pixel_size - 0.5 + self.origin

    def _drop_blank_frames(self, images: Iterable[tuple[int, np.ndarray]]) -> Iterator[VideoFrame]:
        for number, image in images:
            self.frame_count += 1
            if not is_blank(image):
                yield VideoFrame(number, image)

    def _crop_and_resize(self, frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
        opening_frames = list(islice(frames, OPENING_FRAME_COUNT))
        if not opening_frames:
            return
        is_bright = np.max([frame.image for frame in opening_frames], axis=0) > MAX_BORDER_GREY
        rows = _find_content_range(is_bright)
        columns = _find_content_range(is_bright[rows].T)
        cropped_size = np.array(is_bright[rows, columns].shape[::-1])
        scale = self._compute_scale(int(cropped_size.max()))
        self.origin = np.array([columns.start, rows.start])
        for frame in chain(opening_frames, frames):
            image = _resize_image(frame.image[rows, columns], scale)
            self.working_size = (image.shape[1], image.shape[0])
            self.pixel_size = cropped_size / self.working_size
            yield frame._replace(image=image)

    def _compute_scale(self, clip_side: int) -> float:
        working_side = max(clip_side, self.min_side or 0)
        if self.max_side is not None:
            working_side = min(working_side, self.max_side)
        if working_side > max(clip_side, MAX_FRAME_SIDE_PX):
            raise InputError(
                f"min_side={self.min_side} exceeds the maximum of {MAX_FRAME_SIDE_PX} pixels."
            )
        return working_side / clip_side


def is_blank(image: np.ndarray) -> bool:
    """Return whether `image` has one grey level."""
    _, standard_deviation = cv2.meanStdDev(image[:: 2 + len(image) // 256])
    return standard_deviation.item() < MAX_BLANK_DEVIATION_GREY


def estimate_noise(difference: np.ndarray, quantile: float) -> float:
    """Return a low `quantile` of the local means of an absolute `difference` between images."""
    height, width = difference.shape
    block_counts = (max(width // 16, 1), max(height // 16, 1))
    block_means = cv2.resize(
        difference.astype(np.float32), block_counts, None, 0, 0, cv2.INTER_AREA
    )
    return float(np.quantile(block_means, quantile))


def _find_content_range(is_bright: np.ndarray) -> slice:
    """Return the rows of the mask `is_bright` that lie inside any black borders.

    A border ends at a mostly bright row, which distinguishes it from a dark part of the scene.
    """
    bright_fractions = is_bright.mean(axis=1)
    content_rows = np.flatnonzero(bright_fractions)
    start, stop = 0, len(is_bright)
    if len(content_rows) > 8 * BORDER_RINGING_PX:
        first_row = content_rows[0] + BORDER_RINGING_PX
        last_row = content_rows[-1] - BORDER_RINGING_PX
        if content_rows[0] > 0 and bright_fractions[first_row] > MIN_EDGE_BRIGHT_FRACTION:
            start = first_row
        if content_rows[-1] < stop - 1 and bright_fractions[last_row] > MIN_EDGE_BRIGHT_FRACTION:
            stop = last_row + 1
    return slice(start, stop)


def _resize_image(image: np.ndarray, scale: float) -> np.ndarray:
    if scale <= 1:
        return downscale_image(image, scale)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)


def _drop_duplicates(frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
    """Omit each frame that changes far fewer pixels than a frame shortly before it."""
    recent_changes: deque[float] = deque([0.0], DUPLICATE_WINDOW_FRAMES)
    previous_image = None
    for frame in frames:
        is_duplicate = False
        if previous_image is not None:
            difference = cv2.absdiff(frame.image, previous_image)
            change = np.count_nonzero(difference > PIXEL_CHANGE_THRESHOLD_GREY) / difference.size
            max_change = max(recent_changes)
            is_moving_scene = max_change > MIN_DISTINCT_CHANGE_FRACTION
            is_duplicate = is_moving_scene and bool(change < DUPLICATE_CHANGE_RATIO * max_change)
            recent_changes.append(change)
        if not is_duplicate:
            previous_image = frame.image
            yield frame


def _normalize_exposure(frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
    """Give all frames the full range of grey levels, and a slowly varying mean and deviation."""
    low_grey, high_grey = NORMALIZED_RANGE_GREY
    target = None  # the mean and the standard deviation, as fractions of the range
    for frame in frames:
        sample = frame.image[::4, ::4].copy()
        mean, deviation = (value.item() for value in cv2.meanStdDev(sample))
        cumulative_counts = np.bincount(sample.ravel()).cumsum()
        darkest, brightest = np.searchsorted(cumulative_counts / sample.size, CONTRAST_QUANTILES)
        statistics = np.array([mean - darkest, deviation]) / max(
            brightest - darkest, MIN_CONTRAST_GREY
        )
        target = (
            statistics if target is None else target + EXPOSURE_UPDATE_RATE * (statistics - target)
        )
        target_mean, target_deviation = (high_grey - low_grey) * target
        gain = target_deviation / max(deviation, MAX_BLANK_DEVIATION_GREY)
        offset = low_grey + target_mean - gain * mean
        yield frame._replace(image=cv2.addWeighted(frame.image, gain, frame.image, 0, offset))


def _reduce_noise(frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
    """Blur all frames in proportion to the temporal noise of the first ones."""
    opening_frames = list(islice(frames, OPENING_FRAME_COUNT))
    blur_px = 0.0
    if len(opening_frames) > 1:
        difference = cv2.absdiff(opening_frames[-2].image, opening_frames[-1].image)
        noise = estimate_noise(difference, 0.25) * np.sqrt(np.pi) / 2  # σ of one Gaussian image
        blur_px = min(noise / NOISE_PER_BLUR_PX, BLUR_RANGE_PX[1])
    for frame in chain(opening_frames, frames):
        if blur_px > BLUR_RANGE_PX[0]:
            frame = frame._replace(image=cv2.GaussianBlur(frame.image, (0, 0), blur_px))
        yield frame
