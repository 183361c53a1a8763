"""The stages of `persistent`: neighbourhoods, the local flow, and the points that move together."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.spatial import KDTree

from crowdbench.core.geometry import normalize_rows
from crowdbench.core.options import Count, Share, validate_value
from crowdbench.motion._flows import sum_aligned_vectors
from crowdbench.motion.components import label_components
from crowdbench.motion.knn import neighbours
from crowdbench.motion.link_weights import compute_cosines
from crowdbench.motion.stages import Frame, Graph

Angle = Annotated[float, Field(gt=0, le=90)]  # in degrees
SampleSize = Annotated[int, Field(ge=2)] | None

# All of these are empirical.
MIN_NEIGHBOURS = 8
CROWD_TO_NEIGHBOURHOOD_RATIO = 6  # a larger neighbourhood would span a bend
MIN_ALIGNED_NEIGHBOURS = 4
SPARSE_CROWD_POINTS = 100  # with fewer points, the angle between aligned neighbours widens
MAX_ANGLE_FACTOR = 1.5  # the limit of that widening


def crowd_neighbours(frame: Frame, *, k: Count = 20, sample: SampleSize = 300) -> Graph:
    """Build a k-nearest-neighbour graph on a subsample of the points.

    A neighbourhood then covers the same fraction of a crowd for any number of points per person.
    A point outside the subsample has the neighbours of the nearest point inside it.

    Parameters
    ----------
    frame
        The points.
    k
        The number of neighbours. It is limited to a sixth of the points, or to 8 if that is more.
    sample
        The size of the subsample, or None for all points.

    Returns
    -------
    Graph
        The links of every point of `frame`, with weight 1.
    """
    k = validate_value("k", k, Count)
    sample = validate_value("sample", sample, SampleSize)
    point_count = len(frame)
    max_neighbour_count = max(point_count // CROWD_TO_NEIGHBOURHOOD_RATIO, MIN_NEIGHBOURS)
    k = min(k, max_neighbour_count)
    if sample is None or point_count <= sample:
        return neighbours(frame, k=k)

    # A systematic sample by distance from the centroid depends on neither the ids nor the axes.
    complex_position = frame.position @ [1, 1j]
    radial_order = np.argsort(abs(complex_position - complex_position.mean()))
    sample_indices = radial_order[np.arange(sample) * point_count // sample]
    sample_frame = frame[sample_indices]
    sample_graph = neighbours(sample_frame, k=k)
    sample_neighbours = sample_indices.astype(np.int32)[sample_graph.neighbours]

    _, nearest_samples = KDTree(sample_frame.position, balanced_tree=False).query(frame.position)
    neighbour_indices = sample_neighbours.take(nearest_samples, axis=0)
    offsets = complex_position.take(neighbour_indices) - complex_position[:, None]
    distance = np.sqrt(offsets.real**2 + offsets.imag**2)  # several times as fast as abs
    return Graph(frame, neighbour_indices, distance, np.ones(neighbour_indices.shape))


def local_flow(graph: Graph, reliability_weights: np.ndarray) -> np.ndarray:
    """Estimate the direction of the flow at each point.

    It is the weighted mean of the neighbours' directions. A neighbour's weight is its reliability
    times max(cosine with the point, 0)⁴, so a perpendicular or opposing stream contributes nothing.

    Parameters
    ----------
    graph
        The links. Their weights are ignored.
    reliability_weights
        The reliability of each point's direction, of shape (n,).

    Returns
    -------
    numpy.ndarray
        Unit vectors of shape (n, 2), or zero where no neighbour has a positive cosine.
    """
    weighted_directions = reliability_weights[:, None] * graph.frame.direction
    direction_sums = np.zeros((len(graph.frame), 2))
    cosines = compute_cosines(graph)
    sum_aligned_vectors(graph.neighbours, cosines, weighted_directions, direction_sums)
    return normalize_rows(direction_sums)


def coherent_flows(
    graph: Graph, flow_direction: np.ndarray, *, angle: Angle = 30.0, quorum: Share = 0.3
) -> np.ndarray:
    """Segment a frame into coherent flows: connected components of aligned neighbours.

    A point's smoothed direction bisects its own direction and its `flow_direction`. Two neighbours
    are aligned if each moves within `angle` of its `flow_direction`, and their smoothed directions
    are within `angle` of each other. A flow has at least five points.

    Parameters
    ----------
    graph
        The links. Their weights are ignored.
    flow_direction
        The unit direction of the local flow at each point, of shape (n, 2).
    angle
        The tolerance in degrees. Under 100 points, neighbours lie further apart along a bend, so
        it widens in proportion to their spacing, by a factor of at most 1.5.
    quorum
        The minimum fraction of a member's neighbours that are aligned with it, which few points
        reach by chance. A member also needs at least four aligned neighbours.

    Returns
    -------
    numpy.ndarray
        Each point's flow label, from 0, or -1 for a point in no flow.
    """
    angle = validate_value("angle", angle, Angle)
    quorum = validate_value("quorum", quorum, Share)
    point_count, neighbour_count = graph.neighbours.shape
    relative_spacing = max(SPARSE_CROWD_POINTS / point_count, 1) ** 0.5
    max_angle_deg = angle * min(relative_spacing, MAX_ANGLE_FACTOR)
    min_cosine = np.cos(np.radians(max_angle_deg))

    direction = graph.frame.direction
    is_following_flow = (direction * flow_direction).sum(axis=1) > min_cosine
    smoothed_frame = replace(graph.frame, velocity=flow_direction + direction)
    smoothed_cosines = compute_cosines(replace(graph, frame=smoothed_frame))
    is_aligned = (smoothed_cosines > min_cosine) & is_following_flow.take(graph.neighbours)

    min_aligned_count = max(quorum * neighbour_count, MIN_ALIGNED_NEIGHBOURS)
    is_member = is_following_flow & (is_aligned.sum(axis=1) >= min_aligned_count)
    adjacency = (
        graph.with_weight(is_aligned.astype(float)).restrict_to(is_member).to_sparse_matrix()
    )
    adjacency.eliminate_zeros()  # SciPy treats a stored zero as a link
    return label_components(adjacency, min_size=MIN_ALIGNED_NEIGHBOURS + 1)


def parallel_company(frame: Frame, weights: np.ndarray, *, spread: Angle = 20.0) -> np.ndarray:
    """Compute each point's chance-corrected aligned weight, at any distance.

    The aligned weight A is the total weight of the other points whose heading is within `spread` of
    the point's. The result is (A - pT) / (1 - p), where T is the total weight of all other points
    and p = `spread` / 180 is the probability that a uniformly random heading is aligned.

    Parameters
    ----------
    frame
        The points.
    weights
        The weight of each point, of shape (n,).
    spread
        The maximum difference between aligned headings, in degrees.

    Returns
    -------
    numpy.ndarray
        Shape (n,): T if all points are aligned, and 0 on average for random headings.
    """
    spread = validate_value("spread", spread, Angle)
    heading_deg = np.degrees(np.arctan2(*frame.direction.T))
    heading_order = np.argsort(heading_deg)
    sorted_headings = heading_deg[heading_order]

    # Three periods of the sorted headings let an interval cross ±180°.
    periodic_headings = np.add.outer([-360, 0, 360], sorted_headings).ravel()
    cumulative_weights = np.r_[0, np.cumsum(np.tile(weights[heading_order], 3))]
    interval_starts = np.searchsorted(periodic_headings, sorted_headings - spread)
    interval_ends = np.searchsorted(periodic_headings, sorted_headings + spread)
    interval_weight = np.empty(len(frame))
    interval_weight[heading_order] = (
        cumulative_weights[interval_ends] - cumulative_weights[interval_starts]
    )

    aligned_weight = interval_weight - weights
    null_probability = spread / 180
    null_weight = null_probability * (weights.sum() - weights)
    return (aligned_weight - null_weight) / (1 - null_probability)
