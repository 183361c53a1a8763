"""The figure of a sweep's summary."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crowdbench.plots.style import COLOURS, assign_method_colours, panels, stamp
from crowdbench.plots.text import literal

MARKERS = "osD^vP*X"
VALUE_COLUMNS = ["value", "low", "high"]
DIFFERENCE_COLUMNS = ["difference", "difference_low", "difference_high"]

# Chosen for legibility.
MARGIN_HEIGHT_IN = 1.2
VARIANT_HEIGHT_IN = 0.16
CONDITION_HEIGHT_IN = 0.1
MAX_HEIGHT_IN = 60
ROW_FILL_RATIO = 0.7  # the part of a variant's row that its conditions occupy


def plot_sweep(rows: pd.DataFrame, conditions: list[str], record: Mapping[str, Any]) -> Figure:
    """Return a forest plot of one metric: values and paired differences with 95 % intervals.

    `rows` are the metric's rows of the summary, and `conditions` the names of its grid columns.
    `record` has the sweep's ``name``, ``baseline`` and ``data``.
    """
    variants = pd.Index(rows["variant"].unique())
    rows_by_condition = rows.groupby(conditions or np.zeros(len(rows)), sort=False, dropna=False)
    condition_count = len(rows_by_condition)
    row_height = VARIANT_HEIGHT_IN + CONDITION_HEIGHT_IN * condition_count
    height = min(MARGIN_HEIGHT_IN + len(variants) * row_height, MAX_HEIGHT_IN)
    figure, (value_ax, difference_ax) = panels(1, 2, size=(4.6, height), sharey=True)

    for condition_index, (_, condition_rows) in enumerate(rows_by_condition):
        row_offset = ROW_FILL_RATIO * ((condition_index + 0.5) / condition_count - 0.5)
        y = variants.get_indexer(condition_rows["variant"]) + row_offset
        marker = MARKERS[condition_index % len(MARKERS)]
        label = literal(", ".join(f"{name}={condition_rows[name].iloc[0]}" for name in conditions))
        if conditions:
            colours = [COLOURS[condition_index % len(COLOURS)]]
        else:
            methods = [variant.partition(", ")[0] for variant in condition_rows["variant"]]
            colours = list(map(assign_method_colours(methods).__getitem__, methods))
        for ax, columns in ((value_ax, VALUE_COLUMNS), (difference_ax, DIFFERENCE_COLUMNS)):
            _plot_intervals(ax, condition_rows[columns], y, marker, colours, label)

    metric = literal(rows["metric"].iloc[0])
    value_ax.set_yticks(range(len(variants)), [literal(variant) for variant in variants])
    value_ax.set(xlabel=f"{metric}, with its 95 % interval", ylim=(len(variants) - 0.5, -0.5))
    difference_ax.axvline(0, color="black", linewidth=0.8)
    difference_ax.set_xlabel(literal(f"Paired difference from {record['baseline']}"))
    if conditions:
        figure.legend(*value_ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    stamp(figure, record["data"], record["name"])
    return figure


def _plot_intervals(
    ax: Axes, intervals: pd.DataFrame, y: np.ndarray, marker: str, colours: list[str], label: str
) -> None:
    """Plot `intervals`, whose three columns are the estimate and its lower and upper bounds."""
    estimate, lower, upper = (intervals[name] for name in intervals)
    ax.scatter(estimate, y, s=25, color=colours, marker=marker, label=label, zorder=2)
    ax.hlines(y, lower, upper, color=colours)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="y", color="#eeeeee")
