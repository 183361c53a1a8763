"""The people among whom strangers are linked too often for a link to be evidence of a group."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from crowdbench.companions.cues import pair_cues
from crowdbench.companions.methods import THRESHOLD
from crowdbench.companions.model import WEIGHTS, Weights, link_probability
from crowdbench.companions.resampling import OPERATION_NAME
from crowdbench.core.tracks import Tracks

# All the constants are chosen.
MAX_SHIFT_S = 30  # long enough to separate companions, and short enough to keep the density
GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples, modulo 1, differ most between consecutive people
NEIGHBOURHOOD_SIZE = 250  # people
MIN_NEIGHBOURHOOD_SIZE = 10  # a smaller scene is padded with people who have no link
NEIGHBOURHOOD_SPEED_M_S = 0.25  # converts a difference in time to a distance
MAX_CHANCE_LINK_RATE = 0.5


def find_undetermined_ids(
    tracks: Tracks, *, weights: Weights = WEIGHTS, threshold: float = THRESHOLD
) -> set:
    """Find the people in whose neighbourhood most strangers would have a link.

    Shifting each track in time separates all companions, and keeps the paths, speeds and density.
    Every link among the shifted tracks is therefore false.

    Parameters
    ----------
    tracks
        One track per person, with a unit of length and a frame rate.
    weights, threshold
        As in `learnt`.

    Returns
    -------
    set
        The ids of the people of whose 250 nearest, in space and time, most have a false link.
    """
    table = tracks.convert_to_metres(OPERATION_NAME)
    fps = tracks.require_fps(OPERATION_NAME)
    people = table.groupby("id", observed=True)[["x", "y", "frame"]].mean()
    arrival_ranks = people["frame"].rank(method="first").to_numpy()
    shifts = np.round(arrival_ranks * GOLDEN_RATIO % 1 * MAX_SHIFT_S * fps).astype(int)
    shifted_frames = tracks.table["frame"] + shifts[people.index.get_indexer(table["id"])]
    shifted_tracks = replace(tracks, table=tracks.table.assign(frame=shifted_frames))

    links = link_probability(pair_cues(shifted_tracks, rescale=False), weights)
    false_links = links[links["probability"] >= threshold]
    has_false_link = people.index.isin(pd.concat([false_links["a"], false_links["b"]]))

    points = people.to_numpy() * [1, 1, NEIGHBOURHOOD_SPEED_M_S / fps]
    neighbour_count = min(NEIGHBOURHOOD_SIZE, len(people))
    _, neighbour_indices = KDTree(points).query(points, range(1, neighbour_count + 1))
    false_link_counts = has_false_link[neighbour_indices].sum(axis=1)
    chance_link_rates = false_link_counts / max(neighbour_count, MIN_NEIGHBOURHOOD_SIZE)
    return set(people.index[chance_link_rates > MAX_CHANCE_LINK_RATE])
