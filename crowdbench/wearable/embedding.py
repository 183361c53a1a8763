"""Graph embedding of the disparity matrix (Roggen et al. 2011, Section 3.3.1)."""

import numpy as np
from numpy.typing import ArrayLike

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_value
from crowdbench.wearable.options import Seed
from crowdbench.wearable.validation import NUMERIC_KINDS, convert_to_array

MDS_RESTART_COUNT = 4  # chosen
MDS_TOLERANCE = 1e-6  # chosen
LAYOUT_ITERATION_COUNT = 200  # chosen


def mds(disparity: ArrayLike, *, seed: Seed = 0) -> np.ndarray:
    """Embed people in the plane by metric multidimensional scaling.

    It minimises the raw stress of Section 3.3.1, σ_r = Σ (‖x_u - x_v‖ - C_uv)².

    Parameters
    ----------
    disparity
        A symmetric matrix, such as `Groups.matrix`. NaN counts as the largest disparity.
    seed
        The seed of the initial positions.

    Returns
    -------
    numpy.ndarray
        People by 2 coordinates.

    Examples
    --------
    >>> import numpy as np
    >>> points = mds([[0, 0.4], [0.4, 0]])
    >>> print(np.linalg.norm(points[0] - points[1]).round(3))
    0.4
    """
    from sklearn.manifold import smacof  # slow to import

    seed = validate_value("seed", seed, Seed)
    matrix = _prepare_matrix(disparity)
    points, _ = smacof(matrix, n_init=MDS_RESTART_COUNT, eps=MDS_TOLERANCE, random_state=seed)
    return points


def force_directed(disparity: ArrayLike, *, seed: Seed = 0) -> np.ndarray:
    """Embed people in the plane by Fruchterman and Reingold's force-directed layout.

    All points repel, and links attract with a weight from 0 for the weakest to 1 for the strongest.
    The scale of the result is therefore arbitrary.

    Parameters
    ----------
    disparity
        A symmetric matrix, such as `Groups.matrix`. NaN counts as the largest disparity.
    seed
        The seed of the initial positions.

    Returns
    -------
    numpy.ndarray
        People by 2 coordinates.
    """
    import networkx as nx  # slow to import

    seed = validate_value("seed", seed, Seed)
    matrix = _prepare_matrix(disparity)
    attraction = matrix.max() - matrix
    np.fill_diagonal(attraction, 0)
    edge_weights = (attraction / (attraction.max() or 1)) ** 2
    graph = nx.from_numpy_array(edge_weights)
    position_by_node = nx.spring_layout(graph, iterations=LAYOUT_ITERATION_COUNT, seed=seed)
    return np.array(list(position_by_node.values()))


def _prepare_matrix(disparity: ArrayLike) -> np.ndarray:
    """Return a copy of `disparity` with a zero diagonal, and its maximum in place of NaN."""
    matrix = convert_to_array(disparity)
    is_square = matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 1
    if not is_square or matrix.dtype.kind not in NUMERIC_KINDS:
        raise InputError(
            "disparity must be a square numeric matrix of at least 2 people, got the shape "
            f"{matrix.shape} and dtype {matrix.dtype}."
        )
    matrix = matrix.astype(float)
    np.fill_diagonal(matrix, 0)
    return np.nan_to_num(matrix, nan=np.nanmax(matrix) or 1)
