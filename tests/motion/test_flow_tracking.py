import numpy as np

from crowdbench.motion.flow_tracking import propagate_labels


def test_propagate_labels_split_flow_larger_part_keeps_label():
    frame_labels = np.array([0, 0, 1, 1, 1, 2, -1])
    previous_labels = np.array([7, 7, 7, 7, 7, -1, 3])
    labels = propagate_labels(frame_labels, previous_labels, next_label=8)
    assert labels.tolist() == [8, 8, 7, 7, 7, 9, -1]
