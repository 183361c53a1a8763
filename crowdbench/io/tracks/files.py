"""Detection of a track file's format, and the reader of all formats."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from crowdbench.core.errors import prefix_errors_with
from crowdbench.core.options import NonNegative, Positive, validate_arguments
from crowdbench.core.track_validation import (
    MAX_EXACT_INTEGER,
    MAX_TRACK_ROWS,
    VELOCITY_COLUMNS,
    check_row_count,
)
from crowdbench.core.tracks import Tracks, attach_source
from crowdbench.core.vertical_motion import check_planar_motion
from crowdbench.io.archives import check_path, is_archive
from crowdbench.io.containers import attach_metadata, open_source, read_all, read_start
from crowdbench.io.geography import project_geographic_coordinates
from crowdbench.io.tracks.alignment import (
    align_first_frame,
    check_video_matches,
    read_video_properties,
    scale_to_pixels,
)
from crowdbench.io.tracks.arrays import parse_numpy_array
from crowdbench.io.tracks.delimited import GEOGRAPHIC_UNIT
from crowdbench.io.tracks.directories import read_track_container
from crowdbench.io.tracks.gklt import is_gklt_text, parse_gklt_matlab, parse_gklt_text
from crowdbench.io.tracks.headerless import read_table_tracks
from crowdbench.io.tracks.markers import drop_lost_rows
from crowdbench.io.tracks.parsed import NORMALIZED_UNIT, ParsedTracks, TrackOptions
from crowdbench.io.tracks.saved import read_parquet
from crowdbench.io.tracks.shapes import MAX_NORMALIZED_COORDINATE
from crowdbench.io.tracks.times import convert_times_to_frames
from crowdbench.io.transforms import Homography, Region, reframe

FrameNumber = Annotated[int, Field(gt=-MAX_EXACT_INTEGER, lt=MAX_EXACT_INTEGER)]

PARQUET_SIGNATURE = b"PAR1"
NUMPY_SIGNATURE = b"\x93NUMPY"
MATLAB_HEADER_BYTES = 20  # enough for "MATLAB 5.0 MAT-file"
MAX_VIDEO_TIME = 10**6  # chosen; smaller times count from the start of the video
MIN_ROW_BYTES = len("1,1,1,1\n")
READ_BLOCK_BYTES = 2**20  # chosen


@validate_arguments
def read_tracks(
    path: str | Path,
    *,
    columns: Mapping[str, str | int] | None = None,
    fps: Positive | None = None,
    unit: str | None = None,
    video: str | Path | None = None,
    start: NonNegative | None = None,
    end: Positive | None = None,
    region: Region | None = None,
    homography: Homography | None = None,
    time_unit: Literal["s", "ms", "us", "ns", "min", "h"] | None = None,
    time_format: str | None = None,
    image_size: tuple[Positive, Positive] | None = None,
    first_frame: FrameNumber | None = None,
) -> Tracks:
    r"""Read a track file, whose format is detected from its content.

    Parameters
    ----------
    path
        Delimited text, gKLT text or newline-delimited JSON; a workbook; a Parquet, HDF5, SQLite,
        MATLAB or NumPy file; or a directory or zip archive with a file per individual or frame.
    columns
        The file's column names where they are not recognised, as in ``{"x": "east"}``. For a file
        without a header, the column numbers from 1. The key ``time`` specifies a column of times
        that replaces ``frame``. Specifying both ``x`` and ``y`` selects a plane of 3-D tracks.
    fps, unit
        The frame rate and the unit of length. They override the values in the file.
    video
        The video or directory of frames that contains the tracks, for point selection and the
        overlay. Positions that cannot be its pixels raise `InputError`.
    start, end, region, homography
        A time range, a region of interest and a projection to the ground plane: see `reframe`.
    time_unit
        The unit of numeric times, if the header has none and they are not seconds or Unix times.
    time_format
        The format of text times, as for `datetime.strptime`.
    image_size
        The width and height in pixels, for positions that are fractions of the image. The default
        is the size of `video`.
    first_frame
        The file's number for the video's first image, which becomes frame 1. With `video`, the
        default is 0 if the format counts from 0 or the file has a frame 0, and otherwise 1.

    Returns
    -------
    Tracks
        The tracks. Their ``notes`` name the format and count the dropped rows.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "hall.csv")
    ...     _ = path.write_text("frame;id;x/m;y/m\n0;1;0,5;2\n1;1;0,6;2\n")
    ...     read_tracks(path, fps=25)
    Tracks(1 track in 2 frames, unit m, 25 fps)
    """
    header_names = {name: str(header_name) for name, header_name in (columns or {}).items()}
    options = TrackOptions(
        columns=header_names, fps=fps, time_unit=time_unit, time_format=time_format
    )
    metadata = {"fps": fps, "unit": unit, "video": video}
    overrides: dict = {name: value for name, value in metadata.items() if value}
    with prefix_errors_with(path):
        parsed = _parse_path(Path(path), options)
        if isinstance(parsed, Tracks):
            tracks = replace(parsed, **overrides) if overrides else parsed
        else:
            parsed = _convert_positions(drop_lost_rows(parsed), options, video, image_size)
            parsed = _convert_frames(parsed, options, video, first_frame)
            notes = (f"Read as {parsed.format_name}.", *parsed.notes)
            overrides = {"fps": parsed.fps, "unit": parsed.unit} | overrides
            tracks = Tracks(parsed.table, **overrides, notes=notes)
        if video:
            check_video_matches(tracks, video)
        tracks = reframe(tracks, start=start, end=end, region=region, homography=homography)
    return attach_source(tracks, path)


def _parse_path(path: Path, options: TrackOptions) -> ParsedTracks | Tracks:
    """Select a parser by the file's first bytes. Only saved tracks are returned as `Tracks`."""
    check_path(path)
    if path.is_dir() or is_archive(path):
        return read_track_container(path, options)
    start, content = read_start(path)
    if start.startswith(PARQUET_SIGNATURE):
        data = read_parquet(read_all(content), path.parent)
        if isinstance(data, Tracks):
            return data
        return read_table_tracks(attach_metadata(data, {}), options)
    if start.startswith(NUMPY_SIGNATURE):
        return parse_numpy_array(read_all(content))
    if start.startswith(b"MATLAB") and b"MAT-file" in start[:MATLAB_HEADER_BYTES]:
        return parse_gklt_matlab(read_all(content))
    if is_gklt_text(start):
        return parse_gklt_text(read_all(content))
    source = open_source(start, content)
    if isinstance(source, Path):
        _check_line_count(source)
    elif isinstance(source, str) and is_gklt_text(source[: len(start)].encode()):  # from UTF-16
        return parse_gklt_text(source.encode())
    return read_table_tracks(source, options)


def _convert_positions(
    parsed: ParsedTracks,
    options: TrackOptions,
    video: str | Path | None,
    image_size: tuple[float, float] | None,
) -> ParsedTracks:
    """Return `parsed` with positions in a plane, in one unit for both axes."""
    if parsed.unit == NORMALIZED_UNIT or (image_size and _may_be_normalized(parsed)):
        video_size = read_video_properties(video).size if video and not image_size else None
        parsed = scale_to_pixels(parsed, image_size or video_size)
    table = parsed.table
    if parsed.unit == GEOGRAPHIC_UNIT:
        coordinates = table[["x", "y"]].set_axis(["longitude", "latitude"], axis=1)
        positions = project_geographic_coordinates(coordinates).reindex(columns=["east", "north"])
        table = table.assign(x=positions["east"], y=positions["north"])
        parsed = parsed._replace(unit="m").add_note("Projected longitude and latitude to metres.")
    if "z" in table:
        if not {"x", "y"} <= options.columns.keys():
            check_planar_motion(table.rename(columns={"time": "frame"}))
        table = table.drop(columns="z")
    if velocity_names := [name for name in VELOCITY_COLUMNS if name in table]:
        velocities = table[velocity_names].where(np.isfinite)
        table = table.assign(**velocities)
        is_other_plane = "z" in (options.columns.get(axis, "").lower() for axis in "xy")
        if not velocities.any(axis=None) or is_other_plane:
            table = table.drop(columns=velocity_names)
            parsed = parsed.add_note("Velocities are computed from the positions.")
    return parsed._replace(table=table)


def _may_be_normalized(parsed: ParsedTracks) -> bool:
    """Return whether the positions have no unit, and are small enough to be fractions."""
    positions = parsed.table[["x", "y"]].select_dtypes("number")
    return parsed.unit is None and positions.abs().max(axis=None) < MAX_NORMALIZED_COORDINATE


def _convert_frames(
    parsed: ParsedTracks, options: TrackOptions, video: str | Path | None, first_frame: int | None
) -> ParsedTracks:
    """Return `parsed` with frame numbers, which are those of `video` if there is one."""
    if "time" in parsed.table:
        origin_s = None
        if video:
            parsed = parsed._replace(fps=parsed.fps or read_video_properties(video).fps)
            origin_s = 0 if parsed.table["time"].min() < MAX_VIDEO_TIME else None
        with np.errstate(all="ignore"):  # an overflow is reported as too many frames
            parsed = convert_times_to_frames(parsed, options, origin_s=origin_s)
    if video or first_frame is not None:
        parsed = align_first_frame(parsed, first_frame)
    return parsed


def _check_line_count(path: Path) -> None:
    """Reject a table with more than `MAX_TRACK_ROWS` rows without parsing it."""
    if path.stat().st_size <= MIN_ROW_BYTES * MAX_TRACK_ROWS:
        return
    line_count = 0
    with path.open("rb") as file:
        while block := file.read(READ_BLOCK_BYTES):
            line_count += block.count(b"\n")
    check_row_count(line_count - 1)  # the header is not a row
