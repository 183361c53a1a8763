"""The global step of `multiscale`: test the whole recording, and scan it for shorter episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import squareform
from scipy.special import ndtr

from crowdbench.core.labels import ALONE, relabel_sequential
from crowdbench.wearable.activity import ACTIVITY_RATE, Activity
from crowdbench.wearable.alignment import MIN_COMMON_S, Alignment, StandardisedFeatures
from crowdbench.wearable.assignment import LabelStage, assign_groups
from crowdbench.wearable.clustering import cluster_by_average_linkage, find_within_group_pairs
from crowdbench.wearable.crowd import Crowd
from crowdbench.wearable.detection import BlockSource, Detector, Links
from crowdbench.wearable.pairwise import (
    ArrayStage,
    apply_to_disparity,
    get_pair_indices,
    select_steps,
)
from crowdbench.wearable.stops import Stops

# All the constants are chosen.
LAG_PENALTY_PER_S = 0.2  # in z: small lags are more probable
SCAN_ALPHA_FRACTION = 0.1  # of alpha is spent on the scan, and the rest on the whole recording
MAX_SCAN_FRACTION = 0.6  # of the recording: the longest window of the scan
POSITION_SAMPLE_COUNT = 9  # per window
MIN_EXPECTED_CORRELATION = 0.2  # of a pair while it is together
SWITCH_COST = 4.5  # in log likelihood: of meeting, parting or changing the lag
MISSING_COST_PER_S = 0.02  # in log likelihood: a group persists through a wait of some minutes
MIN_TOGETHER_FRACTION = 0.5  # of the pairs across two parts of a group
MAX_SEARCHED_OFFSET_S = 120
MAX_OFFSET_SEARCH_PEOPLE = 100  # the search costs as much as 30 tests of the whole recording
OFFSET_ALPHA = 0.01  # for all pairs together


class WindowResult(NamedTuple):
    """The labels in one window, and the statistics of the pairs within its groups."""

    labels: np.ndarray
    pair_indices: np.ndarray
    correlations: np.ndarray
    p_values: np.ndarray


@dataclass(frozen=True, eq=False)
class ScanDetector:
    """Cluster the results of the alignment test, and segment the time of each pair that it links.

    Parameters
    ----------
    activity
        The people's activity.
    features
        Their standardised features.
    stops
        Their stops.
    positions
        Frames by people, as east + i·north in metres, or None.
    to_disparity, clustering
        The stages of `multiscale`.
    tf
        The shortest window of the scan, in seconds.
    w2, max_offset, radius
        As in `multiscale`.
    """

    activity: Activity
    features: StandardisedFeatures
    stops: Stops
    positions: np.ndarray | None
    to_disparity: ArrayStage
    clustering: LabelStage
    w2: float
    tf: int
    max_offset: float
    radius: float

    @cached_property
    def labels(self) -> np.ndarray:
        """The groups of the whole recording, and then those of ever shorter windows."""
        labels = np.full(len(self.features.values), ALONE)
        for window in self._window_results:
            new_labels = relabel_sequential(np.where(labels == ALONE, window.labels, ALONE))
            labels = np.where(new_labels == ALONE, labels, new_labels + labels.max() + 1)
        return relabel_sequential(labels)

    @cached_property
    def links(self) -> Links:
        """The p-value over the whole recording, or the corrected one of an episode if lower."""
        seconds = self._whole_alignment.seconds
        p_values = np.where(seconds > 0, ndtr(-self._whole_alignment.z_scores), np.nan)
        for window in self._window_results:
            np.fmin.at(p_values, window.pair_indices, window.p_values)
        return Links(p_values, seconds)

    def iterate_step_labels(self) -> Iterator[np.ndarray]:
        """Yield the clusters in which most pairs are together at each step."""
        pair_indices, is_together = self._segment_pairs()
        disparity = np.ones(len(self.features.null_variances))
        for step, is_pair_together in enumerate(is_together):
            if step == 0 or (is_pair_together != is_together[step - 1]).any():
                disparity[pair_indices] = ~is_pair_together
                labels = cluster_by_average_linkage(disparity, min_link=MIN_TOGETHER_FRACTION)
                labels = relabel_sequential(labels)
            yield labels

    def find_offsets(self) -> dict[tuple[int, int], float]:
        """Map each ungrouped person and their best match to the seconds to add to their clock."""
        is_alone = self.labels == ALONE
        if not is_alone.any() or len(is_alone) > MAX_OFFSET_SEARCH_PEOPLE:
            return {}
        alignment = self._align(slice(None), max_lag=MAX_SEARCHED_OFFSET_S, lag_penalty=0)
        first, second = get_pair_indices(len(is_alone))
        is_candidate = is_alone[first] | is_alone[second]
        is_significant = ndtr(-alignment.z_scores) * is_candidate.sum() < OFFSET_ALPHA
        is_offset = np.abs(alignment.lags) > self.max_offset
        pairs = np.flatnonzero(is_candidate & is_significant & is_offset)
        matches: dict[int, tuple[int, float]] = {}
        for pair in pairs[np.argsort(alignment.z_scores[pairs])]:  # the best is written last
            matches[int(first[pair])] = (int(second[pair]), -float(alignment.lags[pair]))
            matches[int(second[pair])] = (int(first[pair]), float(alignment.lags[pair]))
        return {
            (person, other): offset
            for person, (other, offset) in sorted(matches.items())
            if is_alone[person]
        }

    @cached_property
    def _whole_alignment(self) -> Alignment:
        return self._align(slice(None), max_lag=self.max_offset, lag_penalty=LAG_PENALTY_PER_S)

    @cached_property
    def _window_results(self) -> list[WindowResult]:
        """The result of the whole recording, and of the scan's windows by descending length."""
        windows = list_windows(self.features.values.shape[1], self.tf)
        results = [self._cluster(self._whole_alignment, 1 - SCAN_ALPHA_FRACTION * bool(windows))]
        for frames in windows:
            alignment = self._align(frames, max_lag=self.max_offset, lag_penalty=LAG_PENALTY_PER_S)
            results.append(self._cluster(alignment, SCAN_ALPHA_FRACTION / len(windows)))
        return results

    def _align(self, frames: slice, *, max_lag: float, lag_penalty: float) -> Alignment:
        """Run both tests. A pair that is mostly beyond `radius` counts as uncorrelated."""
        alignment = self.features.align(frames, max_lag=max_lag, lag_penalty=lag_penalty)
        stop_z_scores = self._test_stops(frames)
        np.maximum(
            alignment.z_scores, stop_z_scores, out=alignment.z_scores, where=alignment.seconds > 0
        )
        if self.positions is not None:
            positions = sample_positions(self.positions[frames])
            first, second = get_pair_indices(positions.shape[1])
            distant_counts = sum(
                np.abs(row[first] - row[second]) > self.radius for row in positions
            )
            is_distant = distant_counts > POSITION_SAMPLE_COUNT / 2
            alignment.z_scores[is_distant] = 0
        return alignment

    def _test_stops(self, frames: slice) -> np.ndarray:
        recorded_indicators = np.isfinite(self.activity.effort[:, frames]).astype(np.float32)
        common_counts = squareform(recorded_indicators @ recorded_indicators.T, checks=False)
        return self.stops.compute_z_scores(frames, common_counts / ACTIVITY_RATE)

    def _cluster(self, alignment: Alignment, alpha_fraction: float) -> WindowResult:
        # The first entry is the disparity of uncorrelated people.
        disparities = apply_to_disparity(self.to_disparity, np.r_[0, alignment.correlations])
        chance = disparities[0]
        clustering = partial(self.clustering, chance=chance, alpha_fraction=alpha_fraction)
        labels = assign_groups(
            disparities[1:],
            alignment.seconds,
            chance=chance,
            clustering=clustering,
            z_scores=-alignment.z_scores,
        )
        pair_indices = np.flatnonzero(find_within_group_pairs(labels))
        p_values = ndtr(-alignment.z_scores[pair_indices]) / alpha_fraction
        return WindowResult(labels, pair_indices, alignment.correlations[pair_indices], p_values)

    def _segment_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs that any window links, and steps by those of when each is together."""
        from crowdbench.wearable._segmentation import segment_pair  # numba is slow to import

        features = self.features
        linked_pairs = np.concatenate([window.pair_indices for window in self._window_results])
        correlations = np.concatenate([window.correlations for window in self._window_results])
        pair_indices, inverse_indices = np.unique_inverse(linked_pairs)
        max_correlations = np.zeros(len(pair_indices))
        np.maximum.at(max_correlations, inverse_indices, correlations)

        first, second = get_pair_indices(len(features.values))
        is_overall_pair = find_within_group_pairs(self.labels)
        has_data = np.isfinite(self.activity.effort)
        has_started = np.logical_or.accumulate(has_data, axis=1)
        is_recording = has_started & np.logical_or.accumulate(has_data[:, ::-1], axis=1)[:, ::-1]
        step_frames = select_steps(np.arange(has_data.shape[1]), self.w2)
        is_linked_by_stops = self._test_stops(slice(None)) >= self._whole_alignment.z_scores
        max_lag = round(self.max_offset * ACTIVITY_RATE)

        is_together = np.empty((len(step_frames), len(pair_indices)), bool)
        for column, pair in enumerate(pair_indices):
            people = [first[pair], second[pair]]
            expected_correlation = max(max_correlations[column], MIN_EXPECTED_CORRELATION)
            gain = expected_correlation / float(features.null_variances[pair])
            is_valid = features.is_valid[people].all(axis=0)
            valid_cost = gain * expected_correlation / 2
            costs = np.where(is_valid, valid_cost, MISSING_COST_PER_S / ACTIVITY_RATE)
            if self.positions is not None:
                distances = np.abs(np.subtract(*self.positions[:, people].T))
                costs[distances > self.radius] += 2 * valid_cost
            common_frames = np.flatnonzero(is_recording[people].all(axis=0))
            states = np.zeros(len(costs), bool)
            states[common_frames] = segment_pair(
                *features.values[np.ix_(people, common_frames)],
                costs[common_frames],
                gain,
                max_lag,
                SWITCH_COST,
            )
            if is_linked_by_stops[pair]:
                states[self.stops.find_shared_span(*people)] = True
            if is_overall_pair[pair] and not states[step_frames].any():
                states[common_frames] = True  # the evidence is too weak to be localised
            is_together[:, column] = states[step_frames]
        return pair_indices, is_together


def create_scan_detector(
    _: BlockSource,
    crowd: Crowd,
    *,
    weights: Sequence[float],
    to_disparity: ArrayStage,
    clustering: LabelStage,
    w2: float,
    tf: int,
    max_offset: float,
    radius: float | None,
) -> Detector:
    """Return the `ScanDetector` of `crowd`, whose channels have `weights`.

    It needs no disparities. The other parameters are as in `multiscale`.
    """
    behaviour, activity, positions = crowd
    is_usable = activity.find_usable()
    return ScanDetector(
        activity=activity,
        features=StandardisedFeatures.from_behaviour(behaviour, np.array(weights), is_usable),
        stops=Stops.from_activity(activity, max_offset),
        positions=positions,
        to_disparity=to_disparity,
        clustering=clustering,
        w2=w2,
        tf=tf,
        max_offset=max_offset,
        radius=radius or np.inf,
    )


def list_windows(frame_count: int, min_seconds: int) -> list[slice]:
    """Return windows of 1, 2, 4, … times `min_seconds` that overlap by at least half."""
    length = max(min_seconds, MIN_COMMON_S) * ACTIVITY_RATE
    windows: list[slice] = []
    while length <= MAX_SCAN_FRACTION * frame_count:
        window_count = ceil(2 * frame_count / length) - 1
        starts = np.linspace(0, frame_count - length, window_count).astype(int)
        windows = [slice(start, start + length) for start in starts] + windows
        length *= 2
    return windows


def sample_positions(positions: np.ndarray) -> np.ndarray:
    """Return `POSITION_SAMPLE_COUNT` evenly spaced rows of `positions`."""
    return positions[np.linspace(0, len(positions) - 1, POSITION_SAMPLE_COUNT).astype(int)]
