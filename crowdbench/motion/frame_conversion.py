"""Conversion of tracks to frames, and of the frames' scores back to a table."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from crowdbench.core.options import Count, validate_value
from crowdbench.core.progress import iterate_with_progress
from crowdbench.core.tracks import Tracks
from crowdbench.motion.stages import Frame

MIN_FRAME_POINTS = 2  # a single point has no neighbour


def iterate_frames(tracks: Tracks, *, min_track_length: Count = 1) -> Iterator[Frame]:
    """Iterate over the frames that can be scored.

    Such a frame has at least two points with a velocity, and at least one of them moves.

    Parameters
    ----------
    tracks
        The trajectories.
    min_track_length
        Tracks with fewer samples are omitted, unless ``tracks.table`` has velocity columns.

    Yields
    ------
    Frame
        The points that have a velocity, in order of frame number.
    """
    min_track_length = validate_value("min_track_length", min_track_length, Count)
    steps = tracks.steps
    piece_ids = steps["piece"].to_numpy()
    velocity = steps[["vx", "vy"]].to_numpy()
    is_valid = ~np.isnan(velocity).any(axis=1)
    if "vx" not in tracks.table:
        track_lengths = np.bincount(piece_ids)
        is_valid &= track_lengths[piece_ids] >= min_track_length

    rows = np.flatnonzero(is_valid)
    frame_numbers = steps["frame"].to_numpy()[rows]
    position = steps[["x", "y"]].to_numpy()[rows]
    piece_ids = piece_ids[rows]
    velocity = velocity[rows]
    frame_bounds = np.r_[0, np.flatnonzero(np.diff(frame_numbers)) + 1, len(rows)]
    frame_count = len(frame_bounds) - 1
    for start, end in iterate_with_progress(pairwise(frame_bounds), "Scoring", total=frame_count):
        if end - start >= MIN_FRAME_POINTS and velocity[start:end].any():
            yield Frame(
                number=int(frame_numbers[start]),
                rows=rows[start:end],
                ids=piece_ids[start:end],
                position=np.ascontiguousarray(position[start:end]),
                velocity=np.ascontiguousarray(velocity[start:end]),
            )


def build_score_table(
    tracks: Tracks, frame_scores: Iterable[tuple[Frame, np.ndarray]]
) -> pd.DataFrame:
    """Return the scored rows of ``tracks.steps``, with a column ``collectiveness``.

    `frame_scores` holds pairs of a frame and the collectiveness of its points.
    """
    row_chunks = [np.empty(0, int)]
    score_chunks = [np.empty(0)]
    for frame, scores in frame_scores:
        row_chunks.append(frame.rows)
        score_chunks.append(scores)
    scored_steps = tracks.steps.take(np.concatenate(row_chunks))
    return scored_steps.assign(collectiveness=np.concatenate(score_chunks))
