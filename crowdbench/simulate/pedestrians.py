"""Pedestrians who cross a rectangular plaza, alone or in small groups.

A party is a group or a single pedestrian. Positions are complex numbers x + iy, in metres.
"""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from crowdbench.core.labels import ALONE
from crowdbench.core.options import Count, Positive, validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.simulate.limits import check_row_count

# All values are chosen.
PARTY_SIZE_PROBABILITIES = {1: 0.6, 2: 0.28, 3: 0.08, 4: 0.04}
PLAZA_LENGTH_M = 16.0
PLAZA_WIDTH_M = 10.0
LOG_SPEED_INTERCEPT = 0.4  # the natural logarithm of a speed in m/s
LOG_SPEED_DECREASE_PER_MEMBER = 0.08
LOG_SPEED_STD = 0.15
LATERAL_SPACING_RANGE_M = (0.6, 0.9)  # between members, who walk abreast
LONGITUDINAL_OFFSET_STD_M = 0.2
PARTY_OSCILLATION_STD_M = 0.2
MEMBER_OSCILLATION_STD_M = 0.07
OSCILLATION_PERIOD_RANGE_S = (5, 20)
OSCILLATION_COMPONENT_COUNT = 3
TYPICAL_PARTY_PERSON_SECONDS = 20  # party size times crossing time, to estimate the row count
MIN_FLOW_PER_S = 1e-6  # keeps frame numbers within the exact range of a float
MAX_NOISE_M = 1000

COLUMN_NAMES = ["frame", "id", "x", "y", "group"]


@validate_arguments
def plaza(
    parties: Count = 100,
    *,
    flow: Annotated[Positive, Field(ge=MIN_FLOW_PER_S)] = 0.5,
    noise: Annotated[float, Field(ge=0, le=MAX_NOISE_M)] = 0.03,
    fps: Positive = 2.5,
    seed: NonNegativeInt = 0,
) -> Tracks:
    """Simulate parties of one to four pedestrians who cross a plaza in both directions.

    A party oscillates about a straight line, and each member oscillates about a position in the
    party's formation. There is no collision avoidance.

    Parameters
    ----------
    parties
        The number of parties, including single pedestrians.
    flow
        The mean number of parties that arrive per second, as a Poisson process.
    noise
        The standard deviation of the tracking error in each coordinate, in metres.
    fps
        The frame rate.
    seed
        The seed of the random number generator.

    Returns
    -------
    Tracks
        Positions in metres. The column ``group`` is the true group, or -1 for a single pedestrian.

    Examples
    --------
    >>> import crowdbench as cb
    >>> list(cb.simulate.plaza(5).table)
    ['frame', 'id', 'x', 'y', 'group']
    """
    check_row_count(parties, fps, TYPICAL_PARTY_PERSON_SECONDS, parties=parties, fps=fps)
    rng = np.random.default_rng(seed)
    arrival_times = np.cumsum(rng.exponential(1 / flow, parties))
    row_blocks = []
    next_id = 0
    for party_index, arrival_time in enumerate(arrival_times):
        size = int(
            rng.choice(list(PARTY_SIZE_PROBABILITIES), p=list(PARTY_SIZE_PROBABILITIES.values()))
        )
        frame_numbers, positions = _simulate_party(size, arrival_time, fps, rng)
        ids = next_id + np.arange(size)[:, None]
        group = party_index if size > 1 else ALONE
        columns = np.broadcast_arrays(frame_numbers, ids, positions.real, positions.imag, group)
        row_blocks.append(np.stack(columns, axis=-1).reshape(-1, len(COLUMN_NAMES)))
        next_id += size
    table = pd.DataFrame(np.concatenate(row_blocks), columns=COLUMN_NAMES)
    table[["x", "y"]] += rng.normal(0, noise, (len(table), 2))
    return Tracks(table.astype({"group": int}), fps=fps, unit="m", simulated=True)


def _simulate_party(
    size: int, arrival_time: float, fps: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the frame numbers of one crossing, and the positions by member and frame."""
    endpoints = np.array([0, PLAZA_LENGTH_M]) + 1j * rng.uniform(0, PLAZA_WIDTH_M, 2)
    origin, destination = endpoints[rng.permutation(2)]
    direction = np.sign(destination - origin)
    speed = rng.lognormal(LOG_SPEED_INTERCEPT - LOG_SPEED_DECREASE_PER_MEMBER * size, LOG_SPEED_STD)
    departure_time = arrival_time + abs(destination - origin) / speed
    frame_numbers = np.arange(int(arrival_time * fps), int(departure_time * fps) + 1)
    elapsed_time = frame_numbers / fps - arrival_time

    lateral_offsets = rng.uniform(*LATERAL_SPACING_RANGE_M) * np.arange(size)
    longitudinal_offsets = rng.normal(0, LONGITUDINAL_OFFSET_STD_M, size)
    formation = longitudinal_offsets + 1j * lateral_offsets
    positions = origin + direction * (speed * elapsed_time + formation[:, None])
    party_oscillation = _sample_oscillations(elapsed_time, PARTY_OSCILLATION_STD_M, 1, rng)
    member_oscillations = _sample_oscillations(elapsed_time, MEMBER_OSCILLATION_STD_M, size, rng)
    return frame_numbers, positions + (party_oscillation + member_oscillations)


def _sample_oscillations(
    time: np.ndarray, amplitude_std_m: float, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return `count` random sums of sinusoids, with shape ``(count, len(time))``."""
    shape = (OSCILLATION_COMPONENT_COUNT, count)
    periods = rng.uniform(*OSCILLATION_PERIOD_RANGE_S, (*shape, 1))
    phases = rng.random((*shape, 1))  # in cycles
    amplitudes = rng.normal(0, amplitude_std_m, (*shape, 2)) @ [[1], [1j]]
    return (amplitudes * np.sin(2 * np.pi * (time / periods + phases))).sum(axis=0)
