"""Checks of students' answers."""

import numpy as np
import pytest

import crowdbench as cb
from crowdbench import teach


@pytest.mark.parametrize(
    ("answer", "expected", "is_correct"),
    [
        (0.1 + 0.2, 0.3, True),
        ((1, 2), np.array([1.0, 2.0]), True),
        (" Y ", "y", True),
        (["b", "a"], {"a", "b"}, True),
        (0.31, 0.3, False),
        (1, [1, 1], False),
        ([[1], [1, 2]], [1, 1], False),
        (np.nan, 1, False),
        (None, 0, False),
        ("1", 1, False),
        ("ab", {"a", "b"}, False),
        (..., 1, False),
    ],
)
def test_check_any_answer_is_truthy_only_if_correct(answer, expected, is_correct):
    assert bool(teach.check(answer, expected)) is is_correct


def test_check_wrong_answer_escapes_html_and_hides_expected_value():
    html = teach.check("<script>", 42, hint="Is a < b?")._repr_html_()
    assert "&lt;script&gt;" in html
    assert "Is a &lt; b?" in html
    assert "42" not in html


@pytest.mark.parametrize("tolerance", [-1, "none", None, np.nan])
def test_check_invalid_tolerance_raises_input_error(tolerance):
    with pytest.raises(cb.InputError, match="tolerance="):
        teach.check(1, 1, tolerance=tolerance)
    with pytest.raises(cb.InputError, match="tolerance="):
        teach.check_function(abs, [(1, 1)], tolerance=tolerance)


def test_check_function_mutating_function_reports_first_failure_and_preserves_cases():
    def halve_values(values):
        values //= 2
        return values

    cases = [(np.array([4]), [2]), (np.array([3]), [1.5])]
    verdict = teach.check_function(halve_values, cases)
    assert "halve_values([3]) should give [1.5], and gave [1]" in repr(verdict)
    assert cases[0][0] == [4]
    assert teach.check_function(lambda values: values / 2, cases)
    assert "ZeroDivisionError" in repr(teach.check_function(lambda _: 1 / 0, cases))


def test_check_function_cases_from_iterator_or_array_are_accepted():
    assert teach.check_function(abs, zip([-1, 2], [1, 2], strict=True))
    assert teach.check_function(abs, np.array([[-1, 1], [2, 2]]))


@pytest.mark.parametrize("cases", [[], [()], [1, 2], None])
def test_check_function_invalid_cases_raise_input_error(cases):
    with pytest.raises(cb.InputError, match="cases="):
        teach.check_function(abs, cases)
