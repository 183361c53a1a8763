"""The reader of track tables with a header, which applies the entries of `FORMATS`."""

import re
from collections.abc import Mapping
from dataclasses import replace

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.tracks import UNIT_PATTERNS, normalize_unit
from crowdbench.io.headers import (
    MissingColumnsError,
    make_numbered_headers,
    override_columns,
    parse_header_unit,
)
from crowdbench.io.sensors.timestamps import parse_timestamps
from crowdbench.io.tables import Source, Table, find_summary_label, read_head, read_table
from crowdbench.io.tracks.formats import (
    FORMATS,
    GENERIC,
    LATITUDE_PATTERN,
    LONGITUDE_PATTERN,
    TIME_PATTERNS,
    UNIT_PATTERN,
    TrackFormat,
)
from crowdbench.io.tracks.parsed import ParsedTracks, TrackOptions
from crowdbench.io.tracks.times import TIME_UNIT_PATTERNS

COLUMNS_ERROR_HINT = (
    "Specify the columns, as in --column x=east or columns={'x': 'east'}; without a header, by "
    "number: x=3. For times instead of frames, specify the column time."
)
GEOGRAPHIC_UNIT = "degrees"
MAX_HEADERLESS_COLUMNS = 40  # chosen
NUMBERED_HEADERS = make_numbered_headers(3, MAX_HEADERLESS_COLUMNS)
# A signature is searched in the start of each first line, and in the start of the remainder.
SIGNATURE_CHARACTERS = 5000  # chosen
SIGNATURE_LINE_COUNT = 2  # DeepLabCut's very long lines above its body parts


def read_delimited_tracks(
    source: Source, options: TrackOptions, optional_key: str | None = None
) -> ParsedTracks:
    """Return the tracks in `source`, in the first format whose columns it has.

    `optional_key`, ``"id"`` or ``"frame"``, may be absent because the file's name supplies it.
    """
    header_names = {"frame" if k == "time" else k: name for k, name in options.columns.items()}
    valid_names = {name for track_format in FORMATS for name in track_format.columns}
    for name in header_names.keys() - valid_names:
        raise make_unknown_name_error("column", name, [*GENERIC.columns, "time"])
    parts = read_head(source).split("\n", SIGNATURE_LINE_COUNT)
    head = "\n".join(part[:SIGNATURE_CHARACTERS] for part in parts)
    missing_columns_error = None
    for track_format in FORMATS:
        accepts_options = header_names.keys() <= track_format.columns.keys()
        if not (accepts_options and re.search(track_format.signature, head, re.I)):
            continue
        try:
            table = _read_columns(source, track_format, header_names, optional_key)
            return _convert_table(table, track_format, options)
        except MissingColumnsError as error:
            if track_format is GENERIC or missing_columns_error is None:
                missing_columns_error = error
            if track_format is GENERIC and "x" not in error.missing_names:
                break  # the table has points, so its other columns are not boxes or individuals
    raise missing_columns_error or InputError(f"no format has the columns {list(header_names)}.")


def parse_preamble(preamble: list[str]) -> tuple[str | None, float | None]:
    """Return the unit and the frame rate that the lines of `preamble` declare, each or None."""
    text = "\n".join(preamble)
    unit_match = re.search(
        rf"(?i)(?:\bunits?\s*[:=]|coordinates\W+in)\s*({UNIT_PATTERN})\b(?!/)", text
    )
    fps_match = re.search(r"(?i)\b(?:frame[ _]?rate|fps)\s*[:=]\s*(\d+(?:[.,]\d+)?)", text)
    unit = normalize_unit(unit_match[1]) if unit_match else None
    fps = float(fps_match[1].replace(",", ".")) if fps_match else None
    return unit, fps or None


def _read_columns(
    source: Source,
    track_format: TrackFormat,
    header_names: Mapping[str, str],
    optional_key: str | None,
) -> Table:
    columns = dict(track_format.columns)
    if optional_key in columns:
        columns[optional_key] = replace(columns[optional_key], is_required=False)
    return read_table(
        source,
        override_columns(columns, header_names),
        error_hint=COLUMNS_ERROR_HINT,
        default_headers=NUMBERED_HEADERS if header_names else None,
    )


def _convert_table(table: Table, track_format: TrackFormat, options: TrackOptions) -> ParsedTracks:
    preamble_unit, fps = parse_preamble(table.preamble)
    unit = _parse_position_unit(table.header_names) or preamble_unit or track_format.unit
    parsed = ParsedTracks(
        table.data, track_format.name, unit, fps, first_frame=track_format.first_frame
    )
    if "id" in table.data and (summary_label := find_summary_label(table.data["id"])):
        parsed = parsed._replace(table=table.data[:-1])
        parsed = parsed.add_note(f"Dropped the row {summary_label!r}.")
    frame_name = table.column_names.get("frame", "")
    is_named_as_time = any(re.fullmatch(pattern, frame_name, re.I) for pattern in TIME_PATTERNS)
    if "time" in options.columns or (is_named_as_time and "frame" not in options.columns):
        parsed = _convert_time_column(parsed, table, options)
    return track_format.convert(parsed, table) if track_format.convert else parsed


def _parse_position_unit(header_names: Mapping[str, str]) -> str | None:
    is_longitude = re.fullmatch(LONGITUDE_PATTERN, header_names.get("x", ""), re.I)
    is_latitude = re.fullmatch(LATITUDE_PATTERN, header_names.get("y", ""), re.I)
    if is_longitude and is_latitude:
        return GEOGRAPHIC_UNIT
    return parse_header_unit(header_names, ["x", "y"], UNIT_PATTERNS) or parse_header_unit(
        header_names, ["first_x", "left", "centre_x"], UNIT_PATTERNS
    )


def _convert_time_column(parsed: ParsedTracks, table: Table, options: TrackOptions) -> ParsedTracks:
    """Rename the column ``frame`` to ``time``, and parse it if it is text."""
    data = parsed.table.rename(columns={"frame": "time"})
    if data["time"].dtype.kind not in "iuf" and data["time"].notna().any():
        seconds, _ = parse_timestamps(
            data["time"].astype("string"), time_format=options.time_format
        )
        return parsed._replace(table=data.assign(time=seconds), time_unit="s")
    time_unit = parse_header_unit(table.header_names, ["frame"], TIME_UNIT_PATTERNS)
    if table.column_names["frame"].lower() in ("seconds", "simtime"):
        time_unit = time_unit or "s"
    return parsed._replace(table=data, time_unit=time_unit)
