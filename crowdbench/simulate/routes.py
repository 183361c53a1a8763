"""Routes through a building: each person's activity, gait intensity and position over time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from crowdbench.core.labels import ALONE

ACTIVITIES = ["walk", "upstairs", "downstairs", "stand"]
ROUTE_RATE_HZ = 8  # chosen


class Route(NamedTuple):
    """Time series of one person, sampled at `ROUTE_RATE_HZ`.

    Attributes
    ----------
    intensity, cadence
        The amplitude of the accelerations and the step rate, relative to level walking.
    heading
        The direction of travel, in radians.
    east, north
        The position, in metres.
    activity
        An index into `ACTIVITIES`.
    group
        The true group label.
    """

    intensity: np.ndarray
    cadence: np.ndarray
    heading: np.ndarray
    east: np.ndarray
    north: np.ndarray
    activity: np.ndarray
    group: np.ndarray


class SegmentType(NamedTuple):
    """A type of route segment. `intensity` and `cadence` are relative to level walking."""

    activity: str
    duration_range_s: tuple[float, float]
    intensity: float
    cadence: float


# The intensities on stairs are measured on MotionSense. All other values are chosen.
CORRIDOR = SegmentType("walk", (4, 14), intensity=1.0, cadence=1.0)
UPSTAIRS = SegmentType("upstairs", (4, 9), intensity=0.7, cadence=0.88)
DOWNSTAIRS = SegmentType("downstairs", (4, 9), intensity=0.8, cadence=1.04)
DOOR = SegmentType("walk", (1.5, 3), intensity=0.5, cadence=0.85)
STOP = SegmentType("stand", (1.5, 5), intensity=0.02, cadence=0.8)
OBSTACLES = [UPSTAIRS, DOWNSTAIRS, DOOR, STOP]
OBSTACLE_PROBABILITIES = [0.22, 0.22, 0.4, 0.16]

INTENSITY_SPEED_EXPONENT = 1.5  # intensity is proportional to this power of the speed
CADENCE_SPEED_EXPONENT = 0.5
SEGMENT_SPEED_RATIO_RANGE = (0.9, 1.1)
WALKING_SPEED_M_PER_S = 1.3  # at intensity 1
START_AREA_SIDE_M = 300
BURN_IN_S = 30  # discarded, so that routes do not all start in a corridor
TRANSITION_SIGMA_S = 0.4  # of the Gaussian filter between segments

# Routes that are derived from an intensity profile.
PROFILE_SIGMA_S = 0.3
PROFILE_CADENCE_INTERCEPT = 0.7
PROFILE_CADENCE_SLOPE = 0.3
MIN_WALKING_INTENSITY = 0.05  # below it, the activity is "stand"


def make_route_times(duration_s: float) -> np.ndarray:
    """Return the sample times, in seconds, of a route that lasts `duration_s`."""
    return np.arange(np.ceil(duration_s * ROUTE_RATE_HZ)) / ROUTE_RATE_HZ


def sample_smooth_noise(sample_count: int, sigma_s: float, rng: np.random.Generator) -> np.ndarray:
    """Return `sample_count` route samples of unit-variance noise, low-passed over `sigma_s`."""
    sigma_samples = sigma_s * ROUTE_RATE_HZ
    filtered_noise = gaussian_filter1d(rng.normal(size=sample_count), sigma_samples, mode="wrap")
    return filtered_noise * np.sqrt(2 * np.sqrt(np.pi) * sigma_samples)


def make_route_from_intensity(intensity: np.ndarray, *, group: int) -> Route:
    """Return a route with the given `intensity` and `group`, whose heading and position are 0."""
    smooth_intensity = gaussian_filter1d(intensity, PROFILE_SIGMA_S * ROUTE_RATE_HZ)
    is_standing = intensity < MIN_WALKING_INTENSITY
    zeros = np.zeros(len(intensity))
    return Route(
        intensity=smooth_intensity,
        cadence=PROFILE_CADENCE_INTERCEPT + PROFILE_CADENCE_SLOPE * smooth_intensity,
        heading=zeros,
        east=zeros,
        north=zeros,
        activity=np.where(is_standing, ACTIVITIES.index("stand"), ACTIVITIES.index("walk")),
        group=np.full(len(intensity), group),
    )


def sample_member_routes(
    group_sizes: Sequence[int], duration_s: float, max_delay_s: float, rng: np.random.Generator
) -> list[Route]:
    """Return a route of `duration_s` for each member of groups with `group_sizes`.

    Members share their group's route, each with a random delay of up to `max_delay_s`.
    """
    sample_count = len(make_route_times(duration_s))
    max_offset = round(max_delay_s * ROUTE_RATE_HZ)
    member_routes = []
    for group_index, size in enumerate(group_sizes):
        group = group_index if size > 1 else ALONE
        group_route = _sample_route(sample_count + max_offset, group, rng)
        for offset in rng.integers(0, max_offset + 1, size):
            window = slice(offset, offset + sample_count)
            member_routes.append(Route(*(series[window] for series in group_route)))
    return member_routes


def concatenate_routes(routes: Sequence[Route]) -> Route:
    """Return the route that consists of `routes` in sequence."""
    return Route(*(np.concatenate(series) for series in zip(*routes, strict=True)))


def _sample_route(sample_count: int, group: int, rng: np.random.Generator) -> Route:
    """Return a random route of `sample_count` samples, with smooth transitions."""
    burn_in_count = BURN_IN_S * ROUTE_RATE_HZ
    segment_series = _sample_segments(burn_in_count + sample_count, rng)
    segment_series = segment_series[:, burn_in_count : burn_in_count + sample_count]
    sigma_samples = TRANSITION_SIGMA_S * ROUTE_RATE_HZ
    intensity, cadence, heading = gaussian_filter1d(segment_series[:-1], sigma_samples)
    activity = segment_series[-1]
    step_lengths = WALKING_SPEED_M_PER_S / ROUTE_RATE_HZ * intensity
    steps = step_lengths * [np.cos(heading), np.sin(heading)]
    east, north = rng.uniform(0, START_AREA_SIDE_M, (2, 1)) + steps.cumsum(axis=1)
    return Route(intensity, cadence, heading, east, north, activity, np.full(sample_count, group))


def _sample_segments(min_sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the rows intensity, cadence, heading and activity of a sequence of segments.

    Corridors and obstacles alternate. A corridor turns left, right or not at all.
    """
    segment_values = []
    segment_lengths = []
    sample_count = 0
    heading = rng.uniform(0, 2 * np.pi)
    while sample_count < min_sample_count:
        obstacle = OBSTACLES[rng.choice(len(OBSTACLES), p=OBSTACLE_PROBABILITIES)]
        for segment in (CORRIDOR, obstacle):
            speed_ratio = rng.uniform(*SEGMENT_SPEED_RATIO_RANGE)
            quarter_turns = rng.integers(-1, 2)
            if segment is CORRIDOR:
                heading += quarter_turns * np.pi / 2
            intensity = segment.intensity * speed_ratio**INTENSITY_SPEED_EXPONENT
            cadence = segment.cadence * speed_ratio**CADENCE_SPEED_EXPONENT
            segment_values.append([intensity, cadence, heading, ACTIVITIES.index(segment.activity)])
            segment_lengths.append(round(rng.uniform(*segment.duration_range_s) * ROUTE_RATE_HZ))
            sample_count += segment_lengths[-1]
    return np.repeat(np.transpose(segment_values), segment_lengths, axis=1)
