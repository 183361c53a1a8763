"""Binding of a method's parameters to its stages."""

from functools import partial
from typing import Annotated, Any

import pytest

import crowdbench as cb
from crowdbench.core.stages import FunctionRegistry, bind_stage_parameters


def scale(value, *, factor):
    return value * factor


@bind_stage_parameters
def apply_stage(
    value, *, factor: int = 2, offset: int = 1, stage: Annotated[Any, FunctionRegistry()] = scale
):
    return stage(value, context=7)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 20),
        ({"factor": "3"}, 30),
        ({"stage": lambda value, offset: value + offset}, 11),
        ({"stage": lambda factor: factor}, 10),  # an input with a parameter's name stays an input
        ({"stage": lambda value, *, context: context}, 7),
        ({"stage": partial(scale, factor=5), "factor": 3}, 50),
        ({"stage": {"function": scale, "factor": 4}}, 40),
    ],
)
def test_stage_receives_the_parameters_that_it_names(options, expected):
    assert apply_stage(10, **options) == expected


@pytest.mark.parametrize("stage", [lambda: 0, lambda value, *, undefined: 0])
def test_stage_with_another_signature_raises_input_error(stage):
    with pytest.raises(cb.InputError, match="Cannot call"):
        apply_stage(10, stage=stage)
