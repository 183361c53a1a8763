"""Plots of the agreement between scores and the rated levels of clips."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from crowdbench.core.errors import InputError
from crowdbench.core.labels import LEVELS
from crowdbench.core.tables import check_columns
from crowdbench.plots.style import assign_method_colours
from crowdbench.plots.text import literal

LINE_STYLES = ["-", "--", "-.", ":"]
MARKERS = "os^Dv"
METRIC_NAMES = ["Precision", "Recall", "F"]

# Chosen for legibility.
BAR_GROUP_WIDTH = 0.84  # in units of the x-axis
BAR_LABEL_Y = 0.02
BAR_LABEL_STYLE: dict[str, Any] = {
    "ha": "center",
    "va": "bottom",
    "rotation": 90,
    "bbox": {"facecolor": "white", "linewidth": 0, "pad": 1.5},
}
STRIP_GROUP_WIDTH = 0.8
STRIP_FILL_RATIO = 0.7  # the part of a variant's strip that its markers occupy


def plot_class_curves(axes: Sequence[Axes], curves: pd.DataFrame) -> None:
    """Plot each variant's precision-recall curve for each of the three levels.

    Parameters
    ----------
    axes
        Three axes, for the levels low, medium and high.
    curves
        ``variant, class, recall, precision``, as `crowdbench.evaluate.compute_class_curves`
        returns it.
    """
    if np.shape(np.asarray(axes)) != (len(LEVELS),):
        raise InputError(f"axes must contain {len(LEVELS)} axes, got {axes!r}.")
    check_columns(curves, ["variant", "class", "recall", "precision"], "curves")
    colours = assign_method_colours(curves["variant"])
    for level, ax in zip(LEVELS, axes, strict=True):
        for name, line_style in zip(colours, cycle(LINE_STYLES)):
            curve = curves[(curves["variant"] == name) & (curves["class"] == level)]
            style: dict[str, Any] = {"linestyle": line_style, "color": colours[name]}
            ax.step(curve["recall"], curve["precision"], label=literal(name), **style)
        ax.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.03))
    axes[0].legend(loc="lower left", fontsize="small")


def plot_prf_bars(
    ax: Axes,
    variants: Mapping[str, ArrayLike],
    *,
    printed: Mapping[str, Sequence[float]] | None = None,
) -> None:
    """Plot each variant's precision, recall and F-measure as labelled bars.

    Parameters
    ----------
    ax
        The axes to draw on.
    variants
        The three values of each variant, by name. For error bars, three rows of
        ``value, low, high``.
    printed
        The three values that a paper prints for some variants. They are drawn as diamonds.
    """
    _check_variants(variants)
    colours = assign_method_colours(variants)
    bar_width = BAR_GROUP_WIDTH / len(variants)
    metric_positions = np.arange(len(METRIC_NAMES))
    printed_points: list[tuple[float, float]] = []
    for variant_index, (name, estimates) in enumerate(variants.items()):
        if np.shape(estimates) not in ((3,), (3, 3)):
            raise InputError(
                f"variants[{name!r}] must have shape (3,) or (3, 3), got {np.shape(estimates)}."
            )
        values, *bounds = np.atleast_2d(np.transpose(np.asarray(estimates, float)))
        x = metric_positions - BAR_GROUP_WIDTH / 2 + (variant_index + 0.5) * bar_width
        ax.bar(x, values, bar_width, color=colours[name], label=literal(name))
        if bounds:
            ax.vlines(x, *bounds, color="black", linewidth=1.2)
        for position, value in zip(x, values, strict=True):
            ax.text(position, BAR_LABEL_Y, f"{value:.2f}", **BAR_LABEL_STYLE)
        if printed and name in printed:
            printed_points += zip(x, printed[name], strict=True)
    if printed_points:
        ax.plot(*np.transpose(printed_points), "D", color="black", mfc="white", label="Paper")
    ax.set_xticks(metric_positions, METRIC_NAMES)
    ax.set(ylabel="Mean over thresholds", ylim=(0, 1.03))


def plot_scores_by_level(ax: Axes, variants: Mapping[str, pd.DataFrame]) -> None:
    """Plot each clip's score against its level, with a strip for each variant.

    Parameters
    ----------
    ax
        The axes to draw on.
    variants
        For each variant's name, a table with each clip's ``level`` and ``collectiveness``.
    """
    _check_variants(variants)
    colours = assign_method_colours(variants)
    strip_width = STRIP_GROUP_WIDTH / len(variants)
    for variant_index, (name, clips) in enumerate(variants.items()):
        check_columns(clips, ["level", "collectiveness"], f"variants[{name!r}]")
        scores_by_level = clips.groupby("level")["collectiveness"]
        relative_ranks = (scores_by_level.cumcount() + 0.5) / scores_by_level.transform("size")
        strip_offsets = 0.5 + STRIP_FILL_RATIO * (relative_ranks - 0.5)
        x = clips["level"] - STRIP_GROUP_WIDTH / 2 + strip_width * (variant_index + strip_offsets)
        colour = colours[name]
        marker = MARKERS[variant_index % len(MARKERS)]
        ax.scatter(x, clips["collectiveness"], s=14, c=colour, marker=marker, label=literal(name))
    ax.set_xticks(range(len(LEVELS)), LEVELS)
    ax.set(xlabel="Level of the clip", ylabel="Collectiveness", ylim=(-0.03, 1.03))
    if len(variants) > 1:
        ax.legend(loc="upper left", fontsize="small")


def _check_variants(variants: Mapping[str, object]) -> None:
    if not hasattr(variants, "items") or len(variants) == 0:
        raise InputError(f"variants={variants!r} must map at least one name to its values.")
