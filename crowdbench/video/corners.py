"""Shi-Tomasi corner detection, which selects the points to track."""

from typing import NamedTuple

import cv2
import numpy as np

from crowdbench.video.optical_flow import is_inside_image

MIN_CORNER_QUALITY = 0.002  # empirical; relative to the strongest corner's response


class CornerSettings(NamedTuple):
    """Which corners are detected. Lengths in pixels refer to the full image."""

    min_distance_px: int  # between two corners
    min_quality: float = MIN_CORNER_QUALITY
    stride_px: int = 2  # of the reduced image that is searched, which takes a quarter of the time
    block_side: int = 3  # in strides; the structure tensor is summed over this neighbourhood


def detect_corners(
    image: np.ndarray, settings: CornerSettings, max_count: int, mask: np.ndarray | None = None
) -> np.ndarray:
    """Return the (x, y) of up to `max_count` corners of `image` in `mask`, strongest first."""
    stride = settings.stride_px
    corners = cv2.goodFeaturesToTrack(
        image if stride == 1 else cv2.pyrDown(image),
        min(max_count, image.size),  # OpenCV needs a 32-bit integer
        settings.min_quality,
        settings.min_distance_px / stride,
        mask=None if mask is None else np.ascontiguousarray(mask[::stride, ::stride], np.uint8),
        blockSize=settings.block_side,
    )
    if corners is None:
        return np.empty((0, 2), np.float32)
    points = stride * corners.reshape(-1, 2)
    return points[is_inside_image(points, image.shape)]


def detect_new_corners(
    image: np.ndarray,
    settings: CornerSettings,
    max_count: int,
    is_foreground: np.ndarray,
    positions: np.ndarray,
) -> np.ndarray:
    """Return up to `max_count` foreground corners of `image` that are not near `positions`."""
    occupancy = np.zeros_like(image)
    x, y = np.rint(positions).astype(int).T
    occupancy[y, x] = 255
    exclusion_side = 2 * settings.min_distance_px - 1
    is_unoccupied = cv2.dilate(occupancy, np.ones((exclusion_side, exclusion_side), np.uint8)) == 0
    return detect_corners(image, settings, max_count, is_unoccupied & is_foreground)
