"""Manifold ranking (Li 2016, Eq. 7-12), in three interpretations.

W = (S + Sᵀ) / 2 is the symmetrised similarity matrix, and D is its degree matrix. Eq. 7 converges
to R(W) Y, with R(W) = (1 - α)(I - α D^-½ W D^-½)⁻¹. Each interpretation scores an isolated point 0.
"""

import numpy as np

from crowdbench.core.options import BelowOne, validate_value
from crowdbench.motion._solver import fill_lower_triangle, solve_conjugate_gradient
from crowdbench.motion.knn import sort_into_strips
from crowdbench.motion.stages import Graph

# Of the solver's residual, relative to its initial value. Both are chosen.
SOLVER_TOLERANCE = 1e-9
PRINTED_SOLVER_TOLERANCE = 1e-13  # tighter, because the queries D^-½ span many orders of magnitude


def printed(graph: Graph, unison: Graph, *, alpha: BelowOne) -> np.ndarray:
    """Compute the row sums of Z = (1 - α)(D - αW)⁻¹: Li 2016, Eq. 10-11 as printed.

    They are about 1 / degree, so they decrease as a crowd aligns.

    Parameters
    ----------
    graph
        The links, weighted by the similarity S.
    unison
        Unused. Every manifold stage receives it.
    alpha
        The weight α of the neighbours' scores in Eq. 7.

    Returns
    -------
    numpy.ndarray
        Each point's collectiveness φ, which has no upper bound.
    """
    # (1 - α)(D - αW)⁻¹ = D^-½ R(W) D^-½
    inverse_root_degree = _divide_or_zero(1, np.sqrt(_compute_degree(graph)))
    ranking_scores = _solve_ranking(graph, inverse_root_degree, alpha, PRINTED_SOLVER_TOLERANCE)
    return inverse_root_degree * ranking_scores


def iterated(graph: Graph, unison: Graph, *, alpha: BelowOne) -> np.ndarray:
    """Compute R(W) 1, the fixed point of Li 2016, Eq. 7 with every individual as a query.

    Parameters
    ----------
    graph
        The links, weighted by the similarity S.
    unison
        Unused. Every manifold stage receives it.
    alpha
        The weight α of the neighbours' scores in Eq. 7.

    Returns
    -------
    numpy.ndarray
        Each point's collectiveness φ, which is near 1 for any well-connected point.
    """
    has_links = _compute_degree(graph) > 0
    return _solve_ranking(graph, has_links, alpha)


def weighted(graph: Graph, unison: Graph, *, alpha: BelowOne) -> np.ndarray:
    """Compute R(W) c / R(W⁰) 1, the normalised fixed point of Li 2016, Eq. 7 with queries c.

    Each individual is a query in proportion to its agreement c = deg(W) / deg(W⁰). This is
    crowdbench's interpretation, and is not in the paper.

    Parameters
    ----------
    graph
        The links, weighted by the similarity S.
    unison
        The graph of W⁰: the same links, weighted as if all points had the same velocity.
    alpha
        The weight α of the neighbours' scores in Eq. 7.

    Returns
    -------
    numpy.ndarray
        Each point's collectiveness φ, clipped to the range 0 to 1.
    """
    ranking_scores = _solve_ranking(graph, compute_agreement(graph, unison), alpha)
    unison_scores = _solve_ranking(unison, np.ones(len(ranking_scores)), alpha)
    return _divide_or_zero(ranking_scores, unison_scores).clip(0, 1)


def compute_agreement(graph: Graph, unison: Graph) -> np.ndarray:
    """Return c = deg(W) / deg(W⁰) of each point, with W from `graph` and W⁰ from `unison`."""
    return _divide_or_zero(_compute_degree(graph), _compute_degree(unison))


def ranking_relevance(affinity: np.ndarray, *, alpha: BelowOne = 0.99) -> np.ndarray:
    """Compute the manifold-ranking matrix Z = (1 - α)(D - αW)⁻¹ (Li 2016, Eq. 10).

    Parameters
    ----------
    affinity
        The dense symmetric matrix W, of shape (n, n). The time is cubic in n.
    alpha
        The weight α of the neighbours' scores in Eq. 7.

    Returns
    -------
    numpy.ndarray
        Shape (n, n): the topological relevance of each pair of points.
    """
    alpha = validate_value("alpha", alpha, BelowOne)
    degree_matrix = np.diag(affinity.sum(axis=1))
    return (1 - alpha) * np.linalg.inv(degree_matrix - alpha * affinity)


def _compute_degree(graph: Graph) -> np.ndarray:
    """Return the row sums of W, without building it."""
    out_degree = graph.weight.sum(axis=1)
    in_degree = np.bincount(graph.neighbours.ravel(), graph.weight.ravel(), len(graph.frame))
    return (out_degree + in_degree) / 2


def _solve_ranking(
    graph: Graph, queries: np.ndarray, alpha: float, tolerance: float = SOLVER_TOLERANCE
) -> np.ndarray:
    """Return the ranking scores f = R(W) Y to which Eq. 7 converges, for the `queries` Y."""
    alpha = validate_value("alpha", alpha, BelowOne)
    point_count, neighbour_count = graph.neighbours.shape
    # Renumber the points so that neighbours are also close in memory.
    point_order, _ = sort_into_strips(graph.frame.position, neighbour_count)
    point_ranks = np.empty(point_count, np.uint32)
    point_ranks[point_order] = np.arange(point_count)

    # α D^-½ W D^-½ has the entries (S_ij + S_ji) scale_i scale_j.
    scale = _divide_or_zero(np.sqrt(alpha / 2), np.sqrt(_compute_degree(graph)))[point_order]
    row_starts = np.zeros(point_count + 2, np.uint32)
    columns = np.empty(point_count * neighbour_count, np.uint32)
    values = np.empty(point_count * neighbour_count)
    fill_lower_triangle(
        graph.neighbours, graph.weight, point_order, point_ranks, scale, row_starts, columns, values
    )

    right_hand_side = (1 - alpha) * queries[point_order]
    solution = np.zeros(point_count)
    scratch_vectors = np.zeros((3, point_count))
    solve_conjugate_gradient(
        row_starts, columns, values, tolerance, solution, right_hand_side, *scratch_vectors
    )
    return solution[point_ranks]


def _divide_or_zero(numerator: np.ndarray | float, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros(len(denominator)), where=denominator > 0)
