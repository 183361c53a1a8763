"""Editable copies of the bundled notebooks, and a JupyterLab server for them."""

import json
import os
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat

from crowdbench.core.errors import InputError
from crowdbench.core.paths import get_bundled_directory
from crowdbench.workbench.notebooks.selection import START_NOTEBOOK, list_paper_notebooks

# These disable JupyterLab's network requests for news, updates and extensions.
OFFLINE_ARGUMENTS = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
# Defaults of JupyterLab's settings, which the user's own settings override.
SETTING_OVERRIDES = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},  # else a pop-up asks
}
SOLUTION_TAG = "solution"


def copy_examples(directory: Path, *, student: bool = False) -> dict[Path, bool]:
    """Copy the bundled notebooks and experiment files, without overwriting any file.

    Parameters
    ----------
    directory
        The target directory, which is created if necessary.
    student
        Whether to omit the cells tagged ``solution``. If `directory` already has a lesson with
        solutions, `InputError` is raised before anything is copied.

    Returns
    -------
    dict
        For each target path, true if it was copied and false if it already existed.
    """
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Specify a directory, which need not exist yet.")
    for path in sorted(directory.glob("lessons/*.ipynb")) if student else []:
        if path.is_file() and b"<summary>Solution</summary>" in path.read_bytes():
            raise InputError(f"{path} contains solutions. Specify a new directory for --student.")
    copy_results = {}
    for source_path, relative_path in _iterate_examples():
        content = source_path.read_bytes()
        if student and relative_path.parent.name == "lessons":
            content = _remove_solutions(content)
        target_path = directory / relative_path
        copy_results[target_path] = _write_if_absent(target_path, content)
    return copy_results


def launch_jupyterlab(directory: Path, *, port: int | None = None, browser: bool = True) -> None:
    """Run JupyterLab on localhost, with token authentication, until it is shut down.

    It opens the start page. The kernel named ``python3`` is the current interpreter, whichever
    kernels are installed.

    Parameters
    ----------
    directory
        The root directory of the server.
    port
        The TCP port. The default is JupyterLab's.
    browser
        Whether to open a web browser.
    """
    from ipykernel.kernelspec import write_kernel_spec
    from jupyterlab.labapp import LabApp  # slow to import, and not needed for copying

    arguments = [
        f"--ServerApp.root_dir={directory.resolve()}",
        f"--LabApp.default_url=/lab/tree/{START_NOTEBOOK}",
        "--ServerApp.ip=127.0.0.1",
        "--ServerApp.allow_root=True",  # a container often has no other user
        *OFFLINE_ARGUMENTS,
    ]
    if port is not None:
        arguments.append(f"--ServerApp.port={port}")
    if not browser:
        arguments.append("--no-browser")
    with tempfile.TemporaryDirectory() as data_directory:
        write_kernel_spec(Path(data_directory, "kernels", "python3"))
        overrides_path = Path(data_directory, "labconfig", "default_setting_overrides.json")
        overrides_path.parent.mkdir()
        overrides_path.write_text(json.dumps(SETTING_OVERRIDES), "utf-8")
        _prepend_search_path("JUPYTER_PATH", data_directory)
        _prepend_search_path("JUPYTER_CONFIG_PATH", data_directory)
        _prepend_search_path("PATH", sysconfig.get_path("scripts"))
        LabApp.launch_instance(arguments)


def _prepend_search_path(variable_name: str, directory: str) -> None:
    search_path = os.environ.get(variable_name)
    os.environ[variable_name] = directory + os.pathsep + search_path if search_path else directory


def _iterate_examples() -> Iterator[tuple[Path, Path]]:
    """Yield each bundled file, and its path relative to the target directory."""
    notebook_directory = get_bundled_directory("notebooks")
    yield notebook_directory / START_NOTEBOOK, Path(START_NOTEBOOK)
    for path in sorted(notebook_directory.glob("[!.]*/*.ipynb")):
        yield path, path.relative_to(notebook_directory)
    for path in list_paper_notebooks():
        yield path, Path("papers", path.name)
    for path in sorted(get_bundled_directory("experiments").glob("[!._]*.*")):
        yield path, Path("experiments", path.name)


def _remove_solutions(content: bytes) -> bytes:
    notebook = nbformat.reads(content.decode(), as_version=4)
    notebook.cells = [
        cell for cell in notebook.cells if SOLUTION_TAG not in cell.metadata.get("tags", [])
    ]
    return nbformat.writes(notebook).encode()


def _write_if_absent(target_path: Path, content: bytes) -> bool:
    target_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = target_path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except BaseException:  # later calls would preserve a truncated file as the user's edit
        target_path.unlink()
        raise
    return True
