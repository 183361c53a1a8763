"""The description of a crowd: the entry point and its result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.options import Positive, validate_value
from crowdbench.core.tracks import METRES_PER_UNIT, NO_SCORE_PREFIX, Tracks
from crowdbench.io.transforms import Region
from crowdbench.motion.agreement import add_agreement
from crowdbench.motion.api.measurement import (
    DESCRIPTION_FILES,
    Collectiveness,
    collectiveness,
    save_result,
)
from crowdbench.motion.patterns import (
    UNDETERMINED,
    add_states,
    has_pedestrian_scale,
    iterate_patterns,
)
from crowdbench.motion.regions import average_in_cells, average_in_regions, build_point_table
from crowdbench.motion.segments import (
    build_segments,
    compute_weighted_mean,
    compute_weighted_quantile,
    create_clock,
)
from crowdbench.motion.sentence import compute_pattern_shares, format_sentence
from crowdbench.motion.timeline import (
    FLOW_COLUMNS,
    TIMELINE_COLUMNS,
    build_flow_table,
    build_timeline,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REGION_COLUMNS = ["region", "frame", "time", "count", "density", "collectiveness", "speed"]
SPARSE_REASON = "fewer than five individuals are seen to move within 30 s."
NO_VELOCITY_REASON = "no individual has positions in two consecutive frames."
NO_SCALE_NOTE = (
    "Without a pedestrian's scale in metres and seconds, congestion is recognised only beside "
    "individuals who move freely."
)
VIDEO_NOTE = "Sizes, counts and densities from a video are rough, and omit those who stand still."


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """The result of `describe_crowd`. Its quantities are in `units`.

    Parameters
    ----------
    result
        The collectiveness of the same tracks.
    timeline
        ``time, pattern, collectiveness, speed, density, end, count, flow_agreement`` of each slot
        of 2 s in which somebody is tracked. Times count from the first frame of the tracks.
    flows
        ``flow, start, end, size, direction, speed`` of each lasting flow. ``size`` is its mean
        number of individuals. ``direction`` is in degrees from +x towards +y, or NaN for a loop.
    notes
        Sentences on what was read, and on what could not be determined.
    """

    result: Collectiveness
    timeline: pd.DataFrame
    flows: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def pattern(self) -> str:
        """The pattern of `timeline` that holds for the most individuals x seconds.

        It is ``one_way``, ``counterflow``, ``crossing``, ``circulation``, ``congested``,
        ``disordered``, ``stationary``, or ``undetermined`` for a `reason`.
        """
        if self.timeline.empty:
            return UNDETERMINED
        return str(compute_pattern_shares(self.timeline).index[0])

    @property
    def reason(self) -> str | None:
        """Why `pattern` is undetermined, or None if it is not."""
        if self.pattern != UNDETERMINED:
            return None
        if not self.timeline.empty:
            return SPARSE_REASON
        return (self.result.reason or NO_VELOCITY_REASON).removeprefix(NO_SCORE_PREFIX)

    @property
    def flow_agreement(self) -> float:
        """The mean cosine with others who pass the same position: 0 by chance, and at most 1."""
        return compute_weighted_mean(self.timeline["flow_agreement"], self._slot_weights)

    @property
    def speed(self) -> float:
        """The mean speed of an individual."""
        return compute_weighted_mean(self.timeline["speed"], self._slot_weights)

    @property
    def density(self) -> float:
        """The median density around an individual, per m², or NaN without a unit of length."""
        return compute_weighted_quantile(self.timeline["density"], self._slot_weights, 0.5)

    @property
    def units(self) -> dict[str, str]:
        """The units of ``length``, ``time`` and ``speed``: metres and seconds where known."""
        tracks = self.result.tracks
        length = "m" if tracks.unit in METRES_PER_UNIT else tracks.unit or "units"
        time = "s" if tracks.fps else "frame"
        return {"length": length, "time": time, "speed": f"{length}/{time}"}

    @property
    def summary(self) -> str:
        """One sentence."""
        if self.reason:
            return f"The pattern is undetermined: {self.reason}"
        return format_sentence(self.pattern, self._values, self.timeline, self.units)

    @property
    def overview(self) -> dict[str, Any]:
        """The columns that ``crowdbench describe`` prints after ``input``."""
        low, high = self.result.confidence_interval
        return {
            "pattern": self.pattern,
            "collectiveness": self.result.score,
            "low": low,
            "high": high,
            "flow_agreement": self.flow_agreement,
            "flows": len(self.flows),
            "speed": self.speed,
            "speed_unit": self.units["speed"],
            "density": self.density,
            "summary": self.summary,
        }

    def compute_map(self, *, cell_size: float | None = None) -> pd.DataFrame:
        """Average the collectiveness and the velocity over time in each cell of a square grid.

        Parameters
        ----------
        cell_size
            A cell's side, in ``units["length"]``. The default is 1/20 of the scene's longer side.

        Returns
        -------
        pandas.DataFrame
            ``x, y, collectiveness, vx, vy, speed, count, cell_size`` of each cell that somebody
            enters. ``x, y`` is its centre, and ``count`` its mean number of individuals.
        """
        cell_size = validate_value("cell_size", cell_size, Positive | None)
        return average_in_cells(self._points, cell_size)

    def measure_regions(self, regions: Mapping[str, Any]) -> pd.DataFrame:
        """Measure each region in each frame. The table joins to PedPy's results on ``frame``.

        Parameters
        ----------
        regions
            By name, a rectangle ``(x0, y0, x1, y1)``, the vertices of a polygon, or PedPy's
            ``MeasurementArea``. Coordinates are in ``units["length"]``.

        Returns
        -------
        pandas.DataFrame
            ``region, frame, time, count, density, collectiveness, speed``. ``density`` is the count
            per m², or NaN without a unit of length. The means of an empty region are NaN.
        """
        if not (isinstance(regions, Mapping) and regions):
            raise InputError(f"regions must map names to polygons, got {regions!r}.")
        polygons = {
            name: validate_value(f"regions[{name!r}]", _get_vertices(region), Region)
            for name, region in regions.items()
        }
        table = average_in_regions(self._points, polygons)
        table["time"] = (table["frame"] - table["frame"].min()) / (self.result.tracks.fps or 1)
        if self.units["length"] != "m":
            table["density"] = np.nan
        return table[REGION_COLUMNS]

    def plot(self, *, cell_size: float | None = None) -> "Figure":
        """Plot the map, and the pattern, collectiveness, speed and density over time.

        Parameters
        ----------
        cell_size
            See `compute_map`.

        Returns
        -------
        matplotlib.figure.Figure
            The panels, under the `summary`.
        """
        from crowdbench.plots.description import plot_description  # matplotlib is slow to import

        return plot_description(self, cell_size=cell_size)

    def save(self, out: str | Path, *, overlay: bool = True) -> None:
        """Write the files of `Collectiveness.save`, the tables and the plot to a directory.

        Parameters
        ----------
        out
            The directory. If it holds the result of another input, `InputError` is raised.
        overlay
            Whether to write the overlay video, which takes most of the time.
        """
        tables = [pd.DataFrame([self.overview]), self.timeline, self.flows, self.compute_map()]
        contents = dict(zip(DESCRIPTION_FILES, [*tables, self.plot()], strict=True))
        save_result(self.result, out, contents, overlay=overlay)

    def _repr_html_(self) -> str:
        from crowdbench.plots.display import render_description_html

        return render_description_html(self)

    def __repr__(self) -> str:
        return f"Description({self.pattern}: {self.summary})"

    @property
    def _values(self) -> dict[str, float]:
        names = ("speed", "density", "flow_agreement")
        return {name: getattr(self, name) for name in names} | {"collectiveness": self.result.score}

    @property
    def _slot_weights(self) -> pd.Series:
        return self.timeline["count"] * (self.timeline["end"] - self.timeline["time"])

    @cached_property
    def _points(self) -> pd.DataFrame:
        return build_point_table(self.result.tracks, self.result.points)


def describe_crowd(crowd: Tracks | Collectiveness | str | Path) -> Description:
    """Describe a crowd: its pattern over time, its lasting flows, its speed and its density.

    Parameters
    ----------
    crowd
        Tracks, the path of a video, a directory of frames or a track file, or a result of
        `collectiveness`, whose method affects only the collectiveness that is reported.

    Returns
    -------
    Description
        The pattern, the tables and a sentence.

    Examples
    --------
    >>> import crowdbench as cb
    >>> description = cb.describe_crowd(cb.simulate.ideal_crowd("counterflow", frames=10))
    >>> description.pattern, len(description.flows), round(description.speed, 1)
    ('counterflow', 2, 1.3)
    """
    result = crowd if isinstance(crowd, Collectiveness) else collectiveness(crowd)
    tracks = result.tracks
    is_video = "individual_fraction" in tracks.table
    if tracks.table.empty or (is_video and result.reason):
        return _create_empty_description(result)
    clock = create_clock(tracks)
    segments = build_segments(tracks, clock)
    if segments.empty:
        return _create_empty_description(result)

    is_metric = has_pedestrian_scale(tracks, segments)
    segments = add_agreement(add_states(segments, tracks, clock))
    is_image = tracks.unit == "px"
    patterns = list(iterate_patterns(segments, clock, is_metric=is_metric, is_image=is_image))
    timeline = build_timeline(patterns, result.frames, clock)
    flows = build_flow_table(patterns, clock)
    if tracks.unit not in METRES_PER_UNIT:
        timeline["density"] = np.nan
    if tracks.fps is None:  # the clock's rate is assumed, so its seconds are converted to frames
        timeline[["time", "end"]] *= clock.fps
        flows[["start", "end"]] *= clock.fps
        timeline["speed"] /= clock.fps
        flows["speed"] /= clock.fps
    notes = [*result.notes, *[NO_SCALE_NOTE] * (not is_metric), *[VIDEO_NOTE] * is_video]
    return Description(result, timeline, flows, tuple(notes))


def _create_empty_description(result: Collectiveness) -> Description:
    timeline = pd.DataFrame(columns=TIMELINE_COLUMNS, dtype=float)
    return Description(
        result, timeline, pd.DataFrame(columns=FLOW_COLUMNS, dtype=float), result.notes
    )


def _get_vertices(region: Any) -> Any:
    """Return the vertices of PedPy's or Shapely's polygon, and any other `region` unchanged."""
    polygon = getattr(region, "polygon", region)
    if hasattr(polygon, "exterior"):
        return list(polygon.exterior.coords)
    return () if region is None else region
