"""Each variant's mean and its difference from the baseline, with paired bootstrap intervals."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import crowdbench as cb

VALUE_COLUMNS = ["value", "low", "high"]
DIFFERENCE_COLUMNS = ["difference", "difference_low", "difference_high"]
NO_ESTIMATE = (np.nan, np.nan, np.nan)


def get_sampling_unit(runs: pd.DataFrame) -> str:
    """Return the column of `runs` whose values are independent, and so are resampled."""
    if "scene" in runs:
        return "scene"
    return "seed" if "seed" in runs and runs["seed"].nunique() > 1 else "input"


def get_condition_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of `table` that hold the grid's ``data.`` values."""
    return [name for name in table if name.startswith("data.")]


def find_scored_runs(runs: pd.DataFrame, metric_names: list[str]) -> pd.Series:
    """Return a mask of the `runs` that have a value for any of `metric_names`."""
    return runs[metric_names].notna().any(axis=1) if metric_names else runs["error"] == ""


def summarize_runs(
    runs: pd.DataFrame,
    baseline: str,
    metric_names: list[str],
    across_metrics: Mapping[str, Callable[..., float]],
) -> pd.DataFrame:
    """Return a row for each condition, metric and variant.

    A difference uses only the runs in which both the variant and the `baseline` have a value.
    `across_metrics` also receive the runs without a score, which they may count as errors.
    """
    condition_columns = get_condition_columns(runs)
    runs = runs.assign(scene=runs[get_sampling_unit(runs)])
    statistics: list[tuple[str, Callable[..., float], str | None]] = [
        *((name, partial(_compute_mean, name), name) for name in metric_names),
        *((name, metric, None) for name, metric in across_metrics.items()),
    ]
    rows = []
    for _, block in runs.groupby(
        condition_columns or np.zeros(len(runs)), sort=False, dropna=False
    ):
        condition = {name: block[name].iloc[0] for name in condition_columns}
        tables = {
            variant: table.reset_index(drop=True)
            for variant, table in block.groupby("variant", sort=False)
        }
        for metric_name, statistic, column in statistics:
            for variant, table in tables.items():
                is_usable = _find_usable_runs(table, column)
                is_paired = is_usable & _find_usable_runs(tables[baseline], column)
                value = _compute_estimate(statistic, table[is_usable])
                difference = NO_ESTIMATE
                if variant != baseline:
                    baseline_runs = tables[baseline][is_paired]
                    difference = _compute_estimate(statistic, table[is_paired], baseline_runs)
                run_count = int((is_usable & find_scored_runs(table, metric_names)).sum())
                rows.append(
                    [*condition.values(), metric_name, variant, run_count, *value, *difference]
                )
    column_names = [*condition_columns, "metric", "variant", "runs"]
    return pd.DataFrame(rows, columns=column_names + VALUE_COLUMNS + DIFFERENCE_COLUMNS)


def format_summary(summary: pd.DataFrame) -> pd.DataFrame:
    """Return `summary` with each estimate as text, its interval in brackets."""
    values = summary[VALUE_COLUMNS].to_numpy(float)
    differences = summary[DIFFERENCE_COLUMNS].to_numpy(float)
    text_columns = {
        "value [95 % interval]": [_format_estimate(*row) for row in values],
        "minus baseline [95 % interval]": [_format_estimate(*row, sign="+") for row in differences],
    }
    return summary.drop(columns=VALUE_COLUMNS + DIFFERENCE_COLUMNS).assign(**text_columns)


def _format_estimate(value: float, low: float, high: float, *, sign: str = "") -> str:
    if np.isnan(value):
        return ""
    digit_count = 5 if 0 < abs(value) < 0.001 and not sign else 3
    spec = f"{sign}.{digit_count}f"
    return f"{value:{spec}}" if np.isnan(low) else f"{value:{spec}} [{low:{spec}}, {high:{spec}}]"


def _find_usable_runs(table: pd.DataFrame, column: str | None) -> pd.Series:
    return table["error"] == "" if column is None else table[column].notna()


def _compute_mean(column: str, table: Any) -> float:
    return float(table[column].mean())


def _compute_estimate(
    statistic: Callable[..., float], table: pd.DataFrame, minus: pd.DataFrame | None = None
) -> tuple[float, float, float]:
    return cb.evaluate.over_scenes(statistic, table, minus=minus) if len(table) else NO_ESTIMATE
