"""The motion model of a rendered crowd, on the ground plane.

Positions, velocities and directions are complex numbers x + iy, in metres and seconds. A stream is
a set of people who follow the same flow. A stray belongs to no stream.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from crowdbench.simulate.camera import PinholeCamera

Motion = Literal[
    "lanes",
    "bend",
    "u-turn",
    "ring",
    "crossing",
    "counterflow",
    "random",
    "congested",
    "stationary",
]
NO_STREAM = -1


class CurvedFlow(NamedTuple):
    """A flow around the segment of the real axis from `min_x` to `max_x`, at a mean `radius`."""

    min_x: float
    max_x: float
    radius: float


# The geometry of the flows, in units of the camera's `view_radius_m`. All values are chosen.
CURVED_FLOWS = {
    "bend": CurvedFlow(-1.1, -1.1, radius=1.2),
    "u-turn": CurvedFlow(-np.inf, 0.0, radius=0.6),
    "ring": CurvedFlow(0.0, 0.0, radius=0.6),
}
CURVE_HALF_WIDTH_RATIO = 0.6  # relative to the curve's radius
CROSSING_HALF_WIDTH = 0.45
LANE_PERIOD = 0.4
LANE_WIDTH = 0.3  # in "lanes"; the lanes of "counterflow" have no gaps
JAM_END = 0.4  # in "congested", the x at which people resume their speed
JAM_SPEED_RATIO = 0.2  # before it. The density changes inversely, so the flow is steady
STANDING_SPEED_RATIO = 0.02  # in "stationary"

# The behaviour of a person. All values are chosen.
REPULSION_RADIUS_M = 0.7
REPULSION_SPEED_RATIO = 0.5  # the speed of repulsion at distance 0, relative to the typical speed
HEADING_NOISE_TIME_CONSTANT_S = 1.5
STREAM_HEADING_STD_RAD = 0.1
STRAY_HEADING_STD_RAD = 0.4
STREAM_LOG_SPEED_STD = 0.1
STRAY_LOG_SPEED_STD = 0.25

SAMPLING_BATCH_SIZE = 1000  # candidate positions per iteration of rejection sampling


class CrowdState(NamedTuple):
    """The state of every person in one frame."""

    ids: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    streams: np.ndarray


def simulate_crowd(
    motion: Motion,
    camera: PinholeCamera,
    rng: np.random.Generator,
    *,
    visible_count: int,
    stray_fraction: float,
    speed_m_per_s: float,
    time_step_s: float,
) -> Iterator[CrowdState]:
    """Yield the state of a crowd with the given `motion`, every `time_step_s`, indefinitely.

    Initially `camera` shows `visible_count` people, of whom `stray_fraction` are strays. Their
    median speed is `speed_m_per_s`. A person who leaves the camera's `world_radius_m` re-enters
    with a new id. Streams are numbered from 0.
    """
    positions, streams = _initialize_people(motion, camera, visible_count, stray_fraction, rng)
    person_count = len(positions)
    ids = np.arange(person_count)
    is_stray = streams == NO_STREAM
    is_on_curve = ~is_stray & (motion in CURVED_FLOWS)
    second_stream_direction = 1j if motion == "crossing" else -1
    directions = np.where(streams == 1, second_stream_direction, 1 + 0j)
    directions[is_stray] = _sample_unit_vectors(is_stray.sum(), rng)
    log_speed_std = np.where(is_stray, STRAY_LOG_SPEED_STD, STREAM_LOG_SPEED_STD)
    speeds = speed_m_per_s * np.exp(rng.normal(0, log_speed_std))

    # The deviation from a person's direction is an Ornstein-Uhlenbeck process.
    heading_std = np.where(is_stray, STRAY_HEADING_STD_RAD, STREAM_HEADING_STD_RAD)
    heading_noise = rng.normal(0, heading_std)
    autocorrelation = np.exp(-time_step_s / HEADING_NOISE_TIME_CONSTANT_S)
    while True:
        if is_on_curve.any():
            relative_positions = positions[is_on_curve] / camera.view_radius_m
            radial_offsets = _compute_radial_offsets(CURVED_FLOWS[motion], relative_positions)
            directions[is_on_curve] = 1j * np.sign(radial_offsets)  # the tangent
        desired_velocities = speeds * directions * np.exp(1j * heading_noise)
        repulsion = REPULSION_SPEED_RATIO * speed_m_per_s * _compute_repulsion(positions)
        velocities = desired_velocities + repulsion
        if motion == "congested":
            velocities = velocities * _compute_jam_speed_ratios(positions / camera.view_radius_m)
        elif motion == "stationary":
            velocities = STANDING_SPEED_RATIO * desired_velocities
        yield CrowdState(ids, positions, velocities, streams)

        innovation = np.sqrt(1 - autocorrelation**2) * rng.normal(0, heading_std)
        heading_noise = autocorrelation * heading_noise + innovation
        positions = positions + velocities * time_step_s
        is_outbound = (positions * directions.conj()).real > 0
        has_exited = is_outbound & (abs(positions) > camera.world_radius_m)
        # A reflection reverses each flow, so it maps an exit to an entrance. The mirror is the real
        # axis for a curve, and is otherwise perpendicular to the direction.
        entrances = np.where(is_on_curve, 1, -(directions**2)) * positions.conj()
        positions = np.where(has_exited, entrances, positions)
        ids = np.where(has_exited, ids + person_count, ids)


def _initialize_people(
    motion: Motion,
    camera: PinholeCamera,
    visible_count: int,
    stray_fraction: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the initial position and the stream of each person."""

    def is_in_flow(positions: np.ndarray) -> np.ndarray:
        relative_positions = positions / camera.view_radius_m
        if motion == "congested":
            relative_density = JAM_SPEED_RATIO / _compute_jam_speed_ratios(relative_positions)
            is_in_corridor = abs(relative_positions.imag) < CROSSING_HALF_WIDTH
            return is_in_corridor & (rng.random(len(positions)) < relative_density)
        return _assign_streams(motion, relative_positions) != NO_STREAM

    has_streams = motion not in ("random", "stationary")
    stray_count = round(visible_count * stray_fraction) if has_streams else visible_count
    flow_positions = _sample_positions(visible_count - stray_count, camera, rng, is_in_flow)
    stray_positions = _sample_positions(stray_count, camera, rng)
    flow_streams = _assign_streams(motion, flow_positions / camera.view_radius_m)
    stray_streams = np.full(len(stray_positions), NO_STREAM)
    return np.r_[flow_positions, stray_positions], np.r_[flow_streams, stray_streams]


def _compute_jam_speed_ratios(positions: np.ndarray) -> np.ndarray:
    """Return the fraction of the free speed at each of `positions`, which are in view radii."""
    return np.where(positions.real < JAM_END, JAM_SPEED_RATIO, 1)


def _compute_radial_offsets(flow: CurvedFlow, positions: np.ndarray) -> np.ndarray:
    """Return the vector to each of `positions` from the nearest point of the segment of `flow`."""
    return positions - np.clip(positions.real, flow.min_x, flow.max_x)


def _assign_streams(motion: Motion, positions: np.ndarray) -> np.ndarray:
    """Return the stream at each of `positions`, which are in view radii, or `NO_STREAM`."""
    if motion in CURVED_FLOWS:
        flow = CURVED_FLOWS[motion]
        radii = abs(_compute_radial_offsets(flow, positions))
        is_in_flow = abs(radii - flow.radius) < CURVE_HALF_WIDTH_RATIO * flow.radius
        return np.where(is_in_flow, 0, NO_STREAM)
    if motion == "congested":
        return np.zeros(len(positions), int)
    if motion == "crossing":
        is_in_horizontal = abs(positions.imag) < CROSSING_HALF_WIDTH
        is_in_vertical = abs(positions.real) < CROSSING_HALF_WIDTH
        alternating_streams = np.arange(len(positions)) % 2
        conditions = [is_in_horizontal & is_in_vertical, is_in_horizontal, is_in_vertical]
        return np.select(conditions, [alternating_streams, 0, 1], NO_STREAM)
    lane_indices, lane_offsets = np.divmod(positions.imag, LANE_PERIOD)
    if motion == "counterflow":
        return lane_indices.astype(int) % 2
    return np.where(lane_offsets < LANE_WIDTH, 0, NO_STREAM)


def _sample_unit_vectors(count: int, rng: np.random.Generator) -> np.ndarray:
    return np.exp(2j * np.pi * rng.random(count))


def _sample_positions(
    visible_count: int,
    camera: PinholeCamera,
    rng: np.random.Generator,
    is_accepted: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """Sample positions that satisfy `is_accepted` uniformly, until `visible_count` are visible."""
    batches = []
    sampled_visible_count = 0
    while sampled_visible_count <= visible_count:
        radii = camera.world_radius_m * np.sqrt(rng.random(SAMPLING_BATCH_SIZE))
        candidates = radii * _sample_unit_vectors(SAMPLING_BATCH_SIZE, rng)
        if is_accepted:
            candidates = candidates[is_accepted(candidates)]
        batches.append(candidates)
        sampled_visible_count += camera.is_person_visible(candidates).sum()
    positions = np.concatenate(batches)
    visible_indices = np.flatnonzero(camera.is_person_visible(positions))
    stop_index = visible_indices[visible_count] if visible_count else 0
    return positions[:stop_index]


def _compute_repulsion(positions: np.ndarray) -> np.ndarray:
    """Sum each person's repulsion from others, which falls from 1 to 0 at `REPULSION_RADIUS_M`."""
    tree = KDTree(np.c_[positions.real, positions.imag], balanced_tree=False)
    first_indices, second_indices = tree.query_pairs(REPULSION_RADIUS_M, output_type="ndarray").T
    offsets = positions[first_indices] - positions[second_indices]
    pair_repulsion = np.sign(offsets) - offsets / REPULSION_RADIUS_M
    repulsion = np.zeros_like(positions)
    np.add.at(repulsion, first_indices, pair_repulsion)
    np.add.at(repulsion, second_indices, -pair_repulsion)
    return repulsion
