"""``crowdbench track-groups``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crowdbench.core.imports import accelerate_imports
from crowdbench.workbench.cli import common


def find_track_groups(
    file: Annotated[Path, Argument(help="A track file, with one track for each person.")],
    method: Annotated[str, Option(help="learnt, proximity or module:function.")] = "learnt",
    parameters: common.Parameters = None,
    unit: Annotated[str | None, Option(help="m, cm or mm, if the file does not state it.")] = None,
    fps: common.Fps = None,
    homography: Annotated[
        str | None, Option(help="For pixels: a file that maps them to metres on the ground.")
    ] = None,
    columns: common.Columns = None,
    start: common.Start = None,
    end: common.End = None,
    time_unit: common.TimeUnit = None,
    time_format: common.TimeFormat = None,
    image_size: common.ImageSize = None,
    first_frame: common.FirstFrame = None,
) -> None:
    """Find who walks with whom, from trajectories. Prints CSV; -1 means no group."""
    with accelerate_imports():
        from crowdbench import read_tracks, track_groups

    read_options: dict[str, Any] = {
        "columns": common.parse_assignments(columns),
        "fps": fps,
        "unit": unit,
        "homography": homography,
        "start": start,
        "end": end,
        "time_unit": time_unit,
        "time_format": time_format,
        "image_size": image_size,
        "first_frame": first_frame,
    }
    tracks = read_tracks(file, **read_options)
    groups = track_groups(tracks, method=method, **common.parse_method_options(parameters))
    common.print_message(f"{file}: {' '.join(tracks.notes)} {tracks.format_summary()}.")
    undetermined_count = (groups["status"] == "undetermined").sum()
    if undetermined_count:
        common.print_message(
            f"{undetermined_count} of {len(groups)} people are undetermined: the crowd around them "
            "is so dense that most strangers would be linked too."
        )
    common.print_table(groups)
