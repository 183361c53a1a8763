"""Real accelerometer and gyroscope signals, loaded as recordings."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from crowdbench.core.options import validate_value
from crowdbench.core.recording import STANDARD_GRAVITY, Recording
from crowdbench.core.recording_validation import AXES, SENSOR_COLUMNS
from crowdbench.datasets.store import fetch

SIGNAL_COLUMNS = AXES + SENSOR_COLUMNS["gyroscope"]

# MotionSense. The rate and the directory names are the data set's.
MOTIONSENSE_RATE_HZ = 50
MOTIONSENSE_PERSON_COUNT = 12
TRIAL_DIRECTORIES = {
    "walk": "wlk_7",
    "downstairs": "dws_1",
    "upstairs": "ups_3",
    "jog": "jog_16",
    "stand": "std_14",
    "sit": "sit_13",
}
ACTIVITY_GAP_S = 10  # inserted between a person's trials; chosen
Activity = Literal["walk", "downstairs", "upstairs", "jog", "stand", "sit"]
MotionSensePerson = Annotated[int, Field(ge=1, le=MOTIONSENSE_PERSON_COUNT)]

# Daily and Sports Activities. The rate and the column order are the data set's.
DAILY_SPORTS_RATE_HZ = 25
DAILY_SPORTS_PERSON_COUNT = 6
WALKING_DIRECTORY = "a09"
COLUMNS_PER_UNIT = 9  # three axes each of an accelerometer, a gyroscope and a magnetometer
SensorUnit = Literal["torso", "right arm", "left arm", "right leg", "left leg"]
DailySportsPerson = Annotated[int, Field(ge=1, le=DAILY_SPORTS_PERSON_COUNT)]


def motionsense(
    *, people: Sequence[int] = range(1, 13), activities: Sequence[str] = tuple(TRIAL_DIRECTORIES)
) -> Recording:
    """Load MotionSense: people recorded alone at 50 Hz, with a phone in a trouser pocket.

    Parameters
    ----------
    people
        Participant numbers, from 1 to 12.
    activities
        Any of ``"walk"``, ``"downstairs"``, ``"upstairs"``, ``"jog"``, ``"stand"`` and ``"sit"``.

    Returns
    -------
    Recording
        Each person's `activities` in sequence, 10 s apart, and named in the column ``activity``.
        Every person has ``group`` -1.

    References
    ----------
    Malekzadeh et al., the MotionSense data set.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.datasets.motionsense(people=[1], activities=["walk"])  # doctest: +SKIP
    """
    people = _validate_nonempty_list("people", people, MotionSensePerson)
    activities = _validate_nonempty_list("activities", activities, Activity)
    tables = []
    for person in people:
        start_time = 0.0
        for activity in activities:
            relative_path = f"{TRIAL_DIRECTORIES[activity]}/sub_{person}.csv"
            signals = _read_motionsense_trial(fetch("motionsense", relative_path) / relative_path)
            time = start_time + np.arange(len(signals)) / MOTIONSENSE_RATE_HZ
            table = _build_person_table(f"P{person}", time, signals, group=-1)
            tables.append(table.assign(activity=activity))
            start_time = time[-1] + ACTIVITY_GAP_S
    return Recording(pd.concat(tables))


def motionsense_strangers(*, people: Sequence[int] = range(1, 13), seed: int = 0) -> Recording:
    """Load a negative control: the MotionSense walks, each with a random circular time shift.

    All participants followed one route, so their unshifted signals correlate like a group's. After
    the shift they are real signals of people who do not walk together.

    Parameters
    ----------
    people
        Participant numbers, from 1 to 12.
    seed
        The seed of the shifts.

    Returns
    -------
    Recording
        One walk for each person, with ``group`` -1.
    """
    rng = np.random.default_rng(validate_value("seed", seed, Annotated[int, Field(ge=0)]))
    table = motionsense(people=people, activities=["walk"]).table
    shifted_walks = []
    for _, walk in table.groupby("person", observed=True):
        shift_sample_count = rng.integers(len(walk))
        shifted_walks.append(walk.assign(time=np.roll(walk["time"], shift_sample_count)))
    return Recording(pd.concat(shifted_walks))


def daily_sports(
    *,
    people: Sequence[int] = range(1, 7),
    units: Sequence[str] = ("torso", "right leg", "left leg"),
) -> Recording:
    """Load Daily and Sports Activities: three minutes of walking at 25 Hz, from body-worn units.

    Parameters
    ----------
    people
        Participant numbers, from 1 to 6.
    units
        Any of ``"torso"``, ``"right arm"``, ``"left arm"``, ``"right leg"`` and ``"left leg"``.

    Returns
    -------
    Recording
        Each unit is one ``person``, and the units of one participant form one ``group``.

    References
    ----------
    Altun and Barshan, the UCI Daily and Sports Activities data set.
    """
    people = _validate_nonempty_list("people", people, DailySportsPerson)
    units = _validate_nonempty_list("units", units, SensorUnit)
    tables = []
    for person in people:
        relative_path = f"{WALKING_DIRECTORY}/p{person}"
        directory = fetch("daily-sports", f"{relative_path}/*") / relative_path
        all_signals = _read_daily_sports_segments(directory)
        time = np.arange(len(all_signals)) / DAILY_SPORTS_RATE_HZ
        for unit in units:
            first_column = COLUMNS_PER_UNIT * get_args(SensorUnit).index(unit)
            signals = all_signals[:, first_column : first_column + len(SIGNAL_COLUMNS)]
            tables.append(_build_person_table(f"P{person} {unit}", time, signals, group=person))
    return Recording(pd.concat(tables))


def _validate_nonempty_list(name: str, values: Sequence, item_type: Any) -> list:
    return validate_value(name, values, Annotated[list[item_type], Field(min_length=1)])


def _build_person_table(
    person: str, time: np.ndarray, signals: np.ndarray, *, group: int
) -> pd.DataFrame:
    signal_columns = dict(zip(SIGNAL_COLUMNS, signals.T, strict=True))
    return pd.DataFrame({"person": person, "time": time, **signal_columns, "group": group})


@lru_cache(maxsize=MOTIONSENSE_PERSON_COUNT * len(TRIAL_DIRECTORIES))
def _read_motionsense_trial(path: Path) -> np.ndarray:
    """Return the acceleration including gravity, in m/s², and the rotation rate of one trial."""
    table = pd.read_csv(path)

    def get_axes(sensor: str) -> np.ndarray:
        return table[[f"{sensor}.{axis}" for axis in AXES]].to_numpy()

    acceleration_g = get_axes("gravity") + get_axes("userAcceleration")
    return np.hstack([STANDARD_GRAVITY * acceleration_g, get_axes("rotationRate")])


@lru_cache(maxsize=DAILY_SPORTS_PERSON_COUNT)
def _read_daily_sports_segments(directory: Path) -> np.ndarray:
    """Concatenate the consecutive segment files of one participant."""
    segment_paths = sorted(directory.glob("s??.txt"))
    return np.vstack([np.loadtxt(path, delimiter=",") for path in segment_paths])
