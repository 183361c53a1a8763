"""Flow labels that are consistent from frame to frame."""

import numpy as np

from crowdbench.core.labels import ALONE


class FlowTracker:
    """Relabels the flows of consecutive frames, whose point ids are below `id_count`."""

    def __init__(self, id_count: int) -> None:
        self._label_by_id = np.full(id_count, ALONE)  # in each point's latest frame
        self._next_label = 0

    def update_labels(self, ids: np.ndarray, frame_labels: np.ndarray) -> np.ndarray:
        """Return consistent labels for the next frame's points `ids`, grouped by `frame_labels`."""
        labels = propagate_labels(frame_labels, self._label_by_id[ids], self._next_label)
        self._label_by_id[ids] = labels
        self._next_label = max(self._next_label, labels.max() + 1)
        return labels


def propagate_labels(
    frame_labels: np.ndarray, previous_labels: np.ndarray, next_label: int
) -> np.ndarray:
    """Return `frame_labels`, renumbered so that each flow keeps the majority `previous_labels`.

    If a flow splits, the larger part keeps the label. New flows are numbered from `next_label`.
    """
    point_count = len(frame_labels)
    has_both_labels = (frame_labels != ALONE) & (previous_labels != ALONE)
    pair_codes = previous_labels[has_both_labels] * point_count + frame_labels[has_both_labels]
    pair_codes, overlaps = np.unique(pair_codes, return_counts=True)
    descending_order = np.argsort(-overlaps, kind="stable")

    label_map = np.full(frame_labels.max() + 2, ALONE)  # the extra last entry maps ALONE to itself
    for pair_code in pair_codes[descending_order].tolist():
        previous_label, frame_label = divmod(pair_code, point_count)
        if label_map[frame_label] == ALONE and previous_label not in label_map:
            label_map[frame_label] = previous_label
    new_flows = np.flatnonzero(label_map[:-1] == ALONE)
    label_map[new_flows] = next_label + np.arange(len(new_flows))
    return label_map[frame_labels]
