"""``crowdbench benchmark``, on its quickest tasks and on reduced experiments."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.core.paths import get_bundled_directory
from crowdbench.workbench.benchmark import runner
from crowdbench.workbench.benchmark.index import read_index
from crowdbench.workbench.benchmark.selection import select_tasks
from crowdbench.workbench.families import get_family
from crowdbench.workbench.notebooks.selection import select_notebooks
from crowdbench.workbench.sweep.experiment import read_experiment

MOTION_TASKS = ["rated-clips", "pixels", "regimes", "camera"]
PLUGIN_SOURCE = """
def find_no_groups(tracks):
    return []
"""
SMALL_DATA = {
    "rendered-clips": {"scenes": 3, "frames": 12},
    "rendered-people": {"clips": ["lanes"], "frames": 12},
    "degraded-renderings": {"clips": ["lanes"], "degradations": ["flicker", "zoomed photo"]},
}


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.delenv("CROWDBENCH_DATA", raising=False)


def score_constant(tracks):
    return tracks.steps.assign(collectiveness=0.5)


def find_no_groups(tracks):
    return []


def compare_signals(recording):
    return cb.wearable.roggen(recording)


def raise_error(tracks):
    raise RuntimeError("no video")


def test_index_every_experiment_is_valid_and_lists_all_methods_of_its_family():
    index = read_index()
    paths = (get_bundled_directory("experiments") / "benchmark").glob("*.yaml")
    entries = [entry for task_entries in index.values() for entry in task_entries]
    assert {path.stem for path in paths} == {"index", *(entry.experiment for entry in entries)}
    for task_entries in index.values():
        assert task_entries[-1].data == "simulated"
        for entry in task_entries:
            methods = read_experiment(entry.definition).methods.keys()
            family_methods = get_family(task_entries[0].family).methods.functions.keys()
            assert entry.has_fixed_method or methods == family_methods
            assert entry.design_data.keys() <= methods


@pytest.mark.parametrize(
    ("method", "expected_tasks"),
    [
        ("mcc", MOTION_TASKS),
        ("learnt", ["track-groups"]),
        ("roggen", ["walking-groups"]),
        (score_constant, MOTION_TASKS),
        (find_no_groups, ["track-groups"]),
        (compare_signals, ["walking-groups"]),
    ],
)
def test_select_tasks_method_selects_only_its_family(method, expected_tasks):
    assert list(select_tasks(read_index(), [], [method], cb.run_experiment)) == expected_tasks


@pytest.mark.parametrize(
    ("tasks", "methods", "message"),
    [
        (["pixel"], [], "Did you mean 'pixels'"),
        ([], ["persistant"], "Did you mean 'persistent'"),
        ([], ["absent:score"], "Cannot load method 'absent:score'"),
        ([], ["mcc", "mcc"], "Two methods have the name 'mcc'"),
        (["pixels"], [find_no_groups], "does not apply to pixels. Its tasks are track-groups"),
        (["pixels", "track-groups"], ["mcc"], "None of the methods applies to .*track-groups"),
        ([], [raise_error], "failed on a small simulation of each family.*no video"),
        (["patterns"], ["mcc"], "'patterns' takes no method"),
        ("pixels", [], "tasks="),
    ],
)
def test_run_benchmark_invalid_selection_raises_input_error(tasks, methods, message):
    with pytest.raises(cb.InputError, match=message):
        cb.run_benchmark(tasks, methods=methods)


def test_benchmark_command_offline_plugin_runs_simulated_task_and_says_so(offline, command):
    Path("mine.py").write_text(PLUGIN_SOURCE)
    methods = ["--method", "mine:find_no_groups", "--method", "proximity"]
    process = command("benchmark", *methods, "--out", "out")
    assert process.returncode == 0, process.stderr
    assert "is unavailable, so simulated data is scored" in process.stderr
    assert process.stdout.startswith("task,dataset,method,metric,value,low,high,")
    summary = pd.read_csv(io.StringIO(process.stdout))
    assert set(summary["task"]) == {"track-groups"}
    assert set(summary["data"]) == {"simulated"}
    f1 = summary[summary["metric"] == "pairwise_f1"].set_index("method")
    assert f1["value"]["mine:find_no_groups"] == 0
    assert 0.5 < f1["low"]["proximity"] < f1["value"]["proximity"] < f1["high"]["proximity"]
    assert list(f1["design_data"]) == ["unknown", "no"]
    assert list(pd.read_csv("out/benchmark.csv")["value"]) == pytest.approx(summary["value"], 1e-5)
    assert len(pd.read_csv("out/runs.csv")) == 20
    assert "is unavailable" in Path("out/leaderboard.md").read_text("utf-8")


def test_run_benchmark_failed_run_counts_as_worst_and_reduces_coverage(offline):
    first_table = cb.simulate.plaza(seed=0).table

    def fail_on_first_seed(tracks):
        if tracks.table.equals(first_table):
            raise RuntimeError("difficult input")
        return cb.companions.proximity(tracks)

    benchmark = cb.run_benchmark(["track-groups"], methods=["proximity", fail_on_first_seed])
    complete_row, failing_row = benchmark.summary.query("metric == 'pairwise_f1'").itertuples()
    first_f1 = benchmark.runs["f1"].iloc[0]
    assert len(benchmark.failures) == 1
    assert failing_row.value == pytest.approx(complete_row.value - first_f1 / 10)
    first_coverage = benchmark.runs["coverage"].iloc[0]
    assert failing_row.coverage == pytest.approx(complete_row.coverage - first_coverage / 10)
    assert f"({100 * failing_row.coverage:.0f} %)" in benchmark.format_markdown()


def test_run_benchmark_constant_score_is_stable_but_ranks_at_chance(offline, monkeypatch):
    index = read_index()
    for task in MOTION_TASKS:
        entry = index[task][-1]
        entry.definition["data"] |= SMALL_DATA.get(entry.experiment, {})
    monkeypatch.setattr(runner, "read_index", lambda: index)
    benchmark = cb.run_benchmark(methods=[score_constant])
    assert benchmark.failures.empty
    assert len(benchmark.notes) == len(MOTION_TASKS)
    values = benchmark.summary.groupby("metric")["value"].unique().map(list).to_dict()
    del values["refusal_rate"]  # depends on whether the tracker finds motion in the photo
    assert values == {
        "ranking_accuracy": [0.5],
        "absolute_error": [0],
        "mean_score": [0.5],
        "score_change": [0],
    }


def test_run_benchmark_real_scenes_are_marked_and_match_direct_evaluation(dataset):
    dataset("eth-ucy")
    dataset("gveii")
    benchmark = cb.run_benchmark(methods=["learnt"])
    rows = benchmark.summary.query("metric == 'pairwise_f1'").set_index("dataset")
    tracks = cb.datasets.eth_ucy("hotel")
    expected_f1 = cb.evaluate.pairwise_f1(tracks.table, cb.track_groups(tracks, method="learnt"))
    assert not benchmark.notes
    assert set(rows["data"]) == {"real"}
    assert rows["value"]["hotel"] == pytest.approx(expected_f1)
    assert rows["value"].iloc[0] == pytest.approx(np.mean(rows["value"].iloc[1:]))
    assert list(rows["design_data"]) == ["yes"] * 6


def test_run_benchmark_patterns_offline_scores_each_ideal_pattern(offline, monkeypatch):
    index = read_index()
    index["patterns"][-1].definition["seeds"] = [100]
    monkeypatch.setattr(runner, "read_index", lambda: index)
    summary = cb.run_benchmark(["patterns"]).summary
    assert list(summary["value"]) == [1] * 8


def test_compute_pattern_accuracy_wrong_pattern_is_zero():
    tracks = cb.simulate.ideal_crowd("ring", frames=5)
    tracks = cb.Tracks(tracks.table.assign(pattern="one_way"))
    assert cb.evaluate.compute_pattern_accuracy(cb.collectiveness(tracks, method="order")) == 0


def test_run_benchmark_directory_of_a_sweep_raises_before_running(tmp_path):
    (tmp_path / "sweep.json").touch()
    with pytest.raises(cb.InputError, match="results of an experiment"):
        cb.run_benchmark(out=tmp_path)


def test_run_experiment_table_row_overrides_read_options(tmp_path):
    path = tmp_path / "tracks.parquet"
    tracks = cb.simulate.ideal_crowd("unison", people=10, frames=20)
    cb.save_tracks(tracks, path)
    rows = [
        {"input": "short", "data": path, "read": {"end": 0.2}},
        {"input": "long", "data": path, "read": {}},
    ]
    experiment = {
        "data": pd.DataFrame(rows),
        "read": {"end": 0.4},
        "methods": ["order"],
        "metrics": {"frames": lambda result: result.tracks.table["frame"].nunique()},
    }
    assert list(cb.run_experiment(experiment).runs["frames"]) == [5, 10]
    with pytest.raises(cb.InputError, match="short has read options, but is not a file"):
        cb.run_experiment(experiment | {"data": pd.DataFrame([rows[0] | {"data": tracks}])})


def test_leaderboard_notebook_runs_only_when_named(offline, command):
    assert "leaderboard" not in [path.stem for path in select_notebooks([])]
    process = command("reproduce", "leaderboard", "-p", 'methods=["proximity"]')
    assert process.returncode == 0, process.stderr
    assert "proximity" in pd.read_csv("results/tables/leaderboard-track-groups-simulated.csv")
