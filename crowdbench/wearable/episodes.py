"""The timeline as labels that persist, and as intervals."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from crowdbench.core.labels import ALONE, match_labels
from crowdbench.wearable.assignment import propagate_labels

STEP_S = 1  # a step's label holds for the second that ends at its time


def build_timeline(step_labels: Iterable[np.ndarray], overall_labels: np.ndarray) -> np.ndarray:
    """Return steps by people of persistent labels.

    The group that best matches each group of `overall_labels` has its label, and the others have
    higher labels.
    """
    timeline = np.fromiter(propagate_labels(step_labels), (int, len(overall_labels)))
    repeated_labels = np.tile(overall_labels, len(timeline))
    matched_groups, matched_labels, _ = match_labels(timeline.ravel(), repeated_labels)
    label_map = np.full(
        timeline.max(initial=ALONE) + 2, ALONE
    )  # the index ALONE selects the extra entry
    label_map[matched_groups] = matched_labels
    other_groups = np.flatnonzero(label_map[:-1] == ALONE)
    label_map[other_groups] = overall_labels.max() + 1 + np.arange(len(other_groups))
    return label_map[timeline]


def build_episode_table(timeline: np.ndarray, time: np.ndarray, people: pd.Index) -> pd.DataFrame:
    """Return ``group, person, start, end`` for each run of one label in a column of `timeline`."""
    labels = timeline.T
    is_continued = (np.diff(labels) == 0) & (np.diff(time) == STEP_S)
    is_first = np.ones(labels.shape, bool)
    is_first[:, 1:] = ~is_continued
    is_last = np.roll(is_first, -1, axis=1)
    person_indices, first_steps = np.nonzero(is_first & (labels != ALONE))
    _, last_steps = np.nonzero(is_last & (labels != ALONE))
    columns = {
        "group": labels[person_indices, first_steps],
        "person": people[person_indices],
        "start": time[first_steps] - STEP_S,
        "end": time[last_steps],
    }
    return pd.DataFrame(columns).sort_values(["group", "start"], ignore_index=True)
