"""Compiled kernels that parse gKLT text, given as an array of bytes."""

import numpy as np

from crowdbench.core.compilation import compile_kernel
from crowdbench.core.track_validation import MAX_EXACT_INTEGER

ZERO = ord("0")
NINE = ord("9")
DECIMAL_POINT = ord(".")
MINUS = ord("-")
OPENING_PARENTHESIS = ord("(")
CLOSING_PARENTHESIS = ord(")")
LINE_FEED = ord("\n")
IGNORED_BYTES = tuple(b', \t;"\r')

# The states of the parser. Those within a point are named after the token that is expected next.
OUTSIDE_POINT = -1
EXPECT_X = 0
EXPECT_Y = 1
EXPECT_FRAME = 2
EXPECT_CLOSING_PARENTHESIS = 3

NO_COUNT = -1.0  # the line's point count has not been read yet
NO_ERROR = 0  # line numbers start at 1


@compile_kernel(nogil=True)
def count_points_and_lines(text: np.ndarray) -> tuple[int, int]:
    """Return the numbers of opening parentheses and of line feeds in `text`."""
    point_count = 0
    line_count = 0
    for index in range(len(text)):
        point_count += text[index] == OPENING_PARENTHESIS
        line_count += text[index] == LINE_FEED
    return point_count, line_count


@compile_kernel(nogil=True)
def parse_points(
    text: np.ndarray,
    line_number: int,
    x: np.ndarray,
    y: np.ndarray,
    frames: np.ndarray,
    line_numbers: np.ndarray,
) -> int:
    """Parse `text`, which starts at `line_number`, into `x`, `y`, `frames` and `line_numbers`.

    Returns the number of the first invalid line, or `NO_ERROR`.
    """
    byte_count = len(text)
    index = 0
    row = 0
    line_start_row = 0
    declared_count = NO_COUNT
    state = OUTSIDE_POINT
    while index <= byte_count:
        byte = text[index] if index < byte_count else LINE_FEED  # terminates the last line
        if ZERO <= byte <= NINE or byte == MINUS:
            number, index = _parse_number(text, index)
            if not abs(number) < MAX_EXACT_INTEGER:  # also true for NaN
                return line_number
            if state == EXPECT_X:
                x[row] = number
                state = EXPECT_Y
            elif state == EXPECT_Y:
                y[row] = number
                state = EXPECT_FRAME
            elif state == EXPECT_FRAME and number == int(number):
                frames[row] = number
                line_numbers[row] = line_number
                state = EXPECT_CLOSING_PARENTHESIS
            elif declared_count < 0 and number >= 0:
                declared_count = number
            else:
                return line_number
            continue

        index += 1
        if byte == OPENING_PARENTHESIS and state == OUTSIDE_POINT and declared_count >= 0:
            state = EXPECT_X
        elif byte == CLOSING_PARENTHESIS and state == EXPECT_CLOSING_PARENTHESIS:
            row += 1
            state = OUTSIDE_POINT
        elif byte == LINE_FEED and state == OUTSIDE_POINT:
            if row - line_start_row != max(declared_count, 0):
                return line_number
            line_number += 1
            line_start_row = row
            declared_count = NO_COUNT
        elif byte not in IGNORED_BYTES:
            return line_number
    return NO_ERROR


@compile_kernel(inline="always")
def _parse_number(text: np.ndarray, index: int) -> tuple[float, int]:
    """Return the decimal number at `index`, or NaN if it has no digit, and the index after it."""
    sign = 1.0
    if text[index] == MINUS:
        sign = -1.0
        index += 1
    start_index = index
    value = 0.0
    while index < len(text) and ZERO <= text[index] <= NINE:
        value = 10 * value + (text[index] - ZERO)
        index += 1
    if index == start_index:
        return np.nan, index
    if index < len(text) and text[index] == DECIMAL_POINT:
        index += 1
        divisor = 1.0
        while index < len(text) and ZERO <= text[index] <= NINE:
            value = 10 * value + (text[index] - ZERO)
            divisor *= 10
            index += 1
        value /= divisor
    return sign * value, index
