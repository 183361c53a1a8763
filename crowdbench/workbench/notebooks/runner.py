"""Parallel execution of notebooks into one report."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from nbformat import NotebookNode

from crowdbench.core.errors import InputError, make_unknown_name_error, prefix_errors_with
from crowdbench.core.options import validate_arguments
from crowdbench.core.progress import iterate_with_progress, print_message
from crowdbench.io.output import OutputDirectory
from crowdbench.workbench.notebooks.execution import (
    describe_failure,
    execute_notebook,
    read_notebook,
)
from crowdbench.workbench.notebooks.kernels import KernelPool
from crowdbench.workbench.notebooks.parameter_types import parse_parameter
from crowdbench.workbench.notebooks.parameters import read_parameter_types
from crowdbench.workbench.notebooks.results import (
    FAILED_RERUN_DIRECTORY,
    prepare_results,
    save_results,
)
from crowdbench.workbench.notebooks.selection import is_bundled, select_notebooks, sort_by_duration

STATUS_INTERVAL_S = 120  # between messages about a notebook that is still running; chosen


@validate_arguments
def run_notebooks(
    names: Sequence[str] = (),
    *,
    parameters: Mapping[str, str] | None = None,
    full: bool = False,
    out: str | Path = "results",
    jobs: int = -1,
    progress: bool = False,
) -> dict[str, str]:
    """Run notebooks, and write their figures and tables, the verdicts and ``index.html``.

    Each notebook is saved with the updated report as soon as it ends. A failed run does not replace
    the results of an earlier successful run.

    Parameters
    ----------
    names
        Notebooks, each selected by its name (``li2016-fig05``), a prefix of it (``li2016``), one
        of its figures, or its path. The default is all paper notebooks.
    parameters
        Values as command-line text. Each is passed to the notebooks that declare it.
    full
        Whether to run at the papers' full size, in the notebooks that are smaller by default.
    out
        The output directory. Its results from other notebooks remain in the report.
    jobs
        The number of notebooks that run in parallel; -1 is one for each core.
    progress
        Whether to report the number of finished notebooks on standard error.

    Returns
    -------
    dict
        The cell and the error of each notebook that failed, by its name in the report.
    """
    if jobs == 0:
        raise InputError("jobs=0: Input should be positive, or -1 for one job for each core.")
    paths = select_notebooks(names)
    values_by_path = _parse_parameters(paths, parameters or {}, full)
    output = OutputDirectory(out)
    result_names = prepare_results(output, paths)

    kernel_pool = KernelPool()

    def run_notebook(path: Path) -> tuple[Path, NotebookNode]:
        with _report_while_running(result_names[path]):
            # A user's notebook may change the state of a module, so it gets a kernel of its own.
            pool = kernel_pool if is_bundled(path) else None
            return path, execute_notebook(path, values_by_path[path], pool)

    parallel = Parallel(min(jobs, len(paths)), prefer="threads", return_as="generator_unordered")
    runs = parallel(delayed(run_notebook)(path) for path in sort_by_duration(paths))
    failures = {}
    with closing(kernel_pool):
        for path, notebook in iterate_with_progress(
            runs, "Notebooks", total=len(paths), show=progress
        ):
            name = result_names[path]
            with prefix_errors_with(f"Cannot save the results of {name} in {out}"):
                is_preserved = save_results(output, name, path, notebook)
            if is_preserved:
                print_message(
                    f"The report keeps the results of the last successful run of {name}. "
                    f"The failed run is {output.path / FAILED_RERUN_DIRECTORY / name}.ipynb."
                )
            failure = describe_failure(notebook)
            if failure:
                failures[name] = failure
    return failures


def _parse_parameters(
    paths: list[Path], texts: Mapping[str, str], is_full_size: bool
) -> dict[Path, dict[str, Any]]:
    """Return each notebook's parameter values. papermill would accept a wrong name or type."""
    types_by_path = {}
    for path in paths:
        notebook = read_notebook(path)
        with prefix_errors_with(path):
            types_by_path[path] = read_parameter_types(notebook) if texts or is_full_size else {}

    declared_names = {name for types in types_by_path.values() for name in types}
    for name in texts:
        if name not in declared_names:
            raise make_unknown_name_error("parameter", name, declared_names)

    if is_full_size:
        texts = {"full": "true", **texts}
    return {
        path: {
            name: parse_parameter(name, texts[name], types[name]) for name in texts if name in types
        }
        for path, types in types_by_path.items()
    }


@contextmanager
def _report_while_running(name: str) -> Iterator[None]:
    """Print `name` and the elapsed time at intervals, so that a hung notebook is identifiable."""
    start_time = time.monotonic()
    finished_event = threading.Event()

    def print_status_periodically() -> None:
        while not finished_event.wait(STATUS_INTERVAL_S):
            print_message(f"{name} is still running after {time.monotonic() - start_time:.0f} s.")

    threading.Thread(target=print_status_periodically, daemon=True).start()
    try:
        yield
    finally:
        finished_event.set()
