"""Background subtraction, with a background that follows the camera and the lighting."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain
from typing import NamedTuple

import cv2
import numpy as np

from crowdbench.video._foreground import MID_GREY, fade_background
from crowdbench.video.optical_flow import Pyramid
from crowdbench.video.preprocessing import VideoFrame, estimate_noise

# All values are empirical.
WINDOW_BLOCKS = 11  # the background is the median of this many frames, one block apart
LIGHTING_STRIDE_PX = 8
LIGHTING_MEDIAN_SIDE = 9  # in strides, so a change of lighting is wider than a person
THRESHOLD_RANGE_GREY = (7, 24)  # of the difference from the background
THRESHOLD_TO_NOISE_RATIO = 3
NOISE_QUANTILE = 0.15
HIGH_PASS_SIDE_PX = 41
MIN_BLOB_DIFFERENCE_GREY = 14
BLOB_STRIDE_PX = 2
KERNEL_3X3 = np.ones((3, 3), np.uint8)


class Foreground(NamedTuple):
    """A frame that shows its foreground on flat grey, and its difference from the background."""

    frame: VideoFrame
    difference: np.ndarray
    threshold: float
    pyramid: Pyramid  # of the frame's image

    def measure_blobs(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the label and the area in pixels of the connected region at each of `positions`.

        Both are 0 away from any region.
        """
        difference = self.difference[::BLOB_STRIDE_PX, ::BLOB_STRIDE_PX]
        mask = (difference >= max(self.threshold, MIN_BLOB_DIFFERENCE_GREY)).view(np.uint8)
        closed_mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, KERNEL_3X3)
        _, labels = cv2.connectedComponents(closed_mask)
        nearby_labels = cv2.dilate(labels.astype(np.float32), KERNEL_3X3, iterations=2)
        x, y = (positions // BLOB_STRIDE_PX).astype(int).T
        point_labels = np.where(labels[y, x] > 0, labels[y, x], nearby_labels[y, x]).astype(int)
        pixel_counts = np.bincount(labels[labels > 0].astype(int), minlength=1)
        areas = BLOB_STRIDE_PX**2 * pixel_counts[point_labels]
        return point_labels, areas


def extract_foregrounds(frames: Iterable[VideoFrame], block_length: int) -> Iterator[Foreground]:
    """Yield the foreground of each of `frames`. The background is renewed every `block_length`."""
    window: deque[tuple[VideoFrame, ...]] = deque(maxlen=WINDOW_BLOCKS)
    pending_blocks: deque[tuple[VideoFrame, ...]] = deque()
    for block in batched(frames, block_length, strict=False):
        window.append(block)
        pending_blocks.append(block)
        while len(window) == WINDOW_BLOCKS and len(pending_blocks) > WINDOW_BLOCKS // 2:
            yield from _subtract_background(pending_blocks.popleft(), list(chain(*window)))
    for block in pending_blocks:
        yield from _subtract_background(block, list(chain(*window)))


def compute_median_image(images: list[np.ndarray]) -> np.ndarray:
    """Return the per-pixel median of 8-bit `images`.

    Half of a bubble sort on whole images is much faster than sorting each pixel's values.
    """
    images = list(images)
    median_index = len(images) // 2
    for last_index in range(len(images) - 1, median_index - 1, -1):
        for index in range(last_index):
            pair = images[index : index + 2]
            images[index : index + 2] = np.minimum(*pair), np.maximum(*pair)
    return images[median_index]


def _subtract_background(
    block: Sequence[VideoFrame], window: list[VideoFrame]
) -> Iterator[Foreground]:
    """Yield the foregrounds of `block`, against the median of evenly spaced frames of `window`."""
    reference = block[len(block) // 2]
    sample_indices = np.unique(np.linspace(0, len(window) - 1, WINDOW_BLOCKS).round().astype(int))
    samples = [window[index] for index in sample_indices]
    median = compute_median_image([_warp_frame(sample, reference) for sample in samples])
    threshold = None
    for frame in block:
        background = _warp_frame(reference._replace(image=median), frame)
        background = _match_lighting(background, frame.image)
        if threshold is None:
            noise = estimate_noise(cv2.absdiff(frame.image, background), NOISE_QUANTILE)
            threshold = float(np.clip(THRESHOLD_TO_NOISE_RATIO * noise, *THRESHOLD_RANGE_GREY))
        # Without this tolerance, a sub-pixel shake would turn every edge into foreground.
        darkest = cv2.erode(background, KERNEL_3X3)
        brightest = cv2.dilate(background, KERNEL_3X3)
        background = cv2.min(cv2.max(frame.image, darkest), brightest)
        difference = cv2.blur(cv2.absdiff(frame.image, background), (3, 3))
        flow_image = _make_flow_image(frame.image, difference, threshold)
        yield Foreground(
            frame._replace(image=flow_image), difference, threshold, Pyramid(flow_image)
        )


def _warp_frame(frame: VideoFrame, target: VideoFrame) -> np.ndarray:
    """Return the image of `frame` registered to `target`, which fills any uncovered area."""
    if np.abs(frame.homography - target.homography).max() < 1e-9:
        return frame.image
    return cv2.warpPerspective(
        frame.image,
        frame.compute_homography_to(target),
        target.image.shape[::-1],
        target.image.copy(),
        borderMode=cv2.BORDER_TRANSPARENT,
    )


def _match_lighting(background: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Add to `background` the local median of its difference from `image`."""
    height, width = image.shape
    small_size = (max(width // LIGHTING_STRIDE_PX, 1), max(height // LIGHTING_STRIDE_PX, 1))
    small_image, small_background = (cv2.resize(each, small_size) for each in (image, background))
    offset = cv2.addWeighted(small_image, 1, small_background, -1, MID_GREY)
    offset = cv2.blur(cv2.medianBlur(offset, LIGHTING_MEDIAN_SIDE), (3, 3))
    return cv2.addWeighted(background, 1, cv2.resize(offset, (width, height)), 1, -MID_GREY)


def _make_flow_image(image: np.ndarray, difference: np.ndarray, threshold: float) -> np.ndarray:
    """Return the high-passed `image`, faded to flat grey where it equals the background.

    The background's texture would otherwise bias the flow towards zero at people's outlines.
    """
    flow_image = np.empty_like(image)
    low_pass = cv2.blur(image, (HIGH_PASS_SIDE_PX, HIGH_PASS_SIDE_PX))
    fade_background(image, low_pass, difference, threshold, flow_image)
    return flow_image
