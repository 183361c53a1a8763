"""Execution of one notebook with papermill's client, and the description of its failure."""

import json
import logging
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import nbformat
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output, output_from_msg
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager

from crowdbench.core.errors import InputError, prefix_errors_with
from crowdbench.io.cache import encode_json
from crowdbench.workbench.notebooks.kernels import KERNEL_SPEC, Kernel, KernelPool
from crowdbench.workbench.notebooks.parameters import build_parameter_sources
from crowdbench.workbench.notebooks.redaction import redact_value

KERNEL_STARTUP_TIMEOUT_S = 60  # papermill's default
MAX_SOURCE_PREVIEW_LENGTH = 60  # characters of a failed cell's first line; chosen


class _ErrorCollectingClient(PapermillNotebookClient):
    """A client that collects every error in `errors`, by cell index.

    Otherwise an output widget would capture the exception of its callback, and `clear_output`
    would erase an exception that was only displayed.
    """

    def __init__(self, manager: NotebookExecutionManager, **traits: Any) -> None:
        super().__init__(manager, on_cell_executed=self._check_reply, **traits)
        self.errors: defaultdict[int, list[NotebookNode]] = defaultdict(list)

    def output(
        self, outs: list[NotebookNode], msg: dict[str, Any], display_id: str | None, cell_index: int
    ) -> NotebookNode | None:
        """Handle the output message `msg` of a cell. This overrides nbclient's method."""
        if msg["msg_type"] != "error":
            return super().output(outs, msg, display_id, cell_index)
        self.errors[cell_index].append(output_from_msg(msg))
        return None

    async def reset_namespace(self, notebook: NotebookNode) -> None:
        """Delete the kernel's variables and execution count before `notebook` starts."""
        await self.kc.execute("get_ipython().reset()", silent=True, reply=True)

    def _check_reply(self, cell: NotebookNode, cell_index: int, execute_reply: dict) -> None:
        """Record a failure that has no error output: an unknown magic, or IPython's ``exit()``."""
        if self.errors[cell_index]:
            return
        reply = execute_reply["content"]
        if reply["status"] == "error":
            error = new_output("error", ename=reply["ename"], evalue=reply["evalue"])
        elif any(payload["source"] == "ask_exit" for payload in reply.get("payload", [])):
            error = new_output("error", ename="SystemExit", evalue="the cell called exit()")
        else:
            return
        self.errors[cell_index].append(error)


def read_notebook(path: Path) -> NotebookNode:
    """Return the notebook at `path` in format 4, or raise an `InputError` that names the file."""
    with prefix_errors_with(path):
        content = path.read_bytes()
    try:
        return nbformat.reads(content.decode("utf-8-sig"), as_version=4)
    except ValueError, TypeError, AttributeError, nbformat.ValidationError:
        raise InputError(f"{path} is not a Jupyter notebook.") from None


def execute_notebook(
    path: Path, parameters: Mapping[str, Any], kernel_pool: KernelPool | None = None
) -> NotebookNode:
    """Run a notebook with the current interpreter, in the current working directory.

    Parameters
    ----------
    path
        The notebook, which is not modified. Its kernelspec is ignored.
    parameters
        Values for names that its ``parameters`` cell assigns: plain data or paths.
    kernel_pool
        The source of the kernel, whose modules may be imported already. None starts a new one.

    Returns
    -------
    nbformat.NotebookNode
        The notebook with its outputs, even if a cell failed: see `describe_failure`. In its record
        of `parameters`, absolute paths are reduced to their last component.
    """
    notebook = read_notebook(Path(path))
    redacted_parameters = redact_value(parameters)
    executed_sources = build_parameter_sources(notebook, parameters)
    recorded_sources = build_parameter_sources(notebook, redacted_parameters)

    _clear_earlier_run(notebook)
    _replace_sources(notebook, executed_sources)
    with kernel_pool.borrow_kernel() if kernel_pool else closing(Kernel()) as kernel:
        notebook = _execute_cells(notebook, kernel)
    _replace_sources(notebook, recorded_sources)
    notebook.metadata.papermill["parameters"] = json.loads(encode_json(redacted_parameters))
    return notebook


def describe_failure(notebook: NotebookNode) -> str | None:
    """Describe the first failure in an executed notebook.

    Parameters
    ----------
    notebook
        The result of `execute_notebook`.

    Returns
    -------
    str or None
        One line with the number of the code cell, its first line and the error. None if every cell
        completed without an error.
    """
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell_number, cell in enumerate(code_cells, start=1):
        source = cell.source.strip()
        if not source or "skip-execution" in cell.metadata.get("tags", []):
            continue
        errors = [output for output in cell.outputs if output.output_type == "error"]
        if errors:
            cause = " ".join(f"{errors[0].ename}: {errors[0].evalue}".split())
        elif "shell.execute_reply" not in cell.metadata.get("execution", {}):
            cause = "the kernel died"
        else:
            continue
        first_line = source.splitlines()[0][:MAX_SOURCE_PREVIEW_LENGTH]
        return f"cell [{cell_number}] ({first_line}): {cause}"
    return None


def _clear_earlier_run(notebook: NotebookNode) -> None:
    """Delete the metadata of an earlier run, and add the metadata that papermill requires."""
    notebook.metadata["kernelspec"] = KERNEL_SPEC
    notebook.metadata["papermill"] = {}
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        cell.metadata["papermill"] = {}


def _replace_sources(notebook: NotebookNode, sources: dict[int, str]) -> None:
    for index, source in sources.items():
        notebook.cells[index].source = source


def _execute_cells(notebook: NotebookNode, kernel: Kernel) -> NotebookNode:
    manager = NotebookExecutionManager(notebook, progress_bar=False)
    client = _ErrorCollectingClient(
        manager,
        km=kernel,
        startup_timeout=KERNEL_STARTUP_TIMEOUT_S,
        extra_arguments=["--log-level=CRITICAL"],  # the kernel logs a warning at shutdown
        log=logging.getLogger("papermill"),
    )
    if kernel.has_kernel:
        client.on_notebook_start = client.reset_namespace
    manager.notebook_start()
    try:
        with suppress(DeadKernelError):  # `describe_failure` finds the cell without a reply
            client.execute()
    finally:
        if client.kc:
            client.kc.stop_channels()
    manager.notebook_complete()
    for cell_index, errors in client.errors.items():
        manager.nb.cells[cell_index].outputs += errors
    return manager.nb
