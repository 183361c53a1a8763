"""Reduction of boxes, poses and wide tables to one position per frame and id.

Each public function is the ``convert`` of a `TrackFormat`.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.io.fields import split_fields
from crowdbench.io.headers import MissingColumnsError
from crowdbench.io.tables import Table
from crowdbench.io.tracks.parsed import NORMALIZED_UNIT, ParsedTracks

# The name of a body part or an individual with an axis, as in "head.x", "x1" or "x_ann (cm)".
PART_TEMPLATE = r"(?:(.+)[._ ]{0}|{0}(?:[._ ]?(\d+)|[._]([^\s(\[]+)))(?:\s*[(\[].*)?"
NON_POSITION_PATTERN = re.compile(
    r"(?i)(?:.*[._ ])?(?:v|a|vel(?:ocity)?|acc\w*|speed|ori\w*|dir\w*|min|max|start|end)\d*"
)
MIN_LIKELIHOOD = 0.6  # DeepLabCut's default pcutoff
MAX_NORMALIZED_COORDINATE = 1.5  # chosen; boxes below it are fractions of the image

PartColumns = dict[str, dict[str, int]]  # the column index of each axis, by the name of the part


def convert_boxes(parsed: ParsedTracks, table: Table | None = None) -> ParsedTracks:
    """Return the bottom centres of boxes given by corners, or by a corner or centre and a size."""
    boxes = parsed.table
    width = boxes["width"] if "width" in boxes else boxes["right"] - boxes["left"]
    height = boxes["height"] if "height" in boxes else boxes["bottom"] - boxes["top"]
    x = boxes["left"] + width / 2 if "left" in boxes else boxes["centre_x"]
    y = boxes["top"] + height if "top" in boxes else boxes["centre_y"] + height / 2
    is_normalized = max(x.max(), y.max()) < MAX_NORMALIZED_COORDINATE and not parsed.unit
    points = boxes.filter(["frame", "time", "id", "lost"]).assign(x=x.where(width >= 0), y=y)
    unit = NORMALIZED_UNIT if is_normalized else parsed.unit or "px"
    parsed = parsed._replace(table=points, unit=unit)
    if "flag" in boxes and boxes["flag"].any():
        parsed = parsed.drop_rows(boxes["flag"] == 0, "box", "flagged to be ignored")
    return _drop_untracked_rows(parsed)


def convert_box_records(parsed: ParsedTracks, table: Table) -> ParsedTracks:
    """Return the bottom centres of boxes that are text, as in ``{'x1': 5.0, 'y1': 7.5, …}``."""
    records = parsed.table["box"].astype("str")
    corners = {
        name: pd.to_numeric(records.str.extract(rf"{key}\W*?(-?\d[\d.e+-]*)")[0], errors="coerce")
        for name, key in {"left": "x1", "top": "y1", "right": "x2", "bottom": "y2"}.items()
    }
    return convert_boxes(parsed._replace(table=parsed.table.assign(**corners)))


def convert_poses(parsed: ParsedTracks, table: Table) -> ParsedTracks:
    """Return one body part of a table with a row per frame and id, and columns for each part."""
    keys = parsed.table.drop(columns="first_x")
    parts = _find_part_columns(table.all_data.columns)
    points = {part: keys.assign(**table.convert_numbers(axes)) for part, axes in parts.items()}
    return _drop_untracked_rows(_select_body_part(parsed, points))


def convert_deeplabcut(parsed: ParsedTracks, table: Table) -> ParsedTracks:
    """Return one body part of each individual. The preamble names both for every column."""
    rows = (split_fields(line, table.separator) for line in table.preamble)
    labels = {row[0].lower(): row for row in rows if len(row) >= table.all_data.shape[1]}
    axis_names = table.all_data.columns.str.lower()
    individuals = labels.get("individuals", ["1"] * len(axis_names))
    columns: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for index, key in enumerate(zip(labels.get("bodyparts", []), individuals, strict=False)):
        is_landmark = key[1] == "single"  # DeepLabCut's name for the parts of no individual
        if index < len(axis_names) and not is_landmark:
            if axis_names[index] in columns[key] and key[0]:
                raise InputError(f"the body part {key[0]!r} is repeated, without an individual.")
            columns[key][axis_names[index]] = index

    individuals_by_part: dict[str, PartColumns] = defaultdict(dict)
    for (part, individual), axes in columns.items():
        if {"x", "y"} <= axes.keys():
            individuals_by_part[part][individual] = axes
    points = {}
    for part, part_individuals in individuals_by_part.items():
        rows = _stack_individuals(
            parsed.table, table, part_individuals, ["x", "y", "z", "likelihood"]
        )
        if "likelihood" in rows:
            is_unlikely = ~(rows.pop("likelihood") >= MIN_LIKELIHOOD)
            rows.loc[is_unlikely.to_numpy(), rows.columns.intersection(["x", "y", "z"])] = np.nan
        points[part] = rows
    return _select_body_part(parsed, points)


def convert_wide_table(parsed: ParsedTracks, table: Table) -> ParsedTracks:
    """Return the tracks of a table with a row per frame and columns for each individual."""
    keys = parsed.table.drop(columns="first_x")
    individuals = _find_part_columns(table.all_data.columns)
    is_long_table = keys.iloc[:, 0].duplicated().mean() >= 1 / 3
    if len(individuals) < 2 or is_long_table:
        raise MissingColumnsError
    return parsed._replace(table=_stack_individuals(keys, table, individuals, ["x", "y", "z"]))


def convert_trajnet(parsed: ParsedTracks, table: Table) -> ParsedTracks:
    """Drop the scene records. Their ``fps`` counts samples, which may be several frames apart."""
    points = parsed.table.dropna(how="all")
    frame_steps = points.sort_values("frame").groupby("id")["frame"].diff()
    frame_step = frame_steps[frame_steps > 0].median()
    fps = parsed.fps * frame_step if parsed.fps and np.isfinite(frame_step) else None
    return parsed._replace(table=points, fps=fps)


def _find_part_columns(header_names: Sequence[str]) -> PartColumns:
    parts: PartColumns = defaultdict(dict)
    for axis in "xyz":
        for index, header_name in enumerate(header_names):
            if match := re.fullmatch(PART_TEMPLATE.format(axis), header_name, re.I):
                parts[next(filter(None, match.groups()))][axis] = index
    return {
        name: axes
        for name, axes in parts.items()
        if {"x", "y"} <= axes.keys() and not NON_POSITION_PATTERN.fullmatch(name)
    }


def _stack_individuals(
    keys: pd.DataFrame, table: Table, individuals: PartColumns, names: list[str]
) -> pd.DataFrame:
    """Repeat `keys` for each of `individuals`, with its ``id`` and its `names` from `table`."""
    rows = keys.iloc[np.tile(np.arange(len(keys)), len(individuals))]
    columns = {"id": pd.Index(list(individuals)).repeat(len(keys))}
    for name in names:
        labels = {f"{name} of {id_}": axes.get(name) for id_, axes in individuals.items()}
        if indices := {label: index for label, index in labels.items() if index is not None}:
            values = table.convert_numbers(indices).reindex(columns=list(labels))
            columns[name] = values.to_numpy().ravel(order="F")
    return rows.assign(**columns)


def _select_body_part(parsed: ParsedTracks, points: Mapping[str, pd.DataFrame]) -> ParsedTracks:
    """Keep the part that is visible most often. A mean would jump whenever one is occluded."""
    if not points:
        raise InputError("no body part has a column for both x and y.")
    part = max(points, key=lambda name: points[name]["x"].count())
    return parsed._replace(table=points[part]).add_note(f"Positions are those of {part!r}.")


def _drop_untracked_rows(parsed: ParsedTracks) -> ParsedTracks:
    if "id" not in parsed.table:
        return parsed
    ids = parsed.table["id"]
    is_untracked = ids.isna() | ids.isin([-1, "-1", "-1.0", "None", "nan"])
    if is_untracked.all():
        raise InputError("the file contains detections (every id is -1 or empty), not tracks.")
    return parsed.drop_rows(is_untracked, "detection", "outside any track")
