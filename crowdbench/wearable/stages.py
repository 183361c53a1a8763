"""The signature and the registered names of each stage, and the result of a method.

A stage also receives each parameter of its method that it names, such as ``w1`` or ``lag``.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from crowdbench.core.stages import FunctionRegistry
from crowdbench.wearable import (
    clustering,
    correlation,
    features,
    gait,
    preprocessing,
    scales,
    significance,
)
from crowdbench.wearable.detection import BlockSource
from crowdbench.wearable.individual import Behaviour
from crowdbench.wearable.pairwise import compute_step_times
from crowdbench.wearable.subcrowds import Subcrowd

Stage = Callable[..., np.ndarray]

# samples -> samples
Outliers = Annotated[Callable | None, FunctionRegistry(spikes=preprocessing.remove_outliers)]

# grid, time, values -> values on the grid
Imputation = Annotated[
    Stage, FunctionRegistry(linear=preprocessing.impute_linear, hold=preprocessing.impute_previous)
]

# signal -> frames, or channels by frames. A scale has one channel.
FEATURES = FunctionRegistry(
    variance=features.variance,
    mean=features.mean,
    raw=features.raw,
    stop_and_go=features.stop_and_go,
    strides=features.strides,
    turns=features.turns,
    heading=features.heading,
    effort=scales.effort,
    changes=scales.changes,
    sway=scales.sway,
    cadence=gait.compute_cadence,
    tilt=scales.compute_tilt,
    load=scales.compute_load,
    turn_rate=scales.compute_turn_rate,
)
Feature = Annotated[Stage, FEATURES]
Scale = Annotated[Stage | None, FEATURES]

# steps by people by channels by frames -> steps by pairs
Similarity = Annotated[Stage, FunctionRegistry(correlation=correlation.compute_cross_correlation)]

# similarities -> disparities from 0 to 1
ToDisparity = Annotated[Stage, FunctionRegistry(linear=correlation.convert_to_disparity)]

# each pair's disparity, and the keywords `seconds` and `z_scores` if named -> each person's label
Clustering = Annotated[
    Stage,
    FunctionRegistry(
        f_groups=clustering.f_groups,
        average=clustering.cluster_by_average_linkage,
        significant=significance.cluster_by_significance,
    ),
]

# labels, disparity -> labels
Joining = Annotated[Stage | None, FunctionRegistry(average=clustering.join_clusters)]

# labels, disparity, seconds -> labels
Rejection = Annotated[
    Stage | None, FunctionRegistry(chance=significance.reject_insignificant_groups)
]


@dataclass(frozen=True)
class Comparison:
    """The result of a method: the behaviours, and the pairwise and global steps to run on demand.

    Parameters
    ----------
    behaviour
        The output of the individual activity recognition chain.
    w2
        The seconds of behaviour that are compared at each step.
    history
        The seconds of signal that one disparity depends on.
    tf
        The seconds over which the timeline collects evidence.
    iterate_disparities
        A function that yields consecutive blocks of steps by pairs.
    create_subcrowds
        A function that returns the global step of each subcrowd, given a source of those blocks.
    is_partitioned
        Whether the crowd is so large that it is divided into subcrowds by its positions.
    """

    behaviour: Behaviour
    w2: float
    history: float
    tf: int
    iterate_disparities: Callable[[], Iterator[np.ndarray]]
    create_subcrowds: Callable[[BlockSource], list[Subcrowd]]
    is_partitioned: bool

    @property
    def time(self) -> np.ndarray:
        """The time at which each step's window ends."""
        return compute_step_times(self.behaviour, self.w2)
