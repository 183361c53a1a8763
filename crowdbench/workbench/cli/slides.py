"""``crowdbench slides``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdbench.workbench.cli.common import print_message


def export_slides(
    notebooks: Annotated[
        list[Path] | None, Argument(help="Notebook files. Default: the bundled lessons.")
    ] = None,
    out: Annotated[Path, Option(help="The directory for the slides.")] = Path("slides"),
) -> None:
    """Run notebooks, write each as an HTML slide deck that works offline, and print its path."""
    from crowdbench.workbench.notebooks.slides import write_slides

    for path in write_slides(notebooks or [], out):
        print_message(path, is_result=True)
