"""Tracks in several files: one per individual or frame, in a directory, zip archive or workbook."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd

from crowdbench.core.errors import InputError, prefix_errors_with
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.track_validation import check_row_count
from crowdbench.io.archives import (
    Entry,
    check_nesting_depth,
    is_archive,
    list_entries,
    read_content,
)
from crowdbench.io.containers import get_table_stem, open_source, read_start
from crowdbench.io.headers import MissingColumnsError
from crowdbench.io.tables import EMPTY_MESSAGES, read_text
from crowdbench.io.tracks.headerless import read_table_tracks
from crowdbench.io.tracks.parsed import ParsedTracks, TrackOptions
from crowdbench.io.tracks.shapes import convert_boxes

NUMBERED_NAME_PATTERN = re.compile(r"(.*?)(\d{1,15})(\D*)", re.S)
# Ultralytics writes class, centre x, centre y, width, height, [key points], [confidence], [id].
YOLO_ROW_PATTERN = re.compile(rb"\d+(?: (?:[01](?:\.\d+)?|[\d.]+e-\d+)){4}(?: \S+)*\s*(?:\n|$)")
YOLO_TRACK_FIELD_COUNTS = (6, 7, 57, 58)  # the last two with COCO's 17 key points
SAMPLE_FILE_COUNT = 5  # chosen; the files from which the kind of a directory is detected


def read_track_container(container: Entry, options: TrackOptions, depth: int = 0) -> ParsedTracks:
    """Return the tracks of the only table in `container`, or of its parts combined."""
    check_nesting_depth(depth)
    entries = list_entries(container)
    files = [entry for entry in entries if get_table_stem(entry) is not None]
    children = [entry for entry in entries if entry.is_dir() or is_archive(entry)]
    if not files and len(children) == 1:
        return read_track_container(children[0], options, depth + 1)
    if not files:
        raise InputError("found no table of tracks.")
    if _has_yolo_labels(files):
        return _read_yolo_labels(files)

    parts, errors = _read_parts(files, options)
    is_complete = len(parts) == 1 and _has_keys(next(iter(parts.values())).table)
    if len(parts) < 2 and not is_complete:
        with prefix_errors_with(files[0].name):  # reports the missing columns
            read_table_tracks(open_source(*read_start(files[0])), options)
        raise errors[0]
    parsed = next(iter(parts.values())) if is_complete else _combine_parts(parts)
    skipped_names = [entry.name for entry in files if entry.name not in parts]
    if skipped_names:
        parsed = parsed.add_note(f"Skipped other tables: {format_truncated_list(skipped_names)}.")
    return parsed


def has_track_parts(files: list[Path]) -> bool:
    """Return whether `files` each hold one individual or one frame, and so form one input."""
    if len(files) < 2:
        return False
    with suppress(InputError, OSError):
        if _has_yolo_labels(files):
            return True
        files = sorted(files, key=lambda path: path.stat().st_size)
        part_count = 0
        for path in files[:: max(len(files) // SAMPLE_FILE_COUNT, 1)]:
            for part in _read_parts([path], TrackOptions(columns={}))[0].values():
                if not (_has_one_individual(part.table) or _has_one_frame(part.table)):
                    return False
                part_count += 1
        return part_count > 1
    return False


def _read_parts(
    files: list[Entry] | list[Path], options: TrackOptions
) -> tuple[dict[str, ParsedTracks], list[InputError]]:
    """Return the tables that have the most common format by file name, and the others' errors."""
    parts = {}
    errors = []
    row_count = 0
    for entry in files:
        try:
            parts[entry.name] = _read_part(entry, options)
        except InputError as error:
            errors.append(InputError(f"{entry.name}: {error}"))
            is_empty = str(error).endswith(EMPTY_MESSAGES)
            if not (is_empty or isinstance(error, MissingColumnsError)):
                raise errors[-1] from None
        else:
            row_count += len(parts[entry.name].table)
            check_row_count(row_count)
    format_counts = Counter(part.format_name for part in parts.values())
    format_name = max(format_counts, key=format_counts.__getitem__, default=None)
    return {name: part for name, part in parts.items() if part.format_name == format_name}, errors


def _read_part(entry: Entry, options: TrackOptions) -> ParsedTracks:
    source = open_source(*read_start(entry))
    for optional_key in (None, "id"):
        with suppress(MissingColumnsError):
            return read_table_tracks(source, options, optional_key)
    return read_table_tracks(source, options, "frame")


def _has_keys(table: pd.DataFrame) -> bool:
    return "id" in table and ("frame" in table or "time" in table)


def _has_one_individual(table: pd.DataFrame) -> bool:
    frames = table.filter(["frame", "time"])
    if "id" in table:
        return not frames.empty and table["id"].nunique() == 1
    return not frames.empty and frames.duplicated().mean() < 1 / 3


def _has_one_frame(table: pd.DataFrame) -> bool:
    return "id" in table and (table.filter(["frame", "time"]).nunique() == 1).all()


def _combine_parts(parts: dict[str, ParsedTracks]) -> ParsedTracks:
    tables = {name: part.table for name, part in parts.items()}
    first_part = next(iter(parts.values()))
    for field in ("unit", "fps", "time_unit"):
        if len(values := {getattr(part, field) for part in parts.values()} - {None}) > 1:
            raise InputError(f"the files differ in {field}: {format_truncated_list(values)}.")
    if len({("frame" in table, "time" in table) for table in tables.values()}) > 1:
        raise InputError("some files have frames or times, and others do not.")
    if all(map(_has_one_individual, tables.values())):
        kind = "individual"
        ids = _name_individuals(tables)
        tables = {name: table.assign(id=ids[name]) for name, table in tables.items()}
    elif all(map(_has_one_frame, tables.values())):
        kind = "frame"
        if not _has_keys(first_part.table):
            frames = _parse_frame_numbers(list(tables))
            tables = {name: table.assign(frame=frames[name]) for name, table in tables.items()}
    else:
        raise InputError(
            f"{format_truncated_list(tables)} each hold several individuals in several frames, or "
            "their id column is not recognised. Read them separately."
        )
    notes = dict.fromkeys(note for part in parts.values() for note in part.notes)
    return first_part._replace(
        table=pd.concat(tables.values(), ignore_index=True),
        notes=(f"Combined {len(parts)} files, one for each {kind}.", *notes),
    )


def _name_individuals(tables: dict[str, pd.DataFrame]) -> dict[str, str]:
    """Return the first unique ids of: the id column, the number in the name, and the name."""
    matches = {name: NUMBERED_NAME_PATTERN.fullmatch(_strip_suffix(name)) for name in tables}
    for ids in (
        {name: str(table["id"].iloc[0]) for name, table in tables.items() if "id" in table},
        {name: str(int(match[2])) for name, match in matches.items() if match},
        {name: _strip_suffix(name) for name in tables},
    ):
        if len(set(ids.values())) == len(tables):
            return ids
    raise InputError("two files differ only in their suffix. Remove one.")


def _strip_suffix(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem


def _parse_frame_numbers(names: list[str]) -> dict[str, int]:
    """Return the last number in each of `names`, which must be equal otherwise."""
    matches = {name: NUMBERED_NAME_PATTERN.fullmatch(_strip_suffix(name)) for name in names}
    templates = {match and f"{match[1]}N{match[3]}" for match in matches.values()}
    if len(templates) > 1 or None in templates:
        raise InputError(
            "expected one file per frame, with names that differ only in the frame number, got "
            f"{format_truncated_list(names)}. Put each video's files in a directory of their own."
        )
    return {name: int(match[2]) for name, match in matches.items() if match}


def _list_label_files(files: list[Entry] | list[Path]) -> list[Entry]:
    return [entry for entry in files if re.search(r"(?i)\d\D*\.txt$", entry.name)]


def _has_yolo_labels(files: list[Entry] | list[Path]) -> bool:
    starts = (read_start(entry)[0] for entry in _list_label_files(files))
    return bool(YOLO_ROW_PATTERN.match(next(filter(bytes.strip, starts), b"")))


def _read_yolo_labels(files: list[Entry]) -> ParsedTracks:
    """Read Ultralytics' ``save_txt`` files. A frame without confirmed tracks has no ids."""
    files = _list_label_files(files)
    frames = _parse_frame_numbers([entry.name for entry in files])
    rows = []
    for entry in files:
        with prefix_errors_with(entry.name):
            content = read_content(entry)
            lines = read_text(content).splitlines() if content.strip() else []
        for fields in filter(None, map(str.split, lines)):
            has_id = len(fields) in YOLO_TRACK_FIELD_COUNTS and fields[-1].isdecimal()
            rows.append((frames[entry.name], fields[-1] if has_id else None, *fields[1:5]))
        check_row_count(len(rows))
    box_names = ["centre_x", "centre_y", "width", "height"]
    boxes = pd.DataFrame(rows, columns=["frame", "id", *box_names])
    boxes[box_names] = boxes[box_names].apply(pd.to_numeric, errors="coerce")
    return convert_boxes(ParsedTracks(boxes, "Ultralytics labels"))
