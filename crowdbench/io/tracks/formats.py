"""The column names that trackers and simulators write, and the signatures of their formats."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from crowdbench.core.tracks import UNIT_PATTERNS
from crowdbench.io.headers import Column
from crowdbench.io.tables import Table
from crowdbench.io.tracks import shapes
from crowdbench.io.tracks.parsed import ParsedTracks
from crowdbench.io.tracks.times import TIME_UNIT_PATTERNS
from crowdbench.io.tracks.trackmate import convert_spots


@dataclass(frozen=True)
class TrackFormat:
    """A layout of a table of tracks with a header.

    Attributes
    ----------
    name
        The name in notes.
    columns
        The columns to read.
    signature
        A regular expression that occurs near the start of the file, in any letter case.
    convert
        Derives one position per frame and id, where the columns are not already that.
    unit, first_frame
        As in `ParsedTracks`. A unit in the file takes precedence.
    """

    name: str
    columns: Mapping[str, Column]
    signature: str = ""
    convert: Callable[[ParsedTracks, Table], ParsedTracks] | None = None
    unit: str | None = None
    first_frame: int | None = None


UNIT_PATTERN = "|".join(UNIT_PATTERNS.values())
UNIT_SUFFIX = rf"(?:\s*[/(\[_ ]\s*(?:{UNIT_PATTERN})[)\]]?)?"
TIME_PATTERNS = tuple(  # in order of preference
    rf"(?:{name})(?:\s*[/(\[_ ]\s*(?:{'|'.join(TIME_UNIT_PATTERNS.values())})[)\]]?)?"
    for name in ("(?:sim|unix|epoch)?[ _]?time(?:[ _]?stamp)?|date[ _]?time", "t|seconds")
)
LONGITUDE_PATTERN = r"(?:location[ _.-]?)?(?:lon(?:g|gitude)?|lng)(?:\s*[(\[].*)?"
LATITUDE_PATTERN = r"(?:location[ _.-]?)?lat(?:itude)?(?:\s*[(\[].*)?"
CENTRE_TEMPLATE = r"c_?{axis}|{axis}_?c|{axis}[ _]?cent(?:er|re)|cent(?:er|re|roid)[ _.]?{axis}"
BOX_PREFIX = r"(?:b?box[ _.]?|bb_)?"


def _make_position_column(axis: str, *fallback_patterns: str) -> Column:
    centre_pattern = f"(?:{CENTRE_TEMPLATE.format(axis=axis)}){UNIT_SUFFIX}"
    pattern = rf"(?:pos(?:ition)?[ _.]?{axis}|{axis}(?:[ _.]?pos(?:ition)?)?){UNIT_SUFFIX}"
    return Column(pattern, axis != "z", fallback_patterns=(centre_pattern, *fallback_patterns))


def _make_position_columns(template: str) -> dict[str, Column]:
    return {axis: Column(template.format(axis=axis), is_required=axis != "z") for axis in "xyz"}


def _make_box_columns(**patterns: str) -> dict[str, Column]:
    return {name: Column(f"{BOX_PREFIX}(?:{p}){UNIT_SUFFIX}") for name, p in patterns.items()}


FRAME_COLUMN = Column(
    r"fr|frame(?:[ _]?(?:id|idx|index|no|nr|num|number))?",
    is_numeric=None,
    fallback_patterns=("time[ _]?step", *TIME_PATTERNS),
)
ID_COLUMN = Column(
    r"(?:(?:track(?:er)?|pers(?:on)?|ped(?:estrian)?|agent|object)[ _]?)?id|particle",
    is_numeric=False,
    allows_integers=True,
    fallback_patterns=(
        "individual[ _.-]local[ _.-]identifier",
        "(?:individual|animal|fish|bird|user|subject|participant|track|person|agent)(?:[ _]?id)?",
    ),
)
KEY_COLUMNS = {
    "frame": FRAME_COLUMN,
    "id": ID_COLUMN,
    "lost": Column("lost|missing", is_required=False, is_numeric=False),
}
POINT_COLUMNS = KEY_COLUMNS | {
    "x": _make_position_column("x", f"easting{UNIT_SUFFIX}", LONGITUDE_PATTERN),
    "y": _make_position_column("y", f"northing{UNIT_SUFFIX}", LATITUDE_PATTERN),
    "z": _make_position_column("z"),
    "vx": Column(r"v_?x(?:\s*[/(\[].*)?", is_required=False),
    "vy": Column(r"v_?y(?:\s*[/(\[].*)?", is_required=False),
}
TOP_LEFT_COLUMNS = _make_box_columns(left="left|x_?(?:min|1)", top="top|y_?(?:min|1)")
SIZE_COLUMNS = _make_box_columns(width="w|width", height="h|height")
# These patterns find the header. `shapes` then pairs all columns of the kind.
PART_COLUMNS = {"first_x": Column("(?!)", fallback_patterns=(shapes.PART_TEMPLATE.format("x"),))}

GENERIC = TrackFormat("a table", POINT_COLUMNS)
FORMATS = (  # the first one whose signature and required columns are present applies
    TrackFormat(
        "TrackMate spots",
        {
            "frame": Column("FRAME"),
            "id": Column("TRACK_ID"),
            **_make_position_columns(f"POSITION_{{axis}}{UNIT_SUFFIX}"),
            "spot_time": Column("POSITION_T", is_required=False),
        },
        signature="POSITION_T|(?-i:POSITION_X)",  # generic tables use its names in lower case
        convert=convert_spots,
        first_frame=0,
    ),
    TrackFormat(
        "MOTChallenge boxes",
        KEY_COLUMNS
        | {name: Column(f"bb_{name}") for name in ("left", "top", "width", "height")}
        | {"flag": Column("conf(?:idence)?", is_required=False)},
        signature="bb_left",
        convert=shapes.convert_boxes,
        first_frame=1,
    ),
    TrackFormat(
        "Ultralytics results",
        KEY_COLUMNS | {"box": Column("box", is_numeric=False)},
        signature=r"\{\W+x1\W+:",
        convert=shapes.convert_box_records,
    ),
    TrackFormat(
        "DeepLabCut poses",
        {"frame": Column("coords")},
        signature=r"(?m)^\W?bodyparts\b",
        convert=shapes.convert_deeplabcut,
        unit="px",
        first_frame=0,
    ),
    TrackFormat(
        "SLEAP poses",
        KEY_COLUMNS | PART_COLUMNS,
        signature=r"instance\.score|software: SLEAP",
        convert=shapes.convert_poses,
        unit="px",
        first_frame=0,
    ),
    TrackFormat(
        "a TRex export",
        KEY_COLUMNS | _make_position_columns(f"{{axis}}#wcentroid{UNIT_SUFFIX}"),
        signature="X#wcentroid",
        first_frame=0,
    ),
    TrackFormat(
        "TrajNet++ tracks",
        {"frame": Column(r"track\.f"), "id": Column(r"track\.p")}
        | _make_position_columns(r"track\.{axis}"),
        signature=r"track\.f\b",
        convert=shapes.convert_trajnet,
        unit="m",
    ),
    TrackFormat(
        "Vadere output",
        KEY_COLUMNS
        | {"frame": replace(FRAME_COLUMN, fallback_patterns=("simTime", "timeStep"))}
        | _make_position_columns(r"(?:start)?{axis}(?:-PID\d+)?"),
        signature=r"-PID\d|\bstartX\b",
        unit="m",
    ),
    TrackFormat("a JuPedSim database", POINT_COLUMNS, "table: trajectory_data", unit="m"),
    TrackFormat("a Jülich HDF5 file", POINT_COLUMNS, r"(?s)table: trajectory\n.*fps: ", unit="m"),
    TrackFormat(
        "a trackpy table",
        POINT_COLUMNS | {"id": replace(ID_COLUMN, pattern="particle", fallback_patterns=())},
        signature="particle",
        unit="px",
        first_frame=0,
    ),
    TrackFormat("PeTrack or Jülich text", POINT_COLUMNS, r"(?m)^#.*(?:petrack|framerate)"),
    TrackFormat(
        "boxes by their centres",
        KEY_COLUMNS
        | _make_box_columns(
            centre_x=CENTRE_TEMPLATE.format(axis="x"), centre_y=CENTRE_TEMPLATE.format(axis="y")
        )
        | SIZE_COLUMNS,
        signature=CENTRE_TEMPLATE.format(axis="x"),
        convert=shapes.convert_boxes,
    ),
    GENERIC,
    TrackFormat(
        "boxes by their corners",
        KEY_COLUMNS
        | TOP_LEFT_COLUMNS
        | _make_box_columns(right="right|x_?(?:max|2)", bottom="bottom|y_?(?:max|2)"),
        convert=shapes.convert_boxes,
    ),
    TrackFormat("boxes", KEY_COLUMNS | TOP_LEFT_COLUMNS | SIZE_COLUMNS, "", shapes.convert_boxes),
    TrackFormat(
        "a table with columns for each individual",
        {"frame": FRAME_COLUMN} | PART_COLUMNS,
        convert=shapes.convert_wide_table,
    ),
)
