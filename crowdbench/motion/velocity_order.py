"""The velocity order parameter, a baseline of Zhou, Tang and Wang (2013)."""

import numpy as np
import pandas as pd

from crowdbench.core.geometry import normalize_rows
from crowdbench.core.tracks import Tracks
from crowdbench.motion.frame_conversion import build_score_table, iterate_frames
from crowdbench.motion.path_similarity import MIN_TRACK_LENGTH
from crowdbench.motion.stages import Frame


def order(tracks: Tracks) -> pd.DataFrame:
    """Measure the velocity order parameter (polarisation): the length of the mean unit velocity.

    A point's score is the cosine between its velocity and the frame's mean direction. The mean of
    these scores is the order parameter.

    Parameters
    ----------
    tracks
        The trajectories. As in `mcc`, those of fewer than three samples are omitted, unless
        ``tracks.table`` has velocity columns.

    Returns
    -------
    pandas.DataFrame
        The scored rows of ``tracks.steps``, with the column ``collectiveness``.

    Examples
    --------
    >>> import crowdbench as cb
    >>> table = order(cb.simulate.ideal_crowd("unison", frames=3))
    >>> print(table["collectiveness"].mean().round(2))
    1.0
    """
    frames = iterate_frames(tracks, min_track_length=MIN_TRACK_LENGTH)
    return build_score_table(tracks, ((frame, _compute_alignment(frame)) for frame in frames))


def _compute_alignment(frame: Frame) -> np.ndarray:
    mean_unit_velocity = frame.direction.mean(axis=0, keepdims=True)
    mean_direction = normalize_rows(mean_unit_velocity)[0]
    return frame.direction @ mean_direction
