"""Velocity correlation and similarity of neighbouring points (Li 2016, Eq. 1 and 3)."""

import numpy as np

from crowdbench.core.options import BelowOne, validate_value
from crowdbench.motion._link_weights import copy_matching_weights, fill_link_dot_products
from crowdbench.motion.stages import Graph

# Chosen to exceed the relative error that rotating or translating a scene leaves in an exact zero.
ROUNDING_TOLERANCE = 1e-9


def compute_cosines(graph: Graph) -> np.ndarray:
    """Compute the signed cosine between the velocities at the ends of each link.

    Parameters
    ----------
    graph
        The links. Their weights are ignored.

    Returns
    -------
    numpy.ndarray
        Shape (n, k). The cosine with a zero velocity is 0.
    """
    cosines = np.empty(graph.neighbours.shape)
    fill_link_dot_products(graph.frame.direction, graph.neighbours, cosines)
    return cosines


def correlation(graph: Graph) -> np.ndarray:
    """Compute the velocity correlation C = max(cosine, 0) of each link (Li 2016, Eq. 1).

    Parameters
    ----------
    graph
        The links. Their weights are ignored.

    Returns
    -------
    numpy.ndarray
        Shape (n, k), from 0 to 1.
    """
    cosines = compute_cosines(graph)
    return cosines * (cosines > ROUNDING_TOLERANCE)


def similarity(
    graph: Graph, previous: Graph | None, *, omega: BelowOne, scaled: bool = True
) -> Graph:
    """Weight each link by its spatio-temporal similarity (Li 2016, Eq. 3).

    S(t) = (1 - ω) C exp(-D) + ω S(t - 1) where D > 0, and S(t) = 0 where D = 0.

    Parameters
    ----------
    graph
        The links of frame t, with their lengths D.
    previous
        This function's result for the previous frame, or None in the first frame.
    omega
        The weight ω of the temporal term.
    scaled
        Whether to divide D by the frame's mean link length. The paper does not, so its exp(-D)
        depends on the unit and underflows in pixels.

    Returns
    -------
    Graph
        `graph` with the weights S(t).
    """
    omega = validate_value("omega", omega, BelowOne)
    length_unit = (graph.distance.mean() or 1) if scaled else 1
    proximity = np.exp(graph.distance / -length_unit)
    weight = (1 - omega) * correlation(graph) * proximity
    if previous is not None and omega > 0:
        weight += omega * look_up_weights(graph, previous)
    return graph.with_weight(weight * (graph.distance > 0))


def look_up_weights(graph: Graph, other: Graph) -> np.ndarray:
    """Return the weight in `other` of each link of `graph`, matched by id, or 0 if it is absent."""
    other_indices = graph.frame.places_in(other.frame)
    dense_row = np.zeros(len(other.frame) + 1)
    weights = np.zeros(graph.neighbours.shape)
    copy_matching_weights(
        graph.neighbours, other_indices, other.neighbours, other.weight, dense_row, weights
    )
    return weights
