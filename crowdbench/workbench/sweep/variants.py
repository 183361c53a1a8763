"""The variants of an experiment: each method with each point of the grid that applies to it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.options import (
    get_keyword_parameters,
    resolve_options,
    serialize_option,
    validate_options,
)
from crowdbench.core.stages import FunctionRegistry
from crowdbench.workbench.fingerprints import compute_fingerprint
from crowdbench.workbench.sweep.experiment import Experiment, format_label

MAX_GRID_POINTS = 10_000


@dataclass(frozen=True)
class Variant:
    """A method with all its options.

    Parameters
    ----------
    name
        The method's label, followed by the grid's values.
    method_label
        The method's label in the experiment.
    grid_values
        The values of the grid that apply to the method.
    function, options
        The method and its resolved options.
    read_options
        The reader's options, with the grid's values applied.
    is_unmodified
        Whether the grid's values equal those that the method has without a grid.
    """

    name: str
    method_label: str
    grid_values: dict[str, Any]
    function: Callable[..., Any]
    options: dict[str, Any]
    read_options: dict[str, Any]
    is_unmodified: bool


def list_conditions(experiment: Experiment) -> list[dict[str, Any]]:
    """Return the grid's combinations of ``data.`` values. Variants are compared within each."""
    conditions = (_select_prefixed(point, "data.") for point in _iterate_grid(experiment))
    return list({repr(condition): condition for condition in conditions}.values())


def list_variants(experiment: Experiment, methods: FunctionRegistry) -> list[Variant]:
    """Return all variants, validated. A key of the grid applies to the `methods` that have it."""
    variants: dict[str, Variant] = {}
    valid_keys: set[str] = set()
    for label, entry in experiment.methods.items():
        overrides = dict(entry)
        function = methods.resolve("method", overrides.pop("method"))
        parameter_names = get_keyword_parameters(function).keys()
        for point in _iterate_grid(experiment):
            method_values = {key: value for key, value in point.items() if key in parameter_names}
            _, options = methods.resolve_method(function, overrides | method_values)
            applicable_keys = parameter_names | _list_stage_keys(options)
            valid_keys |= applicable_keys
            grid_values = {
                key: value
                for key, value in point.items()
                if key in applicable_keys or key.startswith("read.")
            }
            options = _apply_stage_values(options, grid_values)
            read_values = _select_prefixed(grid_values, "read.")
            name = ", ".join([label, *(f"{k}={format_label(v)}" for k, v in grid_values.items())])
            if name in variants and not _are_equal(variants[name].grid_values, grid_values):
                raise InputError(f"grid: two variants are both called {name!r}. Rename a function.")
            base_options = resolve_options(function, overrides)
            is_same_method = serialize_option(options) == serialize_option(base_options)
            variants[name] = Variant(
                name,
                label,
                grid_values,
                function,
                options,
                experiment.read | read_values,
                is_unmodified=is_same_method and not read_values,
            )
    for key in (key for subgrid in experiment.grid for key in subgrid):
        if key not in valid_keys and not key.startswith(("data.", "read.")):
            raise make_unknown_name_error("key of the grid", key, valid_keys)
    return list(variants.values())


def select_baseline(experiment: Experiment, variants: list[Variant]) -> str:
    """Return the name of the baseline variant.

    A method's label stands for its unmodified variant, or else for its first. The default is the
    first method.
    """
    baseline = experiment.baseline or variants[0].method_label
    method_variants = [variant for variant in variants if variant.method_label == baseline]
    candidates = [variant for variant in variants if variant.name == baseline]
    candidates += [variant for variant in method_variants if variant.is_unmodified]
    candidates += method_variants
    if not candidates:
        raise make_unknown_name_error("baseline", baseline, [variant.name for variant in variants])
    return candidates[0].name


def _are_equal(first: Any, second: Any) -> bool:
    first_hash, second_hash = (
        compute_fingerprint(v, lambda p: str(id(p))) for v in (first, second)
    )
    return first_hash == second_hash


def _iterate_grid(experiment: Experiment) -> Iterator[dict[str, Any]]:
    for subgrid in experiment.grid or [{}]:
        point_count = prod(map(len, subgrid.values()))
        if point_count > MAX_GRID_POINTS:
            raise InputError(
                f"The grid has {point_count:,} points; the limit is {MAX_GRID_POINTS:,}."
            )
        for values in product(*subgrid.values()):
            yield dict(zip(subgrid, values, strict=True))


def _select_prefixed(point: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {
        key.removeprefix(prefix): value for key, value in point.items() if key.startswith(prefix)
    }


def _list_stage_keys(options: Mapping[str, Any]) -> set[str]:
    """Return the grid keys, such as ``stability.cutoff``, of the stages' own parameters."""
    return {
        f"{stage_name}.{name}"
        for stage_name, stage in options.items()
        if callable(stage)
        for name, parameter in get_keyword_parameters(stage).items()
        if parameter.kind is parameter.KEYWORD_ONLY or parameter.default is not parameter.empty
    }


def _apply_stage_values(options: dict[str, Any], grid_values: Mapping[str, Any]) -> dict[str, Any]:
    """Fix the stages' own parameters that `grid_values` sets, as with ``stability.cutoff``."""
    for stage_name, stage in options.items():
        if stage_values := _select_prefixed(grid_values, f"{stage_name}."):
            options[stage_name] = partial(stage, **validate_options(stage, stage_values))
    return options
