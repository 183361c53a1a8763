import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdbench.core.geometry import normalize_rows
from crowdbench.motion import crowd_neighbours, local_flow, parallel_company
from crowdbench.simulate import ideal_crowd
from tests.motion.helpers import SEEDS, get_first_frame, make_flock


@given(SEEDS, st.integers(2, 80))
def test_parallel_company_random_weights_equals_definition(seed, point_count):
    frame = get_first_frame(make_flock(seed, point_count, frame_count=1))
    weights = np.random.default_rng(seed).random(point_count)
    is_aligned = frame.direction @ frame.direction.T > np.cos(np.radians(20))
    is_other = ~np.eye(point_count, dtype=bool)
    null_probability = 20 / 180
    expected = ((is_aligned - null_probability) * is_other) @ weights / (1 - null_probability)
    np.testing.assert_allclose(parallel_company(frame, weights), expected, atol=1e-9)


@given(SEEDS, st.integers(2, 80))
def test_local_flow_random_weights_equals_definition(seed, point_count):
    frame = get_first_frame(make_flock(seed, point_count, frame_count=1))
    weights = np.random.default_rng(seed).random(point_count)
    graph = crowd_neighbours(frame)
    cosines = frame.direction @ frame.direction.T
    link_weights = graph.to_sparse_matrix().toarray() * cosines.clip(0) ** 4 * weights
    expected = normalize_rows(link_weights @ frame.direction)
    np.testing.assert_allclose(local_flow(graph, weights), expected, atol=1e-9)


def test_crowd_neighbours_more_points_per_person_keeps_link_length():
    def compute_mean_link_length(points_per_person):
        tracks = ideal_crowd(people=300, points=points_per_person, frames=2)
        return crowd_neighbours(get_first_frame(tracks)).distance.mean()

    assert compute_mean_link_length(12) == pytest.approx(compute_mean_link_length(1), rel=0.15)
