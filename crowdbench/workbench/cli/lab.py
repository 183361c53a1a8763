"""``crowdbench lab``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdbench.workbench.cli.common import print_message


def open_lab(
    directory: Annotated[
        Path, Argument(metavar="[DIR]", help="The directory for your copies.")
    ] = Path("crowdbench-lab"),
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: JupyterLab's own, 8888.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    copy_only: Annotated[bool, Option("--copy-only", help="Do not start JupyterLab.")] = False,
    student: Annotated[bool, Option("--student", help="Omit the exercises' solutions.")] = False,
) -> None:
    """Copy the notebooks to a directory, overwriting none, and open JupyterLab."""
    from crowdbench.workbench.notebooks.lab import copy_examples, launch_jupyterlab

    is_copied_by_path = copy_examples(directory, student=student)
    copied_count = sum(is_copied_by_path.values())
    kept_count = len(is_copied_by_path) - copied_count
    print_message(
        f"Copied {copied_count} files to {directory}, and kept {kept_count} that were there."
    )
    if not copy_only:
        print_message("Opening start.ipynb. Press Ctrl-C twice to stop JupyterLab.")
        launch_jupyterlab(directory, port=port, browser=not no_browser)
