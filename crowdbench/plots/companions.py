"""The plot of walking groups on the ground plane."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.options import validate_value
from crowdbench.core.tables import check_columns
from crowdbench.core.tracks import Tracks
from crowdbench.plots.style import GREY, make_group_colours


def companions_at(
    ax: Axes, tracks: Tracks, groups: pd.DataFrame, *, frame: int | None = None, seconds: float = 3
) -> None:
    """Plot the walking groups in one frame as polygons, with each person's recent trajectory.

    Parameters
    ----------
    ax
        The axes to draw on.
    tracks
        Tracks with a unit of length and a frame rate.
    groups
        ``id, group``, as `crowdbench.track_groups` returns it.
    frame
        The frame number. The default is the frame with the most people.
    seconds
        The duration of the trajectories.
    """
    frame = validate_value("frame", frame, int | None)
    seconds = validate_value("seconds", seconds, float)
    if not seconds >= 0:
        raise InputError(f"seconds={seconds} must be at least 0.")
    check_columns(groups, ["id", "group"], "groups")
    table = tracks.convert_to_metres("Drawing groups")
    if frame is None:
        frame = int(table["frame"].value_counts().idxmax())
    first_frame = frame - seconds * tracks.require_fps("Drawing groups")
    recent_rows = table[table["frame"].between(first_frame, frame)]
    current_rows = recent_rows[recent_rows["frame"] == frame]
    label_by_id = groups.groupby("id")["group"].first()
    rows_by_label = current_rows.groupby(current_rows["id"].map(label_by_id))
    group_labels = [label for label in rows_by_label.groups if label != ALONE]
    colour_by_label = dict(zip(group_labels, make_group_colours(len(group_labels)), strict=True))
    for label, members in rows_by_label:
        colour = colour_by_label.get(label, GREY)
        member_rows = recent_rows[recent_rows["id"].isin(members["id"])]
        for _, trajectory in member_rows.groupby("id"):
            ax.plot(trajectory["x"], trajectory["y"], color=colour, linewidth=0.8, alpha=0.6)
        x, y = members[["x", "y"]].to_numpy().T
        if label == ALONE:
            ax.plot(x, y, "o", color=colour, markerfacecolor="white", markersize=4)
        else:
            _plot_polygon(ax, x, y, colour)
    ax.set(aspect="equal", xlabel="x (m)", ylabel="y (m)", title=f"Frame {frame}")


def _plot_polygon(ax: Axes, x: np.ndarray, y: np.ndarray, colour: str) -> None:
    """Connect the points in order of their angle around the centroid."""
    angles = np.arctan2(y - y.mean(), x - x.mean())
    vertex_order = np.argsort(angles)
    closed_order = np.append(vertex_order, vertex_order[0])
    ax.plot(x[closed_order], y[closed_order], "o-", color=colour, markersize=5, linewidth=2)
