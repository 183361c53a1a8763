"""The options and the output that ``crowdbench measure`` and ``crowdbench describe`` share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from crowdbench.core.imports import accelerate_imports
from crowdbench.workbench.cli import common

RowFormatter = Callable[[Any], dict[str, Any]]


def create_command(task_name: str, format_row: RowFormatter, help_text: str) -> Callable[..., None]:
    """Return a command that runs the task class `task_name` of `batch` on each of its inputs.

    `format_row` converts a task's row to the columns that follow ``input``.
    """

    def run_command(
        inputs: Annotated[
            list[Path],
            Argument(
                metavar="INPUT",
                help="Videos, directories of frames, track files, or directories of those.",
            ),
        ],
        method: Annotated[
            str | None,
            Option(help="persistent (the default), rts, mcc, ct, order or module:function."),
        ] = None,
        parameters: common.Parameters = None,
        out: Annotated[
            Path | None, Option(help="Write tables, a plot and an overlay video here.")
        ] = None,
        no_overlay: Annotated[
            bool, Option("--no-overlay", help="Omit the overlay video, the slowest part of --out.")
        ] = False,
        start: common.Start = None,
        end: common.End = None,
        region: Annotated[str | None, Option(help="x0,y0,x1,y1, or a polygon's corners.")] = None,
        homography: Annotated[
            str | None,
            Option(help="A file with a 3x3 matrix, or rows of x, y, ground x, ground y."),
        ] = None,
        fps: common.Fps = None,
        unit: Annotated[str | None, Option(help="A track file's unit: m, cm, mm or px.")] = None,
        columns: common.Columns = None,
        video: Annotated[Path | None, Option(help="The clip that a track file belongs to.")] = None,
        time_unit: common.TimeUnit = None,
        time_format: common.TimeFormat = None,
        image_size: common.ImageSize = None,
        first_frame: common.FirstFrame = None,
        whole_pixels: Annotated[
            bool, Option("--whole-pixels", help="Track as the gKLT authors do.")
        ] = False,
        fixed_camera: Annotated[
            bool, Option("--fixed-camera", help="Do not remove camera motion.")
        ] = False,
        simulated: Annotated[
            bool, Option("--simulated", help="Label the figures as simulated.")
        ] = False,
        jobs: Annotated[int, Option(help="Processes; -1 is one for each core.")] = -1,
        scheduler: common.Scheduler = None,
        timeout: common.Timeout = None,
    ) -> None:
        with accelerate_imports():
            from crowdbench.motion.methods import DEFAULT_METHOD
            from crowdbench.workbench import batch
            from crowdbench.workbench.executor import Executor

        read_options = {
            "start": start,
            "end": end,
            "region": region,
            "homography": homography,
            "fps": fps,
            "unit": unit,
            "columns": common.parse_assignments(columns) or None,
            "video": video,
            "time_unit": time_unit,
            "time_format": time_format,
            "image_size": image_size,
            "first_frame": first_frame,
            "whole_pixels": whole_pixels or None,
            "fixed_camera": fixed_camera or None,
        }
        rows = batch.iterate_measurements(
            inputs,
            method=method or DEFAULT_METHOD,
            options=common.parse_method_options(parameters),
            read_options={name: value for name, value in read_options.items() if value is not None},
            simulated=simulated,
            out=out,
            overlay=not no_overlay,
            executor=Executor(jobs, scheduler, timeout),
            progress=True,
            task_type=getattr(batch, task_name),
        )
        _print_rows(rows, format_row)

    run_command.__doc__ = help_text
    return run_command


def _print_rows(rows: Iterable[Any], format_row: RowFormatter) -> None:
    """Print each of `rows` as it arrives, and exit with status 1 if any has an error."""
    import pandas as pd

    has_failed = False
    is_first_row = True
    for row in rows:
        if row.error:
            has_failed = True
            common.print_error(row.error)
            continue
        common.print_message(f"{row.input}: {row.notes}")
        columns = {"input": typer.format_filename(row.input)} | format_row(row)
        for name, value in columns.items():
            if isinstance(value, float):
                columns[name] = f"{value:.6f}".replace("nan", "NaN")
        common.print_table(pd.DataFrame([columns]), header=is_first_row)
        is_first_row = False
    raise typer.Exit(1 if has_failed else 0)
