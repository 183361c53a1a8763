"""Idealised crowds, whose collectiveness is known by construction.

Positions are complex numbers x + iy, in metres.
"""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

from crowdbench.core.options import Count, validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.simulate.limits import check_row_count

# All values are chosen.
FPS = 25
SPEED_M_PER_S = 1.3
SPACING_M = 1.5  # the square root of the area per person
POINT_OFFSET_STD_M = 0.15  # of a tracked point from the centre of its person
RING_RADIUS_RANGE = (0.4, 0.6)  # as fractions of the area's side
JAM_SPACING_M = 0.5  # 4 people per square metre
JAM_EXIT_RADIUS_M = 0.5
JAM_FLOW_PER_S = 2.0  # people who leave through the exit
SWAY_AMPLITUDE_M = 0.03  # of a person who stands
SWAY_FREQUENCY_HZ = 0.3

IdealMotion = Literal[
    "independent", "unison", "counterflow", "ring", "crossing", "congested", "stationary"
]


@validate_arguments
def ideal_crowd(
    motion: IdealMotion = "independent",
    *,
    people: Count = 100,
    points: Count = 1,
    frames: Count = 25,
    seed: NonNegativeInt = 0,
) -> Tracks:
    """Simulate people who start at random positions and follow one rule, without interacting.

    Parameters
    ----------
    motion
        ``"independent"``: straight lines in random directions. ``"unison"``: one direction.
        ``"counterflow"``: half of the people walk in the opposite direction. ``"ring"``:
        concentric circles. ``"crossing"``: half walk at a right angle. All these have one speed.
        ``"congested"``: a dense semicircle converges slowly on an exit, and walks away beyond it.
        ``"stationary"``: people stand and sway.
    people
        The number of people.
    points
        The number of tracked points on each person, as in a close-up video.
    frames
        The number of frames, at 25 frames per second.
    seed
        The seed of the random number generator.

    Returns
    -------
    Tracks
        Positions in metres. The column ``person`` identifies the person of each point.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.simulate.ideal_crowd("ring", people=10, points=2, frames=5)
    Tracks(20 tracks in 5 frames, unit m, 25 fps)
    """
    check_row_count(people, points, frames, people=people, points=points, frames=frames)
    rng = np.random.default_rng(seed)
    centres = _simulate_centres(motion, people, frames, rng)
    point_offsets = rng.normal(0, POINT_OFFSET_STD_M, (people * points, 1, 2)) @ [1, 1j]
    positions = centres.repeat(points, axis=0) + point_offsets
    ids, frame_indices = np.indices(positions.shape).reshape(2, -1)
    columns = {
        "frame": frame_indices + 1,
        "id": ids,
        "x": positions.real.ravel(),
        "y": positions.imag.ravel(),
        "person": ids // points,
    }
    return Tracks(pd.DataFrame(columns), fps=FPS, unit="m", simulated=True)


def _simulate_centres(
    motion: IdealMotion, person_count: int, frame_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the people's positions, with shape ``(person_count, frame_count)``."""
    area_side = SPACING_M * np.sqrt(person_count)
    path_length = SPEED_M_PER_S / FPS * np.arange(frame_count)
    angles = rng.uniform(0, 2 * np.pi, (person_count, 1))
    if motion == "ring":
        radii = area_side * rng.uniform(*RING_RADIUS_RANGE, (person_count, 1))
        return radii * np.exp(1j * (angles + path_length / radii))
    if motion == "congested":
        return _simulate_jam(angles, np.arange(frame_count) / FPS, rng)
    if motion == "stationary":
        phases = 2 * np.pi * SWAY_FREQUENCY_HZ / FPS * np.arange(frame_count)
        path_length = SWAY_AMPLITUDE_M * np.sin(phases + rng.uniform(0, 2 * np.pi, angles.shape))
    elif motion == "crossing":
        angles = angles[0] + np.pi / 2 * (np.arange(person_count)[:, None] % 2)
    elif motion == "unison":
        angles = np.full_like(angles, angles[0])
    elif motion == "counterflow":
        angles = angles[0] + np.pi * np.arange(person_count)[:, None]
    start_positions = rng.uniform(0, area_side, (person_count, 1, 2)) @ [1, 1j]
    return start_positions + path_length * np.exp(1j * angles)


def _simulate_jam(angles: np.ndarray, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the positions in an incompressible flow from the upper half plane to the origin."""
    ranks = rng.uniform(0, len(angles), angles.shape)  # the number of people nearer to the exit
    waiting_times = ranks / JAM_FLOW_PER_S - times
    area_ahead = JAM_SPACING_M**2 * JAM_FLOW_PER_S * waiting_times.clip(0)
    radii = np.sqrt(JAM_EXIT_RADIUS_M**2 + 2 * area_ahead / np.pi)
    return radii * np.exp(0.5j * angles) + 1j * SPEED_M_PER_S * waiting_times.clip(max=0)
