"""Plots of the walking groups in a recording."""

from collections.abc import Hashable

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from numpy.typing import ArrayLike
from pydantic import FiniteFloat

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.labels import ALONE
from crowdbench.core.options import validate_value
from crowdbench.plots.protocols import GroupsLike
from crowdbench.plots.style import (
    COLOURS,
    GREY,
    GROUP_COLOURS,
    MAX_LABELLED_PEOPLE,
    format_row_labels,
    get_provenance,
    make_group_colours,
    panels,
    set_row_labels,
    stamp,
)
from crowdbench.plots.text import add_fallback_fonts, literal

LIGHT_GREY = "#DDDDDD"  # a person who is alone, or a pair without a disparity
UNDETERMINED_GREY = "#777777"
UNCORRELATED_DISPARITY = 0.5
UNDETERMINED_INDEX = ALONE - 1
MAX_UNIQUE_COLOUR_COUNT = 12  # chosen: more colours are hard to distinguish
MAX_COLOURED_GROUP_COUNT = 200  # chosen: the graph colouring is quadratic in the number of groups
STEP_S = 1  # the interval between consecutive windows

# Chosen for legibility. A panel grows by one character width for each further label character,
# and by one row height for each further person.
PANEL_WIDTH_IN = 6
PANEL_HEIGHT_IN = 4.2
ROW_HEIGHT_IN = 0.2
RESERVED_ROW_COUNT = 16
RESERVED_LABEL_LENGTH = 12
CHARACTER_WIDTH_IN = 0.08


def disparity_matrix(
    ax: Axes, matrix: pd.DataFrame, *, limits: tuple[float, float] = (0, 0.6)
) -> AxesImage:
    """Plot pairwise disparities as a heat map: bright if low, and grey if missing.

    Parameters
    ----------
    ax
        The axes to draw on.
    matrix
        A square table indexed by person, such as `crowdbench.Groups.matrix`.
    limits
        The disparities at the two ends of the colour map.

    Returns
    -------
    matplotlib.image.AxesImage
        The heat map, which can be passed to ``figure.colorbar``.

    References
    ----------
    Roggen, Wirz, Tröster and Helbing (2011), Fig. 6.
    """
    lower, upper = validate_value("limits", limits, tuple[FiniteFloat, FiniteFloat])
    if lower > upper:
        raise InputError(f"limits={limits!r} must be in ascending order.")
    colour_map = colormaps["magma_r"].with_extremes(bad=LIGHT_GREY)
    image = ax.imshow(matrix, cmap=colour_map, vmin=lower, vmax=upper, interpolation="nearest")
    set_row_labels(ax, matrix.index)
    row_labels = [label.get_text() for label in ax.get_yticklabels()]
    ax.set_xticks(ax.get_yticks(), row_labels, rotation=90)
    add_fallback_fonts(ax.get_xticklabels())
    return image


def group_map(ax: Axes, points: np.ndarray, names: ArrayLike, labels: ArrayLike) -> None:
    """Plot a 2-D embedding of people, coloured by group. A person who is alone is grey.

    Parameters
    ----------
    ax
        The axes to draw on.
    points
        People by 2 coordinates, as `crowdbench.wearable.mds` returns them.
    names
        Each person's name. Names are drawn for at most 40 people.
    labels
        Each person's group, or -1.
    """
    names = np.asarray(names)
    labels = np.asarray(labels)
    if np.ndim(points) != 2 or not names.shape == labels.shape == (len(points),):
        raise InputError(
            "points, names and labels need one row for each person, got the shapes "
            f"{np.shape(points)}, {names.shape} and {labels.shape}."
        )
    group_labels = np.unique(labels[labels != ALONE])
    colour_by_label = dict(zip(group_labels, make_group_colours(len(group_labels)), strict=True))
    colours = [colour_by_label.get(label, GREY) for label in labels]
    ax.scatter(points[:, 0], points[:, 1], s=60, color=colours, zorder=2)
    if len(points) <= MAX_LABELLED_PEOPLE:
        for name, point in zip(names, points, strict=True):
            annotation = ax.annotate(
                literal(name), point, (4, 4), textcoords="offset points", fontsize="x-small"
            )
            add_fallback_fonts([annotation])
    ax.set(aspect="equal", xmargin=0.15, ymargin=0.15)


def group_timeline(ax: Axes, groups: GroupsLike) -> None:
    """Plot each person's group at each second as a coloured row, blank outside their recording.

    Parameters
    ----------
    ax
        The axes to draw on.
    groups
        The result of `crowdbench.walking_groups`.
    """
    recording = groups.recording
    times = groups.comparison.time
    if not len(times):
        ax.text(0.5, 0.5, "The recording is shorter than one window", ha="center")
        ax.set_axis_off()
        return
    person_order = _sort_people_by_group(groups)
    left_edge = times[0] - recording.start - STEP_S
    right_edge = left_edge + len(times) * STEP_S
    colour_indices = _compute_colour_indices(groups)
    colours = [UNDETERMINED_GREY, LIGHT_GREY, *make_group_colours(colour_indices.data.max() + 1)]
    ax.imshow(
        colour_indices.T[person_order],
        cmap=ListedColormap(colours),
        vmin=UNDETERMINED_INDEX - 0.5,
        vmax=UNDETERMINED_INDEX + len(colours) - 0.5,
        aspect="auto",
        interpolation="nearest",
        extent=(left_edge, right_edge, len(person_order) - 0.5, -0.5),
    )
    set_row_labels(ax, recording.people[person_order])
    has_pauses = (np.diff(groups.comparison.behaviour.seconds) > STEP_S).any()
    time_label = "Seconds from the start"
    if has_pauses:
        time_label += ", with long pauses cut"
    ax.set(xlim=0, xlabel=time_label)
    handles = [
        Patch(color=GROUP_COLOURS[0], label="a colour: a group"),
        Patch(color=LIGHT_GREY, label="alone"),
    ]
    if (colour_indices == UNDETERMINED_INDEX).any():
        handles.append(Patch(color=UNDETERMINED_GREY, label="undetermined"))
    ax.legend(
        handles=handles,
        ncols=3,
        fontsize="small",
        columnspacing=1,
        handlelength=1,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        frameon=False,
    )


def plot_pair_disparity(ax: Axes, groups: GroupsLike, a: Hashable, b: Hashable) -> None:
    """Plot the disparity of two people over time, and shade the time that they are in one group.

    Parameters
    ----------
    ax
        The axes to draw on.
    groups
        The result of `crowdbench.walking_groups`.
    a, b
        The names of two different people.
    """
    people = groups.recording.people
    for name in (a, b):
        if name not in people:
            raise make_unknown_name_error("person", name, map(str, people))
    if a == b:
        raise InputError(f"a and b must be different people, got {a!r} twice.")
    first, second = sorted(people.get_indexer([a, b]))
    first_indices, second_indices = np.triu_indices(len(people), 1)
    pair_index = np.argmax((first_indices == first) & (second_indices == second))
    seconds = groups.comparison.time - groups.recording.start
    labels = _get_step_labels(groups)
    is_together = (labels[:, first] == labels[:, second]) & (labels[:, first] != ALONE)

    ax.plot(seconds, groups.disparities[:, pair_index], color=COLOURS[0])
    ax.axhline(UNCORRELATED_DISPARITY, color=GREY, linestyle=":", label="uncorrelated")
    ax.fill_between(
        seconds, 0, 1, where=is_together, color=COLOURS[0], alpha=0.15, lw=0, label="in one group"
    )
    ax.set(xlabel="Seconds from the start", ylabel="Disparity", xlim=0, ylim=(0, 1))
    add_fallback_fonts([ax.set_title(literal(f"{a} and {b}"), loc="left")])
    ax.legend(loc="upper right", ncols=2)


def plot_groups(groups: GroupsLike) -> Figure:
    """Return a figure of the timeline of `groups`, and of its mean disparities sorted by group.

    The disparities of a partitioned crowd are omitted, since their cost is quadratic.
    """
    row_labels = format_row_labels(groups.recording.people)
    label_length = max(map(len, row_labels), default=0)
    label_margin = CHARACTER_WIDTH_IN * max(label_length - RESERVED_LABEL_LENGTH, 0)
    row_margin = ROW_HEIGHT_IN * max(len(row_labels) - RESERVED_ROW_COUNT, 0)
    margin = label_margin + row_margin
    panel_size = (PANEL_WIDTH_IN + margin, PANEL_HEIGHT_IN + margin)
    if groups.is_partitioned:
        figure, timeline_ax = panels(size=panel_size)
    else:
        figure, (timeline_ax, matrix_ax) = panels(1, 2, size=panel_size, width_ratios=[3, 2])
        person_order = _sort_people_by_group(groups)
        image = disparity_matrix(matrix_ax, groups.matrix.iloc[person_order, person_order])
        figure.colorbar(image, ax=matrix_ax, label="Mean disparity", shrink=0.7)
    group_timeline(timeline_ax, groups)
    timeline_ax.set_title(literal(f"Groups by {groups.method}"), loc="left")
    stamp(figure, get_provenance(groups.recording.simulated, groups.recording.synthesized))
    return figure


def _get_step_labels(groups: GroupsLike) -> np.ndarray:
    """Return `membership` as steps by people."""
    return groups.membership["group"].to_numpy().reshape(-1, len(groups.overall))


def _assign_colour_indices(labels: np.ndarray) -> np.ndarray:
    """Return a colour index for each group in `labels`, steps by people, and a last entry of -1.

    Each group has its own colour while there are few. Beyond that, groups share one only if they
    are never present in the same or in consecutive steps. In a large crowd, colours repeat.
    """
    colour_indices = np.r_[np.arange(labels.max() + 1), ALONE]
    if labels.max() < MAX_UNIQUE_COLOUR_COUNT:
        return colour_indices
    if labels.max() >= MAX_COLOURED_GROUP_COUNT:
        return np.r_[colour_indices[:-1] % MAX_UNIQUE_COLOUR_COUNT, ALONE]
    conflicts = nx.Graph()
    for present_labels in {frozenset(row) for row in np.c_[labels[:-1], labels[1:]].tolist()}:
        conflicts.update(nx.complete_graph(present_labels - {ALONE}))
    for label, colour_index in nx.greedy_color(conflicts).items():
        colour_indices[label] = colour_index
    return colour_indices


def _compute_colour_indices(groups: GroupsLike) -> np.ma.MaskedArray:
    """Return steps by people of indices into the timeline's colours, masked where absent."""
    times = groups.comparison.time[:, None]
    labels = _get_step_labels(groups)
    colour_indices = _assign_colour_indices(labels)[labels]
    is_undetermined = groups.overall["status"].eq("undetermined").to_numpy()
    colour_indices[is_undetermined & (labels == ALONE)] = UNDETERMINED_INDEX
    spans = groups.recording.spans
    is_before_start = times < spans["start"].to_numpy()
    is_after_end = times > spans["end"].to_numpy() + STEP_S
    return np.ma.masked_array(colour_indices, is_before_start | is_after_end)


def _sort_people_by_group(groups: GroupsLike) -> np.ndarray:
    """Return the people's indices in order of their group, with those who are alone last."""
    labels = groups.overall["group"].to_numpy()
    sort_keys = np.where(labels < 0, len(labels), labels)
    return np.argsort(sort_keys, kind="stable")
