"""Operations on arrays of 2-D points and vectors."""

import numpy as np


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A zero row stays zero, so its cosine with any vector is 0."""
    length = np.sqrt(vectors[:, :1] ** 2 + vectors[:, 1:] ** 2)
    return vectors / np.where(length > 0, length, 1)


def project_points(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Map `points` by a 3x3 `homography`, or by each matrix of a stack."""
    homogeneous = np.c_[points, np.ones(len(points))] @ homography.mT
    return homogeneous[..., :2] / homogeneous[..., 2:]
