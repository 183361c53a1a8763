"""Coherent filtering (Zhou, Tang and Wang, ECCV 2012), the first stage of `ct`."""

from collections.abc import Sequence

import numpy as np

from crowdbench.core.options import Share
from crowdbench.motion.components import label_components
from crowdbench.motion.link_weights import compute_cosines, look_up_weights
from crowdbench.motion.stages import Graph

COSINE_OFFSET = 2  # makes every cosine positive, and so distinct from the 0 of an absent link
MIN_CLUSTER_POINTS = 2


def find_coherent_clusters(graphs: Sequence[Graph], *, coherence: Share = 0.6) -> np.ndarray:
    """Return the cluster label, or `ALONE`, of each point in the first of the `graphs`.

    Two points are connected if they are neighbours in every graph, and the mean cosine between
    their velocities exceeds `coherence`.
    """
    first_graph = graphs[0]
    cosine_graphs = [graph.with_weight(compute_cosines(graph) + COSINE_OFFSET) for graph in graphs]
    offset_cosines = np.array([look_up_weights(first_graph, graph) for graph in cosine_graphs])
    is_invariant_neighbour = offset_cosines.all(axis=0)
    mean_cosine = offset_cosines.mean(axis=0) - COSINE_OFFSET
    is_coherent = is_invariant_neighbour & (mean_cosine > coherence)
    adjacency = first_graph.with_weight(is_coherent).to_sparse_matrix() > 0
    return label_components(adjacency, min_size=MIN_CLUSTER_POINTS)
