"""Multiverse analysis: one estimate for each combination of the choices that a paper leaves open.

References
----------
Steegen et al. (2016), Increasing Transparency Through a Multiverse Analysis.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.options import Count, validate_value
from crowdbench.evaluate.intervals import Estimate, bootstrap
from crowdbench.evaluate.validation import check_callable
from crowdbench.workbench.sweep.experiment import format_label, read_experiment
from crowdbench.workbench.sweep.result import Sweep
from crowdbench.workbench.sweep.runner import run_experiment
from crowdbench.workbench.sweep.variants import MAX_GRID_POINTS

RESAMPLE_COUNT = 1000  # as in a sweep's summary
SAMPLE_START_COUNT = 20  # chosen
EXCHANGE_PASS_COUNT = 3  # chosen

type Choices = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Multiverse:
    """The result of `run_multiverse`.

    Parameters
    ----------
    specifications
        The value of each choice, by its label, for each sweep.
    sweeps
        The sweep of each specification. The first has the first value of every choice.
    """

    specifications: list[dict[str, str]]
    sweeps: list[Sweep]

    def estimate(self, function: Callable[..., Any], /, **choices: Sequence[Any]) -> pd.DataFrame:
        """Estimate a quantity in each sweep, for each combination of further choices.

        Parameters
        ----------
        function
            Receives a `Sweep`, and one value of each of `choices` by keyword. It returns the same
            as the function of `estimate_specifications`.
        **choices
            The values of each choice of the analysis, which needs no new run.

        Returns
        -------
        pandas.DataFrame
            A row for each specification: a column for each choice, and ``value, low, high``.
        """
        check_callable("function", function)
        tables = []
        for specification, sweep in zip(self.specifications, self.sweeps, strict=True):
            estimates = estimate_specifications(partial(function, sweep), **choices)
            tables.append(pd.DataFrame(specification | dict(estimates)))
        return pd.concat(tables, ignore_index=True)


def run_multiverse(
    experiment: Mapping[str, Any],
    choices: Choices,
    *,
    labels: Mapping[str, str] | None = None,
    sample: Count | None = None,
    jobs: int = 1,
) -> Multiverse:
    """Run an experiment once for each combination of some options.

    Parameters
    ----------
    experiment
        The keys of an experiment, as for `run_experiment`. Its own grid is part of every sweep.
    choices
        The values of each choice. Its key is a key of a grid, such as ``"data.noise"``.
    labels
        The name of a choice in the results, by its key. The default is the key.
    sample
        The number of combinations to run. The default is all. The sample is deterministic, and
        balances the values and the pairs of values.
    jobs
        The number of processes; -1 is one for each core.

    Returns
    -------
    Multiverse
        The specifications and their sweeps. If any run fails, `InputError` is raised instead,
        because dropping it would bias the analysis.

    Examples
    --------
    >>> import crowdbench as cb
    >>> experiment = {"data": {"source": "sdp", "frames": 2}, "methods": ["order"], "seeds": 2}
    >>> multiverse = cb.run_multiverse(experiment, {"data.noise": [0, 0.3]})
    >>> multiverse.estimate(lambda sweep: sweep.runs["collectiveness"]).columns.tolist()
    ['data.noise', 'value', 'low', 'high']
    """
    experiment = validate_value("experiment", experiment, Mapping[str, Any])
    sample = validate_value("sample", sample, Count | None)
    labels = validate_value("labels", labels or {}, dict[str, str])
    combinations = list_combinations(choices, sample)
    subgrids = read_experiment(experiment).grid or [{}]
    for key in labels.keys() - choices.keys():
        raise make_unknown_name_error("choice", key, choices)
    for key in choices.keys() & set().union(*subgrids):
        raise InputError(f"{key!r} is both a key of choices and of the experiment's grid.")

    specifications = []
    sweeps = []
    for combination in combinations:
        specification = {labels.get(k, k): format_label(v) for k, v in combination.items()}
        fixed_values = {key: [value] for key, value in combination.items()}
        grid = [subgrid | fixed_values for subgrid in subgrids]
        sweep = run_experiment({**experiment, "grid": grid}, jobs=jobs)
        for error_message in sweep.failures["error"]:
            raise InputError(f"A run of the specification {specification} failed: {error_message}")
        specifications.append(specification)
        sweeps.append(sweep)
    return Multiverse(specifications, sweeps)


def estimate_specifications(
    function: Callable[..., Any], /, **choices: Sequence[Any]
) -> pd.DataFrame:
    """Estimate a quantity for each combination of some choices.

    Parameters
    ----------
    function
        Receives one value of each of `choices` by keyword. It returns an `Estimate`, a number that
        is deterministic, or a value for each independent unit, whose mean is then bootstrapped.
    **choices
        The values of each choice.

    Returns
    -------
    pandas.DataFrame
        A row for each specification: a column of text for each choice, named with spaces for
        underscores, and ``value, low, high``.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.estimate_specifications(lambda side_length: side_length**2, side_length=[2, 3])
      side length  value  low  high
    0           2    4.0  4.0   4.0
    1           3    9.0  9.0   9.0
    """
    check_callable("function", function)
    for name in choices.keys() & set(Estimate._fields):
        raise InputError(f"A choice cannot be named {name!r}, which is a column of the result.")
    rows = []
    for combination in list_combinations(choices):
        specification = {k.replace("_", " "): format_label(v) for k, v in combination.items()}
        rows.append(specification | _convert_to_estimate(function(**combination))._asdict())
    return pd.DataFrame(rows)


def list_combinations(choices: Choices, sample: int | None = None) -> list[dict[str, Any]]:
    """Return all combinations of the values of `choices`, or a balanced `sample` of that size."""
    choices = validate_value("choices", choices, dict[str, list[Any]])
    for name, values in choices.items():
        if not values or len(set(map(format_label, values))) < len(values):
            raise InputError(f"The choice {name!r} needs at least one value, and no duplicate.")
    value_counts = [len(values) for values in choices.values()]
    combination_count = prod(value_counts)
    if combination_count > MAX_GRID_POINTS:
        raise InputError(
            f"choices has {combination_count:,} combinations; the limit is {MAX_GRID_POINTS:,}."
        )
    combinations = [dict(zip(choices, row, strict=True)) for row in product(*choices.values())]
    if sample is None or sample >= combination_count:
        return combinations
    value_indices = np.array(list(np.ndindex(*value_counts)))
    return [combinations[index] for index in _select_balanced_rows(value_indices, sample)]


def _select_balanced_rows(value_indices: np.ndarray, sample: int) -> list[int]:
    """Select `sample` rows, with row 0, that form a nearly orthogonal array.

    Two rows cost m², where m sums the value counts of the columns in which they agree. The total
    cost is minimised by exchanging one row at a time, from several starts.
    """
    value_counts = value_indices.max(axis=0) + 1
    rng = np.random.default_rng(0)

    def compute_costs(rows: np.ndarray) -> np.ndarray:
        """Return the cost of adding each row to `rows`."""
        similarities = (value_indices[:, None] == value_indices[rows]) @ value_counts
        return np.square(similarities).sum(axis=1, dtype=float)

    designs = []
    for _ in range(SAMPLE_START_COUNT):
        rows = np.r_[0, 1 + rng.choice(len(value_indices) - 1, sample - 1, replace=False)]
        for index in list(range(1, sample)) * EXCHANGE_PASS_COUNT:
            other_rows = np.delete(rows, index)
            costs = compute_costs(other_rows)
            costs[other_rows] = np.inf
            rows[index] = costs.argmin()
        designs.append((compute_costs(rows)[rows].sum(), sorted(rows.tolist())))
    _, best_rows = min(designs)
    return best_rows


def _convert_to_estimate(result: Any) -> Estimate:
    if isinstance(result, Estimate):
        return result
    if isinstance(result, int | float | np.number):
        return Estimate(float(result), float(result), float(result))
    return bootstrap(result, resamples=RESAMPLE_COUNT)
