"""Connected components as group labels."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from crowdbench.core.labels import ALONE


def label_components(adjacency: np.ndarray | sparse.sparray, *, min_size: int) -> np.ndarray:
    """Return each point's weakly connected component in `adjacency`, numbered from 0.

    The points of a component with fewer than `min_size` points are `ALONE`.
    """
    _, component_indices = connected_components(adjacency, directed=False)
    is_large = np.bincount(component_indices) >= min_size
    component_labels = np.where(is_large, np.cumsum(is_large) - 1, ALONE)
    return component_labels[component_indices]
