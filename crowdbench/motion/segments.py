"""Tracks cut into segments of one time slot: the observations from which a crowd is described.

Positions and velocities are complex numbers x + iy, in metres if the tracks' unit converts.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from crowdbench.core.tracks import METRES_PER_UNIT, Tracks
from crowdbench.motion.smoothing import get_optional_column, remove_jumps, smooth_motion
from crowdbench.motion.track_windows import get_effective_fps

# All values are chosen.
SLOT_S = 2.0  # averages out the sway of a stride
MIN_SLOT_SAMPLES = 4  # lengthens the slots of a time-lapse
DENSITY_NEIGHBOUR_COUNT = 5  # individuals
MAX_DENSITY_NEIGHBOUR_COUNT = 50  # segments, of which an individual in a video has several


@dataclass(frozen=True)
class Clock:
    """The division of a clip into time slots. The last slot takes the remainder.

    `fps` is assumed if the tracks have none. `end_s` is measured from `first_frame`.
    """

    first_frame: int
    fps: float
    sample_s: float
    slot_s: float
    end_s: float

    @property
    def last_slot(self) -> int:
        """The index of the last slot."""
        return max(round(self.end_s / self.slot_s) - 1, 0)

    def find_slots(self, frames: pd.Series) -> np.ndarray:
        """Return the slot of each of the frame numbers `frames`."""
        slots = (frames.to_numpy() - self.first_frame) // (self.fps * self.slot_s)
        return slots.clip(0, self.last_slot).astype(int)

    def get_end_times(self, slots: np.ndarray) -> np.ndarray:
        """Return the time in seconds at which each of `slots` ends."""
        return np.where(slots == self.last_slot, self.end_s, (slots + 1) * self.slot_s)


def create_clock(tracks: Tracks) -> Clock:
    """Return the time slots of `tracks`, which are not empty."""
    frames = tracks.table["frame"].unique()
    fps = get_effective_fps(tracks)
    sample_s = float(np.median(np.diff(frames)) if len(frames) > 1 else 1) / fps
    slot_s = max(SLOT_S, MIN_SLOT_SAMPLES * sample_s)
    return Clock(int(frames[0]), fps, sample_s, slot_s, np.ptp(frames) / fps + sample_s)


def get_length_scale(tracks: Tracks) -> float:
    """Return the metres per unit of `tracks`, or 1 if their unit does not convert."""
    return METRES_PER_UNIT.get(tracks.unit or "", 1.0)


def remove_velocity_columns(tracks: Tracks) -> Tracks:
    """Return `tracks` with velocities from positions, since a file's may have any unit."""
    if "vx" not in tracks.table:
        return tracks
    return replace(tracks, table=tracks.table.drop(columns=["vx", "vy"]))


def build_segments(tracks: Tracks, clock: Clock) -> pd.DataFrame:
    """Return a row for each track in each slot of `clock`, sorted by slot.

    The columns are ``slot, piece, time, position, velocity, straightness, mobility, fraction``,
    ``weight`` in individuals x seconds, and ``density``.
    """
    tracks = remove_velocity_columns(tracks)
    steps = tracks.steps
    velocity = remove_jumps(tracks)
    motion = smooth_motion(tracks, velocity, clock.slot_s)
    scale = get_length_scale(tracks)
    columns = {
        "slot": clock.find_slots(steps["frame"]),
        "piece": steps["piece"],
        "time": (steps["frame"] - clock.first_frame) / clock.fps,
        "position": scale * (steps["x"] + 1j * steps["y"]),
        "velocity": scale * clock.fps * (velocity @ [1, 1j]),
        "straightness": motion.straightness,
        "mobility": get_optional_column(tracks, "mobility"),
        "fraction": motion.fraction,
    }
    rows = pd.DataFrame(columns).dropna(subset="velocity")
    groups = rows.groupby(["slot", "piece"])
    sample_counts = groups.size().to_numpy()
    is_middle = groups.cumcount().to_numpy() == sample_counts[groups.ngroup()] // 2

    velocity_sums = groups["velocity"].sum().to_numpy()
    segments = rows[is_middle].sort_values(["slot", "piece"], ignore_index=True)
    segments["velocity"] = velocity_sums / sample_counts
    segments["weight"] = segments["fraction"] * sample_counts * clock.sample_s
    return segments.assign(density=_estimate_density(segments))


def compute_weighted_mean(values: pd.Series, weights: pd.Series) -> float:
    """Return the mean of the `values` that are not NaN, or NaN if they have no weight."""
    total_weight = weights[values.notna()].sum()
    return float((values * weights).sum() / total_weight) if total_weight > 0 else np.nan


def compute_weighted_quantile(values: pd.Series, weights: pd.Series, quantile: float) -> float:
    """Return the `quantile` of the `values` that are not NaN, or NaN if they have no weight."""
    weights = weights.where(values.notna(), 0)
    if not weights.sum() > 0:
        return np.nan
    return float(np.quantile(values.fillna(0), quantile, weights=weights, method="inverted_cdf"))


def _estimate_density(segments: pd.DataFrame) -> np.ndarray:
    """Return the individuals per area within each segment's nearest neighbours, at mid-slot."""
    density = np.full(len(segments), np.nan)
    for _, rows in segments.groupby("slot"):
        middle_time = np.average(rows["time"], weights=rows["weight"])
        positions = (rows["position"] + rows["velocity"] * (middle_time - rows["time"])).to_numpy()
        slot_duration_s = (rows["weight"] / rows["fraction"]).max()
        presence = rows["weight"].to_numpy() / slot_duration_s
        neighbour_count = round(DENSITY_NEIGHBOUR_COUNT / presence.mean())
        neighbour_count = min(neighbour_count, MAX_DENSITY_NEIGHBOUR_COUNT, len(rows) - 1)
        if neighbour_count < DENSITY_NEIGHBOUR_COUNT - 1:
            continue
        points = np.c_[positions.real, positions.imag]
        distances, neighbours = KDTree(points).query(points, neighbour_count + 1)
        areas = np.pi * distances[:, -1] ** 2
        individual_counts = presence[neighbours[:, 1:]].sum(axis=1)
        density[rows.index] = individual_counts / np.where(areas > 0, areas, np.nan)
    return density
