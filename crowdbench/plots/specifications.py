"""Specification curves: the estimates of a multiverse analysis, above the choices behind them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from crowdbench.core.errors import InputError
from crowdbench.core.tables import check_columns
from crowdbench.plots.style import GREY, panels
from crowdbench.plots.text import literal

ESTIMATE_COLUMNS = ["value", "low", "high"]
# Each outcome's colour and marker. No method has these colours.
OUTCOME_STYLES = {"holds": ("#1B7837", "o"), "undecided": (GREY, "s"), "fails": ("#762A83", "x")}

# Chosen for legibility.
CURVE_HEIGHT_IN = 2.6
ROW_HEIGHT_IN = 0.19
PANEL_WIDTH_IN = 4.2
LABEL_WIDTH_IN = 2.6
STRIPE_COLOUR = "#F0F0F0"
ACCEPTED_COLOUR = "#E3F1E1"


def plot_specification_curves(
    curves: Mapping[str, pd.DataFrame], bounds: Mapping[str, tuple[float, float]] | None = None
) -> Figure:
    """Plot the sorted estimates of each curve, and below each the values of its choices.

    Parameters
    ----------
    curves
        For each title, a table with a column for each choice and ``value, low, high``, as
        `crowdbench.estimate_specifications` returns it. A column ``outcome`` of "holds", "fails"
        or "undecided" sets the colours.
    bounds
        For some titles, the range of values to shade as accepted. A bound may be infinite.

    Returns
    -------
    matplotlib.figure.Figure
        A column of two panels for each curve.
    """
    if not isinstance(curves, Mapping) or not curves:
        raise InputError(f"curves={curves!r} must map at least one title to its table.")
    for title, curve in curves.items():
        check_columns(curve, ESTIMATE_COLUMNS, f"curves[{title!r}]")
    choices = pd.concat(curves).drop(columns=[*ESTIMATE_COLUMNS, "outcome"], errors="ignore")
    rows = [(name, value) for name in choices for value in choices[name].dropna().unique()]
    heights = [CURVE_HEIGHT_IN, ROW_HEIGHT_IN * (len(rows) + 2)]
    size = (PANEL_WIDTH_IN + LABEL_WIDTH_IN / len(curves), sum(heights) / 2)
    figure, axes = panels(2, len(curves), size=size, height_ratios=heights, squeeze=False)

    for (curve_ax, choice_ax), (title, curve) in zip(axes.T, curves.items(), strict=True):
        sorted_curve = curve.sort_values("value", ignore_index=True)
        _plot_curve(curve_ax, choice_ax, sorted_curve, rows)
        curve_ax.set_title("\n".join(map(literal, title.splitlines())), fontsize="medium")
        if bounds and title in bounds:
            _shade_range(curve_ax, bounds[title])
    axes[0, 0].set_ylabel("Estimate, 95 % interval")
    labels = [literal(f"{name}: {value}") for name, value in rows]
    axes[1, 0].set_yticks(range(len(rows)), labels, fontsize="small")
    if any("outcome" in curve for curve in curves.values()):
        handles = [
            Line2D([], [], color=colour, marker=marker, linestyle="", label=outcome.capitalize())
            for outcome, (colour, marker) in OUTCOME_STYLES.items()
        ]
        figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))
    return figure


def _plot_curve(
    curve_ax: Axes, choice_ax: Axes, curve: pd.DataFrame, rows: list[tuple[str, str]]
) -> None:
    """Plot the sorted `curve`, and mark which of `rows`, each a choice and value, apply to it."""
    outcomes = curve.get("outcome", np.full(len(curve), "undecided"))
    names = list(dict.fromkeys(name for name, _ in rows))
    for outcome, part in curve.groupby(outcomes):
        colour, marker = OUTCOME_STYLES[str(outcome)]
        curve_ax.vlines(part.index, part["low"], part["high"], color=colour, linewidth=1)
        curve_ax.scatter(part.index, part["value"], s=20, color=colour, marker=marker)
        part_choices = part.reindex(columns=names)
        is_used = [part_choices[name] == value for name, value in rows]
        y, columns = np.nonzero(np.reshape(is_used, (len(rows), len(part))))
        choice_ax.scatter(part.index[columns], y, s=14, color=colour, marker=marker)
    for striped_name in names[::2]:
        indices = [index for index, (name, _) in enumerate(rows) if name == striped_name]
        choice_ax.axhspan(indices[0] - 0.5, indices[-1] + 0.5, color=STRIPE_COLOUR, zorder=0)
    limits = (-1, len(curve))
    curve_ax.set(xlim=limits, xticks=[])
    choice_ax.set(xlim=limits, xticks=[], ylim=(max(len(rows), 1) - 0.5, -0.5), yticks=[])
    choice_ax.set_xlabel(f"{len(curve)} specifications, sorted by estimate")


def _shade_range(ax: Axes, bounds: tuple[float, float]) -> None:
    for bound in filter(np.isfinite, bounds):
        ax.axhline(bound, color="black", linewidth=0.8)
    limits = ax.get_ylim()
    ax.axhspan(*np.clip(bounds, *limits), color=ACCEPTED_COLOUR, zorder=0)
    ax.set_ylim(limits)
