"""``crowdbench run`` and ``crowdbench cache``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crowdbench.core.imports import accelerate_imports
from crowdbench.core.paths import get_bundled_directory
from crowdbench.workbench.cli import common

cache_app = typer.Typer(help="Inspect or clear the cache of results.", no_args_is_help=True)


def run_sweep(
    experiment: Annotated[Path, Argument(help="A YAML file, or a bundled experiment's name.")],
    out: Annotated[Path | None, Option(help="The directory. Default: results/NAME.")] = None,
    jobs: Annotated[int, Option(help="Processes; -1 is one for each core.")] = 1,
    scheduler: common.Scheduler = None,
    timeout: common.Timeout = None,
) -> None:
    """Run a sweep, write its tables, plots and report, and print its summary as CSV."""
    with accelerate_imports():
        from crowdbench import run_experiment

    bundled_path = get_bundled_directory("experiments") / f"{experiment.stem}.yaml"
    may_be_bundled = not experiment.exists() and experiment.parent.name in ("", "experiments")
    if may_be_bundled and bundled_path.exists():
        experiment = bundled_path
    out = out or Path("results") / experiment.stem
    sweep = run_experiment(
        experiment, out=out, jobs=jobs, scheduler=scheduler, timeout=timeout, progress=True
    )
    common.print_table(sweep.summary, float_format="%.6g")
    common.print_message(sweep.caption)
    common.print_message(
        f"Computed {sweep.computed} of {len(sweep.runs)} runs. The results are in {out}"
    )
    common.print_failures(sweep.failures)
    raise typer.Exit(1 if len(sweep.failures) else 0)


@cache_app.command("list")
def list_entries() -> None:
    """Print the size and the directory of each kind of entry as CSV."""
    from crowdbench.io.cache import list_cache_contents

    common.print_table(list_cache_contents())


@cache_app.command("clear")
def clear_entries(
    kinds: Annotated[list[str] | None, Argument(help="Kinds of entry. Default: all.")] = None,
) -> None:
    """Delete computed entries. Downloaded data sets are kept."""
    from crowdbench.io.cache import clear_cache

    clear_cache(*kinds or [])
