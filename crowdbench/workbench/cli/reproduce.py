"""``crowdbench reproduce``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crowdbench.core.imports import accelerate_imports
from crowdbench.workbench.cli.common import parse_assignments, print_error, print_message


def reproduce_papers(
    names: Annotated[
        list[str] | None,
        Argument(help="Notebooks or figures (li2016-fig05), or a paper (li2016). Default: all."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Run at the papers' full size.")] = False,
    parameters: Annotated[
        list[str] | None,
        Option("--parameter", "-p", metavar="KEY=VALUE", help="Set a notebook parameter."),
    ] = None,
    out: Annotated[Path, Option(help="The report's directory.")] = Path("results"),
    jobs: Annotated[
        int | None, Option(min=1, help="Concurrent notebooks. Default: one for each core.")
    ] = None,
) -> None:
    """Run the paper notebooks, write the report, and print the claims as CSV."""
    with accelerate_imports():
        from crowdbench.workbench.notebooks.runner import run_notebooks

    failures = run_notebooks(
        names or (),
        parameters=parse_assignments(parameters),
        full=full,
        out=out,
        jobs=jobs or -1,
        progress=True,
    )
    typer.echo((out / "claims.csv").read_text("utf-8"), nl=False)
    print_message(f"The report is {out / 'index.html'}")
    for name, error_message in failures.items():
        print_error(f"{name} failed in {error_message}")
    raise typer.Exit(1 if failures else 0)
