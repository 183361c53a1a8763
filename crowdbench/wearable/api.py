"""The entry points for body-worn accelerometers: `walking_groups` and `detect_behaviours`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import comb
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from crowdbench.core.errors import InputError
from crowdbench.core.labels import build_status, relabel_sequential
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.options import serialize_option
from crowdbench.core.recording import Recording, format_spans
from crowdbench.io.sensors.recordings import read_recording
from crowdbench.wearable.episodes import build_episode_table
from crowdbench.wearable.impediment import FRAME_RATE, find_impeded_episodes
from crowdbench.wearable.individual import iterate_signals
from crowdbench.wearable.methods import DEFAULT_METHOD, METHODS, run_method
from crowdbench.wearable.notes import build_notes
from crowdbench.wearable.pairwise import (
    build_pair_table,
    compute_segment_mean,
    get_pair_indices,
)
from crowdbench.wearable.partition import MAX_ALL_PAIRS_PEOPLE
from crowdbench.wearable.queues import classify_episodes
from crowdbench.wearable.signal import GRID_RATE_HZ
from crowdbench.wearable.stages import Comparison
from crowdbench.wearable.status import MIN_SAMPLE_RATE_HZ, find_undetermined_reasons
from crowdbench.wearable.subcrowds import Subcrowd, merge_labels, merge_timelines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_STORED_DISPARITIES = 30_000_000  # chosen: more are processed in blocks, and never stored
BEHAVIOUR_COLUMNS = ["behaviour", "person", "start", "end", "queue", "position"]
STEP_MIDPOINT_OFFSET_S = 0.5  # from the end of a step to the middle of its last second


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """The result of `walking_groups`. Each table is computed on first access.

    The group -1 means no group. A time is the end of a window, on the recording's clock.

    Parameters
    ----------
    recording
        The input.
    method
        The name of the method.
    parameters
        All options of the method, as plain data.
    comparison
        The method's own output, which includes the individual ``behaviour``.
    """

    recording: Recording
    method: str
    parameters: dict[str, Any]
    comparison: Comparison

    def _repr_html_(self) -> str:
        from crowdbench.plots.display import render_groups_html  # matplotlib is slow to import

        return render_groups_html(self)

    def __repr__(self) -> str:
        labels = self.overall["group"]
        group_count = labels.max() + 1
        status_counts = self.overall["status"].value_counts()
        counts = f"{group_count} groups, {status_counts.get('alone', 0)} alone"
        if "undetermined" in status_counts:
            counts += f", {status_counts['undetermined']} undetermined"
        return f"Groups({len(labels)} people, {counts}, method={self.method!r})"

    @cached_property
    def overall(self) -> pd.DataFrame:
        """``person, group, status``: grouped, alone, or undetermined for a reason in `notes`."""
        people = self.recording.people
        labels = merge_labels(self._subcrowds)
        status = build_status(labels, people.isin(self._reasons.index))
        return pd.DataFrame({"person": people, "group": labels, "status": status})

    @cached_property
    def links(self) -> pd.DataFrame:
        """``a, b, p_value, seconds`` for each pair: the test of independence, and the time used.

        The p-value is not corrected for the number of pairs. It is NaN if `seconds` is 0. A crowd
        that `is_partitioned` has only the pairs within its subcrowds.
        """
        tables = []
        for indices, detector, _ in self._subcrowds:
            first, second = get_pair_indices(len(indices))
            p_values, seconds = detector.links
            columns = {"a": indices[first], "b": indices[second], "p_value": p_values}
            tables.append(pd.DataFrame(columns).assign(seconds=seconds))
        table = pd.concat(tables).sort_values("a", kind="stable", ignore_index=True)
        people = self.recording.people
        return table.assign(a=people[table["a"]], b=people[table["b"]])

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """``group, person, start, end``: the intervals of `membership`."""
        return build_episode_table(self._timeline, self.comparison.time, self.recording.people)

    @cached_property
    def truth(self) -> pd.DataFrame:
        """``person, group``: each person's most frequent true group."""
        modal_labels = []
        for person_labels in self.true_labels.T:
            distinct_labels, counts = np.unique_counts(person_labels)
            modal_labels.append(distinct_labels[counts.argmax()])
        labels = relabel_sequential(np.array(modal_labels))
        return pd.DataFrame({"person": self.recording.people, "group": labels})

    @property
    def true_labels(self) -> np.ndarray:
        """The recording's column ``group``, as an array of steps by people."""
        if "group" not in self.recording.table:
            raise InputError("The recording has no column 'group' with the true groups.")
        return self.recording.get_values_at("group", self.comparison.time - STEP_MIDPOINT_OFFSET_S)

    @cached_property
    def membership(self) -> pd.DataFrame:
        """``time, person, group`` at each second. Labels persist, and match those of `overall`."""
        levels = [self.comparison.time, self.recording.people]
        index = pd.MultiIndex.from_product(levels, names=["time", "person"])
        return pd.DataFrame({"group": self._timeline.ravel()}, index).reset_index()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """``time, a, b, disparity`` at each step. NaN where a person is missing or at rest."""
        return build_pair_table(self.comparison.time, self.recording.people, self.disparities)

    @cached_property
    def disparities(self) -> np.ndarray:
        """`pairs` as a read-only array of steps by pairs. Infinite for people beyond `radius`."""
        if self.is_large:
            raise InputError(
                f"The number of disparities, {self._disparity_count:,}, exceeds the maximum of "
                f"{MAX_STORED_DISPARITIES:,} that can be listed. Use overall, membership or "
                "links, or select fewer people or seconds with Recording.select."
            )
        disparities = np.vstack(list(self.comparison.iterate_disparities()))
        disparities.flags.writeable = False  # all metrics share the array
        return disparities

    @cached_property
    def matrix(self) -> pd.DataFrame:
        """The mean disparity over the whole recording, as a table of people by people."""
        people = self.recording.people
        if len(people) > MAX_ALL_PAIRS_PEOPLE:
            raise InputError(
                f"matrix is available for at most {MAX_ALL_PAIRS_PEOPLE:,} people, got "
                f"{len(people):,}. Use links, or select fewer people with Recording.select."
            )
        mean_disparity, _ = compute_segment_mean(self._get_blocks())
        return pd.DataFrame(squareform(mean_disparity), index=people, columns=people)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was read and excluded, and on why a status is undetermined."""
        behaviour = self.comparison.behaviour
        return build_notes(self.recording, behaviour, self._subcrowds, self._reasons)

    @property
    def is_large(self) -> bool:
        """Whether there are too many disparities to store, so that `pairs` is unavailable."""
        return self._disparity_count > MAX_STORED_DISPARITIES

    @property
    def is_partitioned(self) -> bool:
        """Whether the crowd is so large that it was divided into subcrowds by its positions."""
        return self.comparison.is_partitioned

    def plot(self) -> "Figure":
        """Plot the timeline of the groups and the matrix of mean disparities.

        Returns
        -------
        matplotlib.figure.Figure
            A figure with the two panels, or with only the timeline if the crowd `is_partitioned`.
        """
        from crowdbench.plots.groups import plot_groups  # matplotlib is slow to import

        return plot_groups(self)

    @property
    def _disparity_count(self) -> int:
        return len(self.comparison.time) * comb(len(self.recording.people), 2)

    @cached_property
    def _subcrowds(self) -> list[Subcrowd]:
        return self.comparison.create_subcrowds(self._get_blocks)

    @cached_property
    def _reasons(self) -> pd.Series:
        reasons = [find_undetermined_reasons(self.recording, part) for part in self._subcrowds]
        return pd.concat(reasons).reindex(self.recording.people).dropna()

    @cached_property
    def _timeline(self) -> np.ndarray:
        return merge_timelines(self._subcrowds, len(self.comparison.time))

    def _get_blocks(self) -> Iterable[np.ndarray]:
        return self.comparison.iterate_disparities() if self.is_large else [self.disparities]


def walking_groups(
    recording: Recording | str | Path,
    *,
    method: str | Callable[..., Comparison] = DEFAULT_METHOD,
    **options: Any,
) -> Groups:
    """Detect groups of people who walk together, from their accelerometers.

    Parameters
    ----------
    recording
        A `Recording`, or a path for `read_recording`.
    method
        ``"multiscale"``, ``"roggen"``, a function with the same interface, or its
        ``"module:function"``.
    **options
        The method's parameters and stages, as in ``w2=30`` or ``clustering="average"``. See
        `crowdbench.wearable.multiscale` and `crowdbench.wearable.roggen`.

    Returns
    -------
    Groups
        The groups over the whole recording and at each second, and the pairwise disparities.

    References
    ----------
    D. Roggen, M. Wirz, G. Tröster and D. Helbing, "Recognition of crowd behavior from mobile
    sensors with pattern analysis and graph clustering methods", 2011.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.walks(sizes=[3], alone=1)
    >>> cb.walking_groups(recording).overall
      person  group   status
    0     S1      0  grouped
    1     S2      0  grouped
    2     S3      0  grouped
    3     S4     -1    alone
    """
    function, parameters = METHODS.resolve_method(method, options)
    if not isinstance(recording, Recording):
        recording = read_recording(recording)
    has_radius = parameters.get("radius", True) is not None  # a custom method may fix its own
    _check_person_count(recording.people, can_partition=has_radius and "east" in recording.table)
    comparison = run_method(function, recording, parameters)
    _check_person_count(recording.people, can_partition=comparison.is_partitioned)
    if "w2" in options and not len(comparison.time):
        raise InputError(f"w2={comparison.w2:g} s exceeds the duration of {recording!r}.")
    if not recording.synthesized:  # its people share the clock of the tracks
        _check_overlap(recording.spans, comparison.w2)
    method_name = method if isinstance(method, str) else str(serialize_option(method))
    return Groups(recording, method_name, serialize_option(parameters), comparison)


def detect_behaviours(recording: Recording | str | Path) -> pd.DataFrame:
    """Detect queuing and clogging from accelerometers.

    The individual stage finds the times of short steps and waiting. The pairwise stage measures
    their delays. In the global stage, people who move one after the other are queuing, and the
    others are clogging.

    Parameters
    ----------
    recording
        A `Recording`, or a path for `read_recording`.

    Returns
    -------
    pandas.DataFrame
        ``behaviour, person, start, end, queue, position`` of each episode, on the recording's
        clock. ``position`` counts from 1 at the front of the ``queue``, and both are missing where
        there is no order. Free walking and rest have no row. A person recorded at under 6 Hz has
        the behaviour ``undetermined``.

    References
    ----------
    Roggen et al. 2011, Fig. 2 and Section 3. The paper shows these behaviours, but no detector.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.detect_behaviours(cb.simulate.queue(people=3))[["behaviour", "person", "position"]]
      behaviour person  position
    0   queuing     S1         1
    1   queuing     S2         2
    2   queuing     S3         3
    """
    if not isinstance(recording, Recording):
        recording = read_recording(recording)
    spans = recording.spans
    is_undetermined = ~(spans["rate"] >= MIN_SAMPLE_RATE_HZ)
    signals = iterate_signals(recording, rate=FRAME_RATE)
    rows = []
    for person, is_skipped, signal in zip(spans["person"], is_undetermined, signals, strict=True):
        times = signal.grid[:: GRID_RATE_HZ // FRAME_RATE]
        for episode in [] if is_skipped else find_impeded_episodes(signal):
            rows.append((person, times[episode.start], times[episode.stop - 1], episode))
    episodes = pd.DataFrame(rows, columns=["person", "start", "end", "episode"])
    episodes = episodes.sort_values("start", kind="stable", ignore_index=True)
    table = episodes.join(classify_episodes(list(episodes["episode"])), how="inner")
    table = table.sort_values(["queue", "position"], kind="stable")
    table = pd.concat([table, spans[is_undetermined].assign(behaviour="undetermined")])
    return table[BEHAVIOUR_COLUMNS].astype({"start": float, "end": float}).reset_index(drop=True)


def _check_person_count(people: pd.Index, *, can_partition: bool) -> None:
    if len(people) < 2:
        raise InputError(
            f"Group detection needs at least 2 people, and the recording has {len(people)}: "
            f"{format_truncated_list(people)}. Pass a directory with one file, directory or zip "
            "archive per person, or a table with a column 'person'."
        )
    if len(people) > MAX_ALL_PAIRS_PEOPLE and not can_partition:
        raise InputError(
            f"The recording has {len(people):,} people: {format_truncated_list(people)}. More than "
            f"{MAX_ALL_PAIRS_PEOPLE:,} need positions, in the columns 'east' and 'north', and the "
            "option radius, as in radius=30."
        )


def _check_overlap(spans: pd.DataFrame, w2: float) -> None:
    """Raise `InputError` unless each of `spans` overlaps another by `w2` seconds, or by half."""
    starts = spans["start"].to_numpy()
    ends = spans["end"].to_numpy()
    max_overlaps = np.empty(len(spans))
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        overlap_seconds = np.minimum(ends, end) - np.maximum(starts, start)
        overlap_seconds[index] = 0
        max_overlaps[index] = overlap_seconds.max()
    is_isolated = max_overlaps < np.minimum(w2, (ends - starts) / 2)
    if is_isolated.any():
        names = format_truncated_list(spans["person"][is_isolated])
        isolated_first = pd.concat([spans[is_isolated], spans[~is_isolated]])
        raise InputError(
            f"No other recording overlaps that of {names} by the window w2={w2:g} s. "
            f"{format_spans(isolated_first)} If a clock is wrong, add seconds to it with "
            "--offset NAME=SECONDS or offsets={…}."
        )
