"""The manual's examples run, and its links resolve."""

import doctest
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer
import yaml

import crowdbench as cb
from crowdbench.workbench.cli import app
from crowdbench.workbench.sweep.experiment import read_experiment
from tests.examples import extract_blocks, run_python_blocks

ROOT = Path(__file__).parent.parent
PAGES = {
    path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def has_data_sets():
    return not any(cb.datasets.verify(name)[1] for name in cb.datasets.names())


def list_commands():
    """Return the arguments of each ``crowdbench`` command in a shell block of the manual."""
    blocks = [block for page in PAGES for block in extract_blocks(page, "sh")]
    return sorted(set(re.findall(r"(?m)^crowdbench (.*?) *(?:[#>].*)?$", "".join(blocks))))


@pytest.mark.parametrize("page", list(filter(extract_blocks, PAGES)), ids=lambda path: path.name)
def test_python_examples_run(tmp_path, page):
    """A block fenced as `py` needs PedPy or a data set, so it runs only where they are present."""
    has_optional_blocks = extract_blocks(page, "py") and find_spec("pedpy") and has_data_sets()
    run_python_blocks(page, tmp_path, "python|py" if has_optional_blocks else "python")


def test_docstring_examples_that_need_data_sets_run():
    """These have the directive SKIP, so that `--doctest-modules` passes offline."""
    if not has_data_sets():
        pytest.skip("the data sets are not in CROWDBENCH_DATA")
    exports = [getattr(module, name) for module in (cb, cb.datasets) for name in module.__all__]
    docstrings = [export.__doc__ for export in exports if "+SKIP" in (export.__doc__ or "")]
    assert docstrings
    for docstring in docstrings:
        source = docstring.replace("# doctest: +SKIP", "")
        example = doctest.DocTestParser().get_doctest(source, {}, "docstring", None, 0)
        assert not doctest.DocTestRunner().run(example).failed


@pytest.mark.parametrize("command_line", list_commands())
def test_shell_example_has_valid_arguments(command_line):
    command = typer.main.get_command(app)
    arguments = shlex.split(command_line)
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    command.make_context("crowdbench", arguments)


def test_experiment_examples_are_valid():
    documents = [yaml.safe_load(text) for page in PAGES for text in extract_blocks(page, "yaml")]
    assert documents
    for document in documents:
        read_experiment({"data": {"source": "sdp"}, "methods": ["order"]} | document)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target].lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
