"""The HTML that a notebook displays for tracks, recordings and results."""

import math
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.recording import Recording
from crowdbench.core.tracks import Tracks
from crowdbench.plots.description import plot_description
from crowdbench.plots.groups import plot_groups
from crowdbench.plots.motion import plot_collectiveness
from crowdbench.plots.protocols import CollectivenessLike, DescriptionLike, GroupsLike
from crowdbench.plots.signals import magnitudes
from crowdbench.plots.style import (
    MAX_LABELLED_PEOPLE,
    encode_figure,
    get_provenance,
    panels,
    stamp,
)
from crowdbench.plots.tracks import scene, trails

# Chosen, so that the output is compact.
PREVIEW_ROW_COUNT = 5
MAX_TABLE_ROWS = 12
MAX_TABLE_COLUMNS = 12
MAX_NOTES = 8
FIGURE_DPI = 80
SIGNALS_MARGIN_HEIGHT_IN = 1.2
SIGNAL_ROW_HEIGHT_IN = 0.24

# Chosen, so that the time to render is bounded for an input of any size.
MAX_FRAMES = 100
MAX_TRAJECTORIES = 1000
MAX_TIMELINE_DISPARITIES = 2_000_000

# The two classes prevent MathJax from parsing a user's dollar signs as a formula.
TEMPLATE = jinja2.Template(
    """<div class="tex2jax_ignore mathjax_ignore">
<p><b>{{ title }}</b>: {{ summary }}</p>
<div style="display: flex; flex-wrap: wrap; gap: 0 1.5em; align-items: flex-start">
{% if png %}<img alt="{{ title }}" src="data:image/png;base64,{{ png }}">{% endif %}
<div style="max-width: 100%; overflow-x: auto">{{ table | safe }}
<small>{{ caption }}</small></div>
</div>
{% for note in notes %}<small>{{ note }}</small><br>{% endfor %}
</div>""",
    autoescape=True,
)


def render_html(value: object) -> str:
    """Return the HTML of `value`, which is `Tracks` or a `Recording`.

    ``crowdbench/__init__.py`` registers this function with IPython.
    """
    if isinstance(value, Tracks):
        return _render_tracks_html(value)
    assert isinstance(value, Recording)
    return _render_recording_html(value)


def render_collectiveness_html(result: CollectivenessLike) -> str:
    """Return the HTML of `result`: its score or the reason for none, a figure, the first frames."""
    frames = result.frames
    summary = result.reason or f"{result.score:.3f} by {result.method}, over {len(frames)} frames"
    create_figure = None
    if not frames.empty:
        frame_index = min(len(frames) // 2, MAX_FRAMES)  # a video is decoded up to this frame
        frame = int(frames["frame"].iloc[frame_index])
        create_figure = partial(plot_collectiveness, result, frame=frame)
    return _render_template(
        title="Collectiveness",
        summary=summary,
        create_figure=create_figure,
        table=frames.head(PREVIEW_ROW_COUNT),
        caption="The start of .frames. Each individual's score is in .points.",
        notes=[note for note in result.notes if note != summary],
    )


def render_description_html(description: DescriptionLike) -> str:
    """Return the HTML of `description`: its sentence, its figure and its flows."""
    has_figure = not description.timeline.empty
    return _render_template(
        title="Description",
        summary=description.summary,
        create_figure=partial(plot_description, description) if has_figure else None,
        table=description.flows.round(2),
        caption="The table .flows. See also .timeline, .compute_map() and .measure_regions().",
        notes=description.notes,
    )


def render_groups_html(groups: GroupsLike) -> str:
    """Return the HTML of `groups`: each group's members, and a figure unless it is too large."""
    overall = groups.overall
    is_grouped = overall["group"] != ALONE
    rows = overall.assign(
        group=overall["group"].astype(object).where(is_grouped, overall["status"])
    )
    members = pd.concat([rows[is_grouped], rows[~is_grouped]]).groupby("group", sort=False)[
        "person"
    ]
    table = pd.DataFrame({"size": members.size(), "people": members.agg(format_truncated_list)})
    group_count = overall["group"].max() + 1
    summary = (
        f"{group_count} found by {groups.method}, and {table['size'].get('alone', 0)} people alone"
    )
    if "undetermined" in table.index:
        summary += f"; {table['size']['undetermined']} undetermined"
    disparity_count = len(groups.comparison.time) * len(groups.overall) ** 2 / 2
    has_figure = disparity_count <= MAX_TIMELINE_DISPARITIES
    return _render_template(
        title="Groups",
        summary=summary,
        create_figure=partial(plot_groups, groups) if has_figure else None,
        table=table.reset_index(),
        caption="From .overall. See also .links, .episodes, .membership, .pairs and .plot().",
        notes=groups.notes,
    )


def _render_tracks_html(tracks: Tracks) -> str:
    table = tracks.table
    return _render_template(
        title="Tracks",
        summary=tracks.format_summary(),
        create_figure=None if table.empty else partial(_plot_first_trajectories, tracks),
        table=table.head(PREVIEW_ROW_COUNT),
        caption=f"The start of .table, which has {len(table):,} rows.",
        notes=tracks.notes,
    )


def _render_recording_html(recording: Recording) -> str:
    spans = recording.spans
    spans[["start", "end"]] -= recording.start
    duration = spans["end"].max()
    return _render_template(
        title="Recording",
        summary=f"{len(spans)} people, {duration:.0f} s, {len(recording.table):,} samples",
        create_figure=partial(_plot_accelerations, recording),
        table=spans.round(1),
        caption="Seconds from the first sample, and rates in Hz. The samples are in .table.",
        notes=recording.notes,
    )


def _render_template(
    *,
    title: str,
    summary: str,
    create_figure: Callable[[], Figure] | None,
    table: pd.DataFrame,
    caption: str,
    notes: Sequence[str],
) -> str:
    visible_notes = list(notes[:MAX_NOTES])
    if len(notes) > MAX_NOTES:
        visible_notes.append(f"There are {len(notes) - MAX_NOTES} more in .notes.")
    png = None
    if create_figure is not None:
        try:
            png = b64encode(encode_figure(create_figure(), "png", dpi=FIGURE_DPI)).decode()
        except InputError as error:  # for example, the video has been moved
            visible_notes.append(f"No picture: {error}")
    table_html = table.to_html(
        index=False,
        border=0,
        max_rows=MAX_TABLE_ROWS,
        max_cols=MAX_TABLE_COLUMNS,
        float_format="{:.6g}".format,
    )
    html = TEMPLATE.render(
        title=title,
        summary=summary,
        png=png,
        table=table_html,
        caption=caption,
        notes=visible_notes,
    )
    return html.encode(errors="backslashreplace").decode()  # notes can name undecodable files


def _plot_first_trajectories(tracks: Tracks) -> Figure:
    table = tracks.table
    frame_numbers = np.unique(table["frame"])[:MAX_FRAMES]
    first_rows = table[table["frame"] <= frame_numbers[-1]]
    ids = first_rows["id"].unique()
    id_step = math.ceil(len(ids) / MAX_TRAJECTORIES)
    sampled_ids = ids[::id_step]
    figure, ax = panels(size=(5.6, 4))
    scene(ax, tracks, int(frame_numbers[0]), fade=0.55)
    trails(ax, first_rows[first_rows["id"].isin(sampled_ids)], box=tracks.box, width=0.8)
    title = f"Frames {frame_numbers[0]} to {frame_numbers[-1]}"
    if len(sampled_ids) < len(ids):
        title += f", {len(sampled_ids)} of {len(ids)} tracks"
    ax.set_title(title)
    stamp(figure, get_provenance(tracks.simulated))
    return figure


def _plot_accelerations(recording: Recording) -> Figure:
    person_count = len(recording.people)
    row_count = min(person_count, MAX_LABELLED_PEOPLE)
    figure, ax = panels(size=(6.2, SIGNALS_MARGIN_HEIGHT_IN + SIGNAL_ROW_HEIGHT_IN * row_count))
    magnitudes(ax, recording)
    title = "Acceleration"
    if row_count < person_count:
        title += f" of the first {row_count} people"
    ax.set_title(title)
    stamp(figure, get_provenance(recording.simulated, recording.synthesized))
    return figure
