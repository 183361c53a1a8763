"""The pairwise features, or cues, from which `learnt` predicts that two people are together."""

import numpy as np
import pandas as pd

from crowdbench.companions.neighbours import (
    PairSamples,
    collect_pair_samples,
    count_person_pairs,
    find_neighbours,
)
from crowdbench.companions.resampling import SAMPLE_INTERVAL_S, resample_tracks
from crowdbench.core.options import validate_value
from crowdbench.core.tracks import Tracks

#: The names of the cues, in the order of the columns of `pair_cues`.
CUES = ["walked", "shared", "near", "apart", "variation"]

# All the constants are empirical: they were chosen on the ETH, UCY and GVEII scenes.
CANDIDATE_RADIUS_M = 3.0
MIN_CANDIDATE_FRACTION = 0.25  # of a pair's common time, within CANDIDATE_RADIUS_M
DENSITY_RADIUS_M = 6.0

WALKED_DISTANCE_SCALE_M = 2.0
WALKED_VELOCITY_SCALE_M_S = 0.5
WALKED_MAX_SPEED_M_S = 0.8
WALKED_MAX_LENGTH_M = 20

SHARED_DISTANCE_SCALE_M = 1.5
SHARED_VELOCITY_SCALE_M_S = 0.3
SHARED_KERNEL_EXPONENT = 6
SHARED_LENGTH_SCALE_M = 1.5

NEAR_DISTANCE_SCALE_M = 1.5

VARIATION_FLOOR_M = 0.1  # about the error of a position

REFERENCE_SPACING_M = 0.75  # the typical distance between adjacent members of a group
SPACING_RANGE_M = (0.5, 1.1)  # the limits of a scene's measured spacing
SPACING_PRIOR_COUNT = 10  # the reference has the weight of this many people
MIN_CONFIDENT_SHARED = 0.4  # a pair with a higher cue `shared` is used to measure the spacing


def pair_cues(tracks: Tracks, *, rescale: bool = True) -> pd.DataFrame:
    """Compute the pairwise features of each two people who may be in one group.

    A pair is a candidate if it is within 3 m for at least a quarter of its common time.

    Parameters
    ----------
    tracks
        One track per person, with a unit of length and a frame rate.
    rescale
        Whether to scale distances so that the scene's most confident pairs are 0.75 m apart.
        Spacing differs between locations, and a camera's calibration is seldom exact.

    Returns
    -------
    pandas.DataFrame
        The ids ``a`` and ``b`` of each candidate pair, and these cues:

        ``walked``
            log(1 + the metres walked within about 2 m and 0.5 m/s of each other).
        ``shared``
            The fraction of the longer track within about 1.5 m and 0.3 m/s of each other. It tends
            to 0 for a stationary pair.
        ``near``
            The fraction of the common time within about 1.5 m of each other.
        ``apart``
            The mean distance, times log(1 + the mean number of other people within 6 m).
        ``variation``
            log(0.1 + the standard deviation of the distance in metres), which is not rescaled.

    Examples
    --------
    >>> import crowdbench as cb
    >>> list(pair_cues(cb.simulate.plaza(10)))
    ['a', 'b', 'walked', 'shared', 'near', 'apart', 'variation']
    """
    rescale = validate_value("rescale", rescale, bool)
    resampled = resample_tracks(tracks)
    first_rows, second_rows, neighbour_counts = find_neighbours(
        resampled, pair_radius=CANDIDATE_RADIUS_M, density_radius=DENSITY_RADIUS_M
    )
    first_people, second_people, close_counts = count_person_pairs(
        resampled, first_rows, second_rows
    )
    max_sample_counts = close_counts / MIN_CANDIDATE_FRACTION
    pairs = collect_pair_samples(
        resampled, first_people, second_people, max_sample_counts=max_sample_counts
    )
    track_lengths = resampled.count_longer_track_rows(pairs.first_people, pairs.second_people)

    # These have one entry per pair and common time.
    distance = np.abs(resampled.positions[pairs.rows] - resampled.positions[pairs.partner_rows])
    velocity = resampled.velocities[pairs.rows]
    partner_velocity = resampled.velocities[pairs.partner_rows]
    relative_speed = np.abs(velocity - partner_velocity)
    centre_speed = np.abs(velocity + partner_velocity) / 2
    neighbour_count = (neighbour_counts[pairs.rows] + neighbour_counts[pairs.partner_rows]) / 2
    other_count = neighbour_count - (distance < DENSITY_RADIUS_M)  # without the partner

    variation = _compute_variation(pairs, distance)
    if rescale:
        unscaled = _compute_shared(pairs, distance, relative_speed, centre_speed, track_lengths)
        spacing = _estimate_spacing(pairs, distance, is_confident=unscaled > MIN_CONFIDENT_SHARED)
        distance *= REFERENCE_SPACING_M / spacing
    columns = {
        "a": resampled.ids[pairs.first_people],
        "b": resampled.ids[pairs.second_people],
        "walked": _compute_walked(pairs, distance, relative_speed, centre_speed),
        "shared": _compute_shared(pairs, distance, relative_speed, centre_speed, track_lengths),
        "near": _compute_near(pairs, distance),
        "apart": _compute_apart(pairs, distance, other_count),
        "variation": variation,
    }
    return pd.DataFrame(columns)


def _compute_walked(
    pairs: PairSamples, distance: np.ndarray, relative_speed: np.ndarray, centre_speed: np.ndarray
) -> np.ndarray:
    """Return log(1 + path length), weighted by a Gaussian of distance and relative speed."""
    distance_term = (distance / WALKED_DISTANCE_SCALE_M) ** 2
    velocity_term = (relative_speed / WALKED_VELOCITY_SCALE_M_S) ** 2
    weights = np.exp(-distance_term - velocity_term)
    step_lengths = SAMPLE_INTERVAL_S * centre_speed.clip(max=WALKED_MAX_SPEED_M_S)
    path_lengths = pairs.sum_by_pair(step_lengths * weights)
    return np.log1p(path_lengths.clip(max=WALKED_MAX_LENGTH_M))


def _compute_shared(
    pairs: PairSamples,
    distance: np.ndarray,
    relative_speed: np.ndarray,
    centre_speed: np.ndarray,
    track_lengths: np.ndarray,
) -> np.ndarray:
    """Return the fraction of `track_lengths` within soft limits on distance and relative speed."""
    distance_term = (distance / SHARED_DISTANCE_SCALE_M) ** SHARED_KERNEL_EXPONENT
    velocity_term = (relative_speed / SHARED_VELOCITY_SCALE_M_S) ** SHARED_KERNEL_EXPONENT
    weights = 1 / (1 + distance_term) / (1 + velocity_term)
    track_fractions = pairs.sum_by_pair(weights) / track_lengths
    path_lengths = pairs.sum_by_pair(SAMPLE_INTERVAL_S * centre_speed * weights)
    motion_factors = 1 - np.exp(-path_lengths / SHARED_LENGTH_SCALE_M)  # 0 for a stationary pair
    return track_fractions * motion_factors


def _compute_near(pairs: PairSamples, distance: np.ndarray) -> np.ndarray:
    """Return the mean of a Gaussian of `distance`."""
    distance_term = (distance / NEAR_DISTANCE_SCALE_M) ** 2
    return pairs.average_by_pair(np.exp(-distance_term))


def _compute_apart(pairs: PairSamples, distance: np.ndarray, other_count: np.ndarray) -> np.ndarray:
    """Return the mean `distance`, times log(1 + the mean of `other_count`)."""
    mean_distances = pairs.average_by_pair(distance.clip(max=CANDIDATE_RADIUS_M))
    mean_other_counts = pairs.average_by_pair(other_count)
    return mean_distances * np.log1p(mean_other_counts.clip(0))


def _compute_variation(pairs: PairSamples, distance: np.ndarray) -> np.ndarray:
    """Return the log standard deviation of `distance`, which a brief separation raises."""
    variances = pairs.average_by_pair(distance**2) - pairs.average_by_pair(distance) ** 2
    return np.log(VARIATION_FLOOR_M + np.sqrt(variances.clip(0)))


def _estimate_spacing(pairs: PairSamples, distance: np.ndarray, is_confident: np.ndarray) -> float:
    """Return the median distance to the nearest confident partner, shrunk towards the reference."""
    if not is_confident.any():
        return REFERENCE_SPACING_M
    pair_distances = pairs.average_by_pair(distance)[is_confident]
    people = np.r_[pairs.first_people[is_confident], pairs.second_people[is_confident]]
    nearest_distances = pd.Series(np.tile(pair_distances, 2)).groupby(people).min()
    measured_spacing = np.clip(nearest_distances.median(), *SPACING_RANGE_M)
    person_count = len(nearest_distances)
    reliability_weight = person_count / (person_count + SPACING_PRIOR_COUNT)
    return REFERENCE_SPACING_M + reliability_weight * (measured_spacing - REFERENCE_SPACING_M)
