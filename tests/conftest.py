import gc
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import crowdbench as cb
from crowdbench.workbench.cli import main

pytest_plugins = ["tests.browser"]

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test downloads anything or touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROWDBENCH_OFFLINE", "1")
        patch.setenv("CROWDBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        if data := os.environ.get("CROWDBENCH_DATA"):
            patch.setenv("CROWDBENCH_DATA", str(Path(data).resolve()))
        yield


@pytest.fixture(scope="session")
def dataset(isolated):
    """The folder of a public data set. The test is skipped where it is absent."""

    def folder(name, pattern="*"):
        try:
            return cb.datasets.fetch(name, pattern)
        except cb.datasets.Unavailable:
            pytest.skip(f"{name} is not in CROWDBENCH_DATA")

    return folder


@pytest.fixture(scope="session")
def samples(isolated):
    """Users' real files, in a folder `samples` beside CROWDBENCH_DATA; skips where absent."""
    data = os.environ.get("CROWDBENCH_DATA")
    if not data or not (folder := Path(data).parent / "samples").is_dir():
        pytest.skip("no samples beside CROWDBENCH_DATA")
    return folder


@pytest.fixture(scope="session")
def executed_directory(tmp_path_factory):
    """The directory of the course's executed notebooks, which all workers of one run share."""
    base_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base_directory = base_directory.parent
    return base_directory / "executed"


@pytest.fixture(scope="session")
def cli():
    """Runs the command line as a user would."""

    def run(*arguments, cwd=None):
        command = [sys.executable, "-m", "crowdbench", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)

    return run


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command line within the test's process and folder, which is quicker than `cli`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["crowdbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        gc.unfreeze()  # a command freezes the objects of its process
        out, err = capsys.readouterr()
        return SimpleNamespace(returncode=stop.value.code, stdout=out, stderr=err)

    return run
