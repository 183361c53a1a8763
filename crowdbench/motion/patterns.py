"""The rules that name a crowd's pattern in each time slot."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdbench.core.labels import ALONE
from crowdbench.core.tracks import METRES_PER_UNIT, Tracks
from crowdbench.motion.segments import Clock, compute_weighted_quantile
from crowdbench.motion.streams import Streams, find_heading_bins, find_streams

UNDETERMINED = "undetermined"

# All values are chosen, on simulations and on five Jülich runs.
MIN_INDIVIDUALS = 4.5  # five, with a tolerance for short tracks
TARGET_INDIVIDUALS = 40  # a slot's window widens until it shows this many
MAX_WINDOW_MARGIN_SLOTS = 7
MIN_STRAIGHTNESS = 0.3
MIN_SPEED_M_PER_S = 0.1
MIN_SPEED_SPACINGS_PER_SLOT = 0.1  # without metres; a spacing is the root of the area per person
MIN_MOVING_SHARE = 0.2
MIN_ORDER = 0.5
MIN_STREAM_RATIO = 0.2  # of a stream's size to the largest, for it to count in the pattern
MIN_OPPOSED_ANGLE_DEG = 145
# A low camera compresses random headings towards the horizontal, which resembles counterflow.
MAX_FORESHORTENING = 3
MIN_LANE_AGREEMENT = 0.3

# Beyond a walkway's capacity, a higher density lowers the flow.
MIN_JAM_DENSITY_PER_M2 = 1.33
MAX_JAM_SPEED_M_PER_S = 0.75
MIN_JAMMED_SHARE = 0.5
MIN_DRIFT = 0.3  # the length of the mean unit velocity of a jam that barely moves
MIN_DRIFT_Z_SCORE = 2
# Without metres, a jam is slow relative to those who walk freely.
FREE_SPEED_QUANTILE = 0.9  # of the distance covered
MAX_JAM_SPEED_RATIO = 1 / 3
PERSPECTIVE_BAND_COUNT = 6  # an image's scale is about constant within a horizontal band

MAX_PEDESTRIAN_DENSITY_PER_M2 = 100  # allows for many points on each person


class SlotPattern(NamedTuple):
    """The pattern of a slot, with its `segments` and the ``stream`` of each, or -1."""

    slot: int
    pattern: str
    rotation: int
    segments: pd.DataFrame


def has_pedestrian_scale(tracks: Tracks, segments: pd.DataFrame) -> bool:
    """Return whether thresholds in metres and seconds apply. They do not to ants in millimetres."""
    is_metric = tracks.unit in METRES_PER_UNIT and tracks.fps is not None
    return is_metric and not segments["density"].median() > MAX_PEDESTRIAN_DENSITY_PER_M2


def add_states(segments: pd.DataFrame, tracks: Tracks, clock: Clock) -> pd.DataFrame:
    """Return `segments` with their ``speed``, ``is_moving`` and ``is_jammed``."""
    speed = segments["velocity"].abs()
    if has_pedestrian_scale(tracks, segments):
        min_speed = MIN_SPEED_M_PER_S
        is_dense = segments["density"] >= MIN_JAM_DENSITY_PER_M2
        is_jammed = is_dense & (speed <= MAX_JAM_SPEED_M_PER_S)
    else:
        spacing = segments["density"].median() ** -0.5
        min_speed = np.nan_to_num(MIN_SPEED_SPACINGS_PER_SLOT * spacing / clock.slot_s)
        is_jammed = speed < MAX_JAM_SPEED_RATIO * _estimate_free_speed(segments, tracks)
    is_moving = (speed > min_speed) & (segments["straightness"] > MIN_STRAIGHTNESS)
    return segments.assign(speed=speed, is_moving=is_moving, is_jammed=is_jammed)


def iterate_patterns(
    segments: pd.DataFrame, clock: Clock, *, is_metric: bool, is_image: bool
) -> Iterator[SlotPattern]:
    """Yield the pattern of each slot that has one of `segments`, from a window around it."""
    slots = segments["slot"].to_numpy()
    for slot in np.unique(slots):
        for margin in range(MAX_WINDOW_MARGIN_SLOTS + 1):
            start, end = np.searchsorted(slots, [slot - margin, slot + margin + 1])
            window = segments.iloc[start:end]
            if _count_individuals(window, clock) >= TARGET_INDIVIDUALS:
                break
        pattern, streams = _classify_window(window, clock, is_metric, is_image)
        rows = window[window["slot"] == slot]
        labels = streams.labels[find_heading_bins(rows["velocity"])] if streams else ALONE
        rows = rows.assign(stream=np.where(rows["is_moving"], labels, ALONE))
        yield SlotPattern(int(slot), pattern, streams.rotation if streams else 0, rows)


def _classify_window(
    window: pd.DataFrame, clock: Clock, is_metric: bool, is_image: bool
) -> tuple[str, Streams | None]:
    """Apply the rules in order, and return the first pattern that fits, with the streams."""
    individual_count = _count_individuals(window, clock)
    if individual_count < MIN_INDIVIDUALS:
        return UNDETERMINED, None
    weights = window["weight"] / window["weight"].sum()
    is_jammed = weights @ window["is_jammed"] >= MIN_JAMMED_SHARE
    if weights @ (window["is_moving"] * window["mobility"]) < MIN_MOVING_SHARE:
        drift = abs(weights @ np.sign(window["velocity"].to_numpy()))
        is_advancing = drift >= max(MIN_DRIFT, MIN_DRIFT_Z_SCORE / np.sqrt(individual_count))
        return "congested" if is_metric and is_jammed and is_advancing else "stationary", None

    moving = window[window["is_moving"]]
    moving_count = _count_individuals(moving, clock)
    if moving_count < MIN_INDIVIDUALS:
        return "congested" if is_metric and is_jammed else UNDETERMINED, None
    streams = find_streams(moving, moving_count)
    pattern = _classify_streams(moving, streams)
    if pattern == "counterflow" and is_image and _is_foreshortened_disorder(moving, moving_count):
        return "disordered", None
    # Without metres, only the members of one stream are expected to have similar speeds.
    jam_patterns = ("one_way", "crossing", "disordered") if is_metric else ("one_way",)
    if is_jammed and pattern in jam_patterns:
        return "congested", streams
    return pattern, streams


def _classify_streams(moving: pd.DataFrame, streams: Streams) -> str:
    if streams.rotation:
        return "circulation"
    if streams.order < MIN_ORDER:
        return "disordered"
    labels = streams.labels[find_heading_bins(moving["velocity"])]
    weighted_directions = moving["weight"] * np.sign(moving["velocity"].to_numpy())
    sizes = moving["weight"].groupby(labels).sum().drop(ALONE, errors="ignore")
    major_streams = sizes.index[sizes >= MIN_STREAM_RATIO * sizes.max()]
    directions = weighted_directions.groupby(labels).sum()[major_streams].to_numpy()
    if len(directions) == 1:
        return "one_way"
    angle_deg = abs(np.angle(directions[0] * directions[1].conj(), deg=True))
    is_opposed = len(directions) == 2 and angle_deg >= MIN_OPPOSED_ANGLE_DEG
    return "counterflow" if is_opposed else "crossing"


def _is_foreshortened_disorder(moving: pd.DataFrame, individual_count: float) -> bool:
    """Return whether there are no lanes, and no order once the image is stretched vertically."""
    if moving["agreement"].mean() >= MIN_LANE_AGREEMENT:
        return False
    velocity = moving["velocity"].to_numpy()
    stretched = moving.assign(velocity=velocity.real + 1j * MAX_FORESHORTENING * velocity.imag)
    return find_streams(stretched, individual_count).order < MIN_ORDER


def _count_individuals(segments: pd.DataFrame, clock: Clock) -> float:
    """Count each track as its fraction of an individual, or less if it lasts under half a slot."""
    _, rows, indices, _ = np.unique_all(segments["piece"].to_numpy())
    full_duration_s = min(clock.slot_s, clock.end_s) / 2
    durations = np.bincount(indices, segments["weight"]) / full_duration_s
    return float(np.minimum(durations, segments["fraction"].to_numpy()[rows]).sum())


def _estimate_free_speed(segments: pd.DataFrame, tracks: Tracks) -> np.ndarray:
    """Return for each segment the speed of the fast individuals.

    In an image, only those at its height or above count, since perspective enlarges the others.
    """
    speed = segments["velocity"].abs()
    distance = speed * segments["weight"]
    band_count = PERSPECTIVE_BAND_COUNT if tracks.unit == "px" else 1
    bands = pd.cut(segments["position"].to_numpy().imag, band_count, labels=False)
    free_speed = np.zeros(band_count)
    for band in np.unique(bands):
        rows = bands == band
        free_speed[band] = compute_weighted_quantile(
            speed[rows], distance[rows], FREE_SPEED_QUANTILE
        )
    return np.fmax.accumulate(free_speed)[bands]
