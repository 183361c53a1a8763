"""Export of a notebook as a slide deck: one HTML file that needs no network."""

import re
from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path

import jinja2
from latex2mathml.converter import convert
from nbconvert.filters.highlight import Highlight2HTML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from crowdbench.core.errors import InputError
from crowdbench.core.paths import get_bundled_directory
from crowdbench.io.output import OutputDirectory
from crowdbench.workbench.notebooks.execution import (
    describe_failure,
    execute_notebook,
    read_notebook,
)
from crowdbench.workbench.notebooks.lab import SOLUTION_TAG

TEMPLATE_PATH = Path(__file__).with_name("slides.html")
SLIDE_START_PATTERN = r"(?m)^(?=## |\*\*To discuss)"


class _SlideRenderer(IPythonRenderer):
    """Renders formulas as MathML, which needs no script, and links to notebooks as plain text."""

    def inline_math(self, body: str) -> str:
        return convert(body)

    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if url.endswith(".ipynb") else super().link(text, url, title)


def write_slides(paths: Sequence[Path], output_directory: Path) -> Iterator[Path]:
    """Run each notebook in its own directory, write its deck, and yield the deck's path.

    Parameters
    ----------
    paths
        The notebooks. If it is empty, the bundled lessons.
    output_directory
        The directory that receives ``NAME.html`` for each ``NAME.ipynb``.
    """
    paths = paths or sorted(get_bundled_directory("notebooks").glob("lessons/*.ipynb"))
    names = [f"{path.stem}.html" for path in paths]
    for path, name in zip(paths, names, strict=True):
        read_notebook(path)  # fails before any notebook runs
        if names.count(name) > 1:
            raise InputError(f"Two notebooks are named {path.name}. Export them separately.")
    directory = OutputDirectory(output_directory)
    directory.prepare(*names)
    for path, name in zip(paths, names, strict=True):
        with chdir(path.parent):
            notebook = execute_notebook(Path(path.name), {})
        if failure := describe_failure(notebook):
            raise InputError(f"{path} failed in {failure}")
        directory.write(name, render_slides(notebook, title=path.stem))
        yield output_directory / name


def render_slides(notebook: NotebookNode, *, title: str) -> str:
    """Return the HTML deck of an executed `notebook`, with `title` as the name of the page."""
    environment = jinja2.Environment(autoescape=True)
    environment.filters["markdown"] = MarkdownWithMath(_SlideRenderer(escape=False)).render
    environment.filters["highlight"] = Highlight2HTML(pygments_lexer="ipython3")
    return environment.from_string(TEMPLATE_PATH.read_text("utf-8")).render(
        title=title,
        slides=_split_slides(notebook),
        code_style=HtmlFormatter().get_style_defs(".highlight"),
    )


def _split_slides(notebook: NotebookNode) -> list[list[NotebookNode]]:
    """Group the parts of `notebook`. A slide ends before a text, and after its first figure."""
    slides: list[list[NotebookNode]] = []
    for part in _iterate_parts(notebook):
        is_text = part.cell_type == "markdown" and SOLUTION_TAG not in part.metadata.get("tags", [])
        if is_text or not slides or (part.get("outputs") and any(map(_has_figure, slides[-1]))):
            slides.append([])
        slides[-1].append(part)
    return slides


def _iterate_parts(notebook: NotebookNode) -> Iterator[NotebookNode]:
    """Yield the cells, with text split at `SLIDE_START_PATTERN`, and code between its figures."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            sections = filter(str.strip, re.split(SLIDE_START_PATTERN, cell.source))
            yield from (NotebookNode(cell, source=section) for section in sections)
        elif cell.cell_type == "code":
            figures = [o for o in cell.outputs if "image/png" in o.get("data", {})]
            first_outputs = [output for output in cell.outputs if output not in figures[1:]]
            yield NotebookNode(cell, outputs=first_outputs)
            yield from (NotebookNode(cell, outputs=[figure]) for figure in figures[1:])


def _has_figure(cell: NotebookNode) -> bool:
    return any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))
