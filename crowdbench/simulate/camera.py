"""The projection from the ground plane to a rendered image.

Ground positions (in metres) and pixels are complex numbers x + iy.
"""

from dataclasses import dataclass

import numpy as np

# All values are chosen.
TYPICAL_BODY_HEIGHT_M = 1.7
FORESHORTENING = 0.7  # the vertical scale of the ground at the image centre
MIN_RELATIVE_DEPTH = 0.2  # limits the magnification near the camera
WORLD_MARGIN_M = 3


@dataclass(frozen=True)
class PinholeCamera:
    """A fixed camera that views the ground plane obliquely.

    Attributes
    ----------
    size
        The width and height of the image, in pixels.
    pixels_per_metre
        The scale at the image centre.
    perspective
        The relative change of scale from the image centre to its top or bottom edge.
    rotation
        The unit complex number that rotates the ground plane.
    """

    size: tuple[int, int]
    pixels_per_metre: float
    perspective: float
    rotation: complex

    @property
    def view_radius_m(self) -> float:
        """The ground distance that half of the image height would span without perspective."""
        return self.size[1] / 2 / (FORESHORTENING * self.pixels_per_metre)

    @property
    def world_radius_m(self) -> float:
        """A distance from the origin beyond which no person is visible."""
        half_width_m = self.size[0] / 2 / self.pixels_per_metre
        half_diagonal_m = np.hypot(half_width_m, self.view_radius_m)
        return half_diagonal_m / (1 - self.perspective) + WORLD_MARGIN_M

    def project_positions(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixel of each of the ground `positions`, and the pixels per metre there."""
        rotated_positions = positions * self.rotation
        relative_depths = 1 + self.perspective * rotated_positions.imag / self.view_radius_m
        scales = self.pixels_per_metre / np.maximum(relative_depths, MIN_RELATIVE_DEPTH)
        image_centre = complex(*self.size) / 2
        return image_centre + scales * _foreshorten_vectors(rotated_positions), scales

    def project_directions(self, directions: np.ndarray) -> np.ndarray:
        """Return the ground `directions` as vectors in the image, without perspective."""
        return _foreshorten_vectors(directions * self.rotation)

    def sort_far_to_near(self, positions: np.ndarray) -> np.ndarray:
        """Return the indices that sort the ground `positions` by decreasing depth."""
        return np.argsort(-(positions * self.rotation).imag)

    def is_in_image(self, pixels: np.ndarray, margin_px: np.ndarray | float = 0.0) -> np.ndarray:
        """Return a mask of the `pixels` that are inside the image, or within `margin_px` of it."""
        half_width = self.size[0] / 2
        half_height = self.size[1] / 2
        is_within_width = abs(pixels.real - half_width) < half_width + margin_px
        is_within_height = abs(pixels.imag - half_height) < half_height + margin_px
        return is_within_width & is_within_height

    def is_person_visible(self, positions: np.ndarray) -> np.ndarray:
        """Return a mask of the ground `positions` at which a typical body's centre is visible."""
        foot_pixels, scales = self.project_positions(positions)
        return self.is_in_image(foot_pixels - 0.5j * TYPICAL_BODY_HEIGHT_M * scales)


def _foreshorten_vectors(vectors: np.ndarray) -> np.ndarray:
    """Compress the y-axis of ground `vectors`, and flip it to point down as in an image."""
    return vectors.real - 1j * FORESHORTENING * vectors.imag
