"""The figure of a collectiveness result."""

import numpy as np
from matplotlib.figure import Figure

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_value
from crowdbench.plots.protocols import CollectivenessLike
from crowdbench.plots.style import COLOURS, get_provenance, panels, stamp
from crowdbench.plots.text import literal
from crowdbench.plots.tracks import arrows, scene
from crowdbench.video.clip import Clip

MIN_FRAMES_WITHOUT_MARKERS = 30  # chosen; a shorter curve also marks each frame


def plot_collectiveness(result: CollectivenessLike, *, frame: int | None = None) -> Figure:
    """Return a figure of the score of `result` over time, and of the individuals in `frame`.

    The default `frame` is the middle one. Without a score, the figure states the reason.
    """
    frame = validate_value("frame", frame, int | None)
    tracks = result.tracks
    frames = result.frames
    figure, (time_ax, frame_ax) = panels(1, 2, size=(5.2, 3.8))
    time_ax.set(xlabel="Time (s)" if tracks.fps else "Frame", ylabel="Collectiveness Φ")
    stamp(figure, get_provenance(tracks.simulated), tracks.video.name if tracks.video else "")
    if frames.empty:
        time_ax.set_title(str(result.reason), wrap=True)
        frame_ax.set_axis_off()
        return figure
    if frame is None:
        frame = _select_middle_frame(result)
    if frame not in frames["frame"].array:
        raise InputError(f"Frame {frame} has no score. The scored frames are in result.frames.")

    marker = "." if len(frames) < MIN_FRAMES_WITHOUT_MARKERS else ""
    times = frames["frame"]
    if tracks.fps:
        times = (times - tracks.table["frame"].min()) / tracks.fps
    time = times[frames["frame"] == frame].iloc[0]
    time_ax.plot(times, frames["collectiveness"], color=COLOURS[0], marker=marker)
    time_ax.plot([time, time], [0, 1], color="black", linestyle=":", linewidth=1)
    time_ax.set_title(literal(f"{result.method}: {result.score:.3f}"))

    points = result.points
    scene(frame_ax, tracks, frame, fade=0.45)
    quiver = arrows(frame_ax, points[points["frame"] == frame])
    frame_ax.set_title(f"Frame {frame}")
    figure.colorbar(quiver, label="Individual collectiveness φ", shrink=0.8)
    return figure


def _select_middle_frame(result: CollectivenessLike) -> int:
    """Return the middle scored frame within the video, which can be shorter than the tracks."""
    video = result.tracks.video
    video_length = Clip(video).frame_count if video else None
    frame_numbers = result.frames["frame"]
    available_count = (frame_numbers <= (video_length or np.inf)).sum()
    return int(frame_numbers.iloc[available_count // 2])
