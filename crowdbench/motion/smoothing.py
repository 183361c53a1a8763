"""Velocities that are robust to position noise, jumps and the swing of limbs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from crowdbench.core.geometry import normalize_rows
from crowdbench.core.tracks import Tracks
from crowdbench.motion.knn import neighbours
from crowdbench.motion.link_weights import ROUNDING_TOLERANCE, compute_cosines
from crowdbench.motion.stages import Frame
from crowdbench.motion.track_windows import build_track_windows

# All values are chosen.
JUMP_SPEED_RATIO = 4  # relative to both the track's recent speed and the crowd's
JUMP_WINDOW_STEPS = 5  # its median ignores two jumps, as in a switch of ids and back
JITTER_WINDOW_S = 0.2  # a path's length is measured at this resolution, whatever the frame rate
MAX_FEATURES_PER_INDIVIDUAL = 8
MAX_INDIVIDUALS_PER_BODY = 2  # the nearest features that add up to this are averaged


class Motion(NamedTuple):
    """The motion of each point during its averaging window."""

    velocity: np.ndarray  # the mean
    sample_count: np.ndarray  # of the velocities in that mean
    straightness: np.ndarray  # displacement over path length, from 0 to 1
    fraction: np.ndarray  # of an individual that the point represents

    def select_rows(self, rows: np.ndarray) -> Motion:
        """Return the motion of the points in `rows`."""
        return Motion(*(values[rows] for values in self))


def remove_jumps(tracks: Tracks) -> np.ndarray:
    """Return the velocity of each row of ``tracks.steps``, with NaN for an isolated long step.

    Such a step is a switch of identity, or a crossing of a periodic boundary.
    """
    steps = tracks.steps
    velocity = steps[["vx", "vy"]].to_numpy(copy=True)
    speed = np.hypot(*velocity.T)
    if not (speed > 0).any():
        return velocity
    rows = np.argsort(steps["piece"].to_numpy(), kind="stable")
    rows = rows[~np.isnan(speed[rows])]
    recent_speed = median_filter(speed[rows], JUMP_WINDOW_STEPS, mode="mirror")
    expected_speed = np.maximum(recent_speed, np.median(speed[speed > 0]))
    velocity[rows[speed[rows] > JUMP_SPEED_RATIO * expected_speed]] = np.nan
    return velocity


def smooth_motion(tracks: Tracks, velocity: np.ndarray, window_s: float) -> Motion:
    """Average each row's `velocity`, which is NaN where unknown, over `window_s` of its track."""
    windows, jitter_windows = build_track_windows(
        tracks, [window_s, min(window_s, JITTER_WINDOW_S)]
    )
    has_velocity = ~np.isnan(velocity).any(axis=1)
    components = np.where(has_velocity, velocity.T, 0)
    mean_velocity = np.column_stack([windows.compute_mean(c, has_velocity) for c in components])

    path_steps = [jitter_windows.compute_mean(c, has_velocity) * has_velocity for c in components]
    path_length = windows.compute_sum(np.hypot(*path_steps))
    displacement = np.hypot(*map(windows.compute_sum, path_steps))
    straightness = displacement / np.where(path_length > 0, path_length, np.inf)
    has_moved = straightness > ROUNDING_TOLERANCE  # a closed loop has no direction
    return Motion(
        velocity=mean_velocity * has_moved[:, None],
        sample_count=np.maximum(windows.compute_sum(has_velocity), 1),
        straightness=straightness.clip(max=1),
        fraction=get_optional_column(tracks, "individual_fraction"),
    )


def get_optional_column(tracks: Tracks, name: str) -> np.ndarray:
    """Return the column `name` that `track_video` adds, or ones for other tracks."""
    table = tracks.table
    return table[name].to_numpy(float) if name in table else np.ones(len(table))


def average_within_individuals(frame: Frame, motion: Motion) -> np.ndarray:
    """Return the direction of each point's body, from the nearby features that move with it."""
    graph = neighbours(replace(frame, velocity=motion.velocity), k=MAX_FEATURES_PER_INDIVIDUAL)
    cumulative_fraction = motion.fraction[graph.neighbours].cumsum(axis=1)
    is_same_body = motion.fraction[:, None] + cumulative_fraction < MAX_INDIVIDUALS_PER_BODY
    weights = (compute_cosines(graph).clip(0) * is_same_body).astype(float)
    reliable_directions = (
        graph.frame.direction * (motion.sample_count * motion.straightness)[:, None]
    )
    neighbour_sum = graph.with_weight(weights).to_sparse_matrix() @ reliable_directions
    return normalize_rows(reliable_directions + neighbour_sum)
