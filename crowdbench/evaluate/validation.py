"""Checks of the arguments that several metrics share."""

import numpy as np
from numpy.typing import ArrayLike

from crowdbench.core.errors import InputError


def check_type(name: str, value: object, expected_type: type, producer: str) -> None:
    """Raise `InputError` unless the argument `name` has a `value` of `expected_type`.

    `producer` is the function that returns such a value, and is named in the message.
    """
    if not isinstance(value, expected_type):
        raise InputError(
            f"{name} must be a {expected_type.__name__}, as {producer} returns; "
            f"got {type(value).__name__}."
        )


def check_callable(name: str, value: object) -> None:
    """Raise `InputError` unless the `value` of the option `name` is callable."""
    if not callable(value):
        raise InputError(f"{name}={value!r}: Input should be a function.")


def convert_to_floats(name: str, values: ArrayLike, *, ndim: int = 1) -> np.ndarray:
    """Return the `values` of the argument `name` as a float array with `ndim` dimensions."""
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numeric: {error}.") from None
    if array.ndim != ndim:
        raise InputError(f"{name} must be {ndim}-dimensional, got shape {array.shape}.")
    return array


def convert_metric_value(name: str, value: object) -> float:
    """Return as a float the `value` that the function in the option `name` returned."""
    try:
        return float(value)  # type: ignore[arg-type]
    except TypeError, ValueError:
        raise InputError(f"{name} must return one number, got {type(value).__name__}.") from None
