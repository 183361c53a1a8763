"""Validation of a whole experiment before anything runs."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import crowdbench as cb
from crowdbench.core.errors import InputError
from crowdbench.core.options import check_call, get_signature, validate_options
from crowdbench.workbench.families import Family, get_family
from crowdbench.workbench.sweep.experiment import MAX_RUN_COUNT, Experiment
from crowdbench.workbench.sweep.inputs import (
    Input,
    list_inputs,
    resolve_exported_function,
    resolve_source,
)
from crowdbench.workbench.sweep.variants import Variant, list_variants, select_baseline

MIN_NAME_SIMILARITY = 0.8  # a misspelt method still selects its family, whose error suggests it
RESERVED_COLUMNS = {"variant", "method", "note", "error"}


@dataclass(frozen=True)
class Plan:
    """A validated experiment, with its functions resolved and its inputs listed."""

    experiment: Experiment
    family_name: str
    source: Callable[..., Any] | None
    inputs: list[Input]
    variants: list[Variant]
    baseline: str
    metrics: dict[str, Callable[..., Any]]
    across_metrics: dict[str, Callable[..., Any]]


def make_plan(experiment: Experiment) -> Plan:
    """Resolve and validate `experiment`, with paths relative to the working directory."""
    source = resolve_source(experiment)
    family_name = experiment.task or _infer_family(experiment, source)
    family = get_family(family_name)
    variants = list_variants(experiment, family.methods)
    baseline = select_baseline(experiment, variants)
    metrics = _resolve_metrics(experiment.metrics or family.default_metrics)
    across_metrics = _resolve_metrics(experiment.across)
    inputs = list_inputs(experiment, source, family.expand_path)

    run_count = len(inputs) * len(variants)
    if run_count > MAX_RUN_COUNT:
        raise InputError(f"It has {run_count:,} runs; the limit is {MAX_RUN_COUNT:,}.")
    _check_read_options(family, inputs, variants)
    if family_name == "collectiveness" and all(isinstance(item.data, partial) for item in inputs):
        _check_options_without_video(variants)
    column_names = RESERVED_COLUMNS.union(inputs[0].columns, *(v.grid_values for v in variants))
    for name in column_names & metrics.keys():
        raise InputError(f"metrics: {name!r} is also the name of a column. Use another label.")
    return Plan(
        experiment, family_name, source, inputs, variants, baseline, metrics, across_metrics
    )


def _resolve_metrics(entries: dict[str, Any]) -> dict[str, Callable[..., Any]]:
    metrics = {
        label: resolve_exported_function("metric", entry, cb.evaluate)
        for label, entry in entries.items()
    }
    for metric in metrics.values():
        check_call(metric, 1, {})
    return metrics


def _infer_family(experiment: Experiment, source: Callable[..., Any] | None) -> str:
    """Select the family by the methods' names, or else by the type of the data."""
    method_names = [
        e["method"] for e in experiment.methods.values() if isinstance(e["method"], str)
    ]
    for family_name in ("collectiveness", "groups", "track_groups"):
        builtin_names = get_family(family_name).methods.functions
        for name in method_names:
            if get_close_matches(name, builtin_names, cutoff=MIN_NAME_SIMILARITY):
                return family_name
    return_annotation = get_signature(source).return_annotation if source else None
    is_recording = isinstance(experiment.data, cb.Recording) or "Recording" in str(
        return_annotation
    )
    return "groups" if is_recording else "collectiveness"


def _check_read_options(family: Family, inputs: list[Input], variants: list[Variant]) -> None:
    readers = {family.get_reader(item.data) for item in inputs if isinstance(item.data, Path)}
    for item in inputs:
        if item.read_options and not isinstance(item.data, Path):
            raise InputError(f"data: {item.columns['input']} has read options, but is not a file.")
    for variant in variants:
        if variant.read_options and not readers:
            name = next(iter(variant.read_options))
            raise InputError(f"read: {name} has no effect, because the data is not in files.")
        for reader in readers:
            validate_options(reader, variant.read_options)


def _check_options_without_video(variants: list[Variant]) -> None:
    from crowdbench.motion.methods import check_selection_options, rts

    for variant in variants:
        if variant.function is rts:
            check_selection_options(**variant.options)
