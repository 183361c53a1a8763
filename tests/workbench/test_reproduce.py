"""``crowdbench reproduce`` on users' notebooks, with real kernels."""

from contextlib import closing
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.workbench.notebooks import runner
from crowdbench.workbench.notebooks.execution import describe_failure, execute_notebook
from crowdbench.workbench.notebooks.kernels import KernelPool
from crowdbench.workbench.notebooks.runner import run_notebooks
from crowdbench.workbench.notebooks.selection import select_notebooks
from tests.workbench.notebook_files import write_notebook

PARAMETERS = "size: int = 1\nflag: bool = True\nsizes: list[int] = [1]\nlabel: str = 'plain'"
FINDINGS = """
import os
import pandas as pd
from matplotlib.figure import Figure
import crowdbench as cb
assert os.environ["OPENBLAS_NUM_THREADS"]
assert (size, flag, sizes) == (3, False, [4, 5])
findings = cb.Findings("mine")
numbers = pd.DataFrame({"label": [label]})
findings.figure("fig01", Figure(), caption=label, data="simulated", source="s", numbers=numbers)
findings.table("names", numbers, caption=label, data="real")
findings.claim(1, label, ours=size, rule=cb.Rule.above(2), data="real")
"""
WIDGET_SETUP = """
import ipywidgets
from IPython.display import clear_output
def raise_error(x=1):
    raise ValueError("in the callback")
button = ipywidgets.Button()
button.on_click(raise_error)
"""


def test_reproduce_failing_notebooks_are_named_and_others_are_saved(tmp_path, cli):
    paths = [
        write_notebook(tmp_path / "good.ipynb", PARAMETERS, FINDINGS),
        write_notebook(tmp_path / "raises.ipynb", PARAMETERS, "valid = 1", "1 / 0"),
        write_notebook(tmp_path / "dies.ipynb", PARAMETERS, "import os; os._exit(1)"),
    ]
    label = "=1+1 <b>\"bold\" 'too'</b> $x$"
    assignments = ["size=3", "flag=false", "sizes=[4, 5]", f"label={label}"]
    process = cli("reproduce", *paths, *(f"-p{text}" for text in assignments), cwd=tmp_path)
    assert process.returncode == 1
    assert "raises failed in cell [3] (1 / 0): ZeroDivisionError" in process.stderr
    assert "dies failed in cell [2]" in process.stderr

    output_directory = tmp_path / "results"
    (claim,) = pd.read_csv(output_directory / "claims.csv").to_dict("records")
    assert (claim["claim"], claim["our_value"], claim["verdict"]) == (f"'{label}", 3, "reproduced")
    figure_suffixes = {path.suffix for path in output_directory.glob("figures/mine-fig01.*")}
    assert figure_suffixes == {".png", ".pdf", ".csv"}
    page = (output_directory / "index.html").read_text("utf-8")
    assert "&lt;b&gt;" in page
    assert '<b>"bold' not in page
    assert "ZeroDivisionError" in page
    assert 'src="data:image/png' in page


@pytest.mark.parametrize(
    ("source", "expected_cause"),
    [
        ("ipywidgets.interact(raise_error)", "ValueError: in the callback"),
        ("button.click(); clear_output()", "ValueError: in the callback"),
        ("import sys; sys.exit()", "SystemExit"),
        ("exit()", "SystemExit"),
        ("%unknown_magic", "UsageError"),
    ],
)
def test_execute_notebook_hidden_error_in_last_cell_is_failure(tmp_path, source, expected_cause):
    path = write_notebook(tmp_path / "mine.ipynb", WIDGET_SETUP, source)
    failure = describe_failure(execute_notebook(path, {}))
    assert failure.startswith(f"cell [2] ({source}): {expected_cause}")


def test_run_notebooks_unusual_parameters_cell_passes_values(tmp_path):
    """The notebook has no kernelspec, a magic, a derived value, a path and an optional value."""
    parameter_source = (
        "%config InteractiveShell.cache_size = 0\n"
        "from pathlib import Path\n"
        "n: int = 1\n"
        "twice = 2 * n\n"
        "where: Path = Path('.')\n"
        "limit: int | None = 5"
    )
    check_source = (
        "assert (n, twice, limit) == (3, 6, None)\nassert where.is_absolute() and where.is_dir()"
    )
    path = write_notebook(tmp_path / "{a}.ipynb", parameter_source, check_source, kernelspec=None)
    parameters = {"n": "3", "where": str(tmp_path), "limit": "none"}
    assert run_notebooks([str(path)], parameters=parameters, out=tmp_path / "results") == {}

    executed_path = tmp_path / "results/notebooks/{a}.ipynb"
    nbformat.validate(nbformat.read(executed_path, as_version=4))
    for output_path in (executed_path, tmp_path / "results/index.html"):
        assert str(tmp_path.parent) not in output_path.read_text("utf-8")


def test_run_notebooks_slow_notebook_is_reported_at_intervals(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runner, "STATUS_INTERVAL_S", 0.2)
    path = write_notebook(tmp_path / "slow.ipynb", "import time; time.sleep(1)")
    assert run_notebooks([str(path)], out=tmp_path / "results") == {}
    assert capsys.readouterr().err.count("slow is still running after") >= 2


def test_reproduce_read_only_home_and_colon_in_output_succeeds(tmp_path, monkeypatch, cli):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "file/home"))
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    write_notebook(tmp_path / "mine.ipynb", "size = 1")
    process = cli("reproduce", "mine.ipynb", "--out", "run:1", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert "writable" not in process.stderr
    assert (tmp_path / "run:1/notebooks/mine.ipynb").is_file()


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"parameters": {"sise": "3"}}, "'sise'.*'size'"),
        ({"parameters": {"size": "many"}}, "size='many'"),
        ({"parameters": {"sizes": "4"}}, "sizes='4'"),
        ({"jobs": 0}, "jobs=0"),
        ({"jobs": "none"}, "jobs='none'"),
    ],
)
def test_run_notebooks_invalid_option_raises_before_any_output(tmp_path, options, expected_message):
    path = write_notebook(tmp_path / "mine.ipynb", PARAMETERS)
    with pytest.raises(cb.InputError, match=expected_message):
        run_notebooks([str(path)], out=tmp_path / "results", **options)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("content", [None, "", "{}", "[]", "not a notebook"])
def test_reproduce_missing_or_invalid_notebook_prints_one_line(command, content):
    if content is not None:
        Path("mine.ipynb").write_text(content)
    process = command("reproduce", "mine.ipynb")
    assert process.returncode == 1
    assert "mine.ipynb" in process.stderr
    assert len(process.stderr.splitlines()) == 1


def test_run_notebooks_foreign_index_page_is_not_replaced(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(cb.InputError, match=r"index\.html"):
        run_notebooks(["li2016-fig05"], out=tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_select_notebooks_figure_name_selects_its_notebook():
    paths = select_notebooks(["li2016-fig07", "li2016-fig06"])
    assert [path.stem for path in paths] == ["li2016-fig06-07"]
    with pytest.raises(cb.InputError, match="li2016-fig05"):
        select_notebooks(["li2061-fig05"])


def test_kernel_pool_reuses_a_live_kernel_without_its_variables(tmp_path):
    def run_source(source):
        write_notebook(tmp_path / "a.ipynb", source)
        return execute_notebook(tmp_path / "a.ipynb", {}, pool)

    with closing(KernelPool()) as pool:
        first_cell = run_source("import os; print(os.getpid())").cells[-1]
        assert "NameError" in describe_failure(run_source("os"))
        second_cell = run_source("import os; print(os.getpid())").cells[-1]
        assert second_cell.outputs == first_cell.outputs
        assert second_cell.execution_count == first_cell.execution_count
        assert "the kernel died" in describe_failure(run_source("import os; os._exit(1)"))
        assert describe_failure(run_source("pass")) is None
