"""``crowdbench groups``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import crowdbench as cb
from crowdbench.core.imports import accelerate_imports
from crowdbench.workbench.cli import common


def find_walking_groups(
    inputs: Annotated[
        list[Path],
        Argument(
            metavar="INPUT...",
            help="A directory with a file, directory or zip for each person, or one long table.",
        ),
    ],
    method: Annotated[
        str | None, Option(help="multiscale (the default), roggen or module:function.")
    ] = None,
    parameters: common.Parameters = None,
    out: Annotated[
        Path | None, Option(help="Write the timeline, the disparities and a plot here.")
    ] = None,
    start: common.Start = None,
    end: common.End = None,
    columns: common.Columns = None,
    unit: Annotated[str | None, Option(help="Of acceleration: m/s2, g or mg.")] = None,
    gyro_unit: Annotated[str | None, Option(help="Of the gyroscope: rad/s or deg/s.")] = None,
    time_unit: Annotated[str | None, Option(help="s, ms, us or ns.")] = None,
    time_format: common.TimeFormat = None,
    rate: Annotated[float | None, Option(help="In Hz, for files without times.")] = None,
    timezone: Annotated[str | None, Option(help="Of local times: Europe/Zurich.")] = None,
    offset: Annotated[
        list[str] | None, Option(metavar="NAME=SECONDS", help="Add to a person's clock.")
    ] = None,
    align_starts: Annotated[
        bool, Option("--align-starts", help="All recordings started at the same moment.")
    ] = False,
) -> None:
    """Find who walks with whom from accelerometers. Prints CSV; -1 means no group."""
    with accelerate_imports():
        from crowdbench.io.output import OutputDirectory
        from crowdbench.wearable.methods import DEFAULT_METHOD, METHODS
        from crowdbench.workbench.group_output import GROUP_FILES, format_episodes, save_groups

    method = method or DEFAULT_METHOD
    options = common.parse_method_options(parameters)
    METHODS.resolve_method(method, options)  # fail before the files are read
    if out:
        OutputDirectory(out).prepare(*GROUP_FILES)
    read_options: dict[str, Any] = {
        "columns": common.parse_assignments(columns),
        "unit": unit,
        "gyro_unit": gyro_unit,
        "time_unit": time_unit,
        "time_format": time_format,
        "rate": rate,
        "timezone": timezone,
        "offsets": common.parse_assignments(offset),
        "align_starts": align_starts,
        "start": start,
        "end": end,
    }
    groups = cb.walking_groups(cb.read_recording(inputs, **read_options), method=method, **options)
    if out:
        save_groups(groups, out, inputs, read_options)
        if groups.is_large:
            common.print_message("pairs.csv is omitted: there are too many disparities.")
    for note in [*groups.notes, *format_episodes(groups)]:
        common.print_message(note)
    common.print_table(groups.overall)
