"""Validation of the outputs of stages, which may be user code.

The numba kernels do not check bounds, so an invalid index or shape must not reach them.
"""

from typing import Literal

import numpy as np

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.motion.stages import Frame, Graph

ElementType = Literal["numbers", "integers", "booleans"]
DTYPE_KINDS = {"numbers": "biuf", "integers": "iu", "booleans": "biu"}  # of `numpy.dtype.kind`


def validate_array(
    stage_name: str, output: object, shape: tuple[int, ...], element_type: ElementType = "numbers"
) -> np.ndarray:
    """Return the `output` of the stage `stage_name` as an array of `shape` and `element_type`."""
    array = _convert_to_array(output)
    if array.shape != shape or array.dtype.kind not in DTYPE_KINDS[element_type]:
        raise InputError(
            f"The {stage_name} stage must return {element_type} of shape {shape}, "
            f"got {_format_output(output)}."
        )
    return array


def validate_mask(stage_name: str, output: object, point_count: int) -> np.ndarray:
    """Return the `output` of the stage `stage_name` as a boolean mask of `point_count` points."""
    return validate_array(stage_name, output, (point_count,), "booleans").astype(bool, copy=False)


def validate_selector(stage_name: str, output: object, point_count: int) -> np.ndarray:
    """Return the `output` of the stage `stage_name` as a mask or indices into `point_count`."""
    array = _convert_to_array(output)
    if array.ndim == 1 and array.dtype.kind in DTYPE_KINDS["integers"]:
        _check_range(stage_name, "indices", array, 0, point_count - 1)
        return array
    return validate_mask(stage_name, output, point_count)


def validate_labels(stage_name: str, output: object, point_count: int) -> np.ndarray:
    """Return the `output` of the stage `stage_name` as the labels of `point_count` points."""
    labels = validate_array(stage_name, output, (point_count,), "integers")
    _check_range(stage_name, "labels", labels, ALONE, point_count - 1)
    return labels.astype(int, copy=False)


def validate_graph(stage_name: str, output: object, point_count: int) -> Graph:
    """Return the `output` of the stage `stage_name` if it is a graph of `point_count` points."""
    if not isinstance(output, Graph) or not isinstance(output.frame, Frame):
        raise InputError(
            f"The {stage_name} stage must return a Graph of a Frame, got {_format_output(output)}."
        )
    if len(output.frame) != point_count:
        raise InputError(
            f"The {stage_name} stage must return a Graph of {point_count} points, "
            f"got {len(output.frame)}."
        )
    expected_shape = (point_count, *_convert_to_array(output.neighbours).shape[-1:])
    element_types = {"neighbours": "integers", "distance": "numbers", "weight": "numbers"}
    for name, element_type in element_types.items():
        array = getattr(output, name)
        is_matrix = isinstance(array, np.ndarray) and array.ndim == 2 and array.size > 0
        has_shape = is_matrix and array.shape == expected_shape
        if not has_shape or array.dtype.kind not in DTYPE_KINDS[element_type]:
            raise InputError(
                f"The {stage_name} stage must return a Graph whose {name} array has "
                f"{element_type} of shape ({point_count}, k), with one k ≥ 1 for all arrays, "
                f"got {_format_output(array)}."
            )
    _check_range(stage_name, "neighbour indices", output.neighbours, 0, point_count - 1)
    return output


def _check_range(
    stage_name: str, description: str, values: np.ndarray, minimum: int, maximum: int
) -> None:
    if values.size and (values.min() < minimum or values.max() > maximum):
        raise InputError(
            f"The {stage_name} stage must return {description} from {minimum} to {maximum}, "
            f"got {values.min()} to {values.max()}."
        )


def _convert_to_array(output: object) -> np.ndarray:
    """Convert `output`. A `Frame` or a ragged sequence becomes a scalar of dtype object."""
    try:
        return np.asarray(None if isinstance(output, Frame) else output)
    except ValueError:
        return np.asarray(None)


def _format_output(output: object) -> str:
    array = _convert_to_array(output)
    type_name = type(output).__name__
    return f"{type_name} of {array.dtype} with shape {array.shape}" if array.ndim else type_name
