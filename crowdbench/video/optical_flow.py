"""Sparse optical flow on image pyramids that are built once for each frame.

It gives the result of OpenCV's ``calcOpticalFlowPyrLK`` with a 13x13 window, four times as fast.
"""

import cv2
import numpy as np

from crowdbench.video._optical_flow import PADDING_PX, WINDOW_SIDE_PX, refine_positions

BORDER_MARGIN_PX = 5  # empirical; a point nearer to the image's edge is lost


class Pyramid:
    """An image and its halvings, which are computed when they are first needed."""

    def __init__(self, image: np.ndarray) -> None:
        self.shape = image.shape
        self._top_image = image
        self._levels = [_pad_image(image)]

    def get_levels(self, max_level: int) -> list[np.ndarray]:
        """Return the padded levels up to `max_level` that are larger than the search window."""
        while len(self._levels) <= max_level and min(self._top_image.shape) > 2 * WINDOW_SIDE_PX:
            self._top_image = cv2.pyrDown(self._top_image)
            self._levels.append(_pad_image(self._top_image))
        return self._levels[: max_level + 1]


def track_points(
    source: Pyramid,
    target: Pyramid,
    points: np.ndarray,
    max_level: int,
    predictions: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Track `points` from `source` to `target` by Lucas-Kanade, from `max_level` down to 0.

    The search starts at `predictions`, by default at `points`. Returns the new positions and the
    residuals in grey levels. A lost point's residual is infinite.
    """
    points = np.ascontiguousarray(points, float)
    positions = np.array(points if predictions is None else predictions, float, order="C")
    residuals = np.empty(len(points))
    if len(points):
        image_pairs = zip(source.get_levels(max_level), target.get_levels(max_level), strict=True)
        for level, images in reversed(list(enumerate(image_pairs))):
            refine_positions(*images, 0.5**level, points, positions, residuals)
        residuals[~is_inside_image(positions, target.shape)] = np.inf
    return positions, residuals


def is_inside_image(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a mask of the `points` that are not in the margin of an image of `shape`."""
    x, y = points.T
    height, width = shape
    margin = BORDER_MARGIN_PX
    return (np.minimum(x, y) >= margin) & (x < width - margin) & (y < height - margin)


def _pad_image(image: np.ndarray) -> np.ndarray:
    width = PADDING_PX
    return cv2.copyMakeBorder(image, width, width, width, width, cv2.BORDER_REFLECT_101)
