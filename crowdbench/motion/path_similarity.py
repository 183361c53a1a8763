"""Measuring Crowd Collectiveness (MCC; Zhou, Tang and Wang 2013), as in the authors' program."""

import numpy as np
import pandas as pd
from pydantic import FiniteFloat

from crowdbench.core.options import Count, validate_value
from crowdbench.core.stages import bind_stage_parameters
from crowdbench.core.tracks import Tracks
from crowdbench.motion._path_similarity import solve_path_series
from crowdbench.motion.frame_conversion import build_score_table, iterate_frames
from crowdbench.motion.knn import find_nearest_points
from crowdbench.motion.link_weights import compute_cosines
from crowdbench.motion.stages import Frame, Graph

PATH_DECAY = 0.5  # zK in the authors' program; with it, a crowd in unison scores 1
MIN_TRACK_LENGTH = 3  # samples; the authors' program omits shorter tracks


@bind_stage_parameters
def mcc(tracks: Tracks, *, k: Count = 20) -> pd.DataFrame:
    """Measure collectiveness as the sum of path similarities (MCC [1]_).

    W holds the signed cosine between the velocities of each point and of its K nearest neighbours.
    A point's collectiveness φ is its row sum of Z = (I - zW)⁻¹ - I, with z = 0.5 / K.

    Parameters
    ----------
    tracks
        The trajectories. Those of fewer than three samples are omitted, unless ``tracks.table``
        has velocity columns.
    k
        The number of neighbours K.

    Returns
    -------
    pandas.DataFrame
        The scored rows of ``tracks.steps``, with φ in the column ``collectiveness``.

    References
    ----------
    .. [1] Zhou, Tang and Wang, "Measuring Crowd Collectiveness", CVPR 2013.

    Examples
    --------
    >>> import crowdbench as cb
    >>> table = mcc(cb.simulate.ideal_crowd("unison", frames=3))
    >>> print(table["collectiveness"].mean().round(2))
    1.0
    """
    frames = iterate_frames(tracks, min_track_length=MIN_TRACK_LENGTH)
    frame_scores = ((frame, sum_path_similarities(build_mcc_graph(frame, k))) for frame in frames)
    return build_score_table(tracks, frame_scores)


def build_mcc_graph(frame: Frame, k: int) -> Graph:
    """Return the graph of MCC's W for `frame`: the signed cosines with the `k` nearest neighbours.

    As in the authors' program, the first of the nearest points is dropped as the point itself,
    even if it is another point at the same position.
    """
    indices, distance = find_nearest_points(frame.position, k + 1)
    neighbour_indices = indices[:, 1:].copy()
    graph = Graph(
        frame,
        neighbours=neighbour_indices,
        distance=distance[:, 1:].copy(),
        weight=np.empty(neighbour_indices.shape),
    )
    return graph.with_weight(compute_cosines(graph))


def sum_path_similarities(graph: Graph, unison: Graph | None = None) -> np.ndarray:
    """Return the sum of (zW)ˡ 1 over all path lengths l ≥ 1, for the weights W of `graph`.

    `unison` is unused. It gives this function the signature of a manifold stage.
    """
    point_count, neighbour_count = graph.neighbours.shape
    z = PATH_DECAY / neighbour_count
    series_sums = np.ones(point_count)
    solve_path_series(graph.neighbours, graph.weight, z, series_sums)
    return series_sums - 1  # without the term l = 0


def path_relevance(affinity: np.ndarray, *, z: FiniteFloat) -> np.ndarray:
    """Compute MCC's path-similarity matrix Z = (I - zW)⁻¹ - I.

    Parameters
    ----------
    affinity
        The dense matrix W, of shape (n, n). The time is cubic in n.
    z
        The factor by which each link attenuates a path. Z is the sum over all paths only if the
        spectral radius of zW is below 1.

    Returns
    -------
    numpy.ndarray
        Shape (n, n): the topological relevance of each pair of points.
    """
    z = validate_value("z", z, FiniteFloat)
    identity = np.eye(len(affinity))
    return np.linalg.inv(identity - z * affinity) - identity
