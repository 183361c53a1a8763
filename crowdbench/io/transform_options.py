"""Conversion of the options ``region`` and ``homography`` to arrays.

The functions are pydantic validators: they raise `ValueError` with the end of a sentence, to which
`validate_value` prepends the option's name and value.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from crowdbench.core.errors import InputError
from crowdbench.io.archives import read_content
from crowdbench.io.headers import Column, MissingColumnsError, make_numbered_headers
from crowdbench.io.tables import read_table, read_text

NUMBER_LIST_CHARACTERS = "0123456789eE+-.,; "
TEXT_LINE_PATTERN = re.compile(r"\W*[^\W\d]")  # a title or a header
# A header that starts with the vertical axis or with the ground coordinates.
REORDERED_HEADER_PATTERN = re.compile(
    r"(?i)\W*(?:y|v|north|(?:east|ground|world).*[,;\t].*[,;\t].*)[,;\t]"
)
ROW_COLUMN_PATTERN = re.compile(r"(?i)axes\W+row\W+col")
# The H.txt of the scenes eth and hotel (Pellegrini et al., 2009) multiplies (row, column, 1).
ETH_MATRIX_FIRST_ROWS = ((2.81287e-2, 2.00919e-3, -4.66936), (1.10482e-2, 6.69589e-4, -3.32953))
MAX_FILE_COLUMNS = 16  # four point correspondences on one line
MIN_POLYGON_VERTICES = 3
MIN_CORRESPONDENCES = 4  # a homography has 8 degrees of freedom, and each point determines 2
SINGULARITY_TOLERANCE = 1e-12  # chosen; of the determinant, relative to the diagonal's product
HORIZON_TOLERANCE = 1e-4  # chosen; of the smallest homogeneous scale, relative to the largest


def parse_region(value: Any) -> np.ndarray | None:
    """Return the vertices, shape (n, 2), of the rectangle or polygon `value`. None stays None."""
    if value is None:
        return None
    numbers = _parse_numbers(value, row_lengths=(1, 2))
    if len(numbers) == 4:
        x0, y0, x1, y1 = numbers
        return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
    if len(numbers) < 2 * MIN_POLYGON_VERTICES or len(numbers) % 2:
        raise ValueError(
            f"should be a rectangle x0, y0, x1, y1, or the x, y of {MIN_POLYGON_VERTICES} or more "
            "vertices"
        )
    return numbers.reshape(-1, 2)


def parse_homography(value: Any) -> np.ndarray | None:
    """Return the 3x3 matrix `value`, or fit one to its point correspondences. None stays None."""
    if value is None:
        return None
    numbers = _parse_numbers(value, row_lengths=(3, 4))
    if len(numbers) == 9:
        matrix = numbers.reshape(3, 3)
        if isinstance(value, str | Path) and _takes_row_and_column(value, matrix):
            matrix = matrix[:, [1, 0, 2]]
    elif len(numbers) >= 4 * MIN_CORRESPONDENCES and len(numbers) % 4 == 0:
        correspondences = numbers.reshape(-1, 4)
        matrix = _fit_homography(correspondences[:, :2].copy(), correspondences[:, 2:].copy())
    else:
        raise ValueError(
            f"should be a 3x3 matrix, or {MIN_CORRESPONDENCES} or more rows of "
            "x, y, ground x, ground y"
        )
    if abs(np.linalg.det(matrix)) <= SINGULARITY_TOLERANCE * abs(np.prod(np.diag(matrix))):
        raise ValueError("the matrix is singular")
    return matrix


def _takes_row_and_column(value: str | Path, matrix: np.ndarray) -> bool:
    """Return whether the file `value` is one of ETH's, or declares their order of the axes."""
    if not Path(value).is_file():
        return False
    is_eth_matrix = any(np.allclose(matrix[0], row) for row in ETH_MATRIX_FIRST_ROWS)
    return is_eth_matrix or bool(ROW_COLUMN_PATTERN.search(read_text(read_content(Path(value)))))


def _fit_homography(image_points: np.ndarray, ground_points: np.ndarray) -> np.ndarray:
    import cv2  # slow to import

    # OpenCV fits in single precision, which is too coarse for uncentred map coordinates.
    ground_origin = ground_points.mean(axis=0)
    matrix, _ = cv2.findHomography(image_points, ground_points - ground_origin)
    if matrix is None or _has_points_at_horizon(matrix, image_points):
        raise ValueError(
            "the point correspondences are degenerate. Check that no three points are collinear "
            "and no two are swapped"
        )
    matrix[:2] += np.outer(ground_origin, matrix[2])
    return matrix


def _has_points_at_horizon(matrix: np.ndarray, points: np.ndarray) -> bool:
    """Return whether `points` touch or cross the line on which the homogeneous scale is 0."""
    scales = points @ matrix[2, :2] + matrix[2, 2]
    return scales.min() * scales.max() <= HORIZON_TOLERANCE * np.abs(scales).max() ** 2


def _parse_numbers(value: Any, row_lengths: tuple[int, int]) -> np.ndarray:
    """Return a flat array from an array-like, a text that lists numbers, or a file's path."""
    if isinstance(value, str) and not value.strip(NUMBER_LIST_CHARACTERS):
        value = value.replace(",", " ").replace(";", " ").split()
    elif isinstance(value, str | Path):
        value = _read_numbers(Path(value))
    try:
        numbers = np.atleast_2d(np.asarray(value, float))
    except TypeError:
        raise ValueError("should be numbers") from None
    except OverflowError:
        raise ValueError("should be finite numbers") from None
    if not np.isfinite(numbers).all():
        raise ValueError("should be finite numbers")
    if len(numbers) > 1 and numbers[0].size not in row_lengths:
        raise ValueError(f"should have {row_lengths[0]} or {row_lengths[1]} numbers in a row")
    return numbers.ravel()


def _read_numbers(path: Path) -> np.ndarray:
    """Return the numeric rows of a file, without its title and header."""
    default_headers = make_numbered_headers(2, MAX_FILE_COLUMNS)
    columns = {
        name: Column(name, is_required=name == "1") for name in default_headers[MAX_FILE_COLUMNS]
    }
    try:
        lines = read_text(read_content(path)).split("\n")
        if any(REORDERED_HEADER_PATTERN.match(line) for line in lines):
            raise InputError("the file's columns should begin with the x and y of the tracks")
        text = "\n".join("" if TEXT_LINE_PATTERN.match(line) else line for line in lines)
        return read_table(text, columns, default_headers=default_headers).data.to_numpy()
    except OSError as error:
        raise ValueError(f"should be numbers or a file of numbers ({error.strerror})") from None
    except MissingColumnsError:
        raise ValueError("the file should contain rows of numbers") from None
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None
