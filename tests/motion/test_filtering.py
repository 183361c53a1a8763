import numpy as np

import crowdbench as cb
from crowdbench.motion.components import label_components
from crowdbench.motion.filtering import find_coherent_clusters
from tests.motion.dense_reference import compute_distance_matrix


def test_find_coherent_clusters_noisy_particles_equals_definition():
    frames = list(cb.motion.iterate_frames(cb.simulate.sdp(80, noise=0.4, frames=3, speed=0.2)))
    mean_cosine = np.mean([frame.direction @ frame.direction.T for frame in frames], axis=0)
    adjacency = mean_cosine > 0.6
    for frame in frames:
        distance_ranks = compute_distance_matrix(frame.position).argsort(axis=1).argsort(axis=1)
        adjacency &= distance_ranks <= 10

    labels = find_coherent_clusters([cb.motion.neighbours(frame, k=10) for frame in frames])
    assert labels.max() > 1
    np.testing.assert_array_equal(labels, label_components(adjacency, min_size=2))
