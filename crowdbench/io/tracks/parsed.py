"""The options that the parsers of all track formats accept, and the result that they return."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from crowdbench.core.messages import format_count

NORMALIZED_UNIT = "fraction of the image"


@dataclass(frozen=True, kw_only=True)
class TrackOptions:
    """The user's values for what a file does not specify. `read_tracks` describes each."""

    columns: Mapping[str, str]
    fps: float | None = None
    time_unit: str | None = None
    time_format: str | None = None


class ParsedTracks(NamedTuple):
    """The content of a track file, before `Tracks` validates it.

    Attributes
    ----------
    table
        Columns ``id, x, y``, one of ``frame`` and ``time``, and optionally ``z, vx, vy``.
    format_name
        The name of the format, which completes the note "Read as …".
    unit, fps
        The unit of length and the frame rate, if the file or its format specifies them.
    notes
        Sentences on the rows that the parser dropped or changed.
    time_unit
        The unit of the column ``time``, if it is known.
    first_frame
        The number that the format gives to a video's first image, if it has a convention.
    """

    table: pd.DataFrame
    format_name: str
    unit: str | None = None
    fps: float | None = None
    notes: tuple[str, ...] = ()
    time_unit: str | None = None
    first_frame: int | None = None

    def add_note(self, note: str) -> ParsedTracks:
        """Return these tracks with `note` appended."""
        return self._replace(notes=(*self.notes, note))

    def drop_rows(self, is_dropped: pd.Series, noun: str, reason: str) -> ParsedTracks:
        """Return these tracks without the rows `is_dropped`, with a note that counts them."""
        if not is_dropped.any():
            return self
        note = f"Dropped {format_count(int(is_dropped.sum()), noun)} {reason}."
        return self._replace(table=self.table[~is_dropped]).add_note(note)
