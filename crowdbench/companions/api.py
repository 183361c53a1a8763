"""The entry point `track_groups`: groups of pedestrians from their trajectories."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdbench.companions.chance import find_undetermined_ids
from crowdbench.companions.methods import DEFAULT_METHOD, METHODS, learnt
from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE, build_group_table, build_status, extract_member_labels
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.options import serialize_option
from crowdbench.core.stages import call_plugin
from crowdbench.core.tracks import Tracks
from crowdbench.io.tracks.files import read_tracks


@dataclass(frozen=True, eq=False)
class TrackGrouping:
    """The result of `track_groups` with its input. A metric of an experiment receives it.

    Parameters
    ----------
    tracks
        The tracks that were grouped.
    overall
        ``id, group, status``, as `track_groups` returns it.
    """

    tracks: Tracks
    overall: pd.DataFrame

    @property
    def truth(self) -> pd.DataFrame:
        """``id, group``: the true groups, from the tracks' column ``group``."""
        if "group" not in self.tracks.table:
            raise InputError("The tracks have no column 'group' with the true groups.")
        return extract_member_labels(self.tracks.table).reset_index()


def track_groups(
    tracks: Tracks | str | Path,
    *,
    method: str | Callable[..., Any] = DEFAULT_METHOD,
    **options: Any,
) -> pd.DataFrame:
    """Detect groups of people who walk together, from their trajectories.

    Parameters
    ----------
    tracks
        Tracks or a track file, with one track per person, a unit of length and a frame rate.
    method
        ``"learnt"``, ``"proximity"``, a function or ``"module:function"``. A function takes
        `Tracks`, and returns an iterable with a set of ids for each group.
    **options
        The method's parameters. See `crowdbench.companions.learnt` and
        `crowdbench.companions.proximity`.

    Returns
    -------
    pandas.DataFrame
        ``id, group, status`` for each person. Groups are numbered from 0, and -1 means none. The
        status is grouped, alone, or undetermined where `learnt` would link most strangers too.

    Examples
    --------
    >>> import crowdbench as cb
    >>> tracks = cb.simulate.plaza(10)
    >>> groups = cb.track_groups(tracks)
    >>> list(groups)
    ['id', 'group', 'status']
    >>> cb.evaluate.pairwise_f1(tracks.table, groups)
    1.0
    """
    function, resolved_options = METHODS.resolve_method(method, options)
    if not isinstance(tracks, Tracks):
        tracks = read_tracks(tracks)
    output = call_plugin(function, tracks, **resolved_options)
    groups = _validate_groups(output, tracks, serialize_option(method))
    undetermined_ids = set()
    if function is learnt:
        weights = resolved_options["weights"]
        threshold = resolved_options["threshold"]
        undetermined_ids = find_undetermined_ids(tracks, weights=weights, threshold=threshold)
    table = build_group_table(tracks, [group - undetermined_ids for group in groups])
    labels = table["group"].to_numpy()
    is_linked = table["id"].isin(set().union(*(group for group in groups if len(group) > 1)))
    return table.assign(status=build_status(labels, is_linked.to_numpy() & (labels == ALONE)))


def _validate_groups(output: Any, tracks: Tracks, method_name: str) -> list[set]:
    """Return a method's `output` as a list of sets of ids of `tracks`, or raise `InputError`."""
    requirement = f"method={method_name!r} must return an iterable of sets of ids"
    if not np.iterable(output) or isinstance(output, str | Mapping | pd.DataFrame):
        raise InputError(f"{requirement}, got {type(output).__name__}.")
    valid_ids = set(tracks.table["id"].unique())
    groups = []
    for group in output:
        if not isinstance(group, Set | list | tuple | np.ndarray):
            raise InputError(f"{requirement}, got an item of type {type(group).__name__}.")
        unknown_ids = sorted(repr(member) for member in group if member not in valid_ids)
        if unknown_ids:
            raise InputError(
                f"{requirement}, got ids that are not in the tracks: "
                f"{format_truncated_list(unknown_ids)}."
            )
        groups.append(set(group))
    return groups
