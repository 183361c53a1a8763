"""Track tables without a header, whose layout is inferred from their column count and values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.recording import UNIX_TIME_RANGE_S
from crowdbench.io.headers import Column, MissingColumnsError
from crowdbench.io.tables import Source, Table, read_table
from crowdbench.io.tracks.delimited import (
    COLUMNS_ERROR_HINT,
    MAX_HEADERLESS_COLUMNS,
    NUMBERED_HEADERS,
    parse_preamble,
    read_delimited_tracks,
)
from crowdbench.io.tracks.parsed import ParsedTracks, TrackOptions
from crowdbench.io.tracks.shapes import convert_boxes

MIN_COLUMN_COUNT = 4
# Columns are named by their numbers, from "1". A label may follow the sixth.
NUMBERED_COLUMNS = {
    name: Column(name, int(name) <= MIN_COLUMN_COUNT, is_numeric=int(name) <= 6 or None)
    for name in NUMBERED_HEADERS[MAX_HEADERLESS_COLUMNS]
}
ETH_SAMPLING_INTERVAL_S = 0.4  # from the ETH and UCY data sets
ETH_SAMPLING_INTERVALS_FRAMES = (6, 10)
FPS_ERROR_HINT = "Specify the frame numbers per second, as in --fps 15 or fps=15."

# The thresholds of the heuristics, all chosen.
MIN_WALKING_SPEED_M_S = 0.1
MAX_WALKING_SPEED_M_S = 1.9  # of a crowd's median; ETH's, the fastest, is 1.5
MAX_METRIC_STEP_M = 2  # a longer step between samples is not a pedestrian's in metres
MAX_SPEED_ERROR = 0.1  # relative, between stored velocities and those of the positions
MIN_BOX_SIZE_PX = 1
MAX_BOX_ASPECT = 8
MIN_VALID_FRACTION = 0.99
MIN_IMAGE_WIDTH_PX = 30  # a smaller third column is more likely in metres
MIN_VELOCITY_COSINE = 0.99  # between steps and two columns, which are then velocities
MIN_STEP_LENGTH_RATIO = 1.5  # between the two orders of frame and id, to decide between them
MAX_STEP_SCENE_RATIO = 0.5  # of the median step to the standard deviation of all positions
MIN_SCENE_ROWS = 20  # fewer rows do not determine that deviation
MIN_CLASS_REPEAT_FRACTION = 0.7  # of the steps in which a class label does not change
STEP_SAMPLE_TRACKS = 100
INTEGER_SAMPLE_ROWS = 10_000


class HeaderlessFormat(NamedTuple):
    """A layout of a table without a header.

    Attributes
    ----------
    name
        The name in notes.
    column_counts
        The widths that the table may have.
    column_names
        The names of the first columns, separated by spaces.
    matches
        Tests the values of the named columns.
    convert
        Derives the tracks from those columns.
    """

    name: str
    column_counts: range
    column_names: str
    matches: Callable[[pd.DataFrame], bool]
    convert: Callable[[ParsedTracks, TrackOptions], ParsedTracks]


def read_table_tracks(
    source: Source, options: TrackOptions, optional_key: str | None = None
) -> ParsedTracks:
    """Return the result of `read_delimited_tracks`, or else infer the columns of `source`."""
    try:
        return read_delimited_tracks(source, options, optional_key)
    except MissingColumnsError:
        if options.columns or (parsed := _read_headerless_tracks(source, options)) is None:
            raise
        return parsed


def _read_headerless_tracks(source: Source, options: TrackOptions) -> ParsedTracks | None:
    """Apply the first of `HEADERLESS_FORMATS` that fits. Return None if `source` has a header."""
    try:
        table = read_table(source, NUMBERED_COLUMNS, default_headers=NUMBERED_HEADERS)
    except MissingColumnsError:
        return None
    except InputError as error:
        raise InputError(f"{error} The table has no header. {COLUMNS_ERROR_HINT}") from None
    if _has_space_separated_header(table):
        return None
    column_count = table.data.shape[1]
    unit, fps = parse_preamble(table.preamble)
    for layout in HEADERLESS_FORMATS:
        if column_count not in layout.column_counts:
            continue
        names = layout.column_names.split()[:column_count]
        data = table.data.iloc[:, : len(names)].set_axis(names, axis=1)
        is_numeric = data.drop(columns="label", errors="ignore").dtypes.map(lambda d: d.kind != "O")
        with np.errstate(all="ignore"):
            if is_numeric.all() and layout.matches(data):
                parsed = layout.convert(ParsedTracks(data, layout.name, unit, fps), options)
                guess = f"the columns {', '.join(names)} are a guess, since there is no header"
                return parsed._replace(format_name=f"{parsed.format_name}; {guess}")
    if column_count > 5:
        cause = f"the {column_count} columns have no header and match no known format."
    else:
        cause = "the table has no header, and the frame and id columns cannot be inferred."
    raise InputError(f"{cause} {COLUMNS_ERROR_HINT}")


def _has_space_separated_header(table: Table) -> bool:
    """Return whether the line above the rows has one word per column and is no ``key: value``."""
    last_line = next((line for line in reversed(table.preamble) if line.strip()), "")
    word_count = len(last_line.lstrip("#").split())
    return word_count == table.data.shape[1] and ":" not in last_line


def _is_obsmat(data: pd.DataFrame) -> bool:
    return not data[["z", "vz"]].any(axis=None)


def _convert_obsmat(parsed: ParsedTracks, options: TrackOptions) -> ParsedTracks:
    """Assume ETH's sampling interval only if its frame step or the velocities confirm it."""
    data = parsed.table
    steps = _compute_steps(data)
    stored_speeds = np.hypot(data["vx"], data["vy"]).loc[steps.index]
    speed_ratio = stored_speeds.sum() * ETH_SAMPLING_INTERVAL_S / steps["length"].sum()
    fps = options.fps or parsed.fps
    frame_step = steps["frame"].median()
    is_eth_step = frame_step in ETH_SAMPLING_INTERVALS_FRAMES and speed_ratio > 0
    if not fps and (is_eth_step or abs(speed_ratio - 1) < MAX_SPEED_ERROR):
        fps = frame_step / ETH_SAMPLING_INTERVAL_S
    if not fps:
        raise InputError(
            "the columns are those of obsmat, but the values do not confirm a sample every "
            f"{ETH_SAMPLING_INTERVAL_S} s. GVEII, for example, has 8 fps. {FPS_ERROR_HINT}"
        )
    return parsed._replace(table=data.drop(columns=["z", "vz"]), unit="m", fps=fps)


def _is_atc(data: pd.DataFrame) -> bool:
    is_unix_time = data["time"].between(*UNIX_TIME_RANGE_S).all()
    is_height_in_mm = 500 < data["height"].median() < 2500
    return is_unix_time and is_height_in_mm and _has_only_integers(data["id"])


def _convert_atc(parsed: ParsedTracks, options: TrackOptions) -> ParsedTracks:
    return parsed._replace(table=parsed.table.drop(columns="height"), unit="mm", time_unit="s")


def _is_stanford(data: pd.DataFrame) -> bool:
    return data["label"].dtype.kind == "O" and data["lost"].isin([0, 1]).all()


def _convert_stanford(parsed: ParsedTracks, options: TrackOptions) -> ParsedTracks:
    """Use the centre of each box, because the camera looks straight down."""
    boxes = parsed.table
    x = (boxes["left"] + boxes["right"]) / 2
    y = (boxes["top"] + boxes["bottom"]) / 2
    points = boxes[["frame", "id", "lost"]].assign(x=x, y=y)
    return parsed._replace(table=points, unit="px", first_frame=0)


def _has_corner_boxes(data: pd.DataFrame) -> bool:
    """Return whether the far corner follows the near one, which a box's size does not."""
    sizes = data.assign(width=data["right"] - data["left"], height=data["bottom"] - data["top"])
    is_following = sizes["width"].var() + sizes["height"].var() < (
        data["right"].var() + data["bottom"].var()
    )
    return is_following and _has_sized_boxes(sizes)


def _has_sized_boxes(data: pd.DataFrame) -> bool:
    """Return whether the columns are frame, id, and left, top, width and height in pixels."""
    sizes = data[["width", "height"]]
    valid_fraction = (sizes[(sizes != 0).any(axis=1)] >= MIN_BOX_SIZE_PX).mean(axis=None)
    aspect = (data["height"] / data["width"]).median()
    if not (
        valid_fraction > MIN_VALID_FRACTION
        and 1 / MAX_BOX_ASPECT < aspect < MAX_BOX_ASPECT
        and data["left"].max() > MIN_IMAGE_WIDTH_PX
        and _has_only_integers(data[["frame", "id"]])
    ):
        return False
    points = data.rename(columns={"left": "x", "top": "y"})
    steps = _compute_steps(points)
    step_sizes = sizes.loc[steps.index].to_numpy()
    dot_products = np.vecdot(steps[["x", "y"]].to_numpy(), step_sizes)
    cosines = dot_products / (steps["length"] * np.hypot(*step_sizes.T))
    is_velocity = cosines.median() > MIN_VELOCITY_COSINE
    is_id_first = _get_median_length(steps) > MIN_STEP_LENGTH_RATIO * _compute_swapped_length(
        points
    )
    return not is_velocity and (not is_id_first or (data["id"] == -1).all())


def _convert_headerless_boxes(parsed: ParsedTracks, options: TrackOptions) -> ParsedTracks:
    return convert_boxes(parsed)


def _has_points(data: pd.DataFrame) -> bool:
    """Return whether the tracks move in short steps, and would not with frame and id swapped."""
    if "time" in data:
        has_valid_keys = not _has_only_integers(data["time"])
        data = data.rename(columns={"time": "frame"})
    else:
        has_valid_keys = _has_only_integers(data["frame"])
    if not (has_valid_keys and _has_only_integers(data["id"])) or _has_row_numbers(data):
        return False
    steps = _compute_steps(data)
    step_length = _get_median_length(steps)
    scene_size = np.hypot(data["x"].std(), data["y"].std())
    is_short = len(data) < MIN_SCENE_ROWS or not step_length > MAX_STEP_SCENE_RATIO * scene_size
    return is_short and _compute_swapped_length(data) > MIN_STEP_LENGTH_RATIO * step_length


def _convert_points(parsed: ParsedTracks, options: TrackOptions) -> ParsedTracks:
    data = parsed.table
    steps = _compute_steps(data.rename(columns={"time": "frame"}))
    if "z" in data:
        _check_third_column(data, steps)
        return parsed
    frame_step = steps["frame"].median()
    step_length = _get_median_length(steps)
    speed = step_length / ETH_SAMPLING_INTERVAL_S
    is_eth = "frame" in data and frame_step in ETH_SAMPLING_INTERVALS_FRAMES
    is_metric = speed > MIN_WALKING_SPEED_M_S and step_length < MAX_METRIC_STEP_M
    if not (is_eth and is_metric) or parsed.unit or parsed.fps:
        return parsed
    fps = frame_step / ETH_SAMPLING_INTERVAL_S
    if speed > MAX_WALKING_SPEED_M_S and not options.fps:
        raise InputError(
            f"the columns are those of ETH/UCY, but at {fps:g} fps the median speed would be "
            f"{speed:.1f} m/s. The scene ETH has 15 fps. {FPS_ERROR_HINT}"
        )
    return parsed._replace(format_name="ETH/UCY in four columns", unit="m", fps=fps)


def _check_third_column(data: pd.DataFrame, steps: pd.DataFrame) -> None:
    """Raise `InputError` if x, y, z may be a detector's class or confidence followed by x, y."""
    repeat_fractions = (steps[["x", "z"]] == 0).mean()
    is_repeated = repeat_fractions["x"] > max(MIN_CLASS_REPEAT_FRACTION, repeat_fractions["z"])
    is_fraction = data["x"].dropna().between(0, 1).all()
    if is_repeated and _has_only_integers(data["x"]):
        cause = "is a whole number that rarely changes within an id, so it may be a class"
    elif is_fraction and steps["z"].any() and data["z"].std() > data["x"].std():
        cause = "lies between 0 and 1, so it may be a confidence"
    else:
        return
    raise InputError(f"the table has no header, and column 3 {cause}. {COLUMNS_ERROR_HINT}")


def _has_row_numbers(data: pd.DataFrame) -> bool:
    """Return whether the first of five columns may be a row index that precedes frame and id."""
    if "z" not in data or not _has_only_integers(data["x"]):
        return False
    return (data.iloc[:, 0].diff().iloc[1:] == 1).all()


def _has_only_integers(values: pd.Series | pd.DataFrame) -> bool:
    return not (values.head(INTEGER_SAMPLE_ROWS) % 1 > 0).any(axis=None)


def _compute_swapped_length(data: pd.DataFrame) -> float:
    """Return the median step length with the columns frame and id swapped."""
    return _get_median_length(_compute_steps(data.rename(columns={"frame": "id", "id": "frame"})))


def _get_median_length(steps: pd.DataFrame) -> float:
    return steps["length"].median() if len(steps) else np.inf


def _compute_steps(data: pd.DataFrame) -> pd.DataFrame:
    """Return the differences between consecutive samples of some tracks, and their ``length``."""
    ids = data["id"].to_numpy()
    row_stride = max(len(ids) // STEP_SAMPLE_TRACKS, 1)
    sampled_tracks = data[np.isin(ids, ids[::row_stride])].filter(["frame", "id", "x", "y", "z"])
    steps = sampled_tracks.astype(float).sort_values("frame").groupby("id").diff()
    steps = steps[steps["frame"] > 0].dropna(subset=["x", "y"])
    return steps.assign(length=np.hypot(steps["x"], steps["y"]))


HEADERLESS_FORMATS = (  # in order of precedence
    HeaderlessFormat(
        "ETH/UCY obsmat", range(8, 9), "frame id x z y vx vz vy", _is_obsmat, _convert_obsmat
    ),
    HeaderlessFormat("an ATC table", range(8, 9), "time id x y height", _is_atc, _convert_atc),
    HeaderlessFormat(
        "Stanford Drone boxes",
        range(10, 11),
        "id left top right bottom frame lost occluded generated label",
        _is_stanford,
        _convert_stanford,
    ),
    HeaderlessFormat(
        "boxes by their corners",
        range(6, 11),
        "frame id left top right bottom",
        _has_corner_boxes,
        _convert_headerless_boxes,
    ),
    *(
        HeaderlessFormat(
            "MOTChallenge boxes", counts, names, _has_sized_boxes, _convert_headerless_boxes
        )
        for counts, names in (
            (range(6, 8), "frame id left top width height"),  # a seventh may be a class
            (range(8, 11), "frame id left top width height flag"),
        )
    ),
    *(
        HeaderlessFormat(
            "a table of points", range(4, 6), f"{keys} x y z", _has_points, _convert_points
        )
        for keys in ("frame id", "id frame", "time id", "id time")
    ),
)
