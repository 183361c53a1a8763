"""``crowdbench benchmark``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crowdbench.core.imports import accelerate_imports
from crowdbench.workbench.cli import common

TASKS_HELP = "rated-clips, pixels, regimes, camera, track-groups or walking-groups. Default: all."
METHOD_HELP = "A built-in name or module:function. Repeat it for several. Default: all built in."


def benchmark_methods(
    tasks: Annotated[list[str] | None, Argument(metavar="[TASK]...", help=TASKS_HELP)] = None,
    methods: Annotated[list[str] | None, Option("--method", help=METHOD_HELP)] = None,
    out: Annotated[
        Path | None, Option(help="A directory for the summary, the runs and the leaderboard.")
    ] = None,
    jobs: Annotated[int, Option(help="Processes; -1 is one for each core.")] = 1,
    scheduler: common.Scheduler = None,
    timeout: common.Timeout = None,
) -> None:
    """Score methods on real labelled data, and print the figures with their intervals as CSV."""
    with accelerate_imports():
        from crowdbench import run_benchmark

    benchmark = run_benchmark(
        tasks or [],
        methods=methods or [],
        out=out,
        jobs=jobs,
        scheduler=scheduler,
        timeout=timeout,
        progress=True,
    )
    common.print_table(benchmark.summary, float_format="%.6g")
    if out:
        common.print_message(f"The results are in {out}")
    common.print_failures(benchmark.failures)
    raise typer.Exit(1 if len(benchmark.failures) else 0)
