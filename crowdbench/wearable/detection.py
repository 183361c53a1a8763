"""The interface of the global step, and its form in the paper: averaging over T_F (Section 4.4)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import ndtr

from crowdbench.wearable.activity import ACTIVITY_RATE, Activity
from crowdbench.wearable.assignment import LabelStage
from crowdbench.wearable.clustering import find_within_group_pairs
from crowdbench.wearable.crowd import Crowd
from crowdbench.wearable.pairwise import (
    compute_segment_mean,
    get_pair_indices,
    iterate_sliding_means,
    select_steps,
)

type BlockSource = Callable[[], Iterable[np.ndarray]]  # yields disparities, as steps by pairs


class Links(NamedTuple):
    """Each pair's p-value for independence, and the seconds compared. NaN and 0 if none were."""

    p_values: np.ndarray
    seconds: np.ndarray


class Detector(Protocol):
    """The global step of a method, bound to one recording."""

    @property
    def activity(self) -> Activity:
        """The times that count as evidence."""

    @property
    def labels(self) -> np.ndarray:
        """Each person's overall group, or -1."""

    @property
    def links(self) -> Links:
        """The evidence for each pair."""

    def iterate_step_labels(self) -> Iterator[np.ndarray]:
        """Yield each person's group at each step. The numbering may differ between steps."""

    def find_offsets(self) -> dict[tuple[int, int], float]:
        """Map two people's indices to the clock offset that would link them, if there is one."""


@dataclass(frozen=True, eq=False)
class MeanDisparityDetector:
    """Cluster the mean disparities of the whole recording, and of a sliding window.

    Parameters
    ----------
    activity
        A step is omitted for a person if its history has an excluded frame.
    get_blocks
        The source of the disparities.
    assign_groups
        A function that returns labels, given each pair's mean disparity and number of steps.
    compute_z_scores
        A function of the same arguments. A low z-score is evidence of a link.
    w2
        The seconds of behaviour that are compared at each step.
    history
        The seconds of signal that one disparity depends on.
    tf
        The length of the sliding window, in steps.
    """

    activity: Activity
    get_blocks: BlockSource
    assign_groups: LabelStage
    compute_z_scores: Callable[[np.ndarray, np.ndarray], np.ndarray]
    w2: float
    history: float
    tf: int

    @cached_property
    def labels(self) -> np.ndarray:
        """Each person's group, from the mean over the whole recording."""
        return self.assign_groups(*self._segment_mean)

    @cached_property
    def links(self) -> Links:
        """The p-value of each pair's mean disparity, and its number of steps."""
        mean_disparity, step_counts = self._segment_mean
        p_values = ndtr(self.compute_z_scores(mean_disparity, step_counts))
        return Links(p_values, step_counts.astype(float))

    def iterate_step_labels(self) -> Iterator[np.ndarray]:
        """Yield the groups of the last `tf` steps.

        The whole recording has established the significance of the overall groups. Their pairs
        therefore keep its number of steps, and a window only has to confirm their link strength.
        """
        _, total_counts = self._segment_mean
        is_established = find_within_group_pairs(self.labels)
        for mean_disparity, step_counts in iterate_sliding_means(self._iterate_blocks(), self.tf):
            counts = np.where(is_established & (step_counts > 0), total_counts, step_counts)
            yield self.assign_groups(mean_disparity, counts)

    def find_offsets(self) -> dict[tuple[int, int], float]:
        """Return no offsets, since the disparities hold only their own lags."""
        return {}

    @cached_property
    def _segment_mean(self) -> tuple[np.ndarray, np.ndarray]:
        return compute_segment_mean(self._iterate_blocks())

    def _iterate_blocks(self) -> Iterator[np.ndarray]:
        """Yield the blocks of disparities, with NaN where either person's step is omitted."""
        length = max(1, round(self.history * ACTIVITY_RATE))
        is_affected = maximum_filter1d(
            self.activity.is_excluded, length, mode="constant", origin=(length - 1) // 2
        )
        is_omitted = select_steps(is_affected.T, self.w2)
        first, second = get_pair_indices(is_omitted.shape[1])
        start = 0
        for block in self.get_blocks():
            is_block_omitted = is_omitted[start : start + len(block)]
            start += len(block)
            if is_block_omitted.any():
                is_pair_omitted = is_block_omitted[:, first] | is_block_omitted[:, second]
                yield np.where(is_pair_omitted, np.nan, block)
            else:
                yield block


def create_mean_detector(get_blocks: BlockSource, crowd: Crowd, **fields: Any) -> Detector:
    """Return the `MeanDisparityDetector` of `crowd` with `get_blocks` and the other `fields`."""
    return MeanDisparityDetector(crowd.activity, get_blocks, **fields)
