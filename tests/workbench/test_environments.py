"""The command line in ordinary, unfriendly environments, and with invalid options."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import crowdbench as cb
from crowdbench.core.options import get_keyword_parameters
from crowdbench.core.paths import PACKAGE_DIRECTORY
from crowdbench.workbench.families import get_family
from tests.tables import make_track_table

FAMILY_BY_COMMAND = {
    "measure": "collectiveness",
    "groups": "groups",
    "track-groups": "track_groups",
}
METHODS = [
    (command_name, method_name)
    for command_name, family in FAMILY_BY_COMMAND.items()
    for method_name in get_family(family).methods.functions
]
OPTION_VALUES = ["", "none", "0", "-1", "1", "1e-9", "1e12", "nan", "true", "[1]", "json:dumps"]


def write_input(command_name):
    """Write a small valid input, and return the command's arguments for it."""
    if command_name == "groups":
        cb.simulate.walks(sizes=[2], alone=1, seconds=40, rate=10).table.to_csv("a.csv")
        return [command_name, "a.csv"]
    make_track_table(12, 14).to_csv("a.csv")
    return [command_name, "a.csv", "--fps", 5, "--unit", "m"]


def run_python(arguments, directory, **variables):
    command = [sys.executable, *arguments]
    environment = os.environ | variables
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=False)


@pytest.mark.parametrize(("command_name", "method_name"), METHODS)
def test_any_option_value_gives_a_result_or_an_input_error(command, command_name, method_name):
    arguments = [*write_input(command_name), "--method", method_name]
    method = get_family(FAMILY_BY_COMMAND[command_name]).methods.functions[method_name]
    for name in [*get_keyword_parameters(method), "method"]:
        for value in OPTION_VALUES:
            process = command(*arguments, "-p", f"{name}={value}")
            assert "Error" not in process.stderr, f"{name}={value}"


@pytest.mark.parametrize(
    ("command_name", "option"), [("measure", "sample=none"), ("groups", "radius=None")]
)
def test_none_is_accepted_for_an_optional_parameter(command, command_name, option):
    assert command(*write_input(command_name), "-p", option).returncode == 0


@pytest.mark.parametrize("command_name", ["groups", "track-groups"])
@pytest.mark.parametrize("statement", ["sys.exit()", "undefined_name"])
def test_failing_plugin_gives_one_line(command, command_name, statement, monkeypatch):
    monkeypatch.delitem(sys.modules, "failing", raising=False)
    Path("failing.py").write_text(f"import sys\ndef method(data): {statement}")
    process = command(*write_input(command_name), "--method", "failing:method")
    (line,) = process.stderr.splitlines()
    assert (process.returncode, "at failing.py, line 2" in line) == (1, True)


def test_non_ascii_name_is_printed_as_utf8_in_a_legacy_code_page(tmp_path):
    make_track_table().to_csv(tmp_path / "李.csv")
    arguments = ["-m", "crowdbench", "measure", "李.csv", "--method", "order"]
    process = run_python(arguments, tmp_path, PYTHONIOENCODING="cp1252")
    assert "李.csv,order" in process.stdout.decode("utf-8")


def test_measure_works_without_a_writable_installation_home_or_cache(tmp_path):
    package = tmp_path / "site/crowdbench"
    shutil.copytree(PACKAGE_DIRECTORY, package, ignore=shutil.ignore_patterns("__pycache__"))
    for path in list(package.rglob("__init__.py")):
        (path.parent / "__pycache__").touch()  # a file blocks the directory, even for root
    make_track_table().to_csv(tmp_path / "a.csv")
    unwritable = str(tmp_path / "a.csv/home")
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "CROWDBENCH_CACHE"], unwritable)
    arguments = ["-m", "crowdbench", "measure", "a.csv", "--method", "order", "--out", "out"]
    process = run_python(arguments, tmp_path, PYTHONPATH=str(package.parent), **variables)
    assert process.returncode == 0, process.stderr
    assert not list(package.rglob("*.nbi"))
