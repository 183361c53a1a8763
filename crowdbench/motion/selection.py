"""Consistency-based point selection (Li 2016, Algorithm 1)."""

import numpy as np

from crowdbench.core.options import Share, validate_value
from crowdbench.motion._selection import suppress_correlated_points
from crowdbench.motion.stage_validation import validate_array
from crowdbench.motion.stages import Frame

NO_PATCH = -1


def select_points(frame: Frame, patch_labels: np.ndarray, *, eta: Share) -> np.ndarray:
    """Select one representative point for each individual (Li 2016, Algorithm 1).

    In each patch, the point with the highest total velocity correlation (Eq. 1) with the others is
    kept, and the points whose correlation with it exceeds η are dropped. This repeats on the
    remaining points. The lower id wins a tie.

    Parameters
    ----------
    frame
        The tracked points.
    patch_labels
        Each point's superpixel. A point with the label -1 is in no patch, and is kept.
    eta
        The correlation threshold η.

    Returns
    -------
    numpy.ndarray
        Boolean mask of the points to keep.
    """
    eta = validate_value("eta", eta, Share)
    point_count = len(frame)
    patch_labels = validate_array("segmentation", patch_labels, (point_count,))
    patch_order = np.argsort(patch_labels, kind="stable")
    sorted_labels = patch_labels[patch_order].clip(min=NO_PATCH)
    patch_starts = np.flatnonzero(np.diff(sorted_labels, prepend=NO_PATCH))
    patch_bounds = np.r_[patch_starts, point_count]

    priorities = np.empty(point_count)
    is_kept = np.ones(point_count, bool)
    suppress_correlated_points(
        frame.direction[patch_order], patch_order, patch_bounds, eta, priorities, is_kept
    )
    return is_kept
