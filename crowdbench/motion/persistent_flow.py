"""`persistent`, crowdbench's own measure: collectiveness = fidelity x share."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.options import Count, NonNegative, Share
from crowdbench.core.stages import FunctionRegistry, bind_stage_parameters
from crowdbench.core.tracks import NO_SCORE_PREFIX, Tracks
from crowdbench.motion import stages
from crowdbench.motion.flow_tracking import FlowTracker
from crowdbench.motion.flows import (
    Angle,
    SampleSize,
    coherent_flows,
    crowd_neighbours,
    local_flow,
    parallel_company,
)
from crowdbench.motion.frame_conversion import iterate_frames
from crowdbench.motion.knn import neighbours
from crowdbench.motion.link_weights import compute_cosines
from crowdbench.motion.routes import find_routes
from crowdbench.motion.smoothing import (
    Motion,
    average_within_individuals,
    get_optional_column,
    remove_jumps,
    smooth_motion,
)
from crowdbench.motion.stage_validation import validate_array, validate_graph, validate_labels
from crowdbench.motion.stages import MISSING_INDEX, Frame, Graph
from crowdbench.motion.track_windows import build_track_windows, get_effective_fps

NEIGHBOURS = FunctionRegistry(crowd=crowd_neighbours, paper=neighbours)
FLOWS = FunctionRegistry(local=local_flow)
MERGINGS = FunctionRegistry(flows=coherent_flows)
PARALLELS = FunctionRegistry(company=parallel_company)
ROUTES = FunctionRegistry(paths=find_routes)

# Chosen. Velocities that are averaged over a window change little within a fraction of it. So
# the stages skip the frames in between, except the last one and those in which a track starts.
ANALYSES_PER_WINDOW = 7

# Chosen. A video shows no one who stands still, so a few aligned walkers may be part of any crowd.
MIN_VIDEO_INDIVIDUALS = 5
MAX_SPARSE_VIDEO_SCORE = 0.5
MIN_OTHER_INDIVIDUALS = 0.5  # bounds the share's denominator if a frame shows one individual


@bind_stage_parameters
def persistent(
    tracks: Tracks,
    *,
    window: NonNegative = 1.0,
    memory: NonNegative = 5.0,
    power: NonNegative = 8.0,
    k: Count = 20,
    sample: SampleSize = 300,
    angle: Angle = 30.0,
    quorum: Share = 0.3,
    spread: Angle = 20.0,
    neighbours: Annotated[stages.Neighbours, NEIGHBOURS] = crowd_neighbours,
    flow: Annotated[stages.Flow, FLOWS] = local_flow,
    merging: Annotated[stages.Merging | None, MERGINGS] = coherent_flows,
    parallel: Annotated[stages.Parallel | None, PARALLELS] = parallel_company,
    routes: Annotated[stages.Routes | None, ROUTES] = find_routes,
) -> pd.DataFrame:
    """Measure collectiveness as time-averaged flow alignment times the co-moving fraction.

    A point's fidelity is its cosine with the local flow, raised to `power`. Its share is the
    fraction of the other individuals that move with it: those in its coherent flow, on its route
    or with a parallel heading, whichever weigh most. Its collectiveness is fidelity x share.
    One stream scores 1 even if it bends, two equal streams 0.5, and independent walkers about 0.

    Parameters
    ----------
    tracks
        The trajectories. Without ``tracks.fps``, 25 samples per second are assumed.
    window
        The duration in seconds over which velocity and share are averaged.
    memory
        The duration in seconds over which fidelity is averaged.
    power
        The exponent of the cosine in the fidelity.
    k, sample
        The number of neighbours, and the size of the subsample: see `crowd_neighbours`.
    angle, quorum
        The tolerance in degrees, and the fraction of aligned neighbours: see `coherent_flows`.
    spread
        The maximum difference between parallel headings, in degrees: see `parallel_company`.
    neighbours
        The stage that builds the graph.
    flow
        The stage that estimates the direction of the local flow.
    merging
        The stage that labels coherent flows, or None to omit it.
    parallel
        The stage that sums the points with parallel headings, or None to omit it. If `merging` is
        also None, the share is that of the aligned neighbours, which measures local order.
    routes
        The stage that extends flows through time, or None to omit it. It needs `merging`.

    Returns
    -------
    pandas.DataFrame
        The scored rows of ``tracks.steps``, with the columns ``collectiveness``, ``group`` (the
        coherent flow, or -1), ``fluctuation`` (what averaging over time removed from the score)
        and ``frame_weight`` (the other individuals in the frame). For the features of a video,
        ``weight`` is the fraction of an individual.

    Examples
    --------
    >>> import crowdbench as cb
    >>> table = persistent(cb.simulate.ideal_crowd("counterflow", frames=3))
    >>> print(table["collectiveness"].mean().round(1))
    0.5
    """
    velocity = remove_jumps(tracks)
    all_motion = smooth_motion(tracks, velocity, window)
    route_labels, route_cosines = _find_routes(tracks, velocity, routes if merging else None)

    row_count = len(velocity)
    fidelity = np.zeros(row_count)
    share = np.zeros(row_count)
    group_labels = np.full(row_count, ALONE)
    is_scored = np.zeros(row_count, bool)
    is_analysed = np.zeros(row_count, bool)
    flow_tracker = FlowTracker(id_count=row_count)
    analysis_interval = min(window, memory) * get_effective_fps(tracks) / ANALYSES_PER_WINDOW
    next_analysis_frame = -np.inf
    last_frame = tracks.steps["frame"][tracks.steps["vx"].notna()].max()
    analysed_row_by_id = np.full(row_count, MISSING_INDEX)
    for frame in iterate_frames(tracks):
        rows = frame.rows
        is_scored[rows] = True
        analysed_rows = analysed_row_by_id[frame.ids]
        if frame.number < next_analysis_frame and MISSING_INDEX not in analysed_rows:
            for values in (fidelity, share, group_labels):
                values[rows] = values[analysed_rows]
            continue
        next_analysis_frame = min(frame.number + analysis_interval, last_frame)
        is_analysed[rows] = True
        analysed_row_by_id[frame.ids] = rows

        motion = all_motion.select_rows(rows)
        graph = _build_graph(frame, motion, neighbours)
        flow_direction = _estimate_flow_direction(graph, motion, flow)
        flow_cosines = np.vecdot(graph.frame.direction, flow_direction)
        fidelity[rows] = np.maximum(flow_cosines, route_cosines[rows]).clip(0, 1) ** power
        labellings = []
        if merging is not None:
            flow_labels = validate_labels("merging", merging(graph, flow_direction), len(frame))
            group_labels[rows] = flow_tracker.update_labels(frame.ids, flow_labels)
            labellings = [flow_labels, route_labels[rows]]
        if merging is None and parallel is None:
            share[rows] = _compute_local_share(graph, angle)
        else:
            share[rows] = _compute_share(graph.frame, motion, labellings, parallel)

    share_windows, fidelity_windows = build_track_windows(tracks, [window, memory])
    mean_fidelity = fidelity_windows.compute_mean(fidelity * is_analysed, is_analysed)
    mean_share = share_windows.compute_mean(share * is_analysed, is_analysed)
    # Those who stand count twice, as they do in tracks: in the share, and in the frame's mean.
    mobility = get_optional_column(tracks, "mobility")
    collectiveness = (mean_fidelity * mean_share * mobility**2).clip(0, 1)
    # The first-order change of the product, if this frame's values replaced their averages.
    fluctuation = (fidelity - mean_fidelity) * mean_share + (share - mean_share) * mean_fidelity
    table = tracks.steps.assign(
        collectiveness=collectiveness, group=group_labels, fluctuation=fluctuation * mobility**2
    )
    return _add_weights(table[is_scored], all_motion.fraction[is_scored])


def _find_routes(
    tracks: Tracks, velocity: np.ndarray, routes: stages.Routes | None
) -> tuple[np.ndarray, np.ndarray]:
    row_count = len(velocity)
    if routes is None:
        return np.full(row_count, ALONE), np.zeros(row_count)
    output = routes(tracks, velocity)
    if not (isinstance(output, tuple) and len(output) == 2):
        raise InputError("The routes stage must return a tuple of labels and cosines.")
    labels = validate_labels("routes", output[0], row_count)
    return labels, validate_array("routes", output[1], (row_count,))


def _build_graph(frame: Frame, motion: Motion, neighbours: stages.Neighbours) -> Graph:
    """Link the points of `frame`, with their smoothed velocities."""
    has_features = (motion.fraction < 1).any()
    velocity = average_within_individuals(frame, motion) if has_features else motion.velocity
    return validate_graph("neighbours", neighbours(replace(frame, velocity=velocity)), len(frame))


def _estimate_flow_direction(graph: Graph, motion: Motion, flow: stages.Flow) -> np.ndarray:
    """Return the local flow, to which short and winding tracks contribute less."""
    reliability_weights = motion.sample_count * motion.straightness
    return validate_array("flow", flow(graph, reliability_weights), (len(graph.frame), 2))


def _compute_share(
    frame: Frame, motion: Motion, labellings: list[np.ndarray], parallel: stages.Parallel | None
) -> np.ndarray:
    """Return the weighted fraction of the other individuals that move with each point.

    Straightness enters the numerator only, so stationary points lower the others' share. The other
    features on a point's own individual are subtracted from both terms.
    """
    masses = motion.sample_count * motion.fraction
    directedness = np.sqrt(motion.straightness)
    weights = masses * directedness
    aligned_weights = [_sum_flow_weights(labels, weights) for labels in labellings]
    if parallel is not None:
        aligned_weights.append(validate_array("parallel", parallel(frame, weights), (len(frame),)))

    individual_mass = masses.sum() / motion.fraction.sum()
    own_mass = individual_mass * (1 - motion.fraction)
    aligned_weight = np.max(aligned_weights, axis=0) - own_mass * directedness
    other_mass = np.maximum(
        masses.sum() - masses - own_mass, MIN_OTHER_INDIVIDUALS * individual_mass
    )
    return (aligned_weight / other_mass).clip(-1, 1)


def _compute_local_share(graph: Graph, angle: float) -> np.ndarray:
    """Return the fraction of each point's neighbours within `angle`, corrected for chance."""
    aligned_share = (compute_cosines(graph) > np.cos(np.radians(angle))).mean(axis=1)
    null_share = angle / 180
    return (aligned_share - null_share) / (1 - null_share)


def _sum_flow_weights(flow_labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the total weight of the other points in each point's flow, or 0 outside a flow."""
    _, flow_indices = np.unique_inverse(flow_labels)
    flow_weights = np.bincount(flow_indices, weights)
    return (flow_weights[flow_indices] - weights) * (flow_labels != ALONE)


def _add_weights(table: pd.DataFrame, fractions: np.ndarray) -> pd.DataFrame:
    """Weight points and frames by individuals, and reject a high score of a very sparse video."""
    individual_counts = pd.Series(fractions, table.index).groupby(table["frame"]).transform("sum")
    table = table.assign(frame_weight=np.maximum(individual_counts - 1, MIN_OTHER_INDIVIDUALS))
    if "individual_fraction" not in table or table.empty:
        return table
    individual_count = np.average(individual_counts, weights=fractions)
    score = np.average(table["collectiveness"], weights=fractions)
    if individual_count < MIN_VIDEO_INDIVIDUALS and score > MAX_SPARSE_VIDEO_SCORE:
        table = table.iloc[:0]
        table.attrs["notes"] = [
            f"{NO_SCORE_PREFIX}only about {individual_count:.0f} separate objects move, and a "
            "video does not show how many others stand still."
        ]
        return table
    return table.assign(weight=fractions)
