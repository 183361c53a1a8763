"""Planning, summarising and saving a sweep."""

import json
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal
from scipy import stats

import crowdbench as cb
from crowdbench.core.paths import get_bundled_directory
from crowdbench.workbench.notebooks.execution import describe_failure, execute_notebook
from tests.workbench.experiments import (
    SMALL_EXPERIMENT,
    STAGE_METHODS,
    STAGE_SOURCE,
    read_files,
    write_experiment,
)

pytestmark = pytest.mark.usefixtures("project")
ORDER_EXPERIMENT = SMALL_EXPERIMENT | {"methods": ["order"], "grid": {}, "metrics": ["score"]}


def test_runs_equal_direct_calls():
    runs = cb.run_experiment(SMALL_EXPERIMENT).runs
    assert len(runs) == 12
    for run in runs.itertuples():
        tracks = cb.simulate.mixed_sdp(20, outliers=20, frames=6, seed=run.seed)
        assert run.score == cb.collectiveness(tracks, method=run.method, k=run.k).score


def test_summary_difference_is_paired_and_matches_scipy():
    sweep = cb.run_experiment(SMALL_EXPERIMENT | {"seeds": 20, "grid": {}})
    scores = sweep.runs.pivot(index="seed", columns="method", values="score")
    differences = (scores["mcc"] - scores["rts"]).to_numpy()
    expected = stats.bootstrap([differences], np.mean, method="percentile", rng=0)
    low, high = expected.confidence_interval
    row = sweep.summary.query("metric == 'score' and variant == 'mcc'").iloc[0]
    assert row["difference"] == pytest.approx(differences.mean())
    interval = [row["difference_low"], row["difference_high"]]
    assert interval == pytest.approx([low, high], abs=(high - low) / 10)


def test_baseline_is_the_unmodified_method_within_each_condition():
    sweep = cb.run_experiment(SMALL_EXPERIMENT | {"grid": {"k": [5, 30], "data.noise": [0, 1]}})
    assert sweep.record["baseline"] == "rts, k=30"
    for _, block in sweep.summary.groupby(["data.noise", "metric"]):
        block = block.set_index("variant")
        expected = (block["value"] - block["value"]["rts, k=30"]).drop("rts, k=30")
        np.testing.assert_allclose(block["difference"].dropna(), expected, atol=1e-12)


def test_summary_counts_only_scored_scenes():
    table = cb.simulate.sdp(10, frames=4).table
    table.to_csv("a.csv")
    table.assign(y=-table["y"]).to_csv("b.csv")
    table.assign(x=table["id"], y=0, vx=0, vy=0).to_csv("stationary.csv")
    names = ["a.csv", "b.csv", "stationary.csv", "absent.csv"]
    clips = pd.DataFrame({"input": names, "scene": names, "level": [0, 2, 0, 1]})
    sweep = cb.run_experiment({"data": clips, "methods": ["order"], "across": ["mean_auc"]})
    assert sweep.caption.endswith("over 2 scenes.")
    assert sweep.summary["runs"].tolist() == [2, 2]


def test_grid_sets_a_parameter_of_a_stage(project):
    methods = {"rts": None, "none": {"method": "rts", "stability": None}} | STAGE_METHODS
    experiment = SMALL_EXPERIMENT | {"methods": methods, "grid": {"stability.shift": [0, 30]}}
    path = write_experiment(project, experiment, stage=STAGE_SOURCE, limits="LIMIT = 10")
    runs = cb.run_experiment(path).runs
    assert runs["variant"].nunique() == 4
    score_with_few, score_with_all = runs.groupby("stability.shift")["score"].mean()
    assert score_with_few < score_with_all


def test_method_and_source_are_plugins(project):
    source = """
import crowdbench as cb
def make_crowd(*, seed): return cb.simulate.sdp(10, frames=3, seed=seed)
def score(tracks, *, level=0.5): return tracks.steps.assign(collectiveness=level)
"""
    experiment = {
        "data": "mine:make_crowd",
        "methods": ["mine:score"],
        "grid": {"level": [0.25]},
        "seeds": 2,
    }
    sweep = cb.run_experiment(write_experiment(project, experiment, mine=source))
    assert list(sweep.runs["collectiveness"]) == [0.25, 0.25]


def test_track_groups_are_swept_with_the_shared_metrics():
    experiment = {
        "data": {"source": "plaza", "parties": 20},
        "methods": ["learnt", "proximity"],
        "grid": {"threshold": [0.4, 0.9]},
        "seeds": 1,
    }
    assert "pairwise_f1" in cb.run_experiment(experiment).runs
    runs = cb.run_experiment(experiment | {"metrics": ["pairwise_f1", "placed_correctly"]}).runs
    tracks = cb.simulate.plaza(20, seed=0)
    groups = cb.track_groups(tracks, threshold=0.9)
    assert runs["pairwise_f1"][1] == cb.evaluate.pairwise_f1(tracks.table, groups)
    assert runs["placed_correctly"][1] == cb.evaluate.placed_correctly(tracks.table, groups)


def test_walking_groups_are_swept_with_the_shared_metrics():
    data = {"source": "walks", "sizes": [3], "alone": 1, "seconds": 200}
    sweep = cb.run_experiment({"data": data, "methods": ["multiscale"], "metrics": ["pairwise_f1"]})
    assert sweep.runs["pairwise_f1"].tolist() == [1]


def test_paths_are_relative_to_the_experiment_file(project):
    directory = project / "study"
    source = """
import numpy as np
def score(tracks, *, file):
    return tracks.steps.assign(collectiveness=tracks.table["x"].max() * np.loadtxt(file))
"""
    experiment = {
        "data": "a.csv",
        "read": {"homography": "H.txt"},
        "methods": {"mine": {"method": "mine:score", "file": "factor.txt"}},
    }
    path = write_experiment(directory, experiment, mine=source)
    (directory / "a.csv").write_text("frame,id,x,y\n0,1,1,1\n1,1,2,1\n")
    for target, scale in [(directory, 3), (project, 100)]:
        np.savetxt(target / "H.txt", np.diag([scale, 1, 1]))
        np.savetxt(target / "factor.txt", [scale])
    sweep = cb.run_experiment(path, out="results")
    assert sweep.runs["collectiveness"].tolist() == [2 * 3 * 3]
    assert Path.cwd() == project
    assert not any(
        bytes(project) in content for content in read_files(project / "results").values()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metrcs": []}, "'metrcs'. Did you mean 'metrics'"),
        ({"methods": ["rst"]}, "'rst'. Did you mean 'rts'"),
        ({"methods": {"rts": {"omeg": 0}}}, "Did you mean 'omega'"),
        ({"methods": ["os:getcwd"], "grid": {}}, "Cannot call"),
        ({"grid": {"alpah": [0.5]}}, "Did you mean 'alpha'"),
        ({"grid": {"k": [5, "many"]}}, "k='many'"),
        ({"grid": {"k": []}}, "grid.0.k"),
        ({"grid": {"manifold": ["weigted"]}}, "Did you mean 'weighted'"),
        ({"grid": {"stability.epsilo": [0]}}, "Did you mean 'stability.epsilon'"),
        ({"grid": {"stability": ["json:dumps", "plistlib:dumps"]}}, "both called"),
        ({"grid": {"data.nois": [0]}}, "Did you mean 'noise'"),
        ({"grid": {"data.noise": [0, 7]}}, "noise=7"),
        ({"grid": {"stability": ["absent:stage"]}}, "Cannot load stability 'absent:stage'"),
        ({"grid": {"eta": [0.5, 0.9]}}, "Point selection cannot be varied"),
        ({"metrics": ["separaton"]}, "Did you mean 'separation'"),
        ({"metrics": ["pair_auc"]}, "Cannot call .*pair_auc"),
        ({"data": "mixed_spd", "seeds": None}, "Did you mean 'mixed_sdp'"),
        ({"data": "eth_ucy", "seeds": None}, "Cannot call .*scene"),
        ({"data": "*.avi", "seeds": None}, "nothing matches"),
        ({"data": "a.csv"}, "takes no seed"),
        ({"seeds": [1, 1]}, r"duplicates \[1\]"),
        ({"seeds": 10**9}, "seeds"),
        ({"baseline": "mc"}, "Unknown baseline"),
        ({"format": 2}, "format 2"),
    ],
)
def test_invalid_experiment_is_rejected_before_anything_runs(project, change, message):
    with pytest.raises(cb.InputError, match=message):
        cb.run_experiment(write_experiment(project, SMALL_EXPERIMENT | change))
    assert not (project.parent / "cache").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: sdp\nmethods: [rts]\ndata: x", "line 3"),
        ("a: [", "not valid YAML"),
        ("- a", "mapping"),
    ],
)
def test_invalid_yaml_raises_input_error(text, message):
    Path("a.yaml").write_text(text)
    with pytest.raises(cb.InputError, match=message):
        cb.run_experiment("a.yaml")


def test_saved_sweep_loads_unchanged_and_escapes_text(project, monkeypatch):
    name = "=1+1 | <b>$x_$ 100%"
    experiment = SMALL_EXPERIMENT | {"name": name, "methods": {name: "rts", "mcc": None}}
    experiment["metrics"] = {"../score": "score", "curve": lambda result: result.frames}
    sweep = cb.run_experiment(experiment, out="out")
    loaded = cb.load_sweep("out")
    assert_frame_equal(sweep.runs, loaded.runs, check_exact=True)
    assert_frame_equal(sweep.summary, loaded.summary, check_exact=True)
    assert_frame_equal(sweep.details["curve"], loaded.details["curve"], check_exact=True)
    assert loaded.record["seeds"] == [0, 1, 2]
    assert loaded.record["variants"]["mcc, k=5"]["k"] == 5
    assert loaded.record["versions"]["numpy"] == np.__version__
    assert len({item["checksum"] for item in loaded.record["inputs"]}) == 3
    assert pd.read_csv("out/runs.csv")["method"][0] == "'" + name
    assert r"\| \<b\>\$x\_\$" in Path("out/summary.md").read_text()
    expected_latex = r"\textbar{} \textless{}b\textgreater{}\$x\_\$ 100\%"
    assert expected_latex in Path("out/summary.tex").read_text()
    assert Path("out/plots/score.png").exists()

    notebook = nbformat.read("out/report.ipynb", as_version=4)
    nbformat.validate(notebook)
    outputs = [output["data"] for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in data for data in outputs)
    assert not any("<b>" in data.get("text/html", "") for data in outputs)
    monkeypatch.chdir("out")
    assert describe_failure(execute_notebook(project / "out/report.ipynb", {})) is None


def test_save_replaces_a_resaved_report_but_not_an_edited_one():
    sweep = cb.run_experiment(ORDER_EXPERIMENT, out="out")
    notebook = nbformat.read("out/report.ipynb", as_version=4)
    notebook.metadata["language_info"] = {"name": "python"}
    nbformat.write(notebook, "out/report.ipynb")
    sweep.save("out")
    notebook.cells.append(nbformat.v4.new_markdown_cell("My notes"))
    nbformat.write(notebook, "out/report.ipynb")
    with pytest.raises(cb.InputError, match="was changed since"):
        sweep.save("out")


def test_save_keeps_metrics_whose_file_names_collide():
    metrics = {"a b": "score", "a/b": "final_score"}
    cb.run_experiment(ORDER_EXPERIMENT | {"metrics": metrics}, out="out")
    assert sorted(path.name for path in Path("out/plots").glob("*.png")) == ["a_b-2.png", "a_b.png"]
    cb.run_experiment(ORDER_EXPERIMENT, out="out")
    assert [path.name for path in Path("out/plots").glob("*.png")] == ["score.png"]


def test_run_does_not_replace_another_experiment(project, command):
    for name in ("a", "b"):
        write_experiment(project / name, ORDER_EXPERIMENT)
    assert command("run", project / "a/study.yaml", "--out", project / "out").returncode == 0
    expected_files = read_files(project / "out")
    process = command("run", project / "b/study.yaml", "--out", project / "out")
    assert process.returncode == 1
    assert "another experiment" in process.stderr
    with pytest.raises(cb.InputError, match="another experiment"):
        cb.run_experiment(ORDER_EXPERIMENT | {"name": "study", "data": "sdp"}, out=project / "out")
    assert read_files(project / "out") == expected_files


def test_load_sweep_rejects_a_later_format():
    Path("sweep.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(cb.InputError, match="later crowdbench"):
        cb.load_sweep(".")


@pytest.mark.parametrize(
    "path", sorted(get_bundled_directory("experiments").glob("*.yaml")), ids=lambda path: path.stem
)
def test_bundled_experiment_runs(path):
    experiment = yaml.safe_load(path.read_text("utf-8"))
    if experiment["data"]["source"] == "stand_in":
        experiment["data"] |= {"scenes": 1, "clips": 1, "frames": 8}
    if experiment["data"]["source"] == "mixed_sdp":
        experiment["data"] |= SMALL_EXPERIMENT["data"]
    sweep = cb.run_experiment(experiment | {"seeds": 1 if "seeds" in experiment else None})
    assert sweep.failures.empty
    assert sweep.runs["variant"].nunique() > 1
