from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

import crowdbench as cb
from crowdbench.core.labels import relabel_sequential
from crowdbench.wearable.clustering import cluster_by_average_linkage, f_groups, join_clusters
from tests.wearable import reference
from tests.wearable.helpers import make_disparities


@given(st.integers(0, 9999), st.integers(2, 7), st.sampled_from([0, 0.2, 0.5]), st.integers(1, 3))
def test_f_groups_of_random_disparities_equal_reference(seed, person_count, min_link, decimals):
    disparity = np.random.default_rng(seed).random(comb(person_count, 2)).round(decimals)
    expected = reference.find_f_groups(1 - squareform(disparity), min_link)
    actual = f_groups(disparity, min_link=min_link)
    assert relabel_sequential(actual).tolist() == relabel_sequential(expected).tolist()


@pytest.mark.parametrize("clustering", [f_groups, cluster_by_average_linkage])
@pytest.mark.parametrize(("min_link", "expected"), [(0.64, [0, 0, 1, 1, 1, -1]), (None, [0] * 6)])
def test_clustering_separates_groups_only_with_min_link(clustering, min_link, expected):
    disparity = make_disparities([0, 0, 1, 1, 1, 2], 0.2)
    assert relabel_sequential(clustering(disparity, min_link=min_link)).tolist() == expected


@pytest.mark.parametrize("shape", [(0,), (2,), (3, 3)])
def test_f_groups_with_wrong_shape_raises_input_error(shape):
    with pytest.raises(cb.InputError, match="condensed distance matrix"):
        f_groups(np.zeros(shape))


def test_join_clusters_after_one_weak_link_merges_fragments():
    disparity = np.array([0.1, 0.11, 0.3, 0.4, 0.3, 0.3])
    fragments = relabel_sequential(f_groups(disparity, min_link=0.64))
    assert fragments.tolist() == [0, 0, -1, -1]
    joined = join_clusters(fragments, disparity, min_link=0.64)
    assert relabel_sequential(joined).tolist() == [0] * 4
