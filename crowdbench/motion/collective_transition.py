"""Collective Transition (CT; Shao, Loy and Wang 2014), as a composition of stages."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.options import Count, Positive, Share
from crowdbench.core.stages import FunctionRegistry, bind_stage_parameters
from crowdbench.core.tracks import Tracks
from crowdbench.motion import stages
from crowdbench.motion.filtering import find_coherent_clusters
from crowdbench.motion.frame_conversion import build_score_table, iterate_frames
from crowdbench.motion.knn import neighbours
from crowdbench.motion.refinement import refine_groups
from crowdbench.motion.stage_validation import validate_labels
from crowdbench.motion.stages import MISSING_INDEX, Frame, Graph
from crowdbench.motion.transition import RoundCount, fit_transition

MAX_COORDINATE_PX = 2.0**53  # float64 cannot resolve one pixel above this

FILTERINGS = FunctionRegistry(paper=find_coherent_clusters)
PRIORS = FunctionRegistry(paper=fit_transition)


@bind_stage_parameters
def ct(
    tracks: Tracks,
    *,
    k: Count = 10,
    span: Count = 3,
    coherence: Share = 0.6,
    window: Annotated[int, Field(ge=2)] = 10,
    seed_cosine: Share = 0.985,
    rounds: RoundCount = 10,
    tolerance: Positive = 5.0,
    pixel: Positive | None = None,
    filtering: Annotated[stages.Filtering, FILTERINGS] = find_coherent_clusters,
    prior: Annotated[stages.Prior, PRIORS] = fit_transition,
) -> pd.DataFrame:
    """Measure collectiveness by Collective Transition [1]_: each group's fit to one affine map.

    The paper's descriptor is the RMSE between a group's paths and those that its transition
    predicts, and a lower value is more collective. Here each member scores 1 / (1 + RMSE in
    pixels), and a frame scores the mean of its groups.

    Parameters
    ----------
    tracks
        The trajectories.
    k
        The number of neighbours in coherent filtering [2]_.
    span
        The number of frames in which two coherent points must stay neighbours.
    coherence
        The mean velocity cosine that two coherent points must exceed.
    window
        The number of frames to which a transition is fitted.
    seed_cosine
        The minimum cosine between the displacements of a seed and of its anchor.
    rounds
        The number of Kalman EM iterations.
    tolerance
        The prediction error in pixels below which a point joins a group.
    pixel
        The length of a pixel in ``tracks.unit``. The default is 1 if the unit is "px", and the
        median step length otherwise.
    filtering
        The stage that finds the initial clusters.
    prior
        The stage that fits the transition.

    Returns
    -------
    pandas.DataFrame
        The group members' rows of ``tracks.steps``, in the frames that start a whole window, with
        the columns ``collectiveness``, ``group`` and ``weight`` (1 / group size).

    References
    ----------
    .. [1] Shao, Loy and Wang, "Scene-Independent Group Profiling in Crowd", CVPR 2014.
    .. [2] Zhou, Tang and Wang, "Coherent Filtering: Detecting Coherent Motions from Crowd
       Clutters", ECCV 2012.

    Examples
    --------
    >>> import crowdbench as cb
    >>> table = ct(cb.simulate.ideal_crowd("unison", frames=12))
    >>> print(table["collectiveness"].mean().round(2))
    1.0
    """
    pixel_length = _resolve_pixel_length(tracks, pixel)
    track_lengths = np.bincount(tracks.steps["piece"])
    frames = list(iterate_frames(tracks))
    cluster_labels = _cluster_frames(frames, filtering, k=k, span=span)

    group_scores = []
    group_labels = [np.empty(0, int)]
    window_count = max(len(frames) - window, 0) + 1  # a short clip is one partial window
    for start, frame in enumerate(frames[:window_count]):
        window_slice = slice(start, start + window)
        paths, path_labels = _extract_paths(
            frames[window_slice], cluster_labels[window_slice], tracks.box
        )
        groups = refine_groups(
            paths / pixel_length,
            path_labels,
            track_lengths[frame.ids],
            prior=prior,
            seed_cosine=seed_cosine,
            tolerance=tolerance,
        )
        for label, group in enumerate(groups):
            members = frame[group.member_indices]
            score = 1 / (1 + group.rmse_px)
            group_scores.append((members, np.full(len(members), score)))
            group_labels.append(np.full(len(members), label))

    table = build_score_table(tracks, group_scores).assign(group=np.concatenate(group_labels))
    group_sizes = table.groupby(["frame", "group"])["x"].transform("size")
    table = table.assign(weight=1 / group_sizes).sort_index()
    table.attrs["notes"] = ["CT found no group."] if frames and table.empty else []
    return table


def _resolve_pixel_length(tracks: Tracks, pixel: float | None) -> float:
    """Return the option `pixel` if it is valid for `tracks`, or its default if it is None."""
    if pixel is None:
        return 1.0 if tracks.unit == "px" else _compute_median_step_length(tracks)
    max_coordinate = np.abs(tracks.table[["x", "y"]].to_numpy()).max(initial=0)
    if max_coordinate > MAX_COORDINATE_PX * pixel:
        raise InputError(f"pixel={pixel} is too small for coordinates of up to {max_coordinate:g}.")
    return pixel


def _compute_median_step_length(tracks: Tracks) -> float:
    """Return the median nonzero distance between consecutive samples, or 1 if nothing moves."""
    displacement = tracks.steps.groupby("piece")[["x", "y"]].diff().to_numpy()
    step_lengths = np.hypot(*displacement.T)
    nonzero_lengths = step_lengths[step_lengths > 0]
    return float(np.median(nonzero_lengths)) if len(nonzero_lengths) else 1.0


def _cluster_frames(
    frames: Sequence[Frame], filtering: stages.Filtering, *, k: int, span: int
) -> list[np.ndarray]:
    """Return each frame's cluster labels. In the last `span` - 1 frames all points are `ALONE`."""
    cluster_labels = []
    graphs: list[Graph] = []
    for frame in frames:
        graphs.append(neighbours(frame, k=k))
        if len(graphs) == span:
            labels = filtering(tuple(graphs))
            first_graph = graphs.pop(0)
            cluster_labels.append(validate_labels("filtering", labels, len(first_graph.frame)))
    return cluster_labels + [np.full(len(graph.frame), ALONE) for graph in graphs]


def _extract_paths(
    frames: Sequence[Frame], cluster_labels: Sequence[np.ndarray], box: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions x + iy and the cluster labels of the first frame's points.

    Both have the shape (points, frames). From a point's first absence on, its position is NaN and
    its label is `ALONE`. Positions are unwrapped across the periodic boundary `box`.
    """
    point_indices = np.array([frames[0].places_in(frame) for frame in frames])
    is_present = np.logical_and.accumulate(point_indices != MISSING_INDEX).T
    frame_positions = []
    frame_labels = []
    for frame, labels, indices in zip(frames, cluster_labels, point_indices, strict=True):
        frame_positions.append(frame.position[indices])
        frame_labels.append(labels[indices])

    positions = np.stack(frame_positions, axis=1)
    for axis, period in enumerate(box or ()):
        positions[..., axis] = np.unwrap(positions[..., axis], period=period)
    paths = np.where(is_present, positions @ [1, 1j], np.nan)
    path_labels = np.where(is_present, np.transpose(frame_labels), ALONE)
    return paths, path_labels
