"""Conversion to the units of `Recording`: m/s², radians and metres."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.recording import STANDARD_GRAVITY
from crowdbench.core.recording_validation import AXES
from crowdbench.io.headers import parse_header_unit
from crowdbench.io.sensors.formats import (
    ACCELERATION_UNIT_PATTERNS,
    ANGLE_UNIT_PATTERNS,
    GRAVITY_NAMES,
    GYROSCOPE_NAMES,
)
from crowdbench.io.tables import Table

RowSelector = np.ndarray | slice  # the positions of one person's rows in a table

M_S2_PER_UNIT = {
    "m/s2": 1.0,
    "g": STANDARD_GRAVITY,
    "mg": STANDARD_GRAVITY / 1000,
    "g/64": STANDARD_GRAVITY / 64,
}

# The sample from which the unit of acceleration is inferred, and its thresholds. All are chosen.
SEGMENT_SAMPLE_COUNT = 200  # the mean of a segment estimates gravity
SEGMENT_COUNT = 20
MAX_SAMPLED_VALUE = 1e12  # clipping to it prevents overflow
MIN_GRAVITY_G = 0.7
MAX_GRAVITY_G = 1.3
MAX_MEDIAN_MAGNITUDE_G = 2
MIN_GRAVITY_MG = 700
MAX_GRAVITY_MG = 1300
MIN_LOW_DECILE_MAGNITUDE_MG = 300
MAX_GRAVITY_M_S2 = 2 * STANDARD_GRAVITY
MAX_MEDIAN_MAGNITUDE_M_S2 = 5 * STANDARD_GRAVITY
MAX_DEFAULT_UNIT_GRAVITY_M_S2 = 3 * STANDARD_GRAVITY  # above it, a format's unit is implausible
MIN_GRAVITY_M_S2 = STANDARD_GRAVITY / 2  # below it, the signal excludes gravity
GRAVITY_TOLERANCE = 0.1  # relative; a mean within it contradicts any other stated unit
MAX_MATCHING_MAGNITUDE_G = 1.3
GYROSCOPE_SAMPLE_COUNT = 10_000
MAX_GAIT_RATE_RAD_S = 15  # above a walking foot's; larger peaks without a unit are in deg/s
MAX_GYROSCOPE_RANGE_RAD_S = 35  # 2000 deg/s, the full scale of common gyroscopes
MAX_HEADING_RAD = 7  # just above 2π; a larger heading is in degrees


def convert_acceleration(
    table: Table, person_rows: list[RowSelector], unit: str | None, default_unit: str | None
) -> tuple[set[str], str]:
    """Convert the axes of `table` to m/s² in place. Return the original units, and a note on them.

    If `unit` is None, it is that of the header, which must agree with the magnitude of gravity.
    Otherwise each of `person_rows` has `default_unit` if that is plausible, or the implied unit.
    """
    data = table.data
    header_unit = parse_header_unit(table.header_names, AXES, ACCELERATION_UNIT_PATTERNS)
    axis_values = [data[axis].to_numpy(float) for axis in AXES]
    person_units = []
    descriptions = set()
    for rows in person_rows:
        samples = _sample_segments([values[rows] for values in axis_values])
        if header_unit and not unit and "linear" not in table.header_names["x"].lower():
            _check_header_unit(samples, header_unit)
        person_unit, description = _resolve_unit(samples, unit or header_unit, default_unit)
        person_units.append(person_unit)
        descriptions.add(description)
    if set(person_units) != {"m/s2"}:
        row_scales = np.ones(len(data))
        for rows, person_unit in zip(person_rows, person_units, strict=True):
            row_scales[rows] = M_S2_PER_UNIT[person_unit]
        for axis, values in zip(AXES, axis_values, strict=True):
            data[axis] = values * row_scales
    return set(person_units), f"acceleration in {' or '.join(sorted(descriptions))}"


def add_gravity(data: pd.DataFrame) -> None:
    """Add the gravity columns of `data` to its axes in place, if these exclude gravity."""
    if "gravity_x" not in data:
        return
    gravity = [data.pop(name).to_numpy(float) for name in GRAVITY_NAMES]
    samples = _sample_segments([data[axis].to_numpy(float) for axis in AXES])
    is_included = _estimate_gravity(samples) > _estimate_gravity(_sample_segments(gravity)) / 2
    if not (is_included or _matches_gravity(samples, "g")):
        for axis, values in zip(AXES, gravity, strict=True):
            data[axis] += values


def convert_gyroscope(
    data: pd.DataFrame,
    header_names: Mapping[str, str],
    unit: str | None,
    default_unit: str | None,
    notes: list[str],
) -> None:
    """Convert the gyroscope of `data` to rad/s in place, and append any conversion to `notes`.

    `unit`, the option, precedes that of `header_names`, then `default_unit`, then the magnitude.
    """
    if "gyro_x" not in data:
        return
    stride = max(len(data) // GYROSCOPE_SAMPLE_COUNT, 1)
    peak_rate = data[GYROSCOPE_NAMES][::stride].abs().max(axis=1).quantile(0.99, "lower")
    if unit is None:
        unit = parse_header_unit(header_names, GYROSCOPE_NAMES, ANGLE_UNIT_PATTERNS) or default_unit
        if unit == "rad" and peak_rate > MAX_GYROSCOPE_RANGE_RAD_S:
            raise InputError(
                f"the gyroscope is labelled rad/s, but peaks of {peak_rate:.0f} indicate deg/s. "
                "Correct the header, or specify --gyro-unit or gyro_unit= (deg/s or rad/s)."
            )
        unit = unit or ("deg" if peak_rate > MAX_GAIT_RATE_RAD_S else "rad")
    if unit.startswith("deg"):
        data[GYROSCOPE_NAMES] = np.radians(data[GYROSCOPE_NAMES])
        notes.append("gyroscope in deg/s")


def convert_heading(data: pd.DataFrame, header_names: Mapping[str, str]) -> None:
    """Convert the heading of `data` to radians in place, by `header_names` or its range."""
    if "heading" not in data:
        return
    unit = parse_header_unit(header_names, ["heading"], ANGLE_UNIT_PATTERNS)
    if unit == "deg" or (unit is None and data["heading"].abs().max() > MAX_HEADING_RAD):
        data["heading"] = np.radians(data["heading"])


def _matches_gravity(samples: np.ndarray, unit: str) -> bool:
    """Return whether `samples` in `unit` have the mean and the magnitude of gravity."""
    if not len(samples):
        return False
    scale = M_S2_PER_UNIT[unit] / STANDARD_GRAVITY
    is_near_gravity = abs(_estimate_gravity(samples) * scale - 1) < GRAVITY_TOLERANCE
    magnitude = np.median(np.linalg.norm(samples, axis=1)) * scale
    return is_near_gravity and magnitude < MAX_MATCHING_MAGNITUDE_G


def _check_header_unit(samples: np.ndarray, header_unit: str) -> None:
    for unit in ACCELERATION_UNIT_PATTERNS.keys() - {header_unit}:
        could_be_bias = M_S2_PER_UNIT[unit] > M_S2_PER_UNIT[header_unit] and header_unit == "mg"
        if _matches_gravity(samples, unit) and not could_be_bias:
            raise InputError(
                f"the header says {header_unit}, but gravity is {_estimate_gravity(samples):.3g}, "
                f"as in {unit}. Specify the unit with --unit or unit=."
            )


def _sample_segments(axis_values: list[np.ndarray]) -> np.ndarray:
    """Return the finite, non-zero rows of segments that are evenly spaced over `axis_values`."""
    row_count = len(axis_values[0])
    stride = max(SEGMENT_SAMPLE_COUNT, row_count // SEGMENT_COUNT)
    segment_starts = np.arange(0, row_count, stride)
    indices = (segment_starts[:, None] + np.arange(SEGMENT_SAMPLE_COUNT)).ravel()
    indices = indices[indices < row_count]
    samples = np.array([values[indices] for values in axis_values])
    is_valid = np.isfinite(samples).all(axis=0) & samples.any(axis=0)
    return samples[:, is_valid].T.clip(-MAX_SAMPLED_VALUE, MAX_SAMPLED_VALUE)


def _resolve_unit(
    samples: np.ndarray, unit: str | None, default_unit: str | None
) -> tuple[str, str]:
    """Return the unit of one person's `samples`, and its description for the note."""
    gravity = _estimate_gravity(samples)
    if unit is None and default_unit is not None:
        is_plausible = gravity * M_S2_PER_UNIT[default_unit] < MAX_DEFAULT_UNIT_GRAVITY_M_S2
        is_in_g = default_unit == "m/s2" and _matches_gravity(samples, "g")
        unit = default_unit if is_plausible and not is_in_g else None
    is_inferred = unit is None
    unit = unit or _infer_unit(samples, gravity)
    if gravity * M_S2_PER_UNIT[unit] >= MIN_GRAVITY_M_S2:
        return unit, unit
    return unit, f"{unit} (assumed) without gravity" if is_inferred else f"{unit} without gravity"


def _estimate_gravity(samples: np.ndarray) -> float:
    """Return the median norm of the segments' means, in the unit of `samples`."""
    if not len(samples):
        return 0.0
    segment_length = min(SEGMENT_SAMPLE_COUNT, len(samples))
    segment_count = len(samples) // segment_length
    segments = samples[: segment_count * segment_length].reshape(segment_count, segment_length, -1)
    return float(np.median(np.linalg.norm(segments.mean(axis=1), axis=1)))


def _infer_unit(samples: np.ndarray, gravity: float) -> str:
    magnitudes = np.abs(samples).max(axis=1)
    median_magnitude = np.median(magnitudes) if magnitudes.any() else 0
    if MIN_GRAVITY_G < gravity < MAX_GRAVITY_G and median_magnitude < MAX_MEDIAN_MAGNITUDE_G:
        return "g"
    is_gravity_in_mg = MIN_GRAVITY_MG < gravity < MAX_GRAVITY_MG
    if is_gravity_in_mg and np.quantile(magnitudes, 0.1) > MIN_LOW_DECILE_MAGNITUDE_MG:
        return "mg"
    if gravity > MAX_GRAVITY_M_S2 or median_magnitude > MAX_MEDIAN_MAGNITUDE_M_S2:
        raise InputError(
            f"the median magnitude {median_magnitude:.0f} indicates counts, not raw acceleration "
            "in m/s2, g or mg. Export raw data, or specify the unit with --unit or unit=."
        )
    return "m/s2"
