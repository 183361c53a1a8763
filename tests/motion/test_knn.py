import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowdbench.motion.knn import find_nearest_points
from tests.motion.dense_reference import compute_distance_matrix
from tests.motion.helpers import SEEDS


@given(SEEDS, st.integers(1, 300), st.integers(1, 40), st.sampled_from([1, 4, 30, 10**6]))
def test_find_nearest_points_integer_grid_equals_full_sort(seed, point_count, count, width):
    rng = np.random.default_rng(seed)
    position = rng.integers(0, [width, 3 * width], (point_count, 2)).astype(float)
    all_distances = compute_distance_matrix(position)

    indices, distance = find_nearest_points(position, count)
    np.testing.assert_allclose(distance, np.sort(all_distances)[:, :count], rtol=1e-6)
    if width < 100:  # on a wider grid, unequal distances can be ties in single precision
        np.testing.assert_array_equal(indices, np.argsort(all_distances, kind="stable")[:, :count])
