"""``crowdbench groups``, and the bundled experiments on walking groups."""

import io
from pathlib import Path

import pandas as pd
import pytest
import yaml

import crowdbench as cb
from crowdbench.core.paths import get_bundled_directory
from crowdbench.plots.display import render_html
from tests.workbench.experiments import read_files

NAMES = ["=1+1", r"$\frac$", "<b>cy"]


@pytest.fixture(scope="module")
def recording_path(tmp_path_factory):
    table = cb.simulate.walks(sizes=[2], alone=1, seconds=200, rate=25, seed=0).table
    table["person"] = table["person"].cat.rename_categories(NAMES)
    path = tmp_path_factory.mktemp("walk") / "walk.csv"
    table.to_csv(path, index=False)
    return path


def test_groups_prints_csv_and_writes_files_with_names_escaped(command, recording_path):
    process = command("groups", recording_path, "--out", ".", "-p", "tf=30", "--end", 180)
    labels = pd.read_csv(io.StringIO(process.stdout)).set_index("person")["group"]
    assert labels.to_dict() == {"'=1+1": 0, r"$\frac$": 0, "<b>cy": -1}
    assert "m/s2" in process.stderr
    assert Path("overall.csv").read_text() == process.stdout
    for name in ("timeline", "pairs", "people"):
        text = Path(f"{name}.csv").read_text()
        assert ",=1+1" not in text.replace("\n", ",")
        assert "'=1+1" in text
    assert pd.read_csv("timeline.csv")["time"].max() == 180
    assert yaml.safe_load(Path("settings.yaml").read_text())["parameters"]["tf"] == 30
    assert Path("groups.png").read_bytes().startswith(b"\x89PNG")


def test_groups_gyro_unit_overrides_a_wrong_header(command):
    table = cb.simulate.walks(sizes=[2], seconds=30, rate=25).table[["person", "time", *"xyz"]]
    rates = {f"gyro_{axis} (rad/s)": 20 * table[axis] for axis in "xyz"}
    table.assign(**rates).to_csv("walk.csv", index=False)
    assert "--gyro-unit" in command("groups", "walk.csv").stderr
    assert command("groups", "walk.csv", "--gyro-unit", "deg/s").returncode == 0


def test_html_escapes_names(recording_path):
    groups = cb.walking_groups(recording_path)
    for html in (groups._repr_html_(), render_html(groups.recording)):
        assert "<b>cy" not in html
        assert "&lt;b&gt;cy" in html


def test_groups_does_not_overwrite_a_users_file(command, recording_path, tmp_path):
    Path("pairs.csv").write_text("mine")
    process = command("groups", recording_path, "--out", ".")
    assert (process.returncode, process.stdout) == (1, "")
    assert process.stderr.count("\n") == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_groups_replaces_only_the_result_of_the_same_input(command, recording_path):
    for end in (60, 50):
        assert command("groups", recording_path, "--out", "out", "--end", end).returncode == 0
    expected_files = read_files(Path("out"))
    recording_path.copy("other.csv")
    process = command("groups", "other.csv", "--out", "out", "--end", 60)
    assert (process.returncode, "another input" in process.stderr) == (1, True)
    assert read_files(Path("out")) == expected_files


@pytest.mark.parametrize(
    "path", sorted(get_bundled_directory("experiments").glob("roggen-*")), ids=lambda p: p.stem
)
def test_bundled_experiment_variants_differ(path):
    sweep = cb.run_experiment(yaml.safe_load(path.read_text()) | {"seeds": 1})
    assert sweep.failures.empty
    assert sweep.summary["value"].nunique() > 3
