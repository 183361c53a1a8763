"""The executed notebooks in an output directory, with their figures and tables.

The metadata of a stored notebook contains hashes that identify its source file, so that notebooks
with equal file names do not replace each other, and no path is disclosed.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from crowdbench.io.checksums import hash_values
from crowdbench.io.output import OutputDirectory
from crowdbench.workbench.notebooks.execution import describe_failure
from crowdbench.workbench.notebooks.outputs import extract_files
from crowdbench.workbench.notebooks.report import REPORT_FILE_NAMES, build_report_files
from crowdbench.workbench.notebooks.selection import is_bundled

RESULT_DIRECTORY = "notebooks"
FAILED_RERUN_DIRECTORY = "notebooks/failed"


def prepare_results(output: OutputDirectory, source_paths: Iterable[Path]) -> dict[Path, str]:
    """Return the result name of each of `source_paths`, and check that `output` can store it.

    A notebook keeps the name of its earlier results. Otherwise the name is its file's stem, with
    the suffix ``-2``, ``-3``… if another notebook has that name.
    """
    unmatched_notebooks = _load_notebooks(output, RESULT_DIRECTORY)
    used_names = {name.casefold() for name in unmatched_notebooks}  # file systems may ignore case
    result_names = {}
    for path in source_paths:
        name = _find_earlier_name(output, path, unmatched_notebooks)
        if name:
            del unmatched_notebooks[name]
        else:
            name = _choose_unused_name(path.stem, used_names)
            used_names.add(name.casefold())
        result_names[path] = name

    file_names = [
        f"{directory}/{name}.ipynb"
        for directory in (RESULT_DIRECTORY, FAILED_RERUN_DIRECTORY)
        for name in result_names.values()
    ]
    output.prepare(*REPORT_FILE_NAMES, *file_names)
    return result_names


def save_results(
    output: OutputDirectory, name: str, source_path: Path, notebook: NotebookNode
) -> bool:
    """Save the executed `notebook`, its files and the updated report in one transaction.

    `name` comes from `prepare_results`. Returns whether the earlier results were preserved, which
    happens if they are from a successful run and `notebook` failed.
    """
    notebooks = _load_notebooks(output, RESULT_DIRECTORY)
    failed_reruns = _load_notebooks(output, FAILED_RERUN_DIRECTORY)
    failed_rerun_file = f"{FAILED_RERUN_DIRECTORY}/{name}.ipynb"
    has_successful_run = name in notebooks and not describe_failure(notebooks[name])
    is_preserved = has_successful_run and describe_failure(notebook) is not None

    files: dict[str, str | bytes]
    if is_preserved:
        files = {failed_rerun_file: nbformat.writes(notebook)}
        obsolete_files = set()
        failed_reruns[name] = notebook
    else:
        earlier_notebook = notebooks.pop(name, None)
        other_files = {
            file.casefold() for other in notebooks.values() for file in _get_files(other)
        }
        has_collision = any(file.casefold() in other_files for file in extract_files(notebook, ""))
        notebook.metadata["crowdbench"] = {
            "source_ids": _compute_source_ids(output, source_path),
            "subdirectory": name if has_collision or name != source_path.stem else "",
        }
        files = _get_files(notebook)
        files[f"{RESULT_DIRECTORY}/{name}.ipynb"] = nbformat.writes(notebook)
        earlier_files = _get_files(earlier_notebook) if earlier_notebook else {}
        obsolete_files = {file for file in earlier_files if file.casefold() not in other_files}
        obsolete_files.add(failed_rerun_file)
        notebooks[name] = notebook
        failed_reruns.pop(name, None)

    files |= build_report_files(notebooks, failed_reruns)
    with output.replace_files(obsolete_files) as staging:
        for file_name, content in files.items():
            staging.write(file_name, content)
    return is_preserved


def _load_notebooks(output: OutputDirectory, directory: str) -> dict[str, NotebookNode]:
    """Return the unmodified notebooks in `directory` by name. They need no schema validation."""
    return {
        path.stem: nbformat.v4.reads(path.read_text("utf-8"))
        for path in sorted((output.path / directory).glob("*.ipynb"))
        if output.owns(f"{directory}/{path.name}")
    }


def _get_files(notebook: NotebookNode) -> dict[str, str | bytes]:
    subdirectory = notebook.metadata.get("crowdbench", {}).get("subdirectory", "")
    return extract_files(notebook, subdirectory)


def _choose_unused_name(stem: str, used_names: set[str]) -> str:
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in candidates if name.casefold() not in used_names)


def _compute_source_ids(output: OutputDirectory, source_path: Path) -> list[str]:
    """Hash the absolute and the relative location of a notebook.

    The first still matches if the output directory alone is moved, and the second if the whole
    project is moved.
    """
    if is_bundled(source_path):
        return [f"bundled:{source_path.stem}"]
    absolute_path = source_path.resolve()
    locations = [absolute_path]
    with suppress(ValueError):  # on Windows, there is no relative path between drives
        locations.append(Path(os.path.relpath(absolute_path, output.path.resolve())))
    return [hash_values(location.as_posix()) for location in locations]


def _find_earlier_name(
    output: OutputDirectory, source_path: Path, notebooks: Mapping[str, NotebookNode]
) -> str | None:
    source_ids = set(_compute_source_ids(output, source_path))
    for name, notebook in notebooks.items():
        if "crowdbench" in notebook.metadata:
            is_same_source = not source_ids.isdisjoint(notebook.metadata.crowdbench.source_ids)
        else:
            is_same_source = _is_recorded_input(notebook, source_path)
        if is_same_source:
            return name
    return None


def _is_recorded_input(notebook: NotebookNode, source_path: Path) -> bool:
    """Compare `source_path` with the path that release 0.1 recorded in place of source IDs."""
    input_path = notebook.metadata.papermill.get("input_path", "")
    recorded_path = Path(input_path.replace("\\", "/"))
    if is_bundled(source_path):  # the installation may have moved
        return recorded_path.parts[-2:] == ("notebooks", source_path.name)
    return recorded_path.resolve() == source_path.resolve()
