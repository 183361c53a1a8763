"""The figure of a crowd's description."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from crowdbench.core.tracks import Tracks
from crowdbench.plots.protocols import DescriptionLike
from crowdbench.plots.style import COLOURS, GREY, SCORE_COLOUR_MAP, get_provenance, panels, stamp
from crowdbench.plots.text import literal
from crowdbench.plots.tracks import scene

PATTERN_COLOURS = {
    "one_way": COLOURS[0],
    "counterflow": COLOURS[2],
    "crossing": COLOURS[3],
    "circulation": COLOURS[5],
    "congested": COLOURS[1],
    "disordered": COLOURS[7],
    "stationary": COLOURS[6],
    "undetermined": GREY,
}
CELL_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])

# Chosen for legibility.
PATTERN_OPACITY = 0.3
OVERLAY_OPACITY = 0.6  # of the map over a video's frame
FULL_ARROW_QUANTILE = 0.9  # of the cells' speeds, at which an arrow is as long as a cell


def plot_description(description: DescriptionLike, *, cell_size: float | None = None) -> Figure:
    """Return a figure of the map of `description`, with cells of `cell_size`, and its timeline."""
    tracks = description.result.tracks
    timeline = description.timeline
    units = description.units
    labels = {"collectiveness": "Collectiveness", "speed": f"Speed ({units['speed']})"}
    if timeline["density"].notna().any():
        labels["density"] = "Density (1/m²)"
    figure, axes = panels(len(labels), 2, size=(5.4, 4.6 / len(labels)))
    figure.suptitle(literal(description.summary), wrap=True, fontsize="medium")
    stamp(figure, get_provenance(tracks.simulated), tracks.video.name if tracks.video else "")
    if timeline.empty:
        for ax in axes.flat:
            ax.set_axis_off()
        return figure

    grid = axes[0, 0].get_gridspec()
    for ax in axes[:, 0]:
        ax.remove()
    map_ax = figure.add_subplot(grid[:, 0])
    cells = description.compute_map(cell_size=cell_size)
    mesh = _plot_map(map_ax, tracks, cells, units["length"])
    figure.colorbar(mesh, label="Mean collectiveness", shrink=0.8)

    for ax, (name, label) in zip(axes[:, 1], labels.items(), strict=True):
        _plot_series(ax, timeline, name)
        ax.set_ylabel(literal(label))
    axes[0, 1].set_ylim(top=1.05)
    axes[0, 1].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize="small")
    axes[-1, 1].set_xlabel("Time (s)" if tracks.fps else "Frames from the start")
    return figure


def _plot_map(ax: Axes, tracks: Tracks, cells: pd.DataFrame, length_unit: str) -> PolyCollection:
    """Draw each cell's collectiveness as a colour, and its mean velocity as an arrow."""
    is_image = tracks.unit == "px"
    if is_image:
        scene(ax, tracks, int(tracks.table["frame"].min()))
    cell_size = cells["cell_size"].iloc[0]
    mesh = PolyCollection(
        list(cells[["x", "y"]].to_numpy()[:, None] + cell_size * CELL_CORNERS),
        array=cells["collectiveness"],
        cmap=SCORE_COLOUR_MAP,
        clim=(0, 1),
        alpha=OVERLAY_OPACITY if is_image and tracks.video else 1,
        linewidth=0,
    )
    ax.add_collection(mesh)
    full_speed = cells["speed"].quantile(FULL_ARROW_QUANTILE)
    if full_speed > 0:
        arrow_style = {"color": "white", "edgecolor": "black", "linewidth": 0.4, "pivot": "mid"}
        scaling = {"angles": "xy", "units": "xy", "scale": full_speed / cell_size}
        components = cells[["x", "y", "vx", "vy"]].to_numpy().T
        ax.quiver(*components, width=cell_size / 8, **scaling, **arrow_style)  # type: ignore[arg-type]
    ax.set(aspect="equal", xlabel=literal(f"x ({length_unit})"), title="Mean flow")
    ax.set_ylabel(literal(f"y ({length_unit})"))
    return mesh


def _plot_series(ax: Axes, timeline: pd.DataFrame, name: str) -> None:
    """Draw the column `name` as a step function, over a background in each slot's pattern."""
    for pattern, slots in timeline.groupby("pattern", sort=False):
        ax.broken_barh(
            list(zip(slots["time"], slots["end"] - slots["time"], strict=True)),
            (0, 1),
            transform=ax.get_xaxis_transform(),
            facecolor=PATTERN_COLOURS[str(pattern)],
            alpha=PATTERN_OPACITY,
            antialiased=False,
            label=pattern,
        )
    ax.hlines(timeline[name], timeline["time"], timeline["end"], color="black")
    ax.set_xlim(timeline["time"].min(), timeline["end"].max())
    ax.set_ylim(min(0, timeline[name].min()), 1.1 * timeline[name].fillna(0).max() or 1)
