import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import crowdbench as cb
from crowdbench import wearable
from tests.wearable.helpers import make_disparities


def test_mds_of_planar_points_recovers_distances():
    distances = pdist(np.random.default_rng(0).random((6, 2)))
    np.testing.assert_allclose(pdist(wearable.mds(squareform(distances))), distances, atol=0.01)


def test_force_directed_with_two_groups_separates_them():
    disparity = make_disparities([0, 0, 0, 1, 1, 1], 0.2)
    distances = pdist(wearable.force_directed(squareform(disparity)))
    assert distances[disparity == 0.2].max() < distances[disparity > 0.2].min()


@pytest.mark.parametrize("embedding", [wearable.mds, wearable.force_directed])
def test_embedding_with_invalid_argument_raises_input_error(embedding):
    for disparity in ([0.1, 0.2, 0.3], [[0, 1], [1]], [[0]], "matrix"):
        with pytest.raises(cb.InputError, match="square numeric matrix"):
            embedding(disparity)
    for seed in (-1, 2**32, "none"):
        with pytest.raises(cb.InputError, match="seed="):
            embedding(np.ones((2, 2)), seed=seed)
