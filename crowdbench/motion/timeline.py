"""The tables of a description: the pattern of each time slot, and the flows that last."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from crowdbench.core.labels import ALONE
from crowdbench.motion.patterns import SlotPattern
from crowdbench.motion.segments import Clock, compute_weighted_mean, compute_weighted_quantile

TIMELINE_COLUMNS = [
    *["time", "pattern", "collectiveness", "speed", "density"],
    *["end", "count", "flow_agreement"],
]
FLOW_COLUMNS = ["flow", "start", "end", "size", "direction", "speed"]

# All values are chosen.
MAX_DIRECTION_CHANGE_DEG = 35  # between two observations of one flow
MAX_GAP_SLOTS = 5
MIN_FLOW_SLOTS = 3  # or all slots of a shorter clip


def build_timeline(
    patterns: Sequence[SlotPattern], frames: pd.DataFrame, clock: Clock
) -> pd.DataFrame:
    """Return a row for each of `patterns`, with the mean of the scored `frames` in its slot."""
    frame_weights = frames.get("weight", pd.Series(1.0, frames.index))
    frame_slots = clock.find_slots(frames["frame"])
    score_sums = (frames["collectiveness"] * frame_weights).groupby(frame_slots).sum()
    scores = score_sums / frame_weights.groupby(frame_slots).sum()
    rows = []
    for slot, pattern, _, segments in patterns:
        start = slot * clock.slot_s
        end = float(clock.get_end_times(np.array(slot)))
        weights = segments["weight"]
        row = {
            "time": start,
            "pattern": pattern,
            "collectiveness": scores.get(slot, np.nan),
            "speed": compute_weighted_mean(segments["speed"], weights),
            "density": compute_weighted_quantile(segments["density"], weights, 0.5),
            "end": end,
            "count": weights.sum() / (end - start),
            "flow_agreement": compute_weighted_mean(segments["agreement"], weights),
        }
        rows.append(row)
    return pd.DataFrame(rows, columns=TIMELINE_COLUMNS)


def build_flow_table(patterns: Sequence[SlotPattern], clock: Clock) -> pd.DataFrame:
    """Return the streams of `patterns` that last, in order of their start and then of size."""
    rows = []
    for members in _link_streams(patterns):
        slots = members["slot"].unique()
        if len(slots) < min(MIN_FLOW_SLOTS, len(patterns)):
            continue
        end_times = clock.get_end_times(slots)
        is_loop = members["rotation"].any()
        row = {
            "start": slots[0] * clock.slot_s,
            "end": end_times[-1],
            "size": members["weight"].sum() / (end_times - slots * clock.slot_s).sum(),
            "direction": np.nan if is_loop else np.angle(_sum_directions(members), deg=True),
            "speed": compute_weighted_mean(members["speed"], members["weight"]),
        }
        rows.append(row)
    flows = pd.DataFrame(rows, columns=FLOW_COLUMNS[1:], dtype=float)
    flows = flows.sort_values(["start", "size"], ascending=[True, False], ignore_index=True)
    return flows.reset_index(names="flow")


def _link_streams(patterns: Iterable[SlotPattern]) -> Iterable[pd.DataFrame]:
    """Return the segments of each chain of streams with a similar direction or equal rotation."""
    chains: list[list[pd.DataFrame]] = []
    active: dict[int, tuple[int, int, complex]] = {}  # a chain's last slot, rotation and direction
    for slot, _, rotation, segments in patterns:
        active = {index: end for index, end in active.items() if slot - end[0] <= MAX_GAP_SLOTS}
        for _, members in segments[segments["stream"] != ALONE].groupby("stream"):
            direction = 1 if rotation else _sum_directions(members)
            angles_deg = {
                index: abs(np.angle(direction * np.conj(last_direction), deg=True))
                for index, (last_slot, last_rotation, last_direction) in active.items()
                if last_slot < slot and last_rotation == rotation
            }
            index = min(angles_deg, key=angles_deg.__getitem__, default=-1)
            if angles_deg.get(index, np.inf) > MAX_DIRECTION_CHANGE_DEG:
                index = len(chains)
                chains.append([])
            chains[index].append(members.assign(rotation=rotation))
            active[index] = (slot, rotation, direction)
    return map(pd.concat, chains)


def _sum_directions(segments: pd.DataFrame) -> complex:
    return complex(segments["weight"].to_numpy() @ np.sign(segments["velocity"].to_numpy()))
