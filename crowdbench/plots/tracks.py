"""Plots of tracks: the background of a frame, directions of motion, and trajectories."""

from typing import Annotated, Any

import cv2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import is_color_like
from matplotlib.quiver import Quiver
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.geometry import normalize_rows, project_points
from crowdbench.core.options import Positive, Share, validate_value
from crowdbench.core.tables import check_columns
from crowdbench.core.tracks import Tracks, get_pixel_positions
from crowdbench.plots.style import GROUP_COLOURS, SCORE_COLOUR_MAP
from crowdbench.plots.text import add_fallback_fonts, literal
from crowdbench.video.clip import Clip

MIN_HOMOGRAPHY_POINTS = 4  # a homography has 8 degrees of freedom
FINITE_DIFFERENCE_STEP = 1e-4  # chosen; in standard deviations of the positions

# Chosen for legibility. An arrow's length is the longer side of the axes divided by its scale.
ARROW_SCALE_FACTOR = 1.2  # multiplies the square root of the number of points
ARROW_SCALE_RANGE = (22, 45)
ARROW_WIDTH_RATIO = 0.2  # of the shaft's width to the arrow's length
ARROW_STYLE: dict[str, Any] = {
    "angles": "xy",
    "pivot": "mid",
    "headwidth": 3,
    "headlength": 3,
    "headaxislength": 2.7,
}
END_MARKER_AREA = 6  # in squared line widths

LineWidth = Annotated[float, Field(ge=0, le=100)]  # points; the upper bound is chosen


def scene(ax: Axes, tracks: Tracks, frame: int, *, fade: float = 0.0) -> None:
    """Set up the background of one frame: limits, axis labels, and the video's image if any.

    Parameters
    ----------
    ax
        The axes to draw on.
    tracks
        The tracks that determine the limits, the unit and the video.
    frame
        The number of the video's frame, from 1.
    fade
        The transparency of the image, from 0 to 1.
    """
    frame = validate_value("frame", frame, int)
    fade = validate_value("fade", fade, Share)
    if tracks.video is not None:
        ax.imshow(Clip(tracks.video).frame(frame), alpha=1 - fade)
        ax.set(autoscale_on=False)
    elif tracks.box:
        ax.set(xlim=(0, tracks.box[0]), ylim=(0, tracks.box[1]))
    else:
        positions = get_pixel_positions(tracks.table)
        ax.update_datalim([positions.min(axis=0), positions.max(axis=0)])
        ax.yaxis.set_inverted(has_image_coordinates(tracks))
    unit = "px" if has_image_coordinates(tracks) else tracks.unit
    unit_suffix = literal(f" ({unit})") if unit else ""
    ax.set(aspect="equal", xlabel="x" + unit_suffix, ylabel="y" + unit_suffix)
    add_fallback_fonts([ax.xaxis.label, ax.yaxis.label])


def arrows(ax: Axes, points: pd.DataFrame, *, colour: str | None = None, **style: Any) -> Quiver:
    """Plot each point's direction of motion as an arrow (a quiver plot).

    Parameters
    ----------
    ax
        The axes to draw on.
    points
        ``x, y, vx, vy`` in one frame. ``pixel_x, pixel_y`` take precedence as positions.
    colour
        The colour of all arrows. By default it shows the column ``collectiveness``, from 0 to 1.
    **style
        Passed to `matplotlib.axes.Axes.quiver`.

    Returns
    -------
    matplotlib.quiver.Quiver
        The arrows, which can be passed to ``figure.colorbar``.
    """
    check_columns(points, ["x", "y", "vx", "vy"], "arrows")
    scale = float(np.clip(ARROW_SCALE_FACTOR * np.sqrt(len(points)), *ARROW_SCALE_RANGE))
    size_style: dict[str, Any] = {"scale": scale, "width": ARROW_WIDTH_RATIO / scale}
    if not style.keys() & {"scale", "width", "units", "scale_units"}:
        # Quiver's default unit is the axes' width, which an equal aspect shrinks in a tall scene.
        box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        length_in = max(box.size) / ax.figure.dpi / scale
        width_in = ARROW_WIDTH_RATIO * length_in
        size_style = {"units": "inches", "scale": 1 / length_in, "width": width_in}
    style = ARROW_STYLE | size_style | style
    x, y = get_pixel_positions(points).T
    dx, dy = compute_image_directions(points).T
    if colour:
        colours = colour if isinstance(colour, list) else [colour]
        if not (is_color_like(colour) or all(map(is_color_like, colours))):
            raise InputError(f"colour={colour!r} is not a matplotlib colour.")
        return ax.quiver(x, y, dx, dy, color=colour, **style)
    check_columns(points, ["collectiveness"], "arrows with colour=None")
    scores = points["collectiveness"]
    return ax.quiver(x, y, dx, dy, scores, cmap=SCORE_COLOUR_MAP, clim=(0, 1), **style)


def trails(
    ax: Axes, table: pd.DataFrame, *, box: tuple[float, float] | None = None, width: float = 1.0
) -> None:
    """Plot trajectories: a line for each id, with a marker at its last position.

    The colour is a hash of the id, so a track has the same colour in every figure.

    Parameters
    ----------
    ax
        The axes to draw on.
    table
        Rows of `crowdbench.Tracks.table`.
    box
        The width and height of a periodic boundary. A line is split where it crosses it.
    width
        The line width, in points.
    """
    box = validate_value("box", box, tuple[Positive, Positive] | None)
    width = validate_value("width", width, LineWidth)
    if table.empty:
        return
    check_columns(table, ["frame", "id"], "trails")
    track_indices, _ = pd.factorize(table["id"])
    row_order = np.lexsort((table["frame"], track_indices))
    positions = get_pixel_positions(table)[row_order]
    id_hashes = pd.util.hash_pandas_object(table["id"], index=False).to_numpy()[row_order]
    colours = np.array(GROUP_COLOURS)[id_hashes % len(GROUP_COLOURS)]

    is_track_end = np.diff(track_indices[row_order], append=-1) != 0
    step_sizes = np.abs(np.diff(positions, axis=0))
    is_wrapped = (step_sizes > np.divide(box or np.inf, 2)).any(axis=1)
    split_indices = np.flatnonzero(is_track_end[:-1] | is_wrapped) + 1
    lines = np.split(positions, split_indices)
    line_colours = colours[np.r_[0, split_indices]]
    ax.add_collection(LineCollection(lines, colors=line_colours, linewidths=width))
    end_x, end_y = positions[is_track_end].T
    ax.scatter(end_x, end_y, s=END_MARKER_AREA * width**2, color=colours[is_track_end])


def has_image_coordinates(tracks: Tracks) -> bool:
    """Return whether `tracks` are drawn in pixels, with y pointing down."""
    return tracks.video is not None or tracks.unit == "px" or "pixel_x" in tracks.table


def compute_image_directions(points: pd.DataFrame) -> np.ndarray:
    """Return the unit velocities of `points` in image coordinates.

    If ``x, y`` are not pixels, a homography to ``pixel_x, pixel_y`` is fitted and applied.
    """
    directions = normalize_rows(points[["vx", "vy"]].fillna(0).to_numpy())
    if "pixel_x" not in points or len(points) < MIN_HOMOGRAPHY_POINTS:
        return directions
    positions = points[["x", "y"]].to_numpy()
    positions = positions - positions.mean(axis=0)
    homography, _ = cv2.findHomography(positions, get_pixel_positions(points))
    if homography is None:
        return directions
    step_length = FINITE_DIFFERENCE_STEP * positions.std()
    step_starts = project_points(positions, homography)
    step_ends = project_points(positions + step_length * directions, homography)
    return normalize_rows(step_ends - step_starts)
