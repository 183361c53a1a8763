"""Pairs of inputs that show the same motion, and so should have the same score."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
import pandas as pd
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.options import Count, validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.datasets.annotated import load_annotated_clip
from crowdbench.datasets.benchmark.clips import fetch_clip, make_read_options
from crowdbench.datasets.rated.degradations import (
    DEFAULT_FRAME_COUNT,
    DEGRADATIONS,
    create_degraded_clip,
)
from crowdbench.datasets.rated.rendered import rendered_clip

RENDERED_SIZE_PX = (320, 240)  # as in the default stand-in

Names = Annotated[list[str], Field(min_length=1)]


class Pair(NamedTuple):
    """Two inputs with a shared `name` and `columns`, and the columns that only each has."""

    name: str
    columns: dict[str, Any]
    candidate: dict[str, Any]
    reference: dict[str, Any]


@validate_arguments
def list_annotated_windows(
    clips: Names, *, frames: Count = 50, windows: Count = 3, rendered: bool = False
) -> pd.DataFrame:
    """Pair windows of clips with the annotated tracks of the same frames.

    Parameters
    ----------
    clips
        Names for `load_annotated_clip`, or motions for `rendered_clip` if `rendered` is true.
    frames
        The number of frames in a window.
    windows
        The number of windows, evenly spaced over each clip. They may overlap.
    rendered
        Whether to render the clips.

    Returns
    -------
    pandas.DataFrame
        Two rows for each window, with the same number ``pair``. The row with ``is_reference`` has
        the tracks as its ``data``, and the other the clip, with its time range in ``read``.
        ``dataset`` and ``scene`` name the clip, and ``input`` the row.
    """
    pairs = []
    for clip in clips:
        truth = _render_clip(clip, frames * windows) if rendered else load_annotated_clip(clip)
        table = truth.table
        last_start = table["frame"].max() - frames + 1
        if last_start < table["frame"].min():
            raise InputError(f"frames={frames} exceeds the length of {clip}.")
        for start in np.unique(np.linspace(table["frame"].min(), last_start, windows, dtype=int)):
            window = range(start, start + frames)
            read_options = make_read_options(window, truth.require_fps("A window"))
            window_truth = replace(truth, table=table[table["frame"].isin(window)], video=None)
            pair = Pair(
                f"{clip}, frames {window[0]}-{window[-1]}",
                {"dataset": clip, "scene": clip},
                candidate={"data": truth.video, "read": read_options},
                reference={"data": window_truth, "read": {}},
            )
            pairs.append(pair)
    return _tabulate_pairs(pairs)


@validate_arguments
def list_degraded_clips(
    clips: Names,
    *,
    degradations: Names | None = None,
    frames: Count = DEFAULT_FRAME_COUNT,
    rendered: bool = False,
) -> pd.DataFrame:
    """Pair degraded copies of clips with copies that show the same view without the degradation.

    Parameters
    ----------
    clips
        Names of public clips, such as ``"688-10_l"`` or ``"grand-central"``, or motions for
        `rendered_clip` if `rendered` is true.
    degradations
        Names for `create_degraded_clip`. The default is all.
    frames
        The number of frames to read from the start of each clip.
    rendered
        Whether to render the clips.

    Returns
    -------
    pandas.DataFrame
        Two rows for each clip and degradation, with the same number ``pair``, of which one has
        ``is_reference``. ``data`` is the path, ``dataset`` names the degradation, ``scene`` the
        clip, and ``input`` the row. ``is_measurable`` is false for a photo, where nothing moves.
    """
    paths = {
        clip: cast(Path, _render_clip(clip, frames).video) if rendered else fetch_clip(clip)
        for clip in clips
    }
    pairs = []
    for name in degradations or DEGRADATIONS:
        for clip, path in paths.items():
            degraded_path = create_degraded_clip(path, name, frames=frames)
            reference_path = create_degraded_clip(path, name, frames=frames, reference=True)
            pair = Pair(
                f"{clip}, {name}",
                {"dataset": name, "scene": clip},
                candidate={"data": degraded_path, "is_measurable": not DEGRADATIONS[name].is_still},
                reference={"data": reference_path, "is_measurable": True},
            )
            pairs.append(pair)
    return _tabulate_pairs(pairs)


def _render_clip(motion: str, frame_count: int) -> Tracks:
    return rendered_clip(motion=motion, frames=frame_count, size=RENDERED_SIZE_PX)


def _tabulate_pairs(pairs: Iterable[Pair]) -> pd.DataFrame:
    rows = []
    for number, (name, columns, candidate, reference) in enumerate(pairs):
        shared_columns = columns | {"pair": number}
        rows.append({"input": name, **shared_columns, "is_reference": False, **candidate})
        rows.append(
            {"input": f"{name}, reference", **shared_columns, "is_reference": True, **reference}
        )
    return pd.DataFrame(rows)
