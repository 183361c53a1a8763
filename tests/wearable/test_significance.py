import numpy as np
import pytest

from crowdbench.core.labels import relabel_sequential
from crowdbench.wearable.significance import cluster_by_significance
from tests.wearable.helpers import make_disparities

MULTISCALE_DEFAULTS = {"w2": 26, "min_link": 0.6, "chance": 0.45, "spread": 0.53, "alpha": 0.05}


def compute_labels(disparity, seconds):
    pair_seconds = np.full(len(disparity), seconds)
    labels = cluster_by_significance(disparity, seconds=pair_seconds, **MULTISCALE_DEFAULTS)
    return relabel_sequential(labels).tolist()


@pytest.mark.parametrize(
    ("person_count", "seconds", "expected_label"),
    [(2, 150, 0), (2, 10, -1), (100, 150, -1), (100, 3000, 0)],
)
def test_cluster_by_significance_in_larger_crowd_needs_more_seconds(
    person_count, seconds, expected_label
):
    disparity = make_disparities([0, *range(person_count - 1)], 0.35)
    assert compute_labels(disparity, seconds) == [expected_label] * 2 + [-1] * (person_count - 2)


def test_cluster_by_significance_with_weakly_linked_groups_keeps_them_separate():
    disparity = make_disparities([0, 0, 0, 1, 1, 1], 0.2, across=0.37)
    assert compute_labels(disparity, 3000) == [0, 0, 0, 1, 1, 1]
