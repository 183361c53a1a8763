"""Sensor signals from trajectories, as Roggen et al. (2011) propose in Section 5."""

import numpy as np
import pandas as pd
from pydantic import InstanceOf, NonNegativeInt
from scipy.ndimage import gaussian_filter1d

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE, extract_member_labels
from crowdbench.core.options import Positive, validate_arguments
from crowdbench.core.recording import Recording
from crowdbench.core.tracks import Tracks
from crowdbench.simulate.limits import check_row_count
from crowdbench.simulate.routes import (
    ACTIVITIES,
    CADENCE_SPEED_EXPONENT,
    INTENSITY_SPEED_EXPONENT,
    MIN_WALKING_INTENSITY,
    ROUTE_RATE_HZ,
    STOP,
    WALKING_SPEED_M_PER_S,
    Route,
    make_route_times,
)
from crowdbench.simulate.sensors import DEFAULT_SAMPLE_RATE_HZ, Sensor, record_routes
from crowdbench.simulate.walking import LogSpeedStd

OPERATION_NAME = "Synthesis"  # the subject of error messages

# All the constants are chosen.
MIN_TRACK_DURATION_S = 1
MAX_TRACK_GAP_S = 4  # a longer gap is a dropout of the sensor
MAX_MEDIAN_SPEED_M_S = 8  # a higher speed indicates a wrong unit or frame rate
VELOCITY_SIGMA_S = 0.5  # of the Gaussian filter that removes the sway of the head
MIN_HEADING_SPEED_M_S = 0.2  # below it, the direction of travel is noise


@validate_arguments
def synthesize_recording(
    tracks: InstanceOf[Tracks],
    *,
    rate: Positive = DEFAULT_SAMPLE_RATE_HZ,
    wander: LogSpeedStd = 0,
    sensors: tuple[Sensor, ...] = (),
    seed: NonNegativeInt = 0,
) -> Recording:
    """Synthesize the signals of a phone in the pocket of each person who walks one of `tracks`.

    The speed of a track sets the amplitude and the cadence of the gait model of `walks`, and its
    direction sets the heading. The changes of pace are thus those of the tracks, and the gait is
    simulated. It uses no group labels.

    Parameters
    ----------
    tracks
        One track per person, with a unit of length and a frame rate. A track of less than a second
        is omitted.
    rate, sensors, seed
        See `walks`.
    wander
        See `walks`. The default adds no fluctuation to that of the tracks.

    Returns
    -------
    Recording
        The signals while each person is tracked, in seconds from the first frame. ``person`` is
        the track's id, and ``group`` is copied if the tracks have it. It is marked as
        `simulated` and `synthesized`.

    References
    ----------
    Roggen et al. 2011, Section 5.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.synthesize_recording(cb.simulate.plaza(3))
    >>> list(recording.table), recording.synthesized
    (['person', 'time', 'x', 'y', 'z', 'activity', 'group'], True)
    """
    table = tracks.convert_to_metres(OPERATION_NAME)
    table["time"] = (table["frame"] - table["frame"].min()) / tracks.require_fps(OPERATION_NAME)
    times_by_id = table.groupby("id", observed=True)["time"]
    durations = times_by_id.max() - times_by_id.min()
    ids = durations.index[durations >= MIN_TRACK_DURATION_S]
    _check_tracks(tracks, table, ids)
    check_row_count(durations.sum(), max(rate, ROUTE_RATE_HZ), seconds=durations.sum(), rate=rate)

    rng = np.random.default_rng(seed)
    person_tables = []
    for person, rows in table[table["id"].isin(ids)].groupby("id", observed=True):
        track_times = rows["time"].to_numpy()
        route = _make_route(track_times - track_times[0], rows[["x", "y"]].to_numpy().T)
        samples = record_routes(
            [route], rng, sample_rate_hz=rate, log_speed_std=wander, sensors=sensors
        ).table
        samples = samples.assign(person=person, time=samples["time"] + track_times[0])
        intervals = np.diff(track_times, append=np.inf)
        previous_rows = np.searchsorted(track_times, samples["time"], "right") - 1
        person_tables.append(samples[intervals[previous_rows] <= MAX_TRACK_GAP_S])

    signals = pd.concat(person_tables).drop(columns="group")
    if "group" in table:
        signals["group"] = signals["person"].map(extract_member_labels(table))
    track_kind = "simulated" if tracks.simulated else "real"
    note = f"Synthesized from {len(ids)} of {len(durations)} {track_kind} tracks."
    return Recording(signals, simulated=True, synthesized=True, notes=(note,))


def _check_tracks(tracks: Tracks, table: pd.DataFrame, ids: pd.Index) -> None:
    """Raise `InputError` if there are no `ids`, or if the speeds in `table` are not a walker's."""
    error_hint = f"Check the unit ({tracks.unit}) and the frame rate ({tracks.fps:g})."
    steps = table.groupby("id", observed=True)[["x", "y", "time"]].diff()
    if ids.empty or steps["time"].min() > MAX_TRACK_GAP_S:
        raise InputError(
            f"{OPERATION_NAME} needs tracks that last {MIN_TRACK_DURATION_S} s or more, with "
            f"samples at most {MAX_TRACK_GAP_S} s apart. {error_hint}"
        )
    median_speed = (np.hypot(steps["x"], steps["y"]) / steps["time"]).median()
    if median_speed > MAX_MEDIAN_SPEED_M_S:
        raise InputError(
            f"A median speed of {median_speed:.3g} m/s is too high for walking. {error_hint}"
        )


def _make_route(track_times: np.ndarray, positions: np.ndarray) -> Route:
    """Return the route of a person at `positions`, 2 by `track_times`, which start at 0."""
    times = make_route_times(track_times[-1])
    east, north = (np.interp(times, track_times, coordinate) for coordinate in positions)
    velocity = ROUTE_RATE_HZ * np.gradient(east + 1j * north)
    velocity = gaussian_filter1d(velocity, VELOCITY_SIGMA_S * ROUTE_RATE_HZ)
    speed = np.abs(velocity)
    speed_ratio = speed / WALKING_SPEED_M_PER_S
    intensity = speed_ratio**INTENSITY_SPEED_EXPONENT

    has_heading = speed >= min(MIN_HEADING_SPEED_M_S, speed.max())
    heading = np.interp(times, times[has_heading], np.unwrap(np.angle(velocity[has_heading])))
    is_standing = intensity < MIN_WALKING_INTENSITY
    return Route(
        intensity=intensity.clip(STOP.intensity),
        cadence=speed_ratio**CADENCE_SPEED_EXPONENT,
        heading=heading,
        east=east,
        north=north,
        activity=np.where(is_standing, ACTIVITIES.index("stand"), ACTIVITIES.index("walk")),
        group=np.full(len(times), ALONE),
    )
