"""The documentation site, built from the notebook runs of ``tests/teach``."""

import inspect
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

import crowdbench as cb
from crowdbench.workbench.cli import app
from tests.teach.course import NOTEBOOKS, get_tagged_cells, load_or_run_notebook

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"


def read_page(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def assert_reference_is_complete(site):
    page = read_page(site / "reference/crowdbench.html")
    for name in cb.__all__:
        is_module = inspect.ismodule(getattr(cb, name))
        assert (site / f"reference/crowdbench.{name}.html").exists() == is_module
        assert is_module or page.find(id=f"crowdbench.{name}"), name
    signature = page.find(id="crowdbench.read_tracks").get_text()
    assert "fps: Positive | None = None" in signature
    assert "→ Tracks" in signature
    command_help = read_page(site / "reference/commands.html").get_text()
    for command in app.registered_commands:
        assert f"Usage: crowdbench {command.name} " in command_help


def assert_gallery_shows_only_simulations(source):
    for name in NOTEBOOKS:
        assert (source / f"gallery/{name}.png").read_bytes().startswith(b"\x89PNG")
        notebook = nbformat.read(source / f"gallery/{name}.ipynb", 4)
        for cell in get_tagged_cells(notebook, "real-data"):
            assert [output.output_type for output in cell.outputs] == ["stream"]


def assert_resources_are_local(site):
    for path in site.glob("gallery/*/*.html"):
        for element in read_page(path).select("img, script[src], link[rel=stylesheet]"):
            url = element.get("src") or element["href"]
            assert url.startswith("data:") or (path.parent / url.partition("?")[0]).is_file(), url


def test_site_builds_without_warnings(executed_directory, tmp_path):
    """One test, so that the site is built once. A broken link or a page in no menu is a warning."""
    if not find_spec("myst_nb") and not os.environ.get("CI"):
        pytest.skip("the dependency group docs is not installed")
    for name in NOTEBOOKS:
        load_or_run_notebook(name, executed_directory)
    source = tmp_path / "docs"
    site = tmp_path / "site"
    shutil.copytree(DOCS_DIRECTORY, source)
    options = ["--quiet", "--fail-on-warning", f"--define=gallery_runs={executed_directory}"]
    command = [sys.executable, "-m", "sphinx", *options, source, site]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    assert_reference_is_complete(site)
    assert_gallery_shows_only_simulations(source)
    assert_resources_are_local(site)
