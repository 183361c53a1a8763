"""The methods of `track_groups`. Each takes `Tracks`, and returns a set of ids for each group."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from crowdbench.companions.cues import pair_cues
from crowdbench.companions.joining import join
from crowdbench.companions.model import WEIGHTS, Weights, link_probability
from crowdbench.companions.neighbours import count_person_pairs, find_neighbours
from crowdbench.companions.resampling import SAMPLE_INTERVAL_S, resample_tracks
from crowdbench.companions.validation import check_one_track_per_person
from crowdbench.core.options import Positive, Share
from crowdbench.core.stages import FunctionRegistry, bind_stage_parameters
from crowdbench.core.tracks import Tracks

#: The default minimum probability of a link in `learnt`, chosen on the ETH and UCY scenes.
THRESHOLD = 0.4

MAX_DISTANCE_M = 1e6  # chosen: the coordinates of the neighbour search stay finite

Distance = Annotated[float, Field(gt=0, le=MAX_DISTANCE_M)]


@bind_stage_parameters
def learnt(
    tracks: Tracks,
    *,
    weights: Weights = WEIGHTS,
    threshold: Share = THRESHOLD,
    rescale: bool = True,
) -> list[set]:
    """Group people by logistic regression on pairwise features.

    It runs `pair_cues`, `link_probability` and `join`.

    Parameters
    ----------
    tracks
        One track per person, with a unit of length and a frame rate.
    weights
        The result of `fit_weights`.
    threshold
        The minimum probability of a link. The threshold that maximises F1 is about half of that F1.
    rescale
        Whether to normalise distances by the scene's spacing: see `pair_cues`.

    Returns
    -------
    list of set
        The ids of each group.
    """
    check_one_track_per_person(tracks)
    cues = pair_cues(tracks, rescale=rescale)
    links = link_probability(cues, weights)
    return join(links, threshold)


@bind_stage_parameters
def proximity(
    tracks: Tracks, *, distance: Distance = 1.3, velocity: Positive = 0.5, share: Share = 0.5
) -> list[set]:
    """Group people by thresholds on their distance and their relative velocity.

    Parameters
    ----------
    tracks
        One track per person, with a unit of length and a frame rate.
    distance
        The maximum distance between two people, in m.
    velocity
        The maximum norm of their relative velocity, in m/s.
    share
        The fraction of the longer of their tracks for which both limits must hold.

    Returns
    -------
    list of set
        The ids of each connected component of the linked pairs.
    """
    check_one_track_per_person(tracks)
    resampled = resample_tracks(tracks, velocity_window_s=2 * SAMPLE_INTERVAL_S)
    first_rows, second_rows, _ = find_neighbours(
        resampled, pair_radius=distance, density_radius=distance
    )
    relative_speed = np.abs(resampled.velocities[first_rows] - resampled.velocities[second_rows])
    is_aligned = relative_speed < velocity
    first_people, second_people, aligned_counts = count_person_pairs(
        resampled, first_rows[is_aligned], second_rows[is_aligned]
    )
    track_lengths = resampled.count_longer_track_rows(first_people, second_people)
    columns = {
        "a": resampled.ids[first_people],
        "b": resampled.ids[second_people],
        "probability": aligned_counts / track_lengths,
    }
    return join(pd.DataFrame(columns), share, caution=0)


METHODS = FunctionRegistry(learnt=learnt, proximity=proximity)
DEFAULT_METHOD = "learnt"
