"""``crowdbench slides``, and its decks in a browser."""

from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell
from playwright.sync_api import expect

from crowdbench.workbench.notebooks.slides import render_slides
from tests.teach.course import (
    LESSONS,
    get_cell_outputs,
    load_or_run_notebook,
    make_notebook,
    read_notebook,
)


def test_slides_command_notebook_runs_in_its_directory_and_output_stays_text(command):
    Path("course").mkdir()
    Path("course/note.txt").write_text("<b>bold</b>")
    notebook = make_notebook("print(open('note.txt').read())")
    notebook.cells.insert(0, new_markdown_cell("# Mine\n\n$x^2$\n\n## Second"))
    nbformat.write(notebook, "course/mine.ipynb")
    process = command("slides", "course/mine.ipynb")
    assert Path(process.stdout.strip()) == Path("slides/mine.html")
    html = Path("slides/mine.html").read_text("utf-8")
    assert html.count("<section>") == 2
    assert "<msup>" in html
    assert "&lt;b&gt;bold&lt;/b&gt;" in html


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["mine.ipynb"], "mine.ipynb failed in cell [1] (1 / 0): ZeroDivisionError"),
        (["mine.ipynb", "missing.ipynb"], "missing.ipynb: No such file"),
        (["mine.ipynb", "mine.ipynb"], "Two notebooks are named"),
    ],
)
def test_slides_command_invalid_notebook_writes_no_deck(command, names, message):
    nbformat.write(make_notebook("1 / 0"), "mine.ipynb")
    process = command("slides", *names)
    assert process.returncode == 1
    assert message in process.stderr
    assert not list(Path().glob("slides/*.html"))


def test_render_slides_lessons_have_every_figure_and_need_no_network(
    executed_directory, page, tmp_path
):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for name in LESSONS:
        notebook = load_or_run_notebook(name, executed_directory)
        cell_ids = {cell.id for cell in read_notebook(name).cells}
        notebook.cells = [cell for cell in notebook.cells if cell.id in cell_ids]
        path = tmp_path / f"{Path(name).name}.html"
        path.write_text(render_slides(notebook, title=name), "utf-8")
        page.goto(path.as_uri())
        figure_count = sum(len(get_cell_outputs(cell, "image/png")) for cell in notebook.cells)
        assert page.get_by_alt_text("Figure", exact=True).count() == figure_count
        assert "teach.check" not in page.locator("body").text_content()
    assert len(requests) == len(LESSONS)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", name="Aims")).to_be_in_viewport()
