"""Files that release 0.1 wrote (format 1) open with the same values."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import crowdbench as cb

FORMAT_1 = Path(__file__).parent / "format-1"


def assert_table_equals_csv(table, name):
    """Compare after the same round trip through CSV, which has no dtypes."""
    actual = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    expected = pd.read_csv(FORMAT_1 / name)
    assert_frame_equal(actual[expected.columns], expected, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("name", ["hall.csv", "tracks.parquet", "measured/tracks.parquet"])
def test_read_tracks_returns_stored_values(name):
    tracks = cb.read_tracks(FORMAT_1 / name)
    assert_frame_equal(tracks.table, pd.read_csv(FORMAT_1 / "hall.csv", comment="#"))
    assert (tracks.fps, tracks.unit, tracks.video, tracks.simulated) == (5, "m", None, False)


def test_stored_tracks_and_parameters_give_stored_result():
    metadata = json.loads((FORMAT_1 / "measured/result.json").read_text())
    numeric_options = {k: v for k, v in metadata["parameters"].items() if not isinstance(v, str)}
    result = cb.collectiveness(
        FORMAT_1 / "measured/tracks.parquet", method=metadata["method"], **numeric_options
    )
    assert result.score == pytest.approx(metadata["score"], abs=0.01)  # `persistent` has changed
    stored_points = pd.read_csv(FORMAT_1 / "measured/points.csv").drop(columns="collectiveness")
    assert_frame_equal(result.points[stored_points.columns], stored_points)


def test_load_sweep_returns_stored_tables():
    sweep = cb.load_sweep(FORMAT_1 / "sweep")
    assert_table_equals_csv(sweep.runs, "sweep/runs.csv")
    assert_table_equals_csv(sweep.summary, "sweep/summary.csv")
    assert sweep.record["seeds"] == [0, 1, 2]
    assert sweep.failures.empty


def test_stored_report_notebook_runs(monkeypatch):
    monkeypatch.chdir(FORMAT_1 / "sweep")
    namespace = {}
    for cell in json.loads(Path("report.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    assert len(namespace["sweep"].runs) == 18


def test_stored_experiment_gives_stored_tables_and_replaces_its_output(tmp_path):
    output_directory = shutil.copytree(FORMAT_1 / "sweep", tmp_path / "sweep")
    sweep = cb.run_experiment(FORMAT_1 / "study.yaml", out=output_directory)
    stored_runs = pd.read_csv(FORMAT_1 / "sweep/runs.csv")
    assert sweep.runs["variant"].tolist() == stored_runs["variant"].tolist()
    error = (sweep.runs["separation"] - stored_runs["separation"]).abs()
    assert error[stored_runs["method"] != "persistent"].max() < 1e-9
    assert error.max() < 0.05  # `persistent` has changed


def test_stored_group_settings_give_stored_tables():
    settings = yaml.safe_load((FORMAT_1 / "groups/settings.yaml").read_text())
    numeric_options = {k: v for k, v in settings["parameters"].items() if not isinstance(v, str)}
    recording = cb.read_recording(FORMAT_1.parent / "clean_walk.csv", **settings["reading"])
    later_scales = dict.fromkeys(["cadence", "tilt", "load", "turn"])  # release 0.1 had none
    groups = cb.walking_groups(
        recording, method=settings["method"], **numeric_options, **later_scales
    )
    assert_table_equals_csv(groups.overall, "groups/overall.csv")
    # The timeline now confirms an overall group at the step 32, one before the stored one did.
    membership = groups.membership
    membership = membership.assign(group=membership["group"].mask(membership["time"] == 32, -1))
    assert_table_equals_csv(membership, "groups/timeline.csv")
    assert_table_equals_csv(groups.pairs, "groups/pairs.csv")
    assert_table_equals_csv(recording.spans, "groups/people.csv")
