"""The colours, layout, labels and file encoding that all figures share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Annotated, Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from pydantic import Field

from crowdbench.core.options import validate_value
from crowdbench.plots.text import add_fallback_fonts, literal

# Okabe and Ito's palette, which colour-blind readers can distinguish.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
GREY = "#999999"
GROUP_COLOURS = [colour for colour in COLOURS if colour != "#000000"]
METHOD_COLOURS = {
    "rts": COLOURS[0],
    "mcc": COLOURS[1],
    "ct": COLOURS[2],
    "persistent": COLOURS[3],
    "order": COLOURS[6],
    "velocity order": COLOURS[6],
    "roggen": COLOURS[0],
    "multiscale": COLOURS[3],
}
FIRST_EXTRA_HUE = 0.76  # violet, which `GROUP_COLOURS` lacks
GOLDEN_ANGLE_TURNS = 0.381966
EXTRA_SHADES = [(0.8, 0.55), (0.9, 0.4), (0.45, 0.95)]  # saturation and value, unlike `COLOURS`
SCORE_COLOUR_MAP = "viridis"  # of collectiveness, from 0 to 1

# Chosen for legibility.
STAMP_HEIGHT_IN = 0.3
STAMP_COLOUR = "#444444"
NOTEBOOK_DPI = 100
MAX_LABELLED_PEOPLE = 40
MIN_ROW_HEIGHT_PT = 9  # for a label in the size "small"
POINTS_PER_INCH = 72
MAX_LABEL_LENGTH = 30  # characters

TRUETYPE_FONT_TYPE = 42  # PostScript's number for TrueType fonts

# The upper bounds are chosen to reject values that would exhaust the memory.
PanelCount = Annotated[int, Field(gt=0, le=100)]
PanelLength = Annotated[float, Field(ge=0.1, le=100)]  # inches


class NotebookFigure(Figure):
    """A figure that a notebook displays without pyplot, so it does not need to be closed."""

    def draw(self, renderer: RendererBase) -> None:
        """Draw the figure with `renderer`, using fallback fonts where its text requires them."""
        add_fallback_fonts(self.findobj(Text))
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return encode_figure(self, "png", dpi=NOTEBOOK_DPI)


def panels(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (4.0, 3.2), **grid: Any
) -> tuple[Figure, Any]:
    """Create a figure with a grid of subplots in the project's style.

    A notebook displays the figure without pyplot, so it does not need to be closed.

    Parameters
    ----------
    rows, columns
        The shape of the grid.
    size
        The width and height of one subplot, in inches.
    **grid
        Passed to `matplotlib.figure.Figure.subplots`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    axes : matplotlib.axes.Axes or numpy.ndarray
        Its axes, or an array of them if there are several.

    Examples
    --------
    >>> from crowdbench import plots
    >>> figure, axes = plots.panels(1, 2, size=(3, 2.7))
    >>> figure.get_size_inches().tolist()
    [6.0, 3.0]
    """
    rows = validate_value("rows", rows, PanelCount)
    columns = validate_value("columns", columns, PanelCount)
    panel_width, panel_height = validate_value("size", size, tuple[PanelLength, PanelLength])
    figure_width = columns * panel_width
    figure_height = rows * panel_height + STAMP_HEIGHT_IN
    figure = NotebookFigure(figsize=(figure_width, figure_height), layout="constrained")
    axes = figure.subplots(rows, columns, **grid)
    for ax in figure.axes:
        ax.set_prop_cycle(color=COLOURS)
    return figure, axes


def stamp(figure: Figure, data: str, source: str = "") -> None:
    """Add a footer that states the provenance of a figure's data.

    Parameters
    ----------
    figure
        The figure.
    data
        ``"real"``, ``"simulated"`` or ``"synthesized"``.
    source
        The name of the data, or a remark on it.
    """
    data = validate_value("data", data, str)
    footer = f"{data.capitalize()} data"
    if source:
        footer += f": {source}"
    label = figure.supxlabel(literal(footer), fontsize="small", color=STAMP_COLOUR, wrap=True)
    add_fallback_fonts([label])


def get_provenance(is_simulated: bool, is_synthesized: bool = False) -> str:
    """Return the `data` argument of `stamp` for data with these two flags."""
    if is_synthesized:
        return "synthesized"
    return "simulated" if is_simulated else "real"


def make_group_colours(count: int) -> list[str]:
    """Return `count` different colours: `GROUP_COLOURS`, and then evenly spread hues."""
    indices = np.arange(max(count - len(GROUP_COLOURS), 0))
    hues = (FIRST_EXTRA_HUE + indices * GOLDEN_ANGLE_TURNS) % 1
    saturations, values = np.array(EXTRA_SHADES)[indices % len(EXTRA_SHADES)].T
    extra_colours = map(to_hex, hsv_to_rgb(np.c_[hues, saturations, values]))
    return [*GROUP_COLOURS, *extra_colours][:count]


def assign_method_colours(names: Iterable[str]) -> dict[str, str]:
    """Assign a colour to each method or variant. A built-in method always gets the same one.

    Parameters
    ----------
    names
        The names, in any letter case. Other names get colours that no built-in method has.

    Returns
    -------
    dict
        The colour of each name.

    Examples
    --------
    >>> assign_method_colours(["MCC", "mine"])
    {'MCC': '#D55E00', 'mine': '#E69F00'}
    """
    unique_names = list(dict.fromkeys(names))
    palette = make_group_colours(len(unique_names) + len(METHOD_COLOURS))
    spare_colours = (colour for colour in palette if colour not in METHOD_COLOURS.values())
    return {
        name: METHOD_COLOURS.get(str(name).lower()) or next(spare_colours) for name in unique_names
    }


def format_row_labels(names: pd.Index) -> list[str]:
    """Return `names` escaped and truncated, or no labels for more than `MAX_LABELLED_PEOPLE`.

    Long names keep their ends, unless their beginnings distinguish more of them.
    """
    if len(names) > MAX_LABELLED_PEOPLE:
        return []
    suffixes = [_truncate_label(str(name), keep_end=True) for name in names]
    prefixes = [_truncate_label(str(name), keep_end=False) for name in names]
    return prefixes if len(set(prefixes)) > len(set(suffixes)) else suffixes


def set_row_labels(ax: Axes, names: pd.Index) -> None:
    """Label the rows of `ax` with `names`, as `format_row_labels` formats them."""
    labels = format_row_labels(names)
    ax.set_yticks(np.arange(len(labels)), labels)
    panel_height_pt = POINTS_PER_INCH * ax.bbox.height / ax.figure.dpi
    is_crowded = panel_height_pt < MIN_ROW_HEIGHT_PT * len(labels)
    ax.tick_params(labelsize="xx-small" if is_crowded else "small")
    add_fallback_fonts(ax.get_yticklabels())


def encode_figure(figure: Figure, file_format: str, *, dpi: int = 200) -> bytes:
    """Return `figure` as the bytes of a file in `file_format`, "png" or "pdf", at `dpi`.

    A PDF embeds TrueType fonts, as journals require.
    """
    buffer = BytesIO()
    with mpl.rc_context({"pdf.fonttype": TRUETYPE_FONT_TYPE}):
        figure.savefig(buffer, format=file_format, dpi=dpi)
    return buffer.getvalue()


@contextmanager
def freeze_layout(figure: Figure, *, dpi: int) -> Iterator[None]:
    """Lay out `figure` once at `dpi`. Saving it in this block then draws it once, not twice."""
    engine = figure.get_layout_engine()
    if engine is None:
        yield
        return
    add_fallback_fonts(figure.findobj(Text))
    original_dpi = figure.dpi
    figure.set_dpi(dpi)
    engine.execute(figure)
    figure.set_dpi(original_dpi)
    figure.set_layout_engine(None)  # "none" would leave a placeholder, which causes the extra draw
    try:
        yield
    finally:
        figure.set_layout_engine(engine)


def _truncate_label(name: str, *, keep_end: bool) -> str:
    """Escape the longest suffix or prefix of `name` whose label fits in `MAX_LABEL_LENGTH`."""
    name = name[-MAX_LABEL_LENGTH:] if keep_end else name[:MAX_LABEL_LENGTH]
    while len(literal(name)) > MAX_LABEL_LENGTH:
        name = name[1:] if keep_end else name[:-1]
    return literal(name)
