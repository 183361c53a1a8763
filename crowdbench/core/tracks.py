"""Trajectories, validated once and immutable afterwards."""

import copy
import re
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_count
from crowdbench.core.options import Positive, validate_value
from crowdbench.core.segmented_table import SegmentedTable, get_stored_table, iterate_segments
from crowdbench.core.tables import ImmutableTable, cache_immutable_table
from crowdbench.core.track_validation import rank_ids, validate_track_table

UNIT_PATTERNS = {
    "m": "m|met(?:er|re)s?",
    "cm": "cm|centimet(?:er|re)s?",
    "mm": "mm|millimet(?:er|re)s?",
    "µm": "µm|μm|um|microns?",
    "px": "px|pixels?",
}
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
DEFAULT_FPS = 25  # assumed where the frame rate is unknown; the PAL rate of most crowd data sets
NO_SCORE_PREFIX = "No score: "  # starts a note that explains why a clip cannot be measured
PARTIAL_SCORE_PREFIX = "Part of the clip has no score: "
MAX_GAP_STEPS = 2  # in sampling intervals, so a track continues across one missing sample


class VideoReference(NamedTuple):
    """The file name and checksum of a video that saved tracks refer to."""

    name: str
    checksum: str | None

    def format_message(self) -> str:
        """Return the note or error for tracks whose video was not found."""
        return (
            f"The tracks' video {self.name} is missing, or another file has replaced it. "
            "Pass its path as read_tracks(video=...) or --video."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """Positions of points over frames.

    Instances are immutable: `table` and `steps` return copies. To change a value, build new
    tracks, as in ``dataclasses.replace(tracks, table=tracks.table.assign(group=labels))``.

    Parameters
    ----------
    table
        Columns ``frame, id, x, y`` and optionally ``vx, vy``, in any row order. Other columns are
        kept. Rows without a position and duplicate rows are dropped. The attribute is sorted by
        frame and id.
    fps
        Frame numbers per second, if known.
    unit
        The unit of x and y, if known.
    video
        The video or directory of frames that contains the points. Its first image is frame 1.
    box
        Width and height of a simulation's periodic boundary.
    simulated
        Whether the data is simulated, which every figure of it states.
    notes
        Sentences on what was read and dropped. Results repeat them.
    source
        The file or directory that the tracks were read from, which identifies a saved result.
    missing_video
        For saved tracks whose video was not found, its name and checksum.

    Examples
    --------
    >>> table = pd.DataFrame({"frame": [0, 1], "id": 7, "x": [0.0, 0.5], "y": 0.0})
    >>> Tracks(table, fps=25, unit="metres")
    Tracks(1 track in 2 frames, unit m, 25 fps)
    """

    table: ImmutableTable = ImmutableTable()  # noqa: RUF009 (a descriptor)
    _: KW_ONLY
    fps: float | None = None
    unit: str | None = None
    video: Path | None = None
    box: tuple[float, float] | None = None
    simulated: bool = False
    notes: tuple[str, ...] = ()
    source: Path | None = None
    missing_video: VideoReference | None = None

    def __post_init__(self) -> None:
        table = get_stored_table(self)
        notes: list[str] = []
        if not isinstance(table, SegmentedTable):  # `iterate_track_segments` validates those
            table, notes = validate_track_table(table)
        if not len(table) and not (self.video or self.missing_video):  # a video may show no motion
            raise InputError("The tracks are empty: no row has a position.")
        unit = validate_value("unit", self.unit, str | None)
        validated_fields = {
            "table": table,
            "notes": (*self.notes, *notes),
            "fps": validate_value("fps", self.fps, Positive | None),
            "unit": unit and normalize_unit(unit),
            "box": validate_value("box", self.box, tuple[Positive, Positive] | None),
            "video": self.video and Path(self.video).absolute(),
            "missing_video": None if self.video else self.missing_video,
        }
        vars(self).update(validated_fields)

    def __repr__(self) -> str:
        return f"Tracks({self.format_summary()})"

    def format_summary(self) -> str:
        """Describe the tracks in one line.

        Returns
        -------
        str
            The numbers of tracks and frames, the unit and the frame rate.
        """
        segments = iterate_segments(get_stored_table(self))
        counts = pd.DataFrame([rows[["id", "frame"]].nunique() for rows in segments]).sum()
        track_count = format_count(counts["id"], "track")
        frame_count = format_count(counts["frame"], "frame")
        rate = f"{self.fps:.4g} fps" if self.fps else "frame rate unknown"
        return f"{track_count} in {frame_count}, unit {self.unit or 'unknown'}, {rate}"

    def convert_to_metres(self, operation: str) -> pd.DataFrame:
        """Convert positions and velocities to metres.

        Parameters
        ----------
        operation
            What needs metres, for the `InputError` if `unit` is not a known length.

        Returns
        -------
        pandas.DataFrame
            `table` in metres.
        """
        if self.unit not in METRES_PER_UNIT:
            raise InputError(
                f"{operation} needs metres, and the unit is {self.unit or 'unknown'}. Pass "
                "unit='m', 'cm' or 'mm', or a homography from pixels to the ground plane."
            )
        table = self.table
        length_columns = [name for name in ("x", "y", "vx", "vy") if name in table]
        return table.assign(**table[length_columns] * METRES_PER_UNIT[self.unit])

    def require_fps(self, operation: str) -> float:
        """Return the frame rate, which must be known.

        Parameters
        ----------
        operation
            What needs the frame rate, for the `InputError` if `fps` is None.

        Returns
        -------
        float
            `fps`.
        """
        if self.fps is None:
            raise InputError(f"{operation} needs the frame rate. Pass it, as in fps=25.")
        return self.fps

    @cache_immutable_table
    def steps(self) -> pd.DataFrame:
        """`table` with ``vx``, ``vy`` and ``piece`` in every row.

        A piece is a segment of one track in which at most one consecutive sample is missing.
        Pieces are numbered in order of id. Velocities in `table` are used unchanged. Otherwise a
        velocity is the forward difference per frame number, and NaN in the last row of a piece.
        """
        table = self.table
        id_ranks = rank_ids(table["id"])
        track_order = np.argsort(id_ranks, kind="stable")
        frame_gaps = np.diff(table["frame"].to_numpy()[track_order])
        is_continued = np.diff(id_ranks[track_order]) == 0
        if is_continued.any():
            sampling_interval = np.quantile(frame_gaps[is_continued], 0.5, method="lower")
            is_continued &= frame_gaps <= MAX_GAP_STEPS * sampling_interval
        pieces = np.zeros(len(table), int)
        pieces[track_order[1:]] = np.cumsum(~is_continued)
        if "vx" in table:
            return table.assign(piece=pieces)

        displacement = np.diff(table[["x", "y"]].to_numpy()[track_order], axis=0)
        if self.box:
            displacement -= np.round(displacement / self.box) * self.box  # minimum image
        start_rows = track_order[:-1][is_continued]
        velocity = np.full((len(table), 2), np.nan)
        velocity[start_rows] = displacement[is_continued] / frame_gaps[is_continued, None]
        return table.assign(vx=velocity[:, 0], vy=velocity[:, 1], piece=pieces)


def iterate_track_segments(tracks: Tracks) -> Iterator[Tracks]:
    """Yield `tracks` in parts that fit in memory, and that share no frame and no track."""
    table = get_stored_table(tracks)
    if isinstance(table, SegmentedTable):
        yield from (replace(tracks, table=segment) for segment in table)
    else:
        yield tracks


def attach_source(tracks: Tracks, path: str | Path) -> Tracks:
    """Return `tracks` with `path` as their source, without validating the table again."""
    tracks = copy.copy(tracks)
    vars(tracks)["source"] = Path(path).absolute()
    return tracks


def normalize_unit(unit: str) -> str:
    """Return the symbol of `unit`, such as "m" for "Metres". An unknown unit is unchanged."""
    for symbol, pattern in UNIT_PATTERNS.items():
        if re.fullmatch(pattern, unit, re.IGNORECASE):
            return symbol
    return unit


def get_pixel_positions(table: pd.DataFrame) -> np.ndarray:
    """Return each row's image coordinates: ``pixel_x, pixel_y`` if present, or else ``x, y``."""
    return table[["pixel_x", "pixel_y"] if "pixel_x" in table else ["x", "y"]].to_numpy()
