"""``crowdbench measure`` and `measure_all`."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.motion.api.measurement import RESULT_FILES
from crowdbench.video.inputs import expand_input_path
from crowdbench.workbench.batch import assign_output_directories
from tests.clips import render_sprites, write_frames, write_video
from tests.tables import assert_tracks_equal, make_track_table

TRACK_TABLE = make_track_table(30, 20)


@pytest.fixture
def track_file(tmp_path):
    TRACK_TABLE.to_csv(tmp_path / "walk.csv", index=False)
    return "walk.csv"


@pytest.fixture(scope="module")
def clip_batch(cli, tmp_path_factory):
    """The output directory and process of a video, a corrupt one and a directory of frames."""
    root = tmp_path_factory.mktemp("batch")
    images = render_sprites(20)[0]
    write_frames(root / "clips" / "c", images)
    write_video(root / "clips" / "a.mp4", images)
    (root / "clips" / "b.mp4").write_text("not a video")
    return root / "out", cli("measure", "clips", "--jobs", 2, "--out", "out", cwd=root)


def parse_rows(process):
    return list(csv.DictReader(process.stdout.splitlines()))


def test_measure_prints_the_result_of_the_api(command, track_file):
    process = command("measure", track_file, "--method", "mcc", "-p", "k=5")
    result = cb.collectiveness(track_file, method="mcc", k=5)
    values = ",".join(f"{value:.6f}" for value in (result.score, *result.confidence_interval))
    header = "input,method,frames,points,collectiveness,low,high"
    assert process.stdout == f"{header}\n{track_file},mcc,19,30,{values}\n"
    notes = "Read as a table. Measured 30 tracks in 20 frames, unit unknown, frame rate unknown."
    assert (process.returncode, process.stderr) == (0, f"{track_file}: {notes}\n")


def test_measure_track_file_imports_no_video_library_or_compiler(track_file, tmp_path):
    cb.collectiveness(tmp_path / track_file)  # fills the kernels' cache
    arguments = [sys.executable, "-X", "importtime", "-m", "crowdbench", "measure", track_file]
    process = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    module_names = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "pandas" in module_names
    slow_names = {"av", "bs4", "cv2", "joblib", "matplotlib", "numba.np.linalg", "unittest"}
    assert not module_names & slow_names


@pytest.mark.parametrize("name", ["measure", "describe"])
def test_no_overlay_omits_only_the_overlay_and_deletes_an_earlier_one(command, track_file, name):
    directory = Path("out/walk-persistent")
    cb.collectiveness(track_file).save(directory)
    assert (directory / "overlay.webm").exists()
    assert command(name, track_file, "--out", "out", "--no-overlay").returncode == 0
    assert [file for file in RESULT_FILES if not (directory / file).exists()] == ["overlay.webm"]


def test_measure_passes_read_options_to_the_reader(command):
    TRACK_TABLE.rename(columns={"x": "east"}).to_csv("odd.csv")
    np.savetxt("H.txt", np.diag([2, 1, 1]))
    options = "--column x=east --fps 10 --start 0.5 --end 1.5 --region 0,0,40,40 --homography H.txt"
    process = command("measure", "odd.csv", "--method", "order", *options.split())
    table = TRACK_TABLE.query("5 < frame <= 15 and 0 <= x <= 40 and 0 <= y <= 40")
    expected = cb.collectiveness(cb.Tracks(table.assign(x=2 * table["x"])), method="order").score
    assert parse_rows(process)[0]["collectiveness"] == f"{expected:.6f}"
    assert "unit m, 10 fps" in process.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("absent.mp4", "absent.mp4: "),
        ("klt_3000_10_trk.txt", "klt_3000_10_trk.txt: the file is empty"),
        ("broken.mp4", "broken.mp4: "),
        ("broken.csv", "broken.csv: "),
        ("empty", "empty: "),
        ("walk.csv --method mc", "Did you mean 'mcc'"),
        ("walk.csv --method mcc -p k=-1", "k='-1'"),
        ("walk.csv -p k", "KEY=VALUE"),
        ("walk.csv --end 1", "needs the frame rate"),
        ("walk.csv --fixed-camera", "only for clips"),
        ("walk.csv --fps 0", "fps=0"),
        ("walk.csv --homography absent.txt", "No such file"),
        ("walk.csv --out walk.csv", "walk.csv"),
    ],
)
def test_measure_invalid_input_prints_one_line(command, track_file, arguments, message):
    Path("klt_3000_10_trk.txt").touch()
    Path("empty").mkdir()
    for name in ("broken.mp4", "broken.csv"):
        Path(name).write_bytes(np.random.default_rng(0).bytes(3000))
    process = command("measure", *arguments.split(), "--jobs", 1)
    (line,) = process.stderr.splitlines()
    assert (process.returncode, process.stdout) == (1, "")
    assert line.startswith("error: ")
    assert message in line


def test_measure_stationary_crowd_prints_nan_with_the_reason(command):
    make_track_table(stride=0).to_csv("still.csv")
    process = command("measure", "still.csv", "--out", "out")
    assert (process.returncode, parse_rows(process)[0]["collectiveness"]) == (0, "NaN")
    assert "nothing moves" in process.stderr
    assert json.loads(Path("out/still-persistent/result.json").read_text())["score"] is None


def test_measure_escapes_file_names(command):
    for name in ("=1+1.csv", 'a,"b".csv', os.fsdecode(b"caf\xe9.csv")):
        TRACK_TABLE.to_csv(name)
    rows = parse_rows(command("measure", ".", "--method", "order"))
    assert [row["input"] for row in rows] == ["'=1+1.csv", 'a,"b".csv', "caf\ufffd.csv"]


def test_measure_out_separates_inputs_and_preserves_edited_files(command, track_file):
    Path("other").mkdir()
    make_track_table(seed=1).to_csv("other/walk.csv")
    options = ["--method", "order", "--out", "out", "--jobs", 1]
    (row,) = parse_rows(command("measure", track_file, *options))
    directory = Path("out/walk-order")
    assert {path.name for path in directory.glob("[!.]*")} == set(RESULT_FILES)
    assert_tracks_equal(cb.read_tracks(directory / "tracks.parquet"), TRACK_TABLE)
    expected_score = pytest.approx(float(row["collectiveness"]), abs=1e-6)
    assert pd.read_csv(directory / "frames.csv")["collectiveness"].mean() == expected_score
    assert cb.collectiveness(directory / "points.csv", method="order").score == expected_score

    (directory / "frames.csv").write_text("my notes")
    expected_files = {path: path.read_bytes() for path in directory.iterdir()}
    process = command("measure", "other/walk.csv", track_file, *options)
    assert (process.returncode, len(parse_rows(process))) == (1, 1)
    assert "frames.csv was not written by crowdbench, or was changed since" in process.stderr
    assert Path("out/walk-order-2/frames.csv").exists()
    assert {path: path.read_bytes() for path in directory.iterdir()} == expected_files


def test_assign_output_directories_numbers_inputs_of_one_name(tmp_path, monkeypatch):
    paths = [tmp_path / f"{index}/gt.txt" for index in range(1000)]
    stat_calls = []
    stat_path = os.stat
    monkeypatch.setattr(os, "stat", lambda *a, **k: stat_calls.append(a) or stat_path(*a, **k))
    directories = assign_output_directories(tmp_path / "out", paths, "mcc")
    expected_names = ["gt-mcc", *(f"gt-mcc-{number}" for number in range(2, 1001))]
    assert [directories[path].name for path in paths] == expected_names
    assert len(stat_calls) < 10 * len(paths)


def test_measure_does_not_overwrite_an_input_in_the_output_directory(command):
    path = "out/tracks-order/tracks.parquet"
    cb.save_tracks(cb.Tracks(TRACK_TABLE), path)
    process = command("measure", path, "--method", "order", "--region", "0,0,40,40", "--out", "out")
    assert "is inside the output directory" in process.stderr
    assert_tracks_equal(cb.read_tracks(path), TRACK_TABLE)


def test_expand_input_path_lists_clips_or_else_track_files(tmp_path):
    clip_names = ["10.mp4", "2.MOV", "labels.csv", ".hidden.mp4", "day/1.jpg", "day/2.jpg"]
    clip_names += ["out/result.json", "out/overlay.webm"]
    track_names = ["t/a.csv.gz", "t/b/gt.txt", "t/README.md"]
    for name in [f"clips/{name}" for name in clip_names] + track_names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    clips = expand_input_path(tmp_path / "clips")
    assert [path.name for path in clips] == ["2.MOV", "10.mp4", "day"]
    assert [path.name for path in expand_input_path(tmp_path / "t")] == ["a.csv.gz", "gt.txt"]


def test_measure_all_returns_a_row_for_each_input(tmp_path, track_file):
    table = cb.measure_all([tmp_path / track_file, tmp_path / "absent.csv"], method="order")
    assert table["collectiveness"].notna().tolist() == [True, False]
    assert table["error"].isna().tolist() == [True, False]
    assert table["notes"][0].startswith("Read as a table.")


def test_measure_crash_fails_only_its_input(cli, tmp_path):
    (tmp_path / "fragile.py").write_text(
        "import os\n"
        "def method(tracks):\n"
        "    if len(tracks.table) < 50:\n"
        "        os._exit(0)\n"
        "    return tracks.steps.assign(collectiveness=0.5)\n"
    )
    make_track_table().to_csv(tmp_path / "a.csv")
    TRACK_TABLE.to_csv(tmp_path / "b.csv")
    process = cli("measure", ".", "--method", "fragile:method", cwd=tmp_path)
    assert [row["input"] for row in parse_rows(process)] == ["b.csv"]
    assert "error: a.csv: its process crashed" in process.stderr


def test_measure_corrupt_clip_is_reported_and_the_others_are_saved(clip_batch):
    output_directory, process = clip_batch
    assert process.returncode == 1
    assert [row["input"] for row in parse_rows(process)] == ["clips/a.mp4", "clips/c"]
    assert all(float(row["collectiveness"]) > 0.5 for row in parse_rows(process))
    lines = [line for line in process.stderr.splitlines() if "Inputs" not in line]
    assert [line.split(":")[0] for line in lines] == ["clips/a.mp4", "error", "clips/c"]
    names = sorted(path.name for path in output_directory.iterdir())
    assert names == ["a-persistent", "c-persistent"]


def test_overlay_plays_in_a_browser(clip_batch, page):
    directory = clip_batch[0] / "a-persistent"
    (directory / "page.html").write_text('<video src="overlay.webm" muted autoplay></video>')
    page.goto((directory / "page.html").as_uri())
    page.wait_for_function("(v => v.ended || v.error)(document.querySelector('video'))")
    state = page.eval_on_selector("video", "v => [v.error, v.videoWidth, v.currentTime]")
    assert state == [None, 360, pytest.approx(20 / 25, abs=0.1)]
