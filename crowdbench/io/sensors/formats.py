"""The column names that apps and loggers write, and the signatures that identify their formats."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from crowdbench.core.recording_validation import AXES, SENSOR_COLUMNS
from crowdbench.io.headers import UNMATCHABLE_PATTERN, Column, DefaultHeaders
from crowdbench.io.sensors.clocks import Clock


@dataclass(frozen=True)
class SensorFormat:
    """The differences between a vendor's table and a generic one.

    Attributes
    ----------
    name
        The name in notes.
    signature
        A regular expression that occurs near the start of the file, in any letter case.
    default_unit
        The unit of acceleration if the header has none.
    clock
        The origin of numeric times that are not Unix times.
    columns
        Replacements for, and additions to, `GENERIC_COLUMNS`.
    default_headers
        The column names of a table without a header, by column count.
    gyroscope_unit, time_unit
        The units if the header has none.
    has_apple_signs
        Whether an acceleration in g has Core Motion's sign, which is opposite to Android's.
    row_terminator
        A regular expression for the text that ends a row in addition to a line break.
    """

    name: str
    signature: str
    default_unit: str | None = None
    clock: Clock = Clock.UNSPECIFIED
    columns: Mapping[str, Column] = field(default_factory=dict)
    default_headers: DefaultHeaders = field(default_factory=dict)
    gyroscope_unit: str | None = None
    time_unit: str | None = None
    has_apple_signs: bool = False
    row_terminator: str | None = None


def _make_unit_suffix(*unit_patterns: str) -> str:
    """Return a pattern for an optional unit after a name, as in "x (g)", "x[g]" or "x_g"."""
    return rf"(?:\s*[(\[/_ ]\s*(?:{'|'.join(unit_patterns)})[)\]]?)?"


def _make_axis_columns(template: str) -> dict[str, Column]:
    return {axis: Column(template.format(axis=axis)) for axis in AXES}


def _make_optional_column(
    pattern: str, *fallback_patterns: str, is_numeric: bool | None = True
) -> Column:
    return Column(pattern, False, is_numeric, fallback_patterns=fallback_patterns)


def _make_optional_axis_columns(prefix: str, template: str) -> dict[str, Column]:
    return {prefix + axis: _make_optional_column(template.format(axis=axis)) for axis in AXES}


GYROSCOPE_NAMES = SENSOR_COLUMNS["gyroscope"]
LABEL_NAMES = ["person", "activity", "group"]
GRAVITY_NAMES = [f"gravity_{axis}" for axis in AXES]
TIME_AND_AXES = ["time", *AXES]

ACCELERATION_UNIT_PATTERNS = {"m/s2": r"m[/_ ]?\(?s(?:\^?-?2|²|/s)\)?|mps2", "g": "g", "mg": "mg"}
TIME_UNIT_PATTERNS = {
    "s": "s|secs?|seconds",
    "ms": "ms|millis(?:econds)?",
    "us": "[uµμ]s|micros(?:econds)?",
    "ns": "ns|nanos(?:econds)?",
}
ANGLE_UNIT_PATTERNS = {"rad": "rad(?:/s)?", "deg": "(?:deg(?:rees)?|°)(?:/s)?|dps"}
ACCELERATION_SUFFIX = _make_unit_suffix(*ACCELERATION_UNIT_PATTERNS.values())
TIME_SUFFIX = _make_unit_suffix(*TIME_UNIT_PATTERNS.values())
ANGLE_SUFFIX = _make_unit_suffix(*ANGLE_UNIT_PATTERNS.values())
METRE_SUFFIX = _make_unit_suffix("m")
GEOGRAPHIC_SUFFIX = _make_unit_suffix("°", "WGS84")

TIME_PATTERN = (
    r"t|(?:unix|epoch|acc)?[ _]?time(?:[ _]?stamp)?(?:_acc)?|date[ _]?time|uptime|elapsed"
)
ACCELERATION_PATTERN = (
    r"(?:(?:linear|total|user|raw|free)[ _]?)?a(?:cc(?:el(?:eration|erometer)?)?)?"
)
AXIS_TEMPLATE = (
    rf"(?:(?:{ACCELERATION_PATTERN}[ _.-]?)?{{axis}}(?:[ _-]?axis)?"
    rf"|{{axis}}[ _.-]?{ACCELERATION_PATTERN}){ACCELERATION_SUFFIX}"
)
GYROSCOPE_PREFIX = r"(?:(?:gyr(?:o|oscope|oRotation)?|rotationRate)[ _.-]?|w)"

GENERIC_COLUMNS = {
    "person": _make_optional_column("person|subject|participant|user", is_numeric=False),
    "identifier": Column(  # the person, if it has several values that each recur
        UNMATCHABLE_PATTERN,
        is_required=False,
        is_numeric=False,
        allows_integers=True,
        fallback_patterns=(
            "(?:person|subject|participant|user|wearer|athlete|player)[ _-]?(?:id|name|no|number)",
            "name|wearer|athlete|player|pid|uid",
            "(?:device|phone)(?:[ _-]?(?:id|name))?",
            "id",
        ),
    ),
    "sensor": _make_optional_column(
        UNMATCHABLE_PATTERN, "sensor(?:[ _]?(?:type|name))?", "type|stream", is_numeric=False
    ),
    "time": _make_optional_column(f"(?:{TIME_PATTERN}){TIME_SUFFIX}", is_numeric=None),
    **_make_axis_columns(AXIS_TEMPLATE),
    **_make_optional_axis_columns("gravity_", f"gravity[ _.-]?{{axis}}{ACCELERATION_SUFFIX}"),
    **_make_optional_axis_columns("gyro_", f"{GYROSCOPE_PREFIX}{{axis}}{ANGLE_SUFFIX}"),
    "gyro_time": _make_optional_column("time_gyro"),
    "heading": _make_optional_column(f"heading{ANGLE_SUFFIX}"),
    "east": _make_optional_column(f"east{METRE_SUFFIX}"),
    "north": _make_optional_column(f"north{METRE_SUFFIX}"),
    "latitude": _make_optional_column(f"(?:location)?lat(?:itude)?{GEOGRAPHIC_SUFFIX}"),
    "longitude": _make_optional_column(f"(?:location)?lon(?:gitude)?{GEOGRAPHIC_SUFFIX}"),
    "activity": _make_optional_column("activity", is_numeric=False),
    "group": _make_optional_column("group", is_numeric=False),
}

ACTIGRAPH = SensorFormat(
    "ActiGraph",
    signature="Created By ActiGraph",
    default_unit="g",
    default_headers={3: AXES, 4: TIME_AND_AXES},
    gyroscope_unit="deg",
)
GENEACTIV = SensorFormat(
    "GENEActiv",
    signature=r"Device Type\W+GENEActiv",
    default_unit="g",
    default_headers={7: [*TIME_AND_AXES, "lux", "button", "temperature"]},
)
SENSORLOG = SensorFormat(
    "SensorLog",
    signature="accelerometerAccelerationX",
    default_unit="g",
    has_apple_signs=True,
    columns={
        "time": Column(r"loggingTime(?:\(txt\))?", is_numeric=None),
        "uptime": _make_optional_column(r"accelerometerTimestamp_sinceReboot(?:\(s\))?"),
        **_make_axis_columns(r"accelerometerAcceleration{axis}(?:\(G\))?"),
    },
)
PHYSICS_TOOLBOX = SensorFormat(
    "Physics Toolbox",
    signature=r"\bgFx\b",
    default_unit="g",
    clock=Clock.ELAPSED,
    columns=_make_axis_columns("gF{axis}"),
)
PHYSICS_TOOLBOX_LINEAR = SensorFormat(
    "Physics Toolbox",
    signature=r"\baz\b.{1,12}\ba(?:T|total)\b",
    default_unit="m/s2",
    clock=Clock.ELAPSED,
)
CORE_MOTION = SensorFormat(  # also Sensor Logger's WristMotion.csv
    "Core Motion", signature=r"\brotationRate[._]?X", gyroscope_unit="rad", has_apple_signs=True
)
XSENS_DOT = SensorFormat(
    "Xsens DOT",
    signature=r"(?s)\A(?!//).*SampleTimeFine",  # MT Manager starts with // and has other units
    default_unit="m/s2",
    clock=Clock.ELAPSED,
    columns={"time": _make_optional_column("SampleTimeFine")},
    gyroscope_unit="deg",
    time_unit="us",
)
POLAR = SensorFormat(
    "Polar Sensor Logger",
    signature="Phone timestamp",
    columns={
        "time": Column("Phone timestamp", is_numeric=None),
        "uptime": _make_optional_column(f"sensor timestamp{TIME_SUFFIX}"),
    },
)
METAWEAR = SensorFormat(
    "MetaWear", signature=r"\bepoch? \(ms\)", columns={"time": Column(r"epoch? \(ms\)")}
)
SHIMMER = SensorFormat(
    "Shimmer",
    signature="Accel_(?:LN|WR)_X_CAL",
    default_unit="m/s2",
    columns={
        "time": _make_optional_column(
            UNMATCHABLE_PATTERN, ".*Timestamp.*Unix_CAL", ".*Timestamp.*_CAL", is_numeric=None
        ),
        **{  # the wide-range accelerometer does not saturate
            axis: Column(f".*Accel_WR_{axis}_CAL", fallback_patterns=(f".*Accel_LN_{axis}_CAL",))
            for axis in AXES
        },
        **_make_optional_axis_columns("gyro_", ".*Gyro_{axis}_CAL"),
    },
    gyroscope_unit="deg",
)
EMPATICA = SensorFormat(  # the first row is the start in Unix time, and the second the sample rate
    "Empatica E4",
    signature=(
        r"\A\D*(\d{10}(?:[.,]\d+)?|\d[.,]\d+E\+0?9)(?:\W+\1){2}\W+"
        r"(\d[\d.,E+]*?)(?:\W+\2){2}\W*\n"
    ),
    default_unit="g/64",
    default_headers={3: AXES},
)
WISDM = SensorFormat(
    "WISDM",
    signature=r"\A\s*\d+,[A-Z]+,\d+(?:,[-\d.E]+){3},?;",
    default_headers={6: ["person", "activity", *TIME_AND_AXES]},
    row_terminator=r",?; *\n?",
)
SENSOR_LOGGER = SensorFormat("Sensor Logger", signature=r"\bseconds_elapsed\b", default_unit="m/s2")
PHYPHOX = SensorFormat(
    "phyphox",
    signature=r"Time \(s\).{1,25}\b(?:Acceleration x|X) \(m/s\^2\)",
    clock=Clock.ELAPSED,
)
# Axivity's exports have no header: an AX6 row is a timestamp and six decimals. An AX3 export is a
# generic table, whose unit is inferred from gravity.
AXIVITY_AX6 = SensorFormat(
    "Axivity AX6",
    signature=(
        r'\A\s*"?(?:[\d./-]{10}[ T][\d:.]+|\d{10}[.,]\d+)'
        r'(?:"?[,;\t] ?"?[-−]?\d+[.,][\dE+-]+){6}\W*\n'
    ),
    default_unit="g",
    default_headers={7: [*TIME_AND_AXES, *(f"{name} (deg/s)" for name in GYROSCOPE_NAMES)]},
)
GENERIC = SensorFormat("table", signature="", default_headers={4: TIME_AND_AXES})
FORMATS = (  # in order of precedence
    ACTIGRAPH,
    GENEACTIV,
    SENSORLOG,
    PHYSICS_TOOLBOX,
    PHYSICS_TOOLBOX_LINEAR,
    CORE_MOTION,
    XSENS_DOT,
    POLAR,
    METAWEAR,
    SHIMMER,
    EMPATICA,
    WISDM,
    SENSOR_LOGGER,
    PHYPHOX,
    AXIVITY_AX6,
    GENERIC,
)
OTHER_SENSOR_SIGNATURES = {
    "a gyroscope": r"gyro|rad/s|deg/s|\[dps\]",
    "a magnetometer": r"magnet(?!icBearing)|µT",
    "activity counts, not raw acceleration": r"\baxis ?1\b|\bcounts\b",
}


def detect_format(head: str) -> SensorFormat:
    """Return the first of `FORMATS` whose signature occurs in `head`, the start of a file."""
    return next(candidate for candidate in FORMATS if re.search(candidate.signature, head, re.I))


def detect_other_sensor(head: str) -> str | None:
    """Return a description of the sensor that `head` names, if it names no accelerometer."""
    if re.search("acc", head, re.I):
        return None
    for description, signature in OTHER_SENSOR_SIGNATURES.items():
        if re.search(signature, head, re.I):
            return description
    return None
