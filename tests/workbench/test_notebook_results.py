"""Storage of notebook results. A stub replaces the kernel: the saving is what is under test."""

import errno
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_output

import crowdbench as cb
from crowdbench.io.output import OutputDirectory
from crowdbench.workbench.notebooks import runner
from crowdbench.workbench.notebooks.outputs import FINDING_MIME_TYPE
from tests.workbench.notebook_files import make_notebook, write_notebook


def make_executed_notebook(label, table_name="scores", error=None):
    """Return a notebook with one claim and one table, which both contain `label`."""
    findings = [
        {"kind": "claim", "row": {"claim": label, "verdict": "reproduced"}},
        {"kind": "table", "name": f"paper-{table_name}", "caption": "", "csv": label},
    ]
    notebook = make_notebook("pass")
    cell = notebook.cells[-1]
    cell.metadata["execution"] = {"shell.execute_reply": "2027-01-01T00:00:00Z"}
    cell.outputs = [new_output("display_data", {FINDING_MIME_TYPE: item}) for item in findings]
    if error:
        cell.outputs.append(new_output("error", ename="OSError", evalue=error, traceback=[]))
    notebook.metadata["papermill"] = {"parameters": {}}
    return notebook


@pytest.fixture
def run_stub(tmp_path, monkeypatch):
    """Run notebooks into ``results``. The label of each is its directory and `version`."""
    monkeypatch.chdir(tmp_path)

    def run_notebooks(*names, version=1, out="results", **options):
        def execute_notebook(path, _parameters, _kernel_pool):
            return make_executed_notebook(f"{path.resolve().parent.name}{version}", **options)

        for name in names:
            if name.endswith(".ipynb"):
                write_notebook(Path(name), "pass")
        monkeypatch.setattr(runner, "execute_notebook", execute_notebook)
        return runner.run_notebooks(names, out=out)

    return run_notebooks


def read_claims(directory="results"):
    return list(pd.read_csv(f"{directory}/claims.csv")["claim"])


def read_files(directory):
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text("utf-8") for path in paths}


def write_release_results(name, input_path):
    """Write a result as release 0.1 did: with papermill's input path, and no source IDs."""
    notebook = make_executed_notebook("old", table_name="old")
    notebook.metadata.papermill["input_path"] = input_path
    notebook.metadata.papermill["parameters"] = {"database": "/home/user/clips"}
    output = OutputDirectory("results")
    output.write(f"notebooks/{name}.ipynb", nbformat.writes(notebook))
    output.write("tables/paper-old.csv", "old")


@pytest.mark.parametrize("is_one_command", [True, False])
def test_run_notebooks_equal_file_names_keeps_both(run_stub, is_one_command):
    if is_one_command:
        run_stub("a/mine.ipynb", "b/mine.ipynb")
    else:
        run_stub("a/mine.ipynb")
        run_stub("b/mine.ipynb")
    assert read_claims() == ["a1", "b1"]

    run_stub("a/../b/mine.ipynb", version=2)
    assert read_claims() == ["a1", "b2"]
    assert set(read_files("results/notebooks")) == {"mine.ipynb", "mine-2.ipynb"}
    expected_tables = {"paper-scores.csv": "a1", "mine-2/paper-scores.csv": "b2"}
    assert read_files("results/tables") == expected_tables


def test_run_notebooks_equal_finding_names_keeps_both(run_stub):
    run_stub("a/first.ipynb")
    run_stub("b/second.ipynb")
    run_stub("a/first.ipynb", version=2)
    expected_tables = {"paper-scores.csv": "a2", "second/paper-scores.csv": "b1"}
    assert read_files("results/tables") == expected_tables


def test_run_notebooks_rerun_removes_obsolete_files(run_stub):
    run_stub("a/mine.ipynb")
    run_stub("a/mine.ipynb", version=2, table_name="renamed")
    assert read_files("results/tables") == {"paper-renamed.csv": "a2"}


def test_run_notebooks_moved_project_or_output_replaces_own_results(run_stub):
    run_stub("project/a/mine.ipynb", out="project/results")
    shutil.move("project", "moved")
    run_stub("moved/a/mine.ipynb", version=2, out="moved/results")
    assert read_claims("moved/results") == ["a2"]
    shutil.move("moved/results", "results")
    run_stub("moved/a/mine.ipynb", version=3)
    assert read_claims() == ["a3"]


@pytest.mark.parametrize(
    ("name", "input_path", "argument"),
    [
        ("li2016-fig05", "/opt/crowdbench/bundle/notebooks/li2016-fig05.ipynb", "li2016-fig05"),
        ("mine", "a/mine.ipynb", "a/mine.ipynb"),
    ],
)
def test_run_notebooks_release_results_are_updated_in_place(run_stub, name, input_path, argument):
    write_release_results(name, input_path)
    run_stub(argument)
    assert list(read_files("results/notebooks")) == [f"{name}.ipynb"]
    assert list(read_files("results/tables")) == ["paper-scores.csv"]


def test_run_notebooks_release_results_of_other_notebook_are_kept(run_stub):
    write_release_results("mine", "a/mine.ipynb")
    run_stub("b/mine.ipynb")
    assert read_claims() == ["old", "b1"]
    assert "/home/user" not in read_files("results")["index.html"]


def test_run_notebooks_failed_rerun_keeps_successful_results(run_stub, capsys):
    run_stub("a/mine.ipynb")
    failures = run_stub("a/mine.ipynb", version=2, error="No such file: '/home/user/clip.mp4'")
    assert "/home/user/clip.mp4" in failures["mine"]
    assert "last successful run of mine" in capsys.readouterr().err
    assert read_claims() == ["a1"]
    files = read_files("results")
    assert files["tables/paper-scores.csv"] == "a1"
    assert "OSError" in files["notebooks/failed/mine.ipynb"]
    assert "last successful run" in files["index.html"]
    assert "…/clip.mp4" in files["index.html"]
    assert "/home/user" not in files["index.html"]

    assert run_stub("a/mine.ipynb", version=3) == {}
    assert read_claims() == ["a3"]
    assert list(read_files("results/notebooks")) == ["mine.ipynb"]
    assert "OSError" not in read_files("results")["index.html"]


@pytest.mark.parametrize("written_file_count", range(4))
def test_run_notebooks_disk_full_during_save_changes_nothing(
    run_stub, monkeypatch, written_file_count
):
    run_stub("a/mine.ipynb")
    expected_files = read_files("results")
    write_bytes = Path.write_bytes
    written_paths = []

    def write_until_full(path, content):
        if len(written_paths) == written_file_count:
            write_bytes(path, content[:1])
            raise OSError(errno.ENOSPC, "No space left on device")
        written_paths.append(path)
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(cb.InputError, match=r"results of mine .*No space left"):
        run_stub("a/mine.ipynb", version=2, table_name="renamed")
    assert read_files("results") == expected_files
