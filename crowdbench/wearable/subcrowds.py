"""The binding of a method's pairwise and global steps to a crowd, or to each of its subcrowds."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from crowdbench.core.labels import ALONE, relabel_sequential
from crowdbench.core.recording import Recording
from crowdbench.wearable.activity import detect_activity
from crowdbench.wearable.crowd import Crowd
from crowdbench.wearable.detection import BlockSource, Detector
from crowdbench.wearable.episodes import build_timeline
from crowdbench.wearable.individual import Behaviour
from crowdbench.wearable.partition import find_unlocated_people, partition_crowd, should_partition


class Subcrowd(NamedTuple):
    """People who are all compared with each other, and with nobody else.

    Attributes
    ----------
    people
        Their ascending indices in the recording.
    detector
        Their global step.
    is_unlocated
        Whether each lacks a position, so that their companions may be in another subcrowd.
    """

    people: np.ndarray
    detector: Detector
    is_unlocated: np.ndarray


def create_subcrowds(
    get_blocks: BlockSource,
    *,
    recording: Recording,
    behaviour: Behaviour,
    positions: np.ndarray | None,
    iterate_disparities: Callable[..., Iterator[np.ndarray]],
    create_detector: Callable[[BlockSource, Crowd], Detector],
    radius: float | None,
    still: float,
    max_lag: float,
) -> list[Subcrowd]:
    """Return the subcrowds of `recording`. A small crowd is one, with the disparities `get_blocks`.

    `iterate_disparities` takes a `behaviour` and `positions`, which are as in `Crowd`. `still` is
    as in `roggen`, and `radius` and `max_lag` are as in `partition_crowd`.
    """
    crowd = Crowd(behaviour, detect_activity(recording, still=still), positions)
    person_count = len(behaviour.values)
    if radius is None or positions is None or not should_partition(positions):
        detector = create_detector(get_blocks, crowd)
        return [Subcrowd(np.arange(person_count), detector, np.zeros(person_count, bool))]
    is_unlocated = find_unlocated_people(positions)
    subcrowds = []
    for people in partition_crowd(crowd, radius=radius, max_lag=max_lag):
        part = crowd.select_people(people)
        get_part_blocks = partial(iterate_disparities, part.behaviour, part.positions)
        subcrowds.append(
            Subcrowd(people, create_detector(get_part_blocks, part), is_unlocated[people])
        )
    return subcrowds


def merge_labels(subcrowds: Sequence[Subcrowd]) -> np.ndarray:
    """Return each person's overall group, numbered across all `subcrowds`."""
    labels = np.full(sum(len(subcrowd.people) for subcrowd in subcrowds), ALONE)
    for people, detector, _ in subcrowds:
        is_grouped = detector.labels != ALONE
        labels[people[is_grouped]] = detector.labels[is_grouped] + labels.max() + 1
    return relabel_sequential(labels)


def merge_timelines(subcrowds: Sequence[Subcrowd], step_count: int) -> np.ndarray:
    """Return the `build_timeline` of all `subcrowds`, with the numbering of `merge_labels`."""
    labels = merge_labels(subcrowds)
    timeline = np.empty((step_count, len(labels)), int)
    next_label = labels.max() + 1
    for people, detector, _ in subcrowds:
        local_timeline = build_timeline(detector.iterate_step_labels(), detector.labels)
        overall_count = detector.labels.max() + 1
        temporary_count = max(local_timeline.max(initial=ALONE) + 1 - overall_count, 0)
        temporary_labels = next_label + np.arange(temporary_count)
        next_label += temporary_count
        label_map = np.r_[np.zeros(overall_count, int), temporary_labels, ALONE]
        label_map[detector.labels] = labels[people]  # the index ALONE selects the last entry
        timeline[:, people] = label_map[local_timeline]
    return timeline
