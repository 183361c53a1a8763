"""A test of whether two people stop together repeatedly. It is not in the paper.

A few shared stops are no evidence, since strangers wait at the same lights. Many are.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.special import bdtrc, ndtri

from crowdbench.wearable.activity import ACTIVITY_RATE, Activity
from crowdbench.wearable.pairwise import get_pair_indices

COMMON_CAUSE_STOP_COUNT = 3  # chosen: this many shared stops are discounted
MIN_P_VALUE = 1e-300  # keeps a z-score finite


@dataclass(frozen=True)
class Stops:
    """The frames at which people stop, and which of those stops coincide.

    Parameters
    ----------
    person_count
        The number of people in the recording.
    people
        The index of each stop's person, in ascending order.
    frames
        The frame of each stop.
    matches
        Rows of two stops, of different people, that coincide.
    tolerance
        The maximum difference of their frames.
    """

    person_count: int
    people: np.ndarray
    frames: np.ndarray
    matches: np.ndarray
    tolerance: float

    @classmethod
    def from_activity(cls, activity: Activity, max_offset: float) -> Self:
        """Find the stops in `activity`, and match those within `max_offset` seconds."""
        people, frames = np.nonzero(activity.is_halt)
        tolerance = max(max_offset * ACTIVITY_RATE, 1)
        matches = KDTree(frames[:, None]).query_pairs(tolerance, output_type="ndarray")
        matches = matches[people[matches[:, 0]] != people[matches[:, 1]]]
        return cls(len(activity.is_halt), people, frames, matches, tolerance)

    def compute_z_scores(self, frames: slice, common_seconds: np.ndarray) -> np.ndarray:
        """Return each pair's z-score in a binomial test of the shared stops within `frames`.

        It is -inf for a pair with no more than `COMMON_CAUSE_STOP_COUNT`. `common_seconds` is the
        time over which each pair's stops would be spread if they were independent.
        """
        is_inside = (self.frames >= (frames.start or 0)) & (self.frames < (frames.stop or np.inf))
        matched_people = self.people[self.matches[is_inside[self.matches].all(axis=1)]]
        count_matrix = np.zeros((self.person_count, self.person_count), int)
        np.add.at(count_matrix, tuple(matched_people.T), 1)
        first, second = get_pair_indices(self.person_count)
        excess_counts = count_matrix[first, second] - COMMON_CAUSE_STOP_COUNT
        pairs = np.flatnonzero((excess_counts > 0) & (common_seconds > 0))

        stop_counts = np.bincount(self.people[is_inside], minlength=self.person_count)
        fewer_counts, more_counts = np.sort(stop_counts[[first[pairs], second[pairs]]], axis=0)
        trial_counts = np.maximum(fewer_counts - COMMON_CAUSE_STOP_COUNT, excess_counts[pairs])
        match_seconds = 2 * self.tolerance / ACTIVITY_RATE
        match_probabilities = -np.expm1(-more_counts * match_seconds / common_seconds[pairs])
        p_values = bdtrc(excess_counts[pairs] - 1, trial_counts, match_probabilities)
        z_scores = np.full(len(first), -np.inf)
        z_scores[pairs] = -ndtri(p_values.clip(MIN_P_VALUE))
        return z_scores

    def find_shared_span(self, first: int, second: int) -> slice:
        """Return the frames from the first to the last stop that two people share."""
        is_shared = (self.people[self.matches] == [first, second]).all(axis=1)
        frames = self.frames[self.matches[is_shared]]
        return slice(frames.min(), frames.max())
