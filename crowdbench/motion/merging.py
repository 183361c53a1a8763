"""Collective merging (Zhou, Tang and Wang 2013): clustering by path similarity."""

import numpy as np
from pydantic import FiniteFloat, NonNegativeInt
from scipy import sparse
from scipy.sparse.linalg import splu

from crowdbench.core.options import Count, validate_arguments
from crowdbench.motion.components import label_components
from crowdbench.motion.path_similarity import PATH_DECAY, build_mcc_graph
from crowdbench.motion.stages import Frame

BLOCK_COLUMNS = 128  # of the dense matrix Z in memory at a time; chosen


@validate_arguments
def collective_merging(
    frame: Frame, *, k: Count = 20, threshold: FiniteFloat = 0.6, smallest: NonNegativeInt = 10
) -> np.ndarray:
    """Cluster a frame's points by thresholding MCC's matrix Z = (I - zW)⁻¹ - I [1]_.

    The clusters are the connected components of Z > `threshold` z / (1 - Kz). Every entry of Z is
    computed, so the time is quadratic in the number of points, though the memory is not.

    Parameters
    ----------
    frame
        The points.
    k
        The number of neighbours K.
    threshold
        The relative threshold. The authors use 0.6 on video and 0.4 on self-driven particles.
    smallest
        The minimum number of points in a cluster.

    Returns
    -------
    numpy.ndarray
        Each point's cluster label, from 0, or -1 for a point in no cluster.

    References
    ----------
    .. [1] Zhou, Tang and Wang, "Measuring Crowd Collectiveness", CVPR 2013.
    """
    graph = build_mcc_graph(frame, k)
    point_count, neighbour_count = graph.neighbours.shape
    z = PATH_DECAY / neighbour_count
    min_relevance = threshold * z / (1 - PATH_DECAY)
    identity = sparse.eye_array(point_count, format="csc")
    factorization = splu(identity - z * graph.to_sparse_matrix().tocsc())

    adjacency_blocks = []
    for start in range(0, point_count, BLOCK_COLUMNS):
        identity_block = identity[:, start : start + BLOCK_COLUMNS].toarray()
        relevance_block = factorization.solve(identity_block) - identity_block
        adjacency_blocks.append(sparse.csc_array(relevance_block > min_relevance))
    return label_components(sparse.hstack(adjacency_blocks), min_size=smallest)
