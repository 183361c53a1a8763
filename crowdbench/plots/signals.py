"""Plots of people's sensor signals over time."""

from itertools import islice
from typing import Annotated

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.options import NonNegative, validate_value
from crowdbench.core.recording import Recording
from crowdbench.core.recording_validation import AXES
from crowdbench.core.tables import check_columns
from crowdbench.plots.style import (
    COLOURS,
    GREY,
    MAX_LABELLED_PEOPLE,
    make_group_colours,
    set_row_labels,
)
from crowdbench.plots.text import add_fallback_fonts, literal

# All chosen.
GAP_FACTOR = 5  # an interval this many times the median is a gap
MAX_VECTOR_SAMPLES = 5000  # a longer line is rasterized, which keeps a PDF small
MAX_BIN_COUNT = 600  # about one time bin for each pixel of an envelope
MIN_SAMPLES_PER_BIN = 2
MAX_RATE_HZ = 1e3  # assumed if no person has a lower sample rate
FULL_SCALE_QUANTILE = 0.999  # larger amplitudes are clipped to their row
MAX_TIME_S = 1e12

Time = Annotated[float, Field(ge=-MAX_TIME_S, le=MAX_TIME_S)]


def plot_signals(ax: Axes, table: pd.DataFrame, value: str, *, spacing: float) -> None:
    """Plot each person's mean-centred signal against time, in stacked rows.

    A line is interrupted at gaps.

    Parameters
    ----------
    ax
        The axes to draw on.
    table
        ``person``, ``time`` and the column `value`. An optional ``group`` determines the colours.
    value
        The name of the signal's column.
    spacing
        The offset between consecutive rows, in the unit of the signal.
    """
    spacing = validate_value("spacing", spacing, NonNegative)
    check_columns(table, ["person", "time", value], "plot_signals")
    names = []
    for row_index, (name, samples) in enumerate(table.groupby("person", observed=True, sort=False)):
        times = samples["time"].to_numpy()
        signal = samples[value].to_numpy() - samples[value].mean()
        intervals = np.diff(times)
        gap_indices = np.flatnonzero(intervals > GAP_FACTOR * np.median(intervals))
        signal[gap_indices] = np.nan
        labels = samples["group"].to_numpy() if "group" in samples else np.zeros(len(samples), int)
        is_rasterized = len(times) > MAX_VECTOR_SAMPLES
        for label in np.unique(labels):
            heights = np.where(labels == label, signal - row_index * spacing, np.nan)
            colour = GREY if label < 0 else make_group_colours(label + 1)[label]
            ax.plot(times, heights, color=colour, linewidth=0.7, rasterized=is_rasterized)
        names.append(literal(name))
    ax.set_yticks(-spacing * np.arange(len(names)), names)
    add_fallback_fonts(ax.get_yticklabels())
    ax.set(xlabel="Time (s)", xmargin=0)


def magnitudes(
    ax: Axes, recording: Recording, *, start: float = 0, end: float | None = None
) -> None:
    """Plot the envelope of each person's acceleration magnitude, in stacked rows on one scale.

    Gaps are blank. Only the first 40 people are drawn.

    Parameters
    ----------
    ax
        The axes to draw on.
    recording
        The signals.
    start, end
        The time range, in seconds from the first sample. The default is the whole recording.
    """
    start = validate_value("start", start, Time)
    end = validate_value("end", end, Time | None)
    spans = recording.spans
    if end is None:
        end = spans["end"].max() - recording.start
    elif end < start:
        raise InputError(f"end={end} must not be less than start={start}.")
    lowest_rate = np.nanmin([*spans["rate"], MAX_RATE_HZ])
    bin_width = max((end - start) / MAX_BIN_COUNT, MIN_SAMPLES_PER_BIN / lowest_rate)
    bin_count = max(int((end - start) / bin_width), 1) + 1  # the last bin contains `end`
    bin_edges = start + bin_width * np.arange(bin_count + 1)

    envelopes = _compute_envelopes(recording, recording.start + bin_edges)
    amplitudes = np.abs(envelopes[np.isfinite(envelopes)])
    full_scale = 2 * np.quantile(amplitudes, FULL_SCALE_QUANTILE) if amplitudes.size else 0
    offsets = (envelopes / (full_scale or 1)).clip(-0.5, 0.5)
    for row_index, person_offsets in enumerate(offsets):
        lower, upper = row_index - person_offsets  # the y-axis points down
        ax.fill_between(bin_edges[:-1], lower, upper, color=COLOURS[0], linewidth=0.6)
    set_row_labels(ax, recording.people[:MAX_LABELLED_PEOPLE])
    ax.set(xlabel="Seconds from the start", xlim=bin_edges[[0, -2]])
    ax.set(ylim=(len(envelopes) - 0.4, -0.6))


def _compute_envelopes(recording: Recording, bin_edges: np.ndarray) -> np.ndarray:
    """Return the minimum and maximum of each person's mean-centred magnitude in each time bin.

    The shape is people by 2 by bins. A bin without samples is NaN.
    """
    person_count = min(len(recording.people), MAX_LABELLED_PEOPLE)
    envelopes = np.full((person_count, 2, len(bin_edges) - 1), np.nan)
    columns = [recording.split_column(name) for name in ("time", *AXES)]
    samples_by_person = islice(zip(*columns, strict=True), person_count)
    for envelope, (times, *components) in zip(envelopes, samples_by_person, strict=True):
        edge_indices = np.searchsorted(times, bin_edges)
        has_samples = np.diff(edge_indices) > 0
        if not has_samples.any():
            continue
        visible = slice(edge_indices[0], edge_indices[-1])
        magnitude = np.linalg.norm([component[visible] for component in components], axis=0)
        bin_starts = edge_indices[:-1][has_samples] - visible.start
        envelope[0, has_samples] = np.minimum.reduceat(magnitude, bin_starts)
        envelope[1, has_samples] = np.maximum.reduceat(magnitude, bin_starts)
        envelope -= magnitude.mean()
    return envelopes
