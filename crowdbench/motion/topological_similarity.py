"""Refined Topological Similarity (RTS; Li, Chen and Wang 2016), as a composition of stages."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import FiniteFloat

from crowdbench.core.errors import InputError
from crowdbench.core.options import BelowOne, Count, Share, serialize_option
from crowdbench.core.stages import FunctionRegistry, bind_stage_parameters
from crowdbench.core.tracks import Tracks
from crowdbench.motion import stages
from crowdbench.motion.frame_conversion import MIN_FRAME_POINTS, build_score_table, iterate_frames
from crowdbench.motion.knn import neighbours
from crowdbench.motion.link_weights import correlation, similarity
from crowdbench.motion.manifold import compute_agreement, iterated, printed, weighted
from crowdbench.motion.path_similarity import sum_path_similarities
from crowdbench.motion.selection import select_points
from crowdbench.motion.stage_validation import (
    validate_array,
    validate_graph,
    validate_mask,
    validate_selector,
)
from crowdbench.motion.stages import Frame, Graph
from crowdbench.motion.unsteady_points import stability
from crowdbench.video.patches import assign_superpixels

DEFAULT_ETA = 0.9  # Li 2016, Section 5
DEFAULT_PATCH_COUNT = 200  # Li 2016, Fig. 13

SEGMENTATIONS = FunctionRegistry(
    slic=assign_superpixels, full_size=partial(assign_superpixels, patch_side=None)
)
SELECTIONS = FunctionRegistry(paper=select_points)
NEIGHBOURS = FunctionRegistry(paper=neighbours)
SIMILARITIES = FunctionRegistry(scaled=similarity, unscaled=partial(similarity, scaled=False))
STABILITIES = FunctionRegistry(paper=stability)
MANIFOLDS = FunctionRegistry(
    weighted=weighted, iterated=iterated, printed=printed, mcc=sum_path_similarities
)


@bind_stage_parameters
def rts(
    tracks: Tracks,
    *,
    eta: Share = DEFAULT_ETA,
    k: Count = 30,
    omega: BelowOne = 0.1,
    epsilon: FiniteFloat = 0.5,
    alpha: BelowOne = 0.99,
    patches: Count = DEFAULT_PATCH_COUNT,
    segmentation: Annotated[stages.Segmentation | None, SEGMENTATIONS] = assign_superpixels,
    selection: Annotated[stages.Selection | None, SELECTIONS] = select_points,
    neighbours: Annotated[stages.Neighbours, NEIGHBOURS] = neighbours,
    similarity: Annotated[stages.Similarity | None, SIMILARITIES] = similarity,
    stability: Annotated[stages.Stability | None, STABILITIES] = stability,
    manifold: Annotated[stages.Manifold | None, MANIFOLDS] = weighted,
) -> pd.DataFrame:
    """Measure collectiveness by Refined Topological Similarity (Algorithms 1 and 2 of [1]_).

    The numeric defaults are the paper's. Each stage receives the parameters that it names.

    Parameters
    ----------
    tracks
        The trajectories. Without ``tracks.video``, each point counts as an individual.
    eta
        η: points of one patch with a higher velocity correlation (Eq. 1) are one individual.
    k
        The number of neighbours (Eq. 2).
    omega
        ω: the weight of the previous frame's similarity (Eq. 3).
    epsilon
        ε: the minimum stability of a steady point (Eq. 6).
    alpha
        α: the weight of the neighbours' ranking scores (Eq. 7).
    patches
        The number of superpixels in a frame.
    segmentation
        The stage that assigns points to patches (Section 3.2). None disables point selection.
    selection
        The stage that selects individuals (Algorithm 1). None keeps every point.
    neighbours
        The stage that builds the graph (Eq. 2).
    similarity
        The stage that weights the links (Eq. 3). With None, the weights are Eq. 1 alone.
    stability
        The stage that detects unsteady points (Eq. 4-6). With None, every point is steady.
    manifold
        The stage that computes φ (Eq. 7-11). With None, φ is the agreement with the neighbours.

    Returns
    -------
    pandas.DataFrame
        The individuals' rows of ``tracks.steps``, with φ in the column ``collectiveness``.

    References
    ----------
    .. [1] Li, Chen and Wang, "Measuring Collectiveness via Refined Topological Similarity",
       ACM TOMM 12(2), 2016.

    Examples
    --------
    >>> import crowdbench as cb
    >>> table = rts(cb.simulate.ideal_crowd("unison", frames=3), k=10)
    >>> print(table["collectiveness"].mean().round(2))
    1.0
    """
    notes = []
    segmentation_function = _get_stage_function(segmentation)
    if tracks.video is None and not _is_custom_segmentation(segmentation_function):
        if tracks.missing_video and segmentation and selection:
            raise InputError(tracks.missing_video.format_message())
        check_selection_options(
            segmentation=segmentation_function,
            selection=_get_stage_function(selection),
            eta=eta,
            patches=patches,
        )
        selection = None
        notes.append("The tracks have no video to segment, so points are taken as individuals.")

    frame_scores = _score_frames(
        _iterate_individuals(tracks, segmentation, selection),
        neighbours=neighbours,
        similarity=similarity or _weight_by_correlation,
        stability=stability or _mark_all_steady,
        manifold=manifold or compute_agreement,
    )
    table = build_score_table(tracks, frame_scores)
    table.attrs["notes"] = notes
    return table


def check_selection_options(**options: object) -> None:
    """Raise `InputError` if the resolved `options` of `rts` vary point selection.

    Call it for tracks without a video. Point selection does not run on those unless the
    segmentation is a custom function, so an ablation would compare two identical runs.
    """
    if _is_custom_segmentation(options["segmentation"]):
        return
    defaults = {
        "segmentation": assign_superpixels,
        "selection": select_points,
        "eta": DEFAULT_ETA,
        "patches": DEFAULT_PATCH_COUNT,
    }
    for name, default in defaults.items():
        if options[name] != default:
            raise InputError(
                f"Point selection cannot be varied ({name}={serialize_option(options[name])!r}): "
                "the tracks have no video, so it does not run. Measure the video, or specify it "
                "with read_tracks(video=...) or --video."
            )


def _iterate_individuals(
    tracks: Tracks, segmentation: stages.Segmentation | None, selection: stages.Selection | None
) -> Iterator[tuple[Frame, Frame]]:
    """Algorithm 1: yield all points of each frame, and the individuals selected from them."""
    if segmentation is None or selection is None:
        for points in iterate_frames(tracks):
            yield points, points
        return
    patch_labels = validate_array("segmentation", segmentation(tracks), (len(tracks.table),))
    for points in iterate_frames(tracks):
        selector = selection(points, patch_labels[points.rows])
        yield points, points[validate_selector("selection", selector, len(points))]


def _score_frames(
    frames: Iterator[tuple[Frame, Frame]],
    *,
    neighbours: stages.Neighbours,
    similarity: stages.Similarity,
    stability: stages.Stability,
    manifold: stages.Manifold,
) -> Iterator[tuple[Frame, np.ndarray]]:
    """Algorithm 2: yield the individuals of each frame, and their collectiveness φ."""
    previous_points = None
    graph = None
    unison_graph = None
    for points, individuals in frames:
        count = len(individuals)
        if count >= MIN_FRAME_POINTS:
            links = validate_graph("neighbours", neighbours(individuals), count)  # Eq. 2
            graph = validate_graph("similarity", similarity(links, graph), count)  # Eq. 3
            unison_graph = similarity(_align_velocities(links), unison_graph)
            unison_graph = validate_graph("similarity", unison_graph, count)
            is_steady = validate_mask("stability", stability(graph, previous_points), count)
            scores = manifold(graph.restrict_to(is_steady), unison_graph)  # Eq. 7-11
            yield individuals, validate_array("manifold", scores, (count,)) * is_steady
        previous_points = points


def _get_stage_function(bound_stage: Any) -> Any:
    return None if bound_stage is None else bound_stage.function


def _is_custom_segmentation(function: object) -> bool:
    return function is not None and function not in SEGMENTATIONS.functions.values()


def _weight_by_correlation(graph: Graph, previous: Graph | None) -> Graph:
    return graph.with_weight(correlation(graph))


def _mark_all_steady(graph: Graph, previous: Frame | None) -> np.ndarray:
    return np.ones(len(graph.frame), bool)


def _align_velocities(graph: Graph) -> Graph:
    """Return `graph` with the same velocity at every point."""
    velocity = np.tile([1.0, 0.0], (len(graph.frame), 1))
    return replace(graph, frame=replace(graph.frame, velocity=velocity))
