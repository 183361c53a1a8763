"""A worker's task in a sweep: load one input, and compute some runs on it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, format_error
from crowdbench.io.cache import store_value
from crowdbench.workbench.families import get_family, load_input
from crowdbench.workbench.fingerprints import compute_fingerprint, hash_path, is_builtin
from crowdbench.workbench.sweep.inputs import Input
from crowdbench.workbench.sweep.keys import CacheKey
from crowdbench.workbench.sweep.variants import Variant

#: For each key, either ``error``, or ``value`` with ``simulated`` and ``note``.
Outcomes = dict[CacheKey, dict[str, Any]]


class Run(NamedTuple):
    """A variant, and the metrics to compute from its result."""

    variant: Variant
    metrics: dict[CacheKey, Callable[..., Any]]

    def make_failure(self, error_message: str) -> Outcomes:
        """Return the outcomes of this run if it fails with `error_message`."""
        return {key: {"error": error_message} for key in self.metrics}


@dataclass(frozen=True)
class SweepTask:
    """Some runs on one input, whose content had `input_checksum` when the sweep was planned."""

    family_name: str
    input: Input
    input_checksum: str
    runs: list[Run]

    @property
    def name(self) -> str:
        """The input, its seed, and the variant if there is only one."""
        columns = self.input.columns
        name = (
            f"{columns['input']}, seed {columns['seed']}" if "seed" in columns else columns["input"]
        )
        return f"{self.runs[0].variant.name} on {name}" if len(self.runs) == 1 else name

    def run(self) -> list[Outcomes]:
        """Compute each run, and store its values in the cache at once. Errors are not stored."""
        loaded_data: dict[str, Any] = {}  # of the latest read options only, to limit memory
        all_outcomes = []
        for run in self.runs:
            try:
                read_key = compute_fingerprint(run.variant.read_options)
                if read_key not in loaded_data:
                    loaded_data = {read_key: self._load_data(run.variant.read_options)}
                outcomes = self._compute_run(run, loaded_data[read_key])
            except (Exception, SystemExit) as error:  # an input or a plug-in must not end the sweep
                outcomes = run.make_failure(format_error(error))
            store_outcomes(outcomes)
            all_outcomes.append(outcomes)
        return all_outcomes

    def make_failure(self, error_message: str) -> list[Outcomes]:
        """Return the outcomes of all runs if they fail with `error_message`."""
        return [run.make_failure(error_message) for run in self.runs]

    def split(self) -> list[Self]:
        """Return a task for each run."""
        return [replace(self, runs=[run]) for run in self.runs]

    def _load_data(self, read_options: dict[str, Any]) -> Any:
        data = self.input.data
        if not isinstance(data, Path):
            return data() if isinstance(data, partial) else data
        read_options = read_options | self.input.read_options
        loaded = load_input(get_family(self.family_name).get_reader(data), data, read_options)
        if hash_path(data) != self.input_checksum:
            raise InputError(f"{data}: it has changed since the sweep started.")
        return loaded

    def _compute_run(self, run: Run, data: Any) -> Outcomes:
        apply_method = get_family(self.family_name).apply_method
        options = _copy_containers(run.variant.options)
        result = apply_method(data, method=run.variant.function, **options)
        metadata = {"simulated": data.simulated, "note": getattr(result, "reason", None)}
        return {
            key: {"value": _evaluate_metric(metric, result), **metadata}
            for key, metric in run.metrics.items()
        }


def store_outcomes(outcomes: Outcomes) -> None:
    """Store those `outcomes` that have a value."""
    for key, outcome in outcomes.items():
        if "value" in outcome:
            store_value(*key, outcome)


def _copy_containers(values: dict[str, Any]) -> dict[str, Any]:
    """Copy the mutable `values`, so that a plug-in that modifies one affects no other run."""
    containers = (pd.DataFrame, np.ndarray, list, dict, set)
    return {k: v.copy() if isinstance(v, containers) else v for k, v in values.items()}


def _evaluate_metric(metric: Callable[..., Any], result: Any) -> float | pd.DataFrame:
    if not is_builtin(getattr(metric, "func", metric)):
        result = copy.copy(result)
        vars(result).update(_copy_containers(vars(result)))
    value = metric(result)
    if isinstance(value, pd.DataFrame):
        return value
    if not isinstance(value, int | float | np.number | np.bool_):
        type_name = type(value).__name__
        raise InputError(f"A metric must return a number or a DataFrame, not {type_name}.")
    return float(value)
