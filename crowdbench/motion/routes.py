"""Routes: flows whose members pass the same positions at different times, as in a single file."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from crowdbench.core.geometry import normalize_rows
from crowdbench.core.labels import ALONE
from crowdbench.core.tracks import Tracks
from crowdbench.motion.components import label_components
from crowdbench.motion.smoothing import smooth_motion
from crowdbench.motion.track_windows import get_effective_fps

# Chosen on the Jülich runs and on simulations.
DIRECTION_WINDOW_S = 2  # averages out the sway of a slow walker
SAMPLING_INTERVAL_S = 0.4
BLOCK_SLOTS = 25  # samples are processed in blocks of 10 s
MARGIN_SLOTS = 20  # and compared with those up to 8 s outside the block
MIN_STRAIGHTNESS = 0.3
CANDIDATE_COUNT = 32
NEIGHBOUR_COUNT = 6  # the nearest other tracks
MIN_NEIGHBOUR_RANGE = (2, 5)  # those that are missing from the minimum count as not aligned
HEADWAY_S = 2.5  # the minimum grows by one with each such interval of the tracks' duration
MIN_DELAY_S = 1  # a point that is near at the same time may lie on the same person
MAX_OFFSET_TO_TRAVEL_RATIO = 0.4  # a neighbour's distance, over the distance walked in its delay
MIN_COSINE = np.cos(np.radians(35))
MIN_ALIGNED_SHARE = 0.8
MAX_POINTS_PER_FRAME = 2000  # in a denser crowd, the coherent flows of one frame suffice
GOLDEN_RATIO_FRACTION = 0.6180339887  # its multiples are evenly distributed modulo 1


class _Samples(NamedTuple):
    """One row of each track in each time slot, sorted by track and time."""

    piece: np.ndarray
    time: np.ndarray
    position: np.ndarray
    direction: np.ndarray
    speed: np.ndarray


def find_routes(tracks: Tracks, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the points that follow the path of others who pass there earlier or later.

    A point is on a route if four fifths of the nearest tracks that pass close by, within about
    10 s, move in its direction. A route is a connected component of such points and their tracks.

    Parameters
    ----------
    tracks
        The trajectories.
    velocity
        The velocity of each row of ``tracks.steps``, of shape (n, 2), or NaN.

    Returns
    -------
    labels : numpy.ndarray
        Each row's route, from 0, or -1.
    cosines : numpy.ndarray
        The cosine of each row's direction with its route's, or 0.
    """
    steps = tracks.steps
    if not len(steps) or len(steps) > MAX_POINTS_PER_FRAME * steps["frame"].nunique():
        return np.full(len(steps), ALONE), np.zeros(len(steps))
    fps = get_effective_fps(tracks)
    motion = smooth_motion(tracks, velocity, DIRECTION_WINDOW_S)
    pieces = steps["piece"].to_numpy()
    times = (steps["frame"] - steps["frame"].min()).to_numpy() / fps
    slots = np.floor(times / SAMPLING_INTERVAL_S + 1e-9)
    slot_values, slot_ranks = np.unique_inverse(slots)
    _, rows, sample_by_row, _ = np.unique_all(pieces * len(slot_values) + slot_ranks)
    position = steps[["x", "y"]].to_numpy()[rows]
    speed = _measure_speed(pieces[rows], times[rows], position)
    direction = normalize_rows(motion.velocity[rows])
    samples = _Samples(pieces[rows], times[rows], position, direction, speed)
    is_straight = motion.straightness[rows] > MIN_STRAIGHTNESS
    # Of the features on one individual, about one serves as a neighbour.
    is_reference = is_straight & (samples.piece * GOLDEN_RATIO_FRACTION % 1 < motion.fraction[rows])

    links, aligned_share = _link_samples(samples, slots[rows], is_straight, is_reference)
    is_member = aligned_share >= MIN_ALIGNED_SHARE
    route_direction = normalize_rows(links @ samples.direction)
    cosines = np.vecdot(route_direction, samples.direction) * is_member
    labels = _label_routes(samples, links, is_member)
    return labels[sample_by_row], cosines[sample_by_row]


def _measure_speed(pieces: np.ndarray, times: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Return each sample's speed from positions, because velocity columns may have any unit."""
    is_continued = np.diff(pieces) == 0
    distances = np.hypot(*np.diff(position, axis=0).T) * is_continued
    durations = np.diff(times) * is_continued
    total_duration = np.r_[0, durations] + np.r_[durations, 0]
    return (np.r_[0, distances] + np.r_[distances, 0]) / np.where(total_duration, total_duration, 1)


def _link_samples(
    samples: _Samples, slots: np.ndarray, is_query: np.ndarray, is_reference: np.ndarray
) -> tuple[coo_array, np.ndarray]:
    """Return the links from each query to its aligned neighbours, and their share of all."""
    time_order = np.argsort(slots, kind="stable")
    sorted_slots = slots[time_order]
    aligned_share = np.zeros(len(slots))
    min_neighbour_count = np.clip(np.ptp(samples.time) / HEADWAY_S, *MIN_NEIGHBOUR_RANGE)
    sources = [np.empty(0, int)]
    targets = [np.empty(0, int)]
    for start in np.unique(slots // BLOCK_SLOTS) * BLOCK_SLOTS:
        block_bounds = np.array([start, start + BLOCK_SLOTS])
        window_bounds = block_bounds + np.array([-MARGIN_SLOTS, MARGIN_SLOTS])
        block = time_order[slice(*np.searchsorted(sorted_slots, block_bounds))]
        queries = block[is_query[block]]
        window = time_order[slice(*np.searchsorted(sorted_slots, window_bounds))]
        references = window[is_reference[window]]
        if len(references) < NEIGHBOUR_COUNT:
            continue
        candidates, is_neighbour, is_aligned = _find_neighbours(samples, queries, references)
        neighbour_count = np.maximum(is_neighbour.sum(axis=1), min_neighbour_count)
        aligned_share[queries] = is_aligned.sum(axis=1) / neighbour_count
        sources.append(np.repeat(queries, is_aligned.sum(axis=1)))
        targets.append(candidates[is_aligned])
    ends = (np.concatenate(sources), np.concatenate(targets))
    return coo_array((np.ones(len(ends[0])), ends), (len(slots), len(slots))), aligned_share


def _find_neighbours(
    samples: _Samples, queries: np.ndarray, references: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the `references` nearest to each of `queries`, with two masks of the same shape.

    The first marks the nearest sample of each of the nearest other tracks that pass close by. The
    second marks those of them that move in the query's direction.
    """
    tree = KDTree(samples.position[references])
    distances, indices = tree.query(
        samples.position[queries], min(CANDIDATE_COUNT, len(references)), workers=-1
    )
    candidates = references[indices]
    delays = abs(samples.time[candidates] - samples.time[queries, None])
    own_pieces = samples.piece[queries, None]
    pieces = np.where(delays >= MIN_DELAY_S, samples.piece[candidates], own_pieces)

    piece_order = np.argsort(pieces, axis=1, kind="stable")
    is_new_piece = np.diff(np.take_along_axis(pieces, piece_order, axis=1), prepend=-1) != 0
    is_neighbour = np.empty_like(is_new_piece)
    np.put_along_axis(is_neighbour, piece_order, is_new_piece, axis=1)
    is_neighbour &= pieces != own_pieces
    is_neighbour &= is_neighbour.cumsum(axis=1) <= NEIGHBOUR_COUNT

    cosines = np.vecdot(samples.direction[candidates], samples.direction[queries, None])
    is_neighbour &= distances < MAX_OFFSET_TO_TRAVEL_RATIO * samples.speed[queries, None] * delays
    return candidates, is_neighbour, is_neighbour & (cosines > MIN_COSINE)


def _label_routes(samples: _Samples, links: coo_array, is_member: np.ndarray) -> np.ndarray:
    """Label the components of the members, joined by `links` and along their own tracks."""
    turn_cosines = np.vecdot(samples.direction[:-1], samples.direction[1:])
    continued = np.flatnonzero((np.diff(samples.piece) == 0) & (turn_cosines > MIN_COSINE))
    sources = np.r_[links.row, continued]
    targets = np.r_[links.col, continued + 1]
    is_kept = is_member[sources] & is_member[targets]
    adjacency = coo_array(
        (np.ones(is_kept.sum()), (sources[is_kept], targets[is_kept])), links.shape
    )
    return label_components(adjacency, min_size=2)
