"""Execution of a notebook as a student uses it: all cells, then its controls and its exercises."""

import ast
import atexit
import re
import tempfile
from pathlib import Path

import nbformat
from filelock import FileLock
from nbformat.v4 import new_code_cell, new_notebook

from crowdbench.core.paths import get_bundled_directory
from crowdbench.workbench.notebooks.execution import describe_failure, execute_notebook
from crowdbench.workbench.notebooks.kernels import KernelPool

PROJECT_DIRECTORY = Path(__file__).parents[2]
NOTEBOOKS = {
    f"{path.parent.name}/{path.stem}": path
    for path in sorted(get_bundled_directory("notebooks").glob("[!.]*/*.ipynb"))
}
LESSONS = [name for name in NOTEBOOKS if name.startswith("lessons/")]
INSTALL_HOOKS_SOURCE = f"""import sys
sys.path.append({str(PROJECT_DIRECTORY)!r})
import tests.teach.kernel
tests.teach.kernel.prepare_kernel()"""
OPERATE_WIDGETS_SOURCE = "print(tests.teach.kernel.operate_widgets())"
SOLUTION_PATTERN = r"(?s)<summary>Solution</summary>.*?```python\n(.*?)```"
WRONG_ANSWER = "-77"

shared_kernels = KernelPool()  # starting a kernel and its imports costs a third of a notebook's run
atexit.register(shared_kernels.close)


def read_notebook(name):
    return nbformat.read(NOTEBOOKS[name], as_version=4)


def make_notebook(*sources):
    """Return a notebook with a code cell for each of `sources`, and the lessons' kernel."""
    cells = [new_code_cell(source) for source in sources]
    return new_notebook(cells=cells, metadata=read_notebook("explorers/crowd").metadata)


def get_tagged_cells(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def get_cell_outputs(cell, mime_type="text/plain"):
    """Return the data of those outputs of `cell` that have `mime_type`."""
    bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
    return [bundle[mime_type] for bundle in bundles if mime_type in bundle]


def get_stream_texts(cells, stream_name):
    """Return what `cells` wrote to `stream_name`, "stdout" or "stderr"."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [output.text for output in outputs if output.get("name") == stream_name]


def run_notebook(notebook, *, parameters=None, operate_widgets=True, kernels=shared_kernels):
    """Execute `notebook` with appended cells tagged "operated", "wrong" and "solved"."""
    cells = [new_code_cell(INSTALL_HOOKS_SOURCE), *notebook.cells]
    if operate_widgets:
        cells.append(_make_tagged_cell("operated", OPERATE_WIDGETS_SOURCE))
    for exercise in get_tagged_cells(notebook, "exercise"):
        solution = notebook.cells[notebook.cells.index(exercise) + 1]
        (solution_source,) = re.findall(SOLUTION_PATTERN, solution.source)
        check_source = ast.unparse(ast.parse(exercise.source).body[-1])
        cells.append(_make_tagged_cell("wrong", exercise.source.replace("...", WRONG_ANSWER)))
        cells.append(_make_tagged_cell("solved", solution_source + check_source))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "notebook.ipynb")
        nbformat.write(nbformat.from_dict(notebook | {"cells": cells}), path)
        executed_notebook = execute_notebook(path, parameters or {}, kernels)
    failure = describe_failure(executed_notebook)
    assert not failure, failure
    return executed_notebook


def load_or_run_notebook(name, directory):
    """Return the default run of a notebook, which all test processes share through `directory`."""
    path = directory / f"{name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            nbformat.write(run_notebook(read_notebook(name)), path)
    return nbformat.read(path, as_version=4)


def get_redraw_times(executed_notebook):
    """Return the processor time of each change of a control, in seconds."""
    (cell,) = get_tagged_cells(executed_notebook, "operated")
    return ast.literal_eval(get_stream_texts([cell], "stdout")[0])


def _make_tagged_cell(tag, source):
    return new_code_cell(source, metadata={"tags": [tag]})
