"""Pairwise disparity, C = g(Corr(f(B), f(B'))), and its mean over T_F.

See Roggen et al. (2011), Sections 3.2 and 4.4. A *step* is one evaluation of C, once per second.
Pairs are in the order of `numpy.triu_indices`, as in SciPy's condensed distance matrices.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from math import ceil, comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from crowdbench.wearable.activity import ACTIVITY_RATE
from crowdbench.wearable.individual import Behaviour
from crowdbench.wearable.signal import count_frames
from crowdbench.wearable.validation import validate_stage_output

BLOCK_ELEMENT_COUNT = 2**16  # chosen: a block of this size fits in the CPU cache
MAX_SPARSE_PAIRS_PER_PERSON = 4  # empirical: above it, comparing all pairs is faster than indexing
DISTANT_DISPARITY = 0.5  # g(0): in a mean, people beyond the radius count as uncorrelated

type ArrayStage = Callable[[np.ndarray], np.ndarray]


@lru_cache(maxsize=4)
def get_pair_indices(person_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the first and second person of each pair among `person_count`."""
    first, second = np.triu_indices(person_count, 1)
    return first, second


def extract_triangles(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's entry above and below the diagonal of the last two axes of `matrices`."""
    person_count = matrices.shape[-1]
    flattened = matrices.reshape(*matrices.shape[:-2], person_count**2)
    upper_indices, lower_indices = _get_flat_pair_indices(person_count)
    return flattened.take(upper_indices, axis=-1), flattened.take(lower_indices, axis=-1)


def compute_step_times(behaviour: Behaviour, w2: float) -> np.ndarray:
    """Return the whole seconds at which a full window of `w2` seconds of `behaviour` ends."""
    return behaviour.seconds[get_first_step_index(w2) :] + 1


def get_first_step_index(w2: float) -> int:
    """Return the index of the second in which the first full window of `w2` seconds ends."""
    return ceil(w2) - 1


def select_steps(frames: np.ndarray, w2: float) -> np.ndarray:
    """Return the rows of `frames`, at `ACTIVITY_RATE`, in which a step of `w2` seconds ends."""
    return frames[ACTIVITY_RATE - 1 :: ACTIVITY_RATE][get_first_step_index(w2) :]


def iterate_disparities(
    behaviour: Behaviour,
    positions: np.ndarray | None,
    *,
    w2: float,
    similarity: ArrayStage,
    to_disparity: ArrayStage,
    radius: float | None,
) -> Iterator[np.ndarray]:
    """Compute the disparity C of Section 3.2 at each of `compute_step_times`.

    Parameters
    ----------
    behaviour
        The behaviours B.
    positions
        As in `crowdbench.wearable.crowd.Crowd`. None compares all pairs.
    w2
        The window of f, in seconds.
    similarity, to_disparity
        The stages Corr and g.
    radius
        People who are further apart are not compared, and have an infinite disparity.

    Yields
    ------
    numpy.ndarray
        Consecutive blocks of steps by pairs.
    """
    person_count = len(behaviour.values)
    if not len(compute_step_times(behaviour, w2)):
        yield np.empty((0, comb(person_count, 2)))
        return
    windows = _extract_step_windows(behaviour, w2)
    elements_per_step = max(windows[0].size, person_count**2)
    steps_per_block = max(1, BLOCK_ELEMENT_COUNT // elements_per_step)
    for start in range(0, len(windows), steps_per_block):
        steps = slice(start, start + steps_per_block)
        if positions is None or radius is None:
            similarities = _apply_similarity(similarity, windows[steps])
            yield apply_to_disparity(to_disparity, similarities)
        else:
            is_near = _find_near_pairs(select_steps(positions, w2)[steps], radius)
            similarities = _compare_near_pairs(similarity, windows[steps], is_near)
            disparities = np.full(is_near.shape, np.inf, similarities.dtype)
            disparities[is_near] = apply_to_disparity(to_disparity, similarities)
            yield disparities


def build_pair_table(time: np.ndarray, people: pd.Index, disparities: np.ndarray) -> pd.DataFrame:
    """Return ``time, a, b, disparity`` for `disparities`, an array of steps by pairs.

    `time` labels the steps, and `people` the pairs. Infinite disparities are omitted.
    """
    step_indices, compared_pairs = np.nonzero(~np.isinf(disparities))
    first, second = get_pair_indices(len(people))
    columns = {
        "time": time[step_indices],
        "a": people[first[compared_pairs]],
        "b": people[second[compared_pairs]],
        "disparity": disparities[step_indices, compared_pairs].astype(float),
    }
    return pd.DataFrame(columns, copy=False)


def compute_segment_mean(blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Average `blocks` of steps by pairs over a whole segment T_F (Section 4.4).

    Returns each pair's mean disparity and its number of valid steps. NaN is skipped, and an
    infinite disparity counts as `DISTANT_DISPARITY`.
    """
    sums: Any = np.float64(0)  # the first addition broadcasts both scalars to arrays
    step_counts: Any = np.int32(0)
    for block in map(_replace_infinite, blocks):
        is_valid = ~np.isnan(block)
        sums += block.sum(axis=0, where=is_valid)
        step_counts += is_valid.sum(axis=0, dtype=np.int32)
    return _divide_by_counts(sums, step_counts), step_counts


def iterate_sliding_means(
    blocks: Iterable[np.ndarray], tf: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield `compute_segment_mean` of the last `tf` steps, at each step of `blocks`."""
    sums: Any = np.float64(0)  # the first addition broadcasts both scalars to arrays
    step_counts: Any = np.int32(0)
    window: deque[np.ndarray] = deque()
    for block in map(_replace_infinite, blocks):
        for newest in block:
            window.append(newest)
            sums += np.fmax(newest, 0)  # fmax replaces NaN with 0
            step_counts += ~np.isnan(newest)
            if len(window) > tf:
                oldest = window.popleft()
                sums -= np.fmax(oldest, 0)
                step_counts -= ~np.isnan(oldest)
            yield _divide_by_counts(sums, step_counts), step_counts.copy()


@lru_cache(maxsize=4)
def _get_flat_pair_indices(person_count: int) -> tuple[np.ndarray, np.ndarray]:
    first, second = get_pair_indices(person_count)
    return first * person_count + second, second * person_count + first


def _extract_step_windows(behaviour: Behaviour, w2: float) -> np.ndarray:
    """Apply f of Section 3.2. The result is steps by people by channels by frames."""
    frame_count = count_frames(w2, behaviour.rate)
    first_start = ceil(w2) * behaviour.rate - frame_count
    all_windows = sliding_window_view(behaviour.values, frame_count, axis=-1)
    return np.moveaxis(all_windows[..., first_start :: behaviour.rate, :], 2, 0)


def _find_near_pairs(positions: np.ndarray, radius: float) -> np.ndarray:
    """Return a mask of steps by pairs. A person with a NaN position is near everybody."""
    first, second = get_pair_indices(positions.shape[1])
    is_distant = np.abs(positions[:, first] - positions[:, second]) > radius
    return ~is_distant


def _compare_near_pairs(
    similarity: ArrayStage, windows: np.ndarray, is_near: np.ndarray
) -> np.ndarray:
    """Return the similarity of each true entry of `is_near`, in row-major order."""
    step_count, person_count = windows.shape[:2]
    step_indices, near_pairs = np.nonzero(is_near)
    if len(near_pairs) > MAX_SPARSE_PAIRS_PER_PERSON * step_count * person_count:
        return _apply_similarity(similarity, windows)[is_near]
    first, second = get_pair_indices(person_count)
    person_indices = np.c_[first[near_pairs], second[near_pairs]]
    pair_windows = windows[step_indices[:, None], person_indices]  # a two-person step for each
    return _apply_similarity(similarity, pair_windows)[:, 0]


def _apply_similarity(similarity: ArrayStage, windows: np.ndarray) -> np.ndarray:
    step_count, person_count = windows.shape[:2]
    shape = (step_count, comb(person_count, 2))
    return validate_stage_output("similarity", similarity(windows), shape, "steps by pairs")


def apply_to_disparity(to_disparity: ArrayStage, similarities: np.ndarray) -> np.ndarray:
    """Return the validated output of the stage `to_disparity` for `similarities`."""
    output = to_disparity(similarities)
    return validate_stage_output("to_disparity", output, similarities.shape, "one per similarity")


def _replace_infinite(block: np.ndarray) -> np.ndarray:
    is_distant = np.isinf(block)
    return np.where(is_distant, DISTANT_DISPARITY, block) if is_distant.any() else block


def _divide_by_counts(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / np.where(counts > 0, counts, np.nan)
