"""The options of `read_recording` that apply to each file."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

AccelerationUnit = Literal["m/s2", "g", "mg"]
GyroscopeUnit = Literal["rad/s", "deg/s"]
TimeUnit = Literal["s", "ms", "us", "ns"]


@dataclass(frozen=True, kw_only=True)
class ReaderOptions:
    """The user's values for what a file does not specify. `read_recording` describes each."""

    columns: Mapping[str, str]
    unit: AccelerationUnit | None
    time_unit: str | None
    time_format: str | None
    rate: float | None
    timezone: str | tzinfo | None
    gyro_unit: GyroscopeUnit | None
