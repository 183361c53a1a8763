"""Checks of students' answers. A wrong answer never raises, so a notebook runs to its end."""

import reprlib
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np

from crowdbench.core.errors import InputError, format_error
from crowdbench.core.options import NonNegative, validate_value

STATE_COLOURS = {"Correct": "#009E73", "Not right": "#D55E00", "Not answered": "#999999"}
MAX_PRINTED_ELEMENTS = 12  # chosen; a larger array is described by its shape
PRINTED_DECIMALS = 4  # chosen


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of a check, which is truthy if the answer is correct.

    Attributes
    ----------
    state
        The outcome.
    remark
        The feedback for the student.
    """

    state: Literal["Correct", "Not right", "Not answered"]
    remark: str = ""

    def __bool__(self) -> bool:
        return self.state == "Correct"

    def __repr__(self) -> str:
        return f"{self.state}. {self.remark}".strip()

    def _repr_html_(self) -> str:
        style = f"border-left: 5px solid {STATE_COLOURS[self.state]}; padding: 0.4em 0.8em"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">'
            f"<b>{self.state}.</b> {escape(self.remark)}</div>"
        )


UNANSWERED = Verdict("Not answered", "Replace the three dots, and run this cell again.")


def check(answer: Any, expected: Any, *, hint: str = "", tolerance: float = 1e-6) -> Verdict:
    """Compare a student's answer with the expected value, without revealing that value.

    Parameters
    ----------
    answer
        A number, array, string or set. ``...`` means not answered.
    expected
        The correct value. Strings are compared without case and surrounding whitespace.
    hint
        The text that follows a wrong answer.
    tolerance
        The maximum absolute error of each number.

    Returns
    -------
    Verdict
        Feedback that a notebook displays. It is truthy if the answer is correct.

    Examples
    --------
    >>> from crowdbench import teach
    >>> teach.check(0.7, 0.5**0.5, tolerance=0.01)
    Correct.
    >>> teach.check(1, 0.5**0.5, hint="Add the vectors first.")
    Not right. It is not 1. Add the vectors first.
    """
    tolerance = validate_value("tolerance", tolerance, NonNegative)
    if answer is ...:
        return UNANSWERED
    if _is_correct(answer, expected, tolerance):
        return Verdict("Correct")
    return _reject_answer(f"It is not {_format_value(answer)}.", hint)


def check_function(
    function: Callable[..., Any],
    cases: Iterable[Sequence[Any]],
    *,
    hint: str = "",
    tolerance: float = 1e-6,
) -> Verdict:
    """Test a student's function, and report the first case that fails.

    Parameters
    ----------
    function
        The function to test. A return value of ``...`` means not answered.
    cases
        Each case is the arguments followed by the expected result. `function` receives copies.
    hint
        The text that follows a failed case.
    tolerance
        The maximum absolute error of each number.

    Returns
    -------
    Verdict
        Feedback that a notebook displays. It is truthy if all cases pass.

    Examples
    --------
    >>> from crowdbench import teach
    >>> teach.check_function(round, [(2.4, 2), (2.5, 3)])
    Not right. round(2.5) should give 3, and gave 2.
    """
    tolerance = validate_value("tolerance", tolerance, NonNegative)
    case_list = validate_value("cases", cases, list[list[Any]])
    if not case_list or not all(case_list):
        raise InputError(
            f"cases={case_list!r}: an exercise needs at least one case, and each case must end "
            "with its expected result."
        )
    function_name = getattr(function, "__name__", "f")
    for *arguments, expected in case_list:
        call = f"{function_name}({', '.join(map(_format_value, arguments))})"
        try:
            answer = function(*deepcopy(arguments))
        except Exception as error:
            return _reject_answer(f"{call} raised {format_error(error)}.", hint)
        if answer is ...:
            return UNANSWERED
        if not _is_correct(answer, expected, tolerance):
            message = (
                f"{call} should give {_format_value(expected)}, and gave {_format_value(answer)}."
            )
            return _reject_answer(message, hint)
    return Verdict("Correct", f"All {len(case_list)} cases pass.")


def _reject_answer(message: str, hint: str) -> Verdict:
    return Verdict("Not right", f"{message} {hint}".strip())


def _is_correct(answer: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, str):
        return isinstance(answer, str) and answer.strip().casefold() == expected.casefold()
    try:
        if isinstance(expected, set):
            return not isinstance(answer, str) and set(answer) == expected
        answer_array = np.asarray(answer)
        expected_array = np.asarray(expected, float)
        if answer_array.shape != expected_array.shape:
            return False
        return np.allclose(answer_array, expected_array, rtol=0, atol=tolerance, equal_nan=True)
    except TypeError, ValueError:  # the answer has the wrong type, or is a ragged list
        return False


def _format_value(value: Any) -> str:
    if not isinstance(value, np.ndarray | np.generic | float):
        return reprlib.repr(value)
    array = np.asarray(value)
    if array.size > MAX_PRINTED_ELEMENTS:
        return f"<array of shape {array.shape}>"
    if array.dtype.kind == "f":
        array = array.round(PRINTED_DECIMALS)
    return str(array.tolist())
