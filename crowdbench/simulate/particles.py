"""Self-driven particles (Vicsek et al. 1995), optionally mixed with outliers."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from crowdbench.core.errors import InputError
from crowdbench.core.options import Count, Positive, Share, validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.simulate._neighbour_sums import sum_neighbour_velocities
from crowdbench.simulate.limits import check_row_count

# Chosen limits in simulation units, which keep squared distances within the range of a float.
Length = Annotated[float, Field(ge=1e-12, le=1e12)]
OutlierMotion = Literal["constant", "random"]


@validate_arguments
def sdp(
    particles: NonNegativeInt = 400,
    *,
    outliers: NonNegativeInt = 0,
    outlier_motion: OutlierMotion = "constant",
    outlier_influence: bool = True,
    noise: Share = 0.0,
    frames: Count = 140,
    recorded_frames: tuple[Count, ...] | None = None,
    size: Length = 7.0,
    radius: Positive = 1.0,
    speed: Length = 0.03,
    seed: NonNegativeInt = 0,
) -> Tracks:
    """Simulate self-driven particles (the Vicsek model).

    In each frame, a particle takes the mean heading of its neighbours, plus noise. Frame 1 is the
    random initial state. The defaults are those of the MCC authors' program.

    Parameters
    ----------
    particles
        The number of particles that align with their neighbours.
    outliers
        The number of additional particles that do not align.
    outlier_motion
        Whether an outlier's heading is ``"constant"``, or ``"random"`` in each frame.
    outlier_influence
        Whether outliers count among the neighbours whose mean heading a particle takes.
    noise
        η, from 0 to 1. The noise of each new heading is π η U(-1, 1).
    frames
        The number of frames.
    recorded_frames
        The numbers of the frames to return, from 1. The default is all.
    size
        The side of the square, whose boundary is periodic.
    radius
        The interaction radius, which extends across the boundary.
    speed
        The distance that a particle moves per frame.
    seed
        The seed of the random number generator.

    Returns
    -------
    Tracks
        Positions, exact velocities, and the ground truth in the Boolean column ``outlier``.

    References
    ----------
    Li 2016, Eq. 13. Vicsek et al. 1995.

    Examples
    --------
    >>> import crowdbench as cb
    >>> tracks = cb.simulate.sdp(20, noise=0.1, frames=5)
    >>> len(tracks.table), tracks.box
    (100, (7.0, 7.0))
    """
    total_count = particles + outliers
    if not total_count:
        raise InputError("particles=0 and outliers=0: at least one of them must be positive.")
    check_row_count(total_count, frames, particles=particles, outliers=outliers, frames=frames)
    frame_numbers = np.unique(range(1, frames + 1) if recorded_frames is None else recorded_frames)
    if not 0 < frame_numbers.max(initial=0) <= frames:
        raise InputError(f"recorded_frames={recorded_frames} must list frames from 1 to {frames}.")
    rng = np.random.default_rng(seed)
    positions = rng.uniform(0, size, (2, total_count))
    headings = rng.uniform(-np.pi, np.pi, total_count)
    position_history = np.empty((2, frames, total_count))
    velocity_history = np.empty((2, frames, total_count))
    is_influential = outlier_influence | (np.arange(total_count) < particles)
    for frame_index in range(frames):
        velocities = speed * np.array([np.cos(headings), np.sin(headings)])
        position_history[:, frame_index] = positions
        velocity_history[:, frame_index] = velocities
        influences = velocities * is_influential
        sum_x, sum_y = sum_neighbour_velocities(positions, influences, size, radius)[:, :particles]
        heading_noise = np.pi * noise * rng.uniform(-1, 1, particles)
        headings[:particles] = np.arctan2(sum_y, sum_x) + heading_noise  # Eq. 13
        if outlier_motion == "random":
            headings[particles:] = rng.uniform(-np.pi, np.pi, outliers)
        positions = (positions + velocities) % size

    ids = np.tile(np.arange(total_count), len(frame_numbers))
    columns = {
        "frame": np.repeat(frame_numbers, total_count),
        "id": ids,
        "x": position_history[0, frame_numbers - 1].ravel(),
        "y": position_history[1, frame_numbers - 1].ravel(),
        "vx": velocity_history[0, frame_numbers - 1].ravel(),
        "vy": velocity_history[1, frame_numbers - 1].ravel(),
        "outlier": ids >= particles,
    }
    return Tracks(pd.DataFrame(columns), box=(size, size), simulated=True)


@validate_arguments
def mixed_sdp(
    particles: NonNegativeInt = 300,
    *,
    outliers: NonNegativeInt = 300,
    outlier_motion: OutlierMotion = "constant",
    noise: Share = 0.0,
    frames: Count = 127,
    seed: NonNegativeInt = 0,
) -> Tracks:
    """Simulate self-driven particles mixed with outliers: `sdp` with the paper's counts.

    Parameters
    ----------
    particles, outliers
        The numbers of particles that align, and that do not.
    outlier_motion, noise, frames, seed
        See `sdp`.

    Returns
    -------
    Tracks
        Positions, exact velocities, and the ground truth in the Boolean column ``outlier``.

    References
    ----------
    Li 2016, Fig. 8.

    Examples
    --------
    >>> import crowdbench as cb
    >>> float(cb.simulate.mixed_sdp(frames=2).table["outlier"].mean())
    0.5
    """
    return sdp(
        particles,
        outliers=outliers,
        outlier_motion=outlier_motion,
        noise=noise,
        frames=frames,
        seed=seed,
    )
