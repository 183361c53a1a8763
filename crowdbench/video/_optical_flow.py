"""The numba kernels of pyramidal Lucas-Kanade optical flow (Bouguet 2000).

A patch of 16x16 pixels is copied to a flat array, in which the pixel below index i is i + 16. Each
step is then one loop, which the compiler vectorises. Interpolation and differentiation use up three
rows and columns, which leaves a window of 13x13.
"""

import numpy as np
from numba import float32, uint64

from crowdbench.core.compilation import compile_kernel

PATCH_SIDE_PX = 16
WINDOW_SIDE_PX = PATCH_SIDE_PX - 3
WINDOW_RADIUS_PX = WINDOW_SIDE_PX // 2
WINDOW_LENGTH = WINDOW_SIDE_PX * PATCH_SIDE_PX  # of a flat window, with its unused columns
BUFFER_LENGTH = (PATCH_SIDE_PX + 2) * PATCH_SIDE_PX
IS_IN_WINDOW = (np.arange(WINDOW_LENGTH) % PATCH_SIDE_PX < WINDOW_SIDE_PX).astype(np.float32)
PADDING_PX = PATCH_SIDE_PX  # around each level of a pyramid

# All values are empirical.
FINE_LIMITS = (10, 0.02)  # the maximum number of iterations, and the tolerance in pixels
COARSE_LIMITS = (6, 0.15)  # above level 0, where the next level refines the result
MIN_EIGENVALUE = 0.1 * WINDOW_SIDE_PX**2  # of the structure tensor; OpenCV's default

OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


@compile_kernel(**OPTIONS)
def refine_positions(
    previous_image: np.ndarray,
    image: np.ndarray,
    scale: float,
    points: np.ndarray,
    positions: np.ndarray,
    residuals: np.ndarray,
) -> None:
    """Move `positions` to the windows of `image` that match `points` in `previous_image`.

    Both images are one padded level of a pyramid, `scale` times the size of level 0. `residuals`
    receives each window's mean absolute difference, or infinity if it has no match.
    """
    patch = np.zeros(BUFFER_LENGTH, np.float32)
    template = np.zeros(BUFFER_LENGTH, np.float32)
    gradient_x = np.empty(WINDOW_LENGTH, np.float32)
    gradient_y = np.empty(WINDOW_LENGTH, np.float32)
    max_iterations, tolerance = FINE_LIMITS if scale == 1 else COARSE_LIMITS
    offset = PADDING_PX - WINDOW_RADIUS_PX  # from a window's centre to its padded top left corner
    for index in range(len(points)):
        residuals[index] = np.inf
        x = points[index, 0] * scale + offset - 1
        y = points[index, 1] * scale + offset - 1
        if not _copy_patch(previous_image, x, y, patch):
            continue
        weights = _compute_bilinear_weights(x, y)
        for i in range(PATCH_SIDE_PX**2):
            template[i] = _interpolate_pixel(patch, i, weights)
        xx, xy, yy = _differentiate_template(template, gradient_x, gradient_y)
        if xx + yy - np.sqrt((xx - yy) ** 2 + 4 * xy**2) < 2 * MIN_EIGENVALUE:
            continue
        determinant = xx * yy - xy**2

        x = positions[index, 0] * scale + offset
        y = positions[index, 1] * scale + offset
        previous_dx = previous_dy = 0.0
        for _ in range(max_iterations):
            if not _copy_patch(image, x, y, patch):
                residuals[index] = np.inf
                break
            weights = _compute_bilinear_weights(x, y)
            sum_x = sum_y = absolute_sum = float32(0)
            for i in range(WINDOW_LENGTH):
                difference = template[i + PATCH_SIDE_PX + 1] - _interpolate_pixel(patch, i, weights)
                sum_x += difference * gradient_x[i]
                sum_y += difference * gradient_y[i]
                absolute_sum += abs(difference) * IS_IN_WINDOW[i]
            residuals[index] = absolute_sum / WINDOW_SIDE_PX**2
            dx = (yy * sum_x - xy * sum_y) / determinant
            dy = (xx * sum_y - xy * sum_x) / determinant
            is_oscillating = (dx + previous_dx) ** 2 + (dy + previous_dy) ** 2 < tolerance**2 / 4
            x += dx / 2 if is_oscillating else dx
            y += dy / 2 if is_oscillating else dy
            if is_oscillating or dx**2 + dy**2 < tolerance**2:
                break
            previous_dx = dx
            previous_dy = dy
        positions[index, 0] = (x - offset) / scale
        positions[index, 1] = (y - offset) / scale


@compile_kernel(**OPTIONS, inline="always")
def _copy_patch(image: np.ndarray, x: float, y: float, patch: np.ndarray) -> bool:
    """Copy the patch whose top left pixel contains (`x`, `y`). Return whether it is in `image`."""
    height, width = image.shape
    if not (0 <= x < width - PATCH_SIDE_PX and 0 <= y < height - PATCH_SIDE_PX):
        return False
    top = uint64(int(y))
    left = uint64(int(x))
    for row in range(uint64(PATCH_SIDE_PX)):  # unsigned: no test for a negative index
        for column in range(uint64(PATCH_SIDE_PX)):
            patch[row * uint64(PATCH_SIDE_PX) + column] = image[top + row, left + column]
    return True


@compile_kernel(**OPTIONS, inline="always")
def _compute_bilinear_weights(x: float, y: float) -> tuple[np.float32, ...]:
    right = x - int(x)
    bottom = y - int(y)
    return (
        float32((1 - right) * (1 - bottom)),
        float32(right * (1 - bottom)),
        float32((1 - right) * bottom),
        float32(right * bottom),
    )


@compile_kernel(**OPTIONS, inline="always")
def _interpolate_pixel(patch: np.ndarray, i: int, weights: tuple[np.float32, ...]) -> float:
    top = weights[0] * patch[i] + weights[1] * patch[i + 1]
    return top + weights[2] * patch[i + PATCH_SIDE_PX] + weights[3] * patch[i + PATCH_SIDE_PX + 1]


@compile_kernel(**OPTIONS, inline="always")
def _differentiate_template(
    template: np.ndarray, gradient_x: np.ndarray, gradient_y: np.ndarray
) -> tuple[np.float32, ...]:
    """Fill the window's gradients by Scharr's filter, and return their structure tensor."""
    xx = xy = yy = float32(0)
    for i in range(WINDOW_LENGTH):
        middle = i + PATCH_SIDE_PX
        bottom = i + 2 * PATCH_SIDE_PX
        falling = float32(3 / 32) * (template[bottom + 2] - template[i])
        rising = float32(3 / 32) * (template[i + 2] - template[bottom])
        horizontal = float32(10 / 32) * (template[middle + 2] - template[middle])
        vertical = float32(10 / 32) * (template[bottom + 1] - template[i + 1])
        dx = (horizontal + falling + rising) * IS_IN_WINDOW[i]
        dy = (vertical + falling - rising) * IS_IN_WINDOW[i]
        gradient_x[i] = dx
        gradient_y[i] = dy
        xx += dx * dx
        xy += dx * dy
        yy += dy * dy
    return xx, xy, yy
