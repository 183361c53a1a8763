"""Detection of unsteady individuals (Li 2016, Eq. 4-6)."""

import numpy as np
from pydantic import FiniteFloat

from crowdbench.core.geometry import normalize_rows
from crowdbench.core.options import validate_value
from crowdbench.motion.link_weights import ROUNDING_TOLERANCE
from crowdbench.motion.stages import MISSING_INDEX, Frame, Graph


def stability(
    graph: Graph,
    previous: Frame | None,
    *,
    epsilon: FiniteFloat,
    initial_sp: FiniteFloat | None = None,
) -> np.ndarray:
    """Test each point for steady motion: ST = SP + SN ≥ ε (Li 2016, Eq. 6).

    SP is the cosine between the point's velocity and its previous velocity (Eq. 4). SN is the
    cosine between its velocity and the mean velocity of its neighbours (Eq. 5).

    Parameters
    ----------
    graph
        The links of the current frame. Their weights are ignored.
    previous
        All points of the previous frame, or None in the first frame.
    epsilon
        The threshold ε. ST lies between -2 and 2.
    initial_sp
        The SP of a point that is not in `previous`, which the paper leaves undefined. With None,
        such a point counts as steady.

    Returns
    -------
    numpy.ndarray
        Boolean mask of the steady points.
    """
    epsilon = validate_value("epsilon", epsilon, FiniteFloat)
    frame = graph.frame
    temporal_cosine = np.full(len(frame), np.inf if initial_sp is None else initial_sp, float)
    if previous is not None:
        previous_indices = frame.places_in(previous)
        cosine = np.vecdot(frame.direction, previous.direction[previous_indices])  # Eq. 4
        np.copyto(temporal_cosine, cosine, where=previous_indices != MISSING_INDEX)
    spatial_cosine = np.vecdot(frame.direction, _compute_neighbour_direction(graph))  # Eq. 5
    return temporal_cosine + spatial_cosine >= epsilon - ROUNDING_TOLERANCE  # Eq. 6


def _compute_neighbour_direction(graph: Graph) -> np.ndarray:
    """Return the direction of the neighbours' mean velocity, or zero where they cancel."""
    velocity = graph.frame.velocity
    component_sums = [component.take(graph.neighbours).sum(axis=1) for component in velocity.T]
    velocity_sum = np.column_stack(component_sums)
    zero_threshold = ROUNDING_TOLERANCE * np.abs(velocity).max()
    is_cancelled = np.abs(velocity_sum).max(axis=1) < zero_threshold
    velocity_sum[is_cancelled] = 0
    return normalize_rows(velocity_sum)
