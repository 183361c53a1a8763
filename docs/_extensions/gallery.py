"""Sphinx extension that writes ``gallery/``: the course's notebooks, run on simulated data.

The setting ``gallery_runs`` names a directory of executed notebooks, which are then not run again.
"""

import logging
import shutil
import tempfile
from base64 import b64decode
from contextlib import chdir
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.display import status_iterator

from crowdbench.core import get_bundled_directory
from crowdbench.workbench.notebooks.execution import (
    describe_failure,
    execute_notebook,
    read_notebook,
)

TITLE_BY_DIRECTORY = {"lessons": "Lessons", "explorers": "Explorers", "own-data": "Your own data"}
REAL_DATA_TAG = "real-data"  # the data sets' licences do not allow us to publish these outputs
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
INTRODUCTION = """# Gallery

These are the notebooks of [the course](../teaching.md), run on simulated data, with each control at
its default. For the sliders, and for the parts on real data, run `crowdbench lab`.
"""


def setup(app: Sphinx) -> None:
    """Register the extension with `app`."""
    logging.getLogger("papermill").setLevel(logging.WARNING)
    app.add_config_value("gallery_runs", "", "env")
    app.connect("builder-inited", write_gallery)


def write_gallery(app: Sphinx) -> None:
    """Write a page and a thumbnail for each notebook, and their index."""
    notebook_directory = get_bundled_directory("notebooks")
    gallery_directory = app.srcdir / "gallery"
    shutil.rmtree(gallery_directory, ignore_errors=True)
    lines = [INTRODUCTION]
    for directory_name, section_title in TITLE_BY_DIRECTORY.items():
        (gallery_directory / directory_name).mkdir(parents=True)
        lines += [f"## {section_title}", "", ":::{container} gallery"]
        paths = sorted(notebook_directory.glob(f"{directory_name}/*.ipynb"))
        for path in status_iterator(paths, "running notebooks... ", length=len(paths)):
            name = f"{directory_name}/{path.stem}"
            if app.config.gallery_runs:
                executed_notebook = read_notebook(Path(app.config.gallery_runs, f"{name}.ipynb"))
            else:
                executed_notebook = _run_without_real_data(path)
            page = _build_page(read_notebook(path), executed_notebook)
            nbformat.write(page, gallery_directory / f"{name}.ipynb")
            (gallery_directory / f"{name}.png").write_bytes(_select_thumbnail(page))
            title = page.cells[0].source.partition("\n")[0].removeprefix("# ")
            lines += [f"[![]({name}.png){title}]({name}.ipynb)", ""]
        lines += [":::", "", "```{toctree}", ":hidden:", ":glob:", f"{directory_name}/*", "```"]
    (gallery_directory / "index.md").write_text("\n".join(lines), "utf-8")


def _run_without_real_data(path: Path) -> NotebookNode:
    notebook = read_notebook(path)
    notebook.cells = [cell for cell in notebook.cells if not _uses_real_data(cell)]
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        nbformat.write(notebook, path.name)
        executed_notebook = execute_notebook(Path(path.name), {})
    if failure := describe_failure(executed_notebook):
        raise ExtensionError(f"{path} failed in {failure}")
    return executed_notebook


def _build_page(notebook: NotebookNode, executed_notebook: NotebookNode) -> NotebookNode:
    """Return `notebook` with the static outputs of `executed_notebook`, except on real data."""
    executed_cells = {cell.id: cell for cell in executed_notebook.cells}
    notebook.metadata.language_info["pygments_lexer"] = "ipython3"
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        if _uses_real_data(cell):
            message = "Run this notebook yourself to see the result on real data."
            cell.outputs = [nbformat.v4.new_output("stream", text=message)]
        else:
            outputs = executed_cells[cell.id].outputs
            cell.outputs = [o for o in outputs if WIDGET_MIME_TYPE not in o.get("data", {})]
        if cell.metadata.get("jupyter", {}).get("source_hidden"):
            cell.metadata["tags"] = ["hide-input"]
    return notebook


def _select_thumbnail(notebook: NotebookNode) -> bytes:
    """Return the largest PNG among the outputs of `notebook`, which is its most detailed figure."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return b64decode(max((o.get("data", {}).get("image/png", "") for o in outputs), key=len))


def _uses_real_data(cell: NotebookNode) -> bool:
    return REAL_DATA_TAG in cell.metadata.get("tags", [])
