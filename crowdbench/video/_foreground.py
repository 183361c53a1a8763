"""The numba kernel of background subtraction."""

import numpy as np
from numba import float32

from crowdbench.core.compilation import compile_kernel

# Both are empirical.
TRANSPARENT_FRACTION = 0.2  # of the threshold: a smaller difference is removed entirely
FLOW_IMAGE_GAIN = 0.7  # keeps most of the signed image within 8 bits
MID_GREY = 128


@compile_kernel(nogil=True, fastmath=True)
def fade_background(
    image: np.ndarray,
    low_pass: np.ndarray,
    difference: np.ndarray,
    threshold: float,
    output: np.ndarray,
) -> None:
    """Fill `output` with `image` minus `low_pass`, faded to grey where `difference` is small."""
    min_difference = float32(TRANSPARENT_FRACTION * threshold)
    slope = float32(FLOW_IMAGE_GAIN / (threshold - min_difference))
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            gain = slope * (float32(difference[row, column]) - min_difference)
            gain = min(max(gain, float32(0)), float32(FLOW_IMAGE_GAIN))
            high_pass = float32(image[row, column]) - float32(low_pass[row, column])
            value = float32(MID_GREY + 0.5) + gain * high_pass
            output[row, column] = np.int32(min(max(value, float32(0)), float32(255)))
