"""Our Lucas-Kanade kernel and median image, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest

from crowdbench.video.foreground import compute_median_image
from crowdbench.video.optical_flow import Pyramid, track_points


def make_texture(seed, shape=(240, 320)):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), 2.5)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


@pytest.mark.parametrize(("shift", "max_level"), [((0.6, -0.3), 0), ((-7.4, 5.2), 3)])
def test_track_points_shifted_texture_matches_opencv_and_the_shift(shift, max_level):
    image = make_texture(0)
    shifted_image = cv2.warpAffine(image, np.c_[np.eye(2), shift], image.shape[::-1])
    points = np.random.default_rng(1).uniform(60, 180, (200, 2)).astype(np.float32)
    positions, residuals = track_points(Pyramid(image), Pyramid(shifted_image), points, max_level)
    expected_positions, _, expected_residuals = cv2.calcOpticalFlowPyrLK(
        image, shifted_image, points, None, winSize=(13, 13), maxLevel=max_level
    )
    np.testing.assert_allclose(positions, expected_positions, atol=0.03)
    np.testing.assert_allclose(residuals, expected_residuals.ravel(), atol=0.2)
    assert np.median(abs(positions - points - shift)) < 0.05


def test_track_points_flat_window_or_prediction_outside_image_is_lost():
    image = make_texture(0)
    image[:60, :60] = 128
    pyramid = Pyramid(image)
    points = np.array([[30, 30], [150, 100], [150, 100], [150, 100], [150, 100]])
    predictions = np.array([[30, 30], [-1e9, 100], [150, 1e4], [np.nan, 100], [150, 100]])
    _, residuals = track_points(pyramid, pyramid, points, 2, predictions)
    assert residuals.tolist() == [np.inf] * 4 + [0]


@pytest.mark.parametrize("image_count", [1, 2, 11, 24])
def test_compute_median_image_equals_middle_of_sorted_pixels(image_count):
    images = np.random.default_rng(0).integers(256, size=(image_count, 9, 7), dtype=np.uint8)
    expected = np.sort(images, axis=0)[image_count // 2]
    np.testing.assert_array_equal(compute_median_image(list(images)), expected)
