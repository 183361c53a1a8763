"""The text and MATLAB files of the gKLT tracker. Tracks are numbered from 1 in file order."""

import io
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.track_validation import check_row_count
from crowdbench.io.tracks._gklt_parser import NO_ERROR, count_points_and_lines, parse_points
from crowdbench.io.tracks.parsed import ParsedTracks

# 0xbf is the last byte of a byte-order mark.
TRACK_START_PATTERN = re.compile(rb'(?:^|[\r\n\xbf])[ \t"]*\d[\d.]*[ \t;,"]+\(-?[\d.]+ *,')
LINE_WITH_POINT_PATTERN = re.compile(rb"[^\r\n\xbf]*\(-?[\d.]+ *,")
SIGNATURE_BYTES = 1000  # chosen; the part of a file from which its format is detected
CHUNK_BYTES = 2_000_000  # chosen; parsed by one thread at a time
MATLAB_FIELDS = ("x", "y", "t")


def is_gklt_text(content: bytes) -> bool:
    """Return whether `content` starts with a gKLT track, optionally after a title."""
    return bool(TRACK_START_PATTERN.search(content, 0, SIGNATURE_BYTES))


def parse_gklt_text(content: bytes) -> ParsedTracks:
    """Return the tracks in `content`, in which each line is ``n<TAB>(x,y,t)(x,y,t)…``."""
    title, *chunks = _split_chunks(content)
    with ThreadPoolExecutor() as pool:
        counts = list(pool.map(count_points_and_lines, [title, *chunks]))
        cumulative_points, cumulative_lines = np.cumsum(counts, axis=0).T
        start_rows = cumulative_points - cumulative_points[0]  # a title's parentheses are no points
        start_line_numbers = cumulative_lines + 1
        row_count = start_rows[-1]
        check_row_count(row_count)

        x, y = np.empty((2, row_count))
        frames, line_numbers = np.empty((2, row_count), np.int64)
        outputs = [np.split(column, start_rows[1:]) for column in (x, y, frames, line_numbers)]
        for invalid_line_number in pool.map(parse_points, chunks, start_line_numbers, *outputs):
            if invalid_line_number != NO_ERROR:
                raise InputError(
                    f"line {invalid_line_number} is not a valid gKLT track: expected a count n "
                    "followed by n points (x,y,t)."
                )
    has_points = np.bincount(line_numbers) > 0
    ids = np.cumsum(has_points)[line_numbers]
    index = pd.Index(line_numbers, name="line", copy=False)
    table = pd.DataFrame({"frame": frames, "id": ids, "x": x, "y": y}, index, copy=False)
    return ParsedTracks(table, "gKLT text", "px")


def parse_gklt_matlab(content: bytes) -> ParsedTracks:
    """Return the tracks in `content`, a MAT-file with one struct array of `MATLAB_FIELDS`."""
    from scipy.io import loadmat  # slow to import

    try:
        variables = loadmat(io.BytesIO(content)).values()
        struct_arrays = [variable for variable in variables if _is_track_array(variable)]
        track_points = [_stack_fields(track) for array in struct_arrays for track in array.ravel()]
    except NotImplementedError:
        raise InputError("MAT-file version 7.3 is not supported. Save it with -v7.") from None
    except Exception as error:  # SciPy raises many exception types
        raise InputError(f"the file is not a MAT-file, or is corrupt ({error}).") from None
    if len(struct_arrays) != 1:
        raise InputError(
            f"expected 1 struct array with the fields x, y and t, got {len(struct_arrays)}."
        )
    points = np.concatenate([np.empty((0, len(MATLAB_FIELDS))), *track_points])
    track_lengths = [len(track) for track in track_points]
    ids = np.repeat(np.arange(len(track_points)) + 1, track_lengths)
    table = pd.DataFrame(points, columns=["x", "y", "frame"]).assign(id=ids)
    return ParsedTracks(table, "gKLT tracks from MATLAB", "px")


def _split_chunks(content: bytes) -> list[np.ndarray]:
    """Split `content` at line ends into its title, which may be empty, and chunks of tracks."""
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    first_track_offset = next(LINE_WITH_POINT_PATTERN.finditer(content, 0, SIGNATURE_BYTES)).start()
    split_offsets = [first_track_offset]
    for offset in range(first_track_offset + CHUNK_BYTES, len(content), CHUNK_BYTES):
        line_feed_offset = content.find(b"\n", offset)
        if line_feed_offset >= 0:
            split_offsets.append(line_feed_offset + 1)
    return np.split(np.frombuffer(content, np.uint8), split_offsets)


def _is_track_array(variable: object) -> bool:
    if not isinstance(variable, np.ndarray):
        return False
    return set(MATLAB_FIELDS).issubset(variable.dtype.names or ())


def _stack_fields(track: np.void) -> np.ndarray:
    return np.column_stack([track[name].ravel() for name in MATLAB_FIELDS]).astype(float)
