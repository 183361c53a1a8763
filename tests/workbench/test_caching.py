"""A sweep reuses what cannot have changed, and nothing else."""

import importlib
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import crowdbench as cb
from crowdbench.core.paths import PACKAGE_DIRECTORY
from crowdbench.io import cache, checksums
from tests.workbench.experiments import (
    SMALL_EXPERIMENT,
    STAGE_METHODS,
    STAGE_SOURCE,
    make_plugin_experiment,
    write_experiment,
)

pytestmark = pytest.mark.usefixtures("project")
CONSTANT_METHOD = "def score(tracks): return tracks.steps.assign(collectiveness={})"


def write_database(level):
    with closing(sqlite3.connect("level.db")) as connection:
        connection.execute(f"pragma user_version = {level}")


def read_database():
    with closing(sqlite3.connect("level.db")) as connection:
        return connection.execute("pragma user_version").fetchone()[0]


# Each dependency: how it is set to a level, how a plug-in reads that, and how it is declared.
DEPENDENCIES = {
    "parquet": (
        lambda level: pd.DataFrame({"level": [level]}).to_parquet("level.parquet"),
        lambda: pd.read_parquet("level.parquet")["level"][0],
        "level.parquet",
    ),
    "sqlite": (write_database, read_database, "*.db"),
    "image": (
        lambda level: cv2.imwrite("level.png", np.full((2, 2), level, np.uint8)),
        lambda: cv2.imread("level.png").max(),
        "level.png",
    ),
    "glob": (
        lambda level: Path(f"{level}.txt").touch(),
        lambda: len(list(Path().glob("*.txt"))),
        "*.txt",
    ),
    "optional file": (
        lambda level: level == 2 and Path("optional").touch(),
        lambda: 1 + Path("optional").exists(),
        "optional",
    ),
    "variable": (
        lambda level: os.environ.update(LEVEL=str(level)),
        lambda: int(os.environ["LEVEL"]),
        "$LEVEL",
    ),
}


def test_only_new_runs_are_computed():
    first = cb.run_experiment(SMALL_EXPERIMENT)
    second = cb.run_experiment(SMALL_EXPERIMENT)
    assert (first.computed, second.computed) == (12, 0)
    assert_frame_equal(first.runs, second.runs, check_exact=True)
    assert cb.run_experiment(SMALL_EXPERIMENT | {"grid": {"k": [5, 8, 30]}}).computed == 6
    assert cache.list_cache_contents().set_index("kind")["files"]["results"] == 36
    cache.clear_cache("results")
    assert cb.run_experiment(SMALL_EXPERIMENT).computed == 12


def test_corrupt_entry_is_recomputed(project):
    first = cb.run_experiment(SMALL_EXPERIMENT)
    next((project.parent / "cache/results").iterdir()).write_text('{"val')
    second = cb.run_experiment(SMALL_EXPERIMENT)
    assert second.computed == 1
    assert_frame_equal(first.runs, second.runs, check_exact=True)


@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize("name", DEPENDENCIES)
def test_plugin_result_follows_its_dependency(name, is_declared, monkeypatch):
    monkeypatch.setenv("LEVEL", "0")  # restores the environment afterwards
    set_level, read_level, declaration = DEPENDENCIES[name]

    def score(tracks):
        return tracks.steps.assign(collectiveness=float(read_level()))

    experiment = make_plugin_experiment(score, "order")
    experiment["depends_on"] = [declaration] if is_declared else None
    for level, expected_count in [(1, 6), (2, 3)]:
        set_level(level)
        sweep = cb.run_experiment(experiment)
        assert sweep.runs["collectiveness"][::2].tolist() == [level] * 3
        assert sweep.computed == expected_count
    assert cb.run_experiment(experiment).computed == (0 if is_declared else 3)


def test_declared_plugin_is_recomputed_after_an_edit_of_it_or_its_imports(project):
    experiment = SMALL_EXPERIMENT | {"methods": STAGE_METHODS, "grid": {}, "depends_on": []}

    def run_after_writing(**module_sources):
        sweep = cb.run_experiment(write_experiment(project / "study", experiment, **module_sources))
        return sweep.computed, sweep.runs["score"].mean()

    computed, first_score = run_after_writing(stage=STAGE_SOURCE, limits="LIMIT = 30")
    assert computed == 3
    assert run_after_writing() == (0, first_score)
    computed, second_score = run_after_writing(limits="LIMIT = 10")
    assert (computed, second_score < first_score) == (3, True)
    computed, third_score = run_after_writing(stage=STAGE_SOURCE.replace("<", ">"))
    assert (computed, third_score > second_score) == (3, True)


def test_declared_function_is_recomputed_after_an_edit_of_a_module_imported_in_its_body():
    namespace = {"__name__": "__main__"}
    exec("def metric(result):\n from limits import scale\n return scale(1)", namespace)
    experiment = make_plugin_experiment("order", metrics={"m": namespace["metric"]}, depends_on=[])
    for factor, expected_count in [(2, 3), (2, 0), (3, 3)]:
        Path("limits.py").write_text(f"def scale(x): return {factor} * x")
        sweep = cb.run_experiment(experiment)
        assert (sweep.computed, sweep.runs["m"][0]) == (expected_count, factor)


def test_declared_closure_is_identified_by_its_variables():
    def run_scaled(factor):
        metrics = {"m": lambda result: factor * result.score}
        return cb.run_experiment(make_plugin_experiment("order", metrics=metrics, depends_on=[]))

    np.testing.assert_allclose(run_scaled(2).runs["m"], 2 * run_scaled(1).runs["m"])
    assert run_scaled(2).computed == 0


@pytest.mark.parametrize(("level_after", "expected_count"), [(1, 3), (2, 5)])
def test_interrupted_sweep_resumes_unless_its_plugin_changed(level_after, expected_count):
    def score(tracks):
        with Path("calls").open("a") as log:
            log.write(".")
        if Path("calls").stat().st_size == 4:
            raise KeyboardInterrupt
        return tracks.steps.assign(collectiveness=float(Path("level").read_text()))

    experiment = make_plugin_experiment(score, seeds=5)
    Path("level").write_text("1")
    with pytest.raises(KeyboardInterrupt):
        cb.run_experiment(experiment)
    Path("level").write_text(str(level_after))
    sweep = cb.run_experiment(experiment)
    assert sweep.runs["collectiveness"].tolist() == [level_after] * 5
    assert sweep.computed == expected_count  # of three checkpoints, one is computed as a check
    assert cache.list_cache_contents().set_index("kind")["files"]["checkpoints"] == 0


def test_experiment_uses_its_own_module_after_an_import_of_the_same_name(project, monkeypatch):
    write_experiment(project / "first", {}, mine=CONSTANT_METHOD.format(0.25))
    monkeypatch.syspath_prepend(project / "first")
    imported_module = importlib.import_module("mine")
    try:
        experiment = make_plugin_experiment("mine:score")
        path = write_experiment(project / "second", experiment, mine=CONSTANT_METHOD.format(0.75))
        assert cb.run_experiment(path).runs["collectiveness"].tolist() == [0.75] * 3
        assert sys.modules["mine"] is imported_module
    finally:
        del sys.modules["mine"]


@pytest.mark.filterwarnings("ignore::pandas.errors.ChainedAssignmentError")
def test_plugin_cannot_modify_the_input_or_the_result_of_others():
    def modify_tracks(tracks):
        tracks.steps["vx"] = 1.0
        table = tracks.table
        table.loc[:, "x"] = 0.0
        return tracks.steps.assign(collectiveness=0.5)

    def modify_result(result):
        result.points["collectiveness"] = 1.0
        result.frames["collectiveness"] = 1.0
        return 0

    experiment = {
        "data": {"source": "ideal_crowd", "motion": "independent"},
        "methods": [modify_tracks, "persistent"],
        "metrics": [modify_result, "score"],
    }
    expected = cb.collectiveness(cb.simulate.ideal_crowd("independent")).score
    assert cb.run_experiment(experiment).runs["score"].tolist() == [0.5, expected]


def test_files_are_identified_by_content_and_an_invalid_one_fails_alone(project, command):
    os.chdir(project)
    for seed in range(2):
        cb.simulate.sdp(20, frames=4, seed=seed).table.to_csv(f"{seed}.csv")
    Path("bad.csv").touch()
    path = write_experiment(project, {"data": "**/*.csv", "methods": ["mcc"]})
    process = command("run", path)
    assert process.returncode == 1
    assert "bad.csv: the file is empty" in process.stderr
    before = cb.load_sweep("results/study").runs["collectiveness"]
    assert before.notna().tolist() == [True, True, False]
    cb.simulate.sdp(20, frames=4, seed=9).table.to_csv("1.csv")
    after = cb.run_experiment(path).runs["collectiveness"]
    assert (after == before).tolist() == [True, False, False]


def test_homography_is_identified_by_content():
    cb.simulate.sdp(20, frames=4).table.to_csv("a.csv")
    experiment = {"data": "a.csv", "read": {"homography": "H.txt"}, "methods": ["order"]}
    for scale, expected_count in [(1, 1), (1, 0), (9, 1)]:
        np.savetxt("H.txt", np.diag([scale, 1, 1]))
        assert cb.run_experiment(experiment).computed == expected_count


def test_linked_video_is_identified_by_content():
    Path("a.mp4").write_text("never decoded")
    cb.save_tracks(replace(cb.simulate.sdp(20, frames=4), video="a.mp4"), "a.parquet")
    experiment = {"data": "a.parquet", "methods": ["order"]}
    assert [cb.run_experiment(experiment).computed for _ in range(2)] == [1, 0]
    Path("a.mp4").write_text("another")
    assert cb.run_experiment(experiment).computed == 1


def test_measure_and_run_share_tracks_and_patches(monkeypatch):
    cb.simulate.render_clip("a.mp4", frames=12, size=(160, 120), people=20)
    expected = cb.collectiveness("a.mp4", method="rts", alpha=0.5).score
    cb.measure_all("a.mp4", method="rts")
    monkeypatch.delattr(cb.video.Clip, "frames")
    grid = {"alpha": [0.5], "patches": [200, 50]}
    runs = cb.run_experiment({"data": "a.mp4", "methods": ["rts"], "grid": grid}).runs
    assert runs["collectiveness"][0] == expected
    assert "frames" in runs["error"][1]


def test_unwritable_cache_changes_no_result(monkeypatch):
    cb.simulate.render_clip("a.mp4", frames=12, size=(160, 120), people=20)
    monkeypatch.setenv("CROWDBENCH_CACHE", "a.mp4/cache")  # unwritable for any user
    expected = cb.collectiveness("a.mp4", method="rts").score
    runs = cb.run_experiment({"data": "a.mp4", "methods": ["rts"]}).runs
    assert runs["collectiveness"].tolist() == [expected]


@pytest.mark.parametrize(("subpackage", "affects_video"), [("motion", False), ("video", True)])
def test_source_checksum_covers_the_edited_subpackage(
    project, monkeypatch, subpackage, affects_video
):
    package = project / "crowdbench"
    shutil.copytree(PACKAGE_DIRECTORY, package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(checksums, "PACKAGE_DIRECTORY", package)
    monkeypatch.setattr(checksums, "_list_source_files", checksums._list_source_files.__wrapped__)
    package_before = checksums.hash_source_code()
    video_before = checksums.hash_source_code("video")
    (package / subpackage / "__init__.py").write_text("")
    os.utime(package / subpackage / "__init__.py", (1, 1))
    assert checksums.hash_source_code() != package_before
    assert (checksums.hash_source_code("video") != video_before) == affects_video


def test_first_image_is_identified_by_its_whole_sequence():
    for name in ("left_1.png", "left_2.png"):
        Path(name).write_text("frame")
    before = checksums.compute_input_checksum(Path("left_1.png"))
    Path("left_2.png").write_text("another frame")
    assert checksums.compute_input_checksum(Path("left_1.png")) != before


def test_directory_checksum_follows_symbolic_links():
    for name in ("walk", "elsewhere"):
        Path(name).mkdir()
    Path("walk/ann").symlink_to("../elsewhere")
    before = checksums.compute_checksum(Path("walk"))
    Path("elsewhere/a.csv").write_text("1")
    assert checksums.compute_checksum(Path("walk")) != before
