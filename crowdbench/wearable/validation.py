"""Validation of the arrays that a user's stage returns."""

import numpy as np

from crowdbench.core.errors import InputError

NUMERIC_KINDS = "biuf"  # values of numpy.dtype.kind: boolean, signed, unsigned and floating-point
LABEL_KINDS = NUMERIC_KINDS + "U"  # a label may also be text


def validate_stage_output(
    stage_name: str, output: object, shape: tuple[int, ...], axis_names: str
) -> np.ndarray:
    """Return `output` as a floating-point array of `shape`, or raise `InputError`.

    The message refers to the option `stage_name`, and explains `shape` with `axis_names`.
    """
    array = _validate_array(stage_name, output, shape, f"numbers ({axis_names})", NUMERIC_KINDS)
    return array if array.dtype.kind == "f" else array.astype(float)


def validate_stage_labels(stage_name: str, output: object, person_count: int) -> np.ndarray:
    """Return `output` as `person_count` labels, or raise an `InputError` about `stage_name`."""
    return _validate_array(stage_name, output, (person_count,), "labels (people)", LABEL_KINDS)


def convert_to_array(value: object) -> np.ndarray:
    """Return `value` as an array. A ragged sequence becomes a scalar of dtype object."""
    try:
        return np.asarray(value)
    except ValueError:
        return np.asarray(None)


def _validate_array(
    stage_name: str, output: object, shape: tuple[int, ...], description: str, dtype_kinds: str
) -> np.ndarray:
    array = convert_to_array(output)
    if array.shape != shape or array.dtype.kind not in dtype_kinds:
        raise InputError(
            f"The stage {stage_name!r} must return {description} of shape {shape}, got "
            f"{type(output).__name__} of shape {array.shape} and dtype {array.dtype}."
        )
    return array
