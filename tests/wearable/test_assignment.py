import numpy as np

from crowdbench.wearable.assignment import propagate_labels


def test_propagate_labels_across_merge_and_split_follows_majority():
    steps = np.array([[0, 0, 0, 1, 1], [-1, 1, 1, 0, 0], [0, 0, 0, 0, 0], [1, 1, 1, 0, 0]])
    expected = [[0, 0, 0, 1, 1], [-1, 0, 0, 1, 1], [0, 0, 0, 0, 0], [0, 0, 0, 2, 2]]
    assert [labels.tolist() for labels in propagate_labels(steps)] == expected
