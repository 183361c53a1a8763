"""A flowchart whose boxes align with the panels of a figure."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import ConnectionPatch, Rectangle

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_value
from crowdbench.plots.style import COLOURS
from crowdbench.plots.text import literal

# Chosen for legibility. Lengths are fractions of the axes.
BOX_MARGIN = 0.05
BOX_COLOUR = "#E8F1F8"
TITLE_Y = 0.8
DESCRIPTION_Y = 0.36


def plot_flowchart(axes: Sequence[Axes], steps: Mapping[str, str]) -> None:
    """Plot each step of a pipeline as a box, with an arrow to the next.

    Parameters
    ----------
    axes
        One axes for each step, from left to right.
    steps
        The description of each step, by its title.
    """
    steps = validate_value("steps", steps, dict[str, str])
    if np.shape(np.asarray(axes)) != (len(steps),):
        raise InputError(f"axes must contain one axes for each of the {len(steps)} steps.")
    for ax, (title, description) in zip(axes, steps.items(), strict=True):
        ax.set_axis_off()
        box = Rectangle((BOX_MARGIN, 0), 1 - 2 * BOX_MARGIN, 1, clip_on=False)
        box.set(facecolor=BOX_COLOUR, edgecolor=COLOURS[0], linewidth=1.5)
        ax.add_patch(box)
        ax.text(0.5, TITLE_Y, literal(title), ha="center", va="center", weight="bold", size="large")
        lines = "\n".join(map(literal, description.splitlines()))
        ax.text(0.5, DESCRIPTION_Y, lines, ha="center", va="center")
    for ax, next_ax in pairwise(axes):
        start = (1 - BOX_MARGIN, 0.5)
        end = (BOX_MARGIN, 0.5)
        arrow = ConnectionPatch(start, end, ax.transAxes, next_ax.transAxes, arrowstyle="-|>")
        arrow.set(mutation_scale=20, linewidth=1.5, color=COLOURS[0], in_layout=False)
        ax.figure.add_artist(arrow)
