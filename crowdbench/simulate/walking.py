"""People who carry accelerometers through a building (Roggen et al. 2011, Sections 2 and 4.1).

A group shares a route. Each member follows it with their own delay, gait, speed fluctuation and
sensor orientation. Steps are not synchronised.
"""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.labels import ALONE
from crowdbench.core.options import Count, NonNegative, Positive, validate_arguments
from crowdbench.core.recording import Recording
from crowdbench.simulate.limits import check_row_count
from crowdbench.simulate.routes import (
    ROUTE_RATE_HZ,
    STOP,
    concatenate_routes,
    make_route_from_intensity,
    make_route_times,
    sample_member_routes,
    sample_smooth_noise,
)
from crowdbench.simulate.sensors import (
    DEFAULT_LOG_SPEED_STD,
    DEFAULT_SAMPLE_RATE_HZ,
    Sensor,
    record_routes,
)

# The group sizes and the duration in seconds of each situation (Section 4.1).
SITUATIONS: dict[str, tuple[tuple[int, ...], float]] = {
    "independent": ((1,) * 10, 166),
    "one group": ((10,), 56),
    "two groups": ((5, 5), 174),
    "three groups": ((4, 3, 3), 120),
}
DEFAULT_MAX_DELAY_S = 3.0  # chosen
MAX_LOG_SPEED_STD = 5  # chosen: keeps accelerations within the range of a 32-bit float

# Modelled on Figs. 4 and 5. A phase is the name of a situation and a duration in seconds.
MEETING_PHASES = [
    ("independent", 70),
    ("one group", 56),
    ("two groups", 174),
    ("one group", 40),
    ("independent", 60),
]
TEMPORARY_DROPOUT_PEOPLE = ["S7", "S8"]
TEMPORARY_DROPOUT_RANGE_S = (118, 132)
PERMANENT_DROPOUT_PERSON = "S6"
PERMANENT_DROPOUT_START_S = 350

# Chosen to resemble Fig. 2.
QUEUE_INTERVAL_RANGE_S = (9, 13)  # between two advances of the queue
QUEUE_INITIAL_WAIT_S = 8  # the part of the first interval that precedes the recording
QUEUE_ADVANCE_DURATION_S = 2
QUEUE_ADVANCE_INTENSITY = 0.6
QUEUE_REACTION_RANGE_S = (1.2, 2)  # the delay relative to the person in front
CLOGGING_INTENSITY_MEAN = 0.25
CLOGGING_INTENSITY_STD = 0.2
CLOGGING_NOISE_SIGMA_S = 0.7

LogSpeedStd = Annotated[float, Field(ge=0, le=MAX_LOG_SPEED_STD)]


@validate_arguments
def walks(
    *,
    sizes: tuple[Count, ...] = (5, 5),
    alone: NonNegativeInt = 0,
    seconds: Positive = 174,
    rate: Positive = DEFAULT_SAMPLE_RATE_HZ,
    wander: LogSpeedStd = DEFAULT_LOG_SPEED_STD,
    delay: NonNegative = DEFAULT_MAX_DELAY_S,
    sensors: tuple[Sensor, ...] = (),
    seed: NonNegativeInt = 0,
) -> Recording:
    """Simulate the sensor signals of walking groups whose membership is constant.

    Parameters
    ----------
    sizes
        The size of each group. People are named S1, S2, … in this order.
    alone
        The number of additional people who walk alone.
    seconds
        The duration of the recording.
    rate
        The sample rate, in hertz.
    wander
        The relative standard deviation of each person's speed fluctuation. The default is the
        simulator's only calibrated value: it sets the mean correlation within groups.
    delay
        The maximum delay of a member relative to the group's route, in seconds.
    sensors
        The sensors besides the accelerometer: ``"gyroscope"``, ``"heading"``, ``"position"``.
    seed
        The seed of the random number generator.

    Returns
    -------
    Recording
        The signals, with the true ``activity`` and ``group`` (-1 for a person who walks alone).

    References
    ----------
    Roggen et al. 2011, Section 4.1.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.walks(sizes=[2], alone=1, seconds=10)
    >>> recording.table.groupby("person")["group"].first().to_dict()
    {'S1': 0, 'S2': 0, 'S3': -1}
    """
    person_count = sum(sizes) + alone
    if not person_count:
        raise InputError("sizes is empty and alone=0: at least one person is required.")
    check_row_count(
        person_count,
        seconds + delay,
        max(rate, ROUTE_RATE_HZ),
        sizes=sizes,
        alone=alone,
        seconds=seconds,
        rate=rate,
        delay=delay,
    )
    rng = np.random.default_rng(seed)
    group_sizes = [*sizes, *[1] * alone]
    routes = sample_member_routes(group_sizes, seconds, delay, rng)
    return record_routes(routes, rng, sample_rate_hz=rate, log_speed_std=wander, sensors=sensors)


@validate_arguments
def situation(
    name: str = "two groups",
    *,
    wander: LogSpeedStd = DEFAULT_LOG_SPEED_STD,
    delay: NonNegative = DEFAULT_MAX_DELAY_S,
    sensors: tuple[Sensor, ...] = (),
    seed: NonNegativeInt = 0,
) -> Recording:
    """Simulate one of the four conditions of the paper's experiment with ten people.

    Parameters
    ----------
    name
        A key of `SITUATIONS`: ``"independent"``, ``"one group"``, ``"two groups"`` or
        ``"three groups"``.
    wander, delay, sensors, seed
        See `walks`.

    Returns
    -------
    Recording
        The result of `walks` with the paper's group sizes and duration.

    References
    ----------
    Roggen et al. 2011, Section 4.1 and Fig. 6.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.simulate.situation("three groups").table["group"].unique().tolist()
    [0, 1, 2]
    """
    if name not in SITUATIONS:
        raise make_unknown_name_error("situation", name, SITUATIONS)
    sizes, seconds = SITUATIONS[name]
    return walks(
        sizes=sizes, seconds=seconds, wander=wander, delay=delay, sensors=sensors, seed=seed
    )


@validate_arguments
def meet_and_part(*, dropouts: bool = True, seed: NonNegativeInt = 0) -> Recording:
    """Simulate ten people whose groups merge and split over 400 seconds.

    The phases are: independent, one group, two groups, one group, independent.

    Parameters
    ----------
    dropouts
        Whether to remove the data of S7 and S8 from 118 s to 132 s, and of S6 after 350 s.
    seed
        The seed of the random number generator.

    Returns
    -------
    Recording
        Accelerations, with the true ``activity`` and ``group`` of each sample.

    References
    ----------
    Roggen et al. 2011, Figs. 4 and 5.

    Examples
    --------
    >>> import crowdbench as cb
    >>> float(cb.simulate.meet_and_part().table.query("person == 'S6'")["time"].max())
    350.0
    """
    rng = np.random.default_rng(seed)
    routes_by_phase = []
    for name, duration_s in MEETING_PHASES:
        group_sizes, _ = SITUATIONS[name]
        phase_routes = sample_member_routes(group_sizes, duration_s, DEFAULT_MAX_DELAY_S, rng)
        routes_by_phase.append(phase_routes)
    routes = [concatenate_routes(phases) for phases in zip(*routes_by_phase, strict=True)]
    recording = record_routes(routes, rng)
    if not dropouts:
        return recording

    table = recording.table
    person = table["person"]
    time = table["time"]
    is_in_gap = person.isin(TEMPORARY_DROPOUT_PEOPLE) & time.between(*TEMPORARY_DROPOUT_RANGE_S)
    is_after_end = (person == PERMANENT_DROPOUT_PERSON) & (time > PERMANENT_DROPOUT_START_S)
    return Recording(table[~(is_in_gap | is_after_end)], simulated=True)


@validate_arguments
def queue(*, people: Count = 4, seconds: Positive = 40, seed: NonNegativeInt = 0) -> Recording:
    """Simulate a queue, in which each person advances shortly after the person in front.

    Parameters
    ----------
    people
        The number of people. S1 is at the front.
    seconds
        The duration of the recording.
    seed
        The seed of the random number generator.

    Returns
    -------
    Recording
        Accelerations, with the true ``activity``. All people are in ``group`` 0.

    References
    ----------
    Roggen et al. 2011, Fig. 2a.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.simulate.queue().table["activity"].unique().tolist()
    ['stand', 'walk']
    """
    check_row_count(people, seconds, DEFAULT_SAMPLE_RATE_HZ, people=people, seconds=seconds)
    rng = np.random.default_rng(seed)
    time = make_route_times(seconds)
    advance_count = int(seconds / min(QUEUE_INTERVAL_RANGE_S)) + 1
    intervals = rng.uniform(*QUEUE_INTERVAL_RANGE_S, advance_count)
    start_times = np.cumsum(intervals) - QUEUE_INITIAL_WAIT_S
    routes = []
    for _ in range(people):
        end_times = start_times + QUEUE_ADVANCE_DURATION_S
        started_count = np.searchsorted(np.sort(start_times), time, side="left")
        ended_count = np.searchsorted(np.sort(end_times), time, side="right")
        is_advancing = started_count > ended_count
        intensity = np.where(is_advancing, QUEUE_ADVANCE_INTENSITY, STOP.intensity)
        routes.append(make_route_from_intensity(intensity, group=0))
        start_times = start_times + rng.uniform(*QUEUE_REACTION_RANGE_S, advance_count)
    return record_routes(routes, rng)


@validate_arguments
def clogging(*, people: Count = 1, seconds: Positive = 40, seed: NonNegativeInt = 0) -> Recording:
    """Simulate people who walk freely, and in the second half pass through a congested corridor.

    Parameters
    ----------
    people
        The number of people, who move independently.
    seconds
        The duration of the recording.
    seed
        The seed of the random number generator.

    Returns
    -------
    Recording
        Accelerations, with the true ``activity``. All people have ``group`` -1.

    References
    ----------
    Roggen et al. 2011, Fig. 2b.

    Examples
    --------
    >>> import crowdbench as cb
    >>> len(cb.simulate.clogging(seconds=10).table)
    640
    """
    check_row_count(people, seconds, DEFAULT_SAMPLE_RATE_HZ, people=people, seconds=seconds)
    rng = np.random.default_rng(seed)
    time = make_route_times(seconds)
    routes = []
    for _ in range(people):
        noise = sample_smooth_noise(len(time), CLOGGING_NOISE_SIGMA_S, rng)
        clogged_intensity = CLOGGING_INTENSITY_MEAN + CLOGGING_INTENSITY_STD * noise
        intensity = np.where(time < seconds / 2, 1, clogged_intensity.clip(STOP.intensity))
        routes.append(make_route_from_intensity(intensity, group=ALONE))
    return record_routes(routes, rng)
