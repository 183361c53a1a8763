"""The run times of CT, the persistent method, the renderer and the overlay."""

from functools import partial

import crowdbench as cb
from crowdbench.plots.overlay import write_overlay
from tests.benchmarks.timing import make_command, measure_growth, measure_time, register_case

POINTS_PER_PERSON = 6
# The point count and frame count of a small input, and of one ten times as large.
SCALING_INPUTS = {
    "3,000 to 30,000 points": [(3000, 20), (30_000, 20)],
    "100 to 1,000 frames": [(300, 100), (300, 1000)],
}


def simulate_close_up(point_count, frame_count):
    """Return the worst case for a method: each person is a small, coherent cluster of points."""
    person_count = point_count // POINTS_PER_PERSON
    return cb.simulate.ideal_crowd(
        people=person_count, points=POINTS_PER_PERSON, frames=frame_count, seed=77
    )


def render_video(path, frame_count):
    return cb.simulate.render_clip(path, frames=frame_count, people=200, strays=0.3, seed=77).video


def make_scoring_run(tracks, method):
    return partial(cb.collectiveness, tracks, method=method)


@register_case
def time_ct_and_persistent(directory):
    frame_count = 100
    path = render_video(directory / "clip.mp4", frame_count)
    tracks = cb.track_video(path)
    description = f"{len(tracks.table) // frame_count} points, {frame_count} frames"
    for method in ("persistent", "ct"):
        yield measure_time(
            f"`{method}` from a clip's tracks", description, make_scoring_run(tracks, method)
        )
        yield measure_time(
            f"`crowdbench measure --method {method}`",
            f"480x360, {frame_count} frames",
            make_command("measure", path, "--method", method),
        )
        for label, shapes in SCALING_INPUTS.items():
            runs = [make_scoring_run(simulate_close_up(*shape), method) for shape in shapes]
            yield measure_growth(f"`{method}`", label, *runs, repeats=2)


@register_case
def time_renderer_and_overlay(directory):
    paths = {frame_count: directory / f"{frame_count}.mp4" for frame_count in (30, 300)}
    description = "30 to 300 frames of 480x360"
    render_runs = [partial(render_video, path, frame_count) for frame_count, path in paths.items()]
    yield measure_growth("`render_clip`", description, *render_runs, repeats=2)
    overlay_runs = [
        partial(write_overlay, cb.collectiveness(path), directory / "overlay.webm")
        for path in paths.values()
    ]
    yield measure_growth("the overlay", description, *overlay_runs, repeats=2)
    measure_run = make_command("measure", paths[300], "--out", directory / "out")
    yield measure_time("`crowdbench measure --out`", "480x360, 300 frames", measure_run, repeats=1)
