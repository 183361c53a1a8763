"""Collectiveness: the entry point and its result."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.options import serialize_option, validate_value
from crowdbench.core.segmented_table import (
    LazyTable,
    get_stored_table,
    iterate_segments,
    join_segments,
)
from crowdbench.core.stages import call_plugin
from crowdbench.core.tracks import (
    NO_SCORE_PREFIX,
    PARTIAL_SCORE_PREFIX,
    Tracks,
    iterate_track_segments,
)
from crowdbench.io.output import OutputDirectory
from crowdbench.io.provenance import describe_input, is_same_input
from crowdbench.io.tracks.saved import load_tracks, write_tracks
from crowdbench.motion.methods import DEFAULT_METHOD, METHODS
from crowdbench.motion.stages import Method
from crowdbench.motion.uncertainty import AVERAGED_SCORES, INSTANTANEOUS_SCORES, estimate_half_width
from crowdbench.video.inputs import load_as_tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 2  # format 1 has an absolute `input` and no `input_key`
RESULT_FILES = (
    "result.json",
    "frames.csv",
    "points.csv",
    "tracks.parquet",
    "plot.png",
    "overlay.webm",
)
DESCRIPTION_FILES = ("description.csv", "timeline.csv", "flows.csv", "map.csv", "description.png")
# These score a long video's tracks one segment at a time. Other methods receive all the tracks.
SEGMENTED_METHODS = ("persistent", "mcc", "order")
POINT_COLUMNS = ["frame", "id", "x", "y", "vx", "vy", "collectiveness"]


@dataclass(frozen=True, eq=False, repr=False)
class Collectiveness:
    """The result of `collectiveness`.

    Parameters
    ----------
    points
        ``frame, id, x, y, vx, vy, collectiveness`` of each individual in each scored frame, and
        any further column of the tracks or the method.
    tracks
        The tracks that were measured.
    method, parameters
        The method's name and all its options.
    notes
        Sentences on what was read and dropped, and on why a score is missing.
    """

    if TYPE_CHECKING:  # mypy would take the descriptor for a default value
        points: Any
    else:
        points: LazyTable = LazyTable()
    tracks: Tracks
    method: str
    parameters: dict[str, Any]
    notes: tuple[str, ...]

    @cached_property
    def frames(self) -> pd.DataFrame:
        """``frame, points, collectiveness`` of each scored frame: its points' mean (Eq. 12).

        `persistent` adds each frame's ``weight`` in `score`, and the mean ``fluctuation``.
        """
        segments = iterate_segments(get_stored_table(self, "points"))
        return pd.concat(map(_average_frames, segments), ignore_index=True)

    @property
    def score(self) -> float:
        """The mean over the scored frames, or NaN if there is none: see `reason`."""
        frames = self.frames
        if "weight" in frames and len(frames):
            return float(np.average(frames["collectiveness"], weights=frames["weight"]))
        return float(frames["collectiveness"].mean())

    @cached_property
    def confidence_interval(self) -> tuple[float, float]:
        """``(low, high)``: a 95 % interval for the long-run mean of which `score` is an estimate.

        It allows for the correlation between frames. Under four frames, both limits are NaN.
        """
        frames = self.frames
        if frames.empty:
            return np.nan, np.nan
        unsmoothed_scores = (frames["collectiveness"] + frames.get("fluctuation", 0)).to_numpy()
        weights = frames["weight"].to_numpy() if "weight" in frames else np.ones(len(frames))
        model = AVERAGED_SCORES if "fluctuation" in frames else INSTANTANEOUS_SCORES
        half_width = estimate_half_width(unsmoothed_scores, weights, model)
        low = self.score - half_width
        high = self.score + half_width
        # A built-in method's scale ends at 1, and all but MCC's starts at 0.
        if self.method in METHODS.functions:
            low = max(low, min(-1.0 if self.method == "mcc" else 0.0, self.score))
            high = min(high, max(1.0, self.score))
        return low, high

    @property
    def reason(self) -> str | None:
        """Why the score is NaN, or None if it is a number."""
        return _explain_missing_score(self.tracks, self.notes) if np.isnan(self.score) else None

    def plot(self, *, frame: int | None = None) -> "Figure":
        """Plot the score over time, and the individuals of one frame.

        Parameters
        ----------
        frame
            The frame's number. The default is the middle scored frame.

        Returns
        -------
        matplotlib.figure.Figure
            The two panels.
        """
        from crowdbench.plots.motion import plot_collectiveness  # matplotlib is slow to import

        return plot_collectiveness(self, frame=frame)

    def save(self, out: str | Path, *, overlay: bool = True) -> None:
        """Write the tables, the tracks, a plot, an overlay video and the options to a directory.

        An earlier result of the same input is replaced completely, or not at all.

        Parameters
        ----------
        out
            The directory. If it holds the result of another input, `InputError` is raised.
        overlay
            Whether to write the overlay video, which takes most of the time.
        """
        save_result(self, out, {}, overlay=overlay)

    def _repr_html_(self) -> str:
        from crowdbench.plots.display import render_collectiveness_html

        return render_collectiveness_html(self)

    def __repr__(self) -> str:
        title = f"Collectiveness({self.method}: {self.score:.3f} over {len(self.frames)} frames)"
        return "\n".join([title, *self.notes])


def collectiveness(
    tracks: Tracks | str | Path, *, method: str | Method = DEFAULT_METHOD, **options: Any
) -> Collectiveness:
    """Measure how collectively a crowd moves.

    Parameters
    ----------
    tracks
        Tracks, or the path of a video, a directory of frames or a track file.
    method
        ``"persistent"``, ``"rts"``, ``"mcc"``, ``"ct"``, ``"order"``, a function, or
        ``"module:function"``.
    **options
        The method's parameters and stages: see its function in `crowdbench.motion`. A stage is a
        function, a name, or None to omit it. An unknown option raises `InputError`.

    Returns
    -------
    Collectiveness
        The score of the clip, of each frame (Li et al. 2016, Eq. 12) and of each individual.

    Examples
    --------
    >>> import crowdbench as cb
    >>> tracks = cb.simulate.ideal_crowd("unison", frames=5)
    >>> round(cb.collectiveness(tracks, method="rts", k=10).score, 2)
    1.0
    """
    function, resolved_options = METHODS.resolve_method(method, options)
    tracks = load_as_tracks(tracks)
    segments = iterate_track_segments(tracks) if method in SEGMENTED_METHODS else [tracks]
    method_notes: list[str] = []
    points = join_segments(_score_segments(segments, function, resolved_options, method_notes))
    if len(points):
        method_notes = [
            note.replace(NO_SCORE_PREFIX, PARTIAL_SCORE_PREFIX) for note in method_notes
        ]
    notes = [*tracks.notes, f"Measured {tracks.format_summary()}.", *dict.fromkeys(method_notes)]
    if tracks.missing_video:
        notes.append(tracks.missing_video.format_message())
    if not len(points) and (reason := _explain_missing_score(tracks, notes)) not in notes:
        notes.append(reason)
    parameters = serialize_option(resolved_options)
    return Collectiveness(points, tracks, get_method_name(method), parameters, tuple(notes))


def save_result(
    result: Collectiveness, out: str | Path, extra_files: Mapping[str, Any], *, overlay: bool
) -> None:
    """Replace the result in the directory `out` by `result` and the contents of `extra_files`."""
    overlay = validate_value("overlay", overlay, bool)
    directory = OutputDirectory(out)
    directory.prepare(*RESULT_FILES, *extra_files)
    if not _can_replace_result(directory, result.tracks):
        raise InputError(f"{out} holds the result of another input. Choose another directory.")
    metadata = {
        "format": FORMAT_VERSION,
        "crowdbench": version("crowdbench"),
        **describe_input(result.tracks.source, directory.path),
        "score": None if result.reason else result.score,
        "method": result.method,
        "parameters": result.parameters,
        "notes": result.notes,
    }
    # Walking groups have a timeline.csv too, so only a description's files are obsolete.
    has_description = directory.owns(DESCRIPTION_FILES[0])
    obsolete_names = RESULT_FILES + (DESCRIPTION_FILES if has_description else ())
    with directory.replace_files(obsolete_names) as staging:
        staging.write("result.json", json.dumps(metadata, indent=2, default=str))
        staging.write("frames.csv", result.frames)
        staging.write("points.csv", result.points)
        staging.write("plot.png", result.plot())
        write_tracks(result.tracks, staging.path / "tracks.parquet", base_directory=directory.path)
        if overlay and not result.reason:
            from crowdbench.plots.overlay import write_overlay  # slow to import

            write_overlay(result, staging.path / "overlay.webm")
        for name, content in extra_files.items():
            staging.write(name, content)


def get_method_name(method: object) -> str:
    """Return the name under which results record `method`."""
    return method if isinstance(method, str) else getattr(method, "__name__", "custom")


def read_result_metadata(directory: Path) -> dict[str, Any] | None:
    """Return the content of the ``result.json`` that crowdbench wrote in `directory`, if any."""
    if not OutputDirectory(directory).owns("result.json"):
        return None
    return json.loads((directory / "result.json").read_bytes())


def _score_segments(
    segments: Iterable[Tracks],
    method: Callable[..., Any],
    options: dict[str, Any],
    notes: list[str],
) -> Iterator[pd.DataFrame]:
    """Yield the scored points of each of `segments`. Append the method's notes to `notes`."""
    first_label = 0
    for tracks in segments:
        table = call_plugin(method, tracks, **options)
        if not isinstance(table, pd.DataFrame) or not set(POINT_COLUMNS) <= set(table):
            raise InputError(
                f"A method must return a table with the columns {', '.join(POINT_COLUMNS)}."
            )
        notes += table.attrs.get("notes", [])
        extra_columns = [name for name in table if name not in [*POINT_COLUMNS, "piece"]]
        points = table[POINT_COLUMNS + extra_columns].dropna(subset="collectiveness")
        if first_label and "group" in points:
            points["group"] += first_label * (points["group"] != ALONE)
        first_label += len(points)  # exceeds every label of this segment
        yield points.reset_index(drop=True)


def _average_frames(points: pd.DataFrame) -> pd.DataFrame:
    weight = points.get("weight", pd.Series(1.0, points.index))
    terms = {"points": 1, "total": weight * points["collectiveness"], "weight": weight}
    sums = pd.DataFrame(terms).groupby(points["frame"]).sum().reset_index()
    frames = sums[["frame", "points"]].assign(collectiveness=sums["total"] / sums["weight"])
    if "frame_weight" in points:
        frames["weight"] = points.groupby("frame")["frame_weight"].first().to_numpy()
    if "fluctuation" in points:
        totals = (weight * points["fluctuation"]).groupby(points["frame"]).sum()
        frames["fluctuation"] = totals.to_numpy() / sums["weight"]
    return frames


def _can_replace_result(directory: OutputDirectory, tracks: Tracks) -> bool:
    """Return whether `directory` holds no result, or one of the same file or the same tracks."""
    metadata = read_result_metadata(directory.path)
    if metadata is None or is_same_input(tracks.source, metadata, directory.path):
        return True
    if not directory.owns("tracks.parquet"):
        return False
    stored_tracks = load_tracks(directory.path / "tracks.parquet")
    return not tracks.table.empty and stored_tracks.table.equals(tracks.table)


def _explain_missing_score(tracks: Tracks, notes: Sequence[str]) -> str:
    for note in notes:
        if note.startswith(NO_SCORE_PREFIX):
            return note
    steps = tracks.steps.dropna(subset=["vx", "vy"])
    if steps.empty and not tracks.table.empty:
        return "No score: no point is present in two consecutive frames, so none has a velocity."
    if not steps[["vx", "vy"]].any(axis=None):
        return "No score: nothing moves."
    if not steps["frame"].duplicated().any():
        return "No score: no frame has two points."
    return "No score: the tracks are too few or too short for this method."
