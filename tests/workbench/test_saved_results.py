"""Results are replaced completely or not at all, and a project can be moved and shared."""

import errno
import json
import shutil
from pathlib import Path

import pytest

import crowdbench as cb
from crowdbench.io.cache import clear_cache
from crowdbench.io.output import OutputDirectory
from tests.tables import make_track_table
from tests.workbench.experiments import SMALL_EXPERIMENT, read_files

pytestmark = pytest.mark.usefixtures("project")


def render_clip(path, seed=0):
    cb.simulate.render_clip(path, frames=12, size=(160, 120), people=20, seed=seed)


def fill_disk_after(monkeypatch, file_count, error):
    """Make every write of an output file after the first `file_count` raise `error`."""
    write_file = OutputDirectory.write
    remaining_writes = iter(range(file_count))

    def write_until_full(*arguments):
        if next(remaining_writes, None) is None:
            raise error
        write_file(*arguments)

    monkeypatch.setattr(OutputDirectory, "write", write_until_full)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_failed_save_keeps_the_earlier_results(project, monkeypatch, error):
    tracks = cb.Tracks(make_track_table())
    cb.collectiveness(tracks, method="order").save("measured")
    cb.run_experiment(SMALL_EXPERIMENT, out="sweep")
    expected_files = read_files(project)
    for result, directory in [
        (cb.collectiveness(tracks, method="mcc"), "measured"),
        (cb.run_experiment(SMALL_EXPERIMENT | {"metrics": ["final_score"]}), "sweep"),
    ]:
        with monkeypatch.context() as patch, pytest.raises(type(error)):
            fill_disk_after(patch, 3, error)
            result.save(directory)
    assert read_files(project) == expected_files


def test_save_at_the_file_size_limit_keeps_the_earlier_result(project):
    """The operating system itself fails the write, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    tracks = cb.Tracks(make_track_table())
    cb.collectiveness(tracks, method="order").save("out")
    expected_files = read_files(project)
    result = cb.collectiveness(tracks, method="mcc")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
        try:
            result.save("out")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_files(project) == expected_files


def test_save_replaces_only_the_same_input(project):
    for seed, name in enumerate(["a.csv", "b.csv"]):
        make_track_table(seed=seed).to_csv(name)
    cb.collectiveness("a.csv", method="mcc").save("out")
    cb.collectiveness(cb.read_tracks("a.csv", region=(0, 0, 60, 60)), method="order").save("out")
    expected_files = read_files(project)
    for other_input in ("b.csv", cb.simulate.sdp(5, frames=4)):
        with pytest.raises(cb.InputError, match="another input"):
            cb.collectiveness(other_input, method="order").save("out")
    assert read_files(project) == expected_files
    assert json.loads(Path("out/result.json").read_text())["method"] == "order"


def test_moved_project_keeps_its_video_and_discloses_no_path(project, cli):
    render_clip("first/clips/a.mp4")
    arguments = ["measure", "clips/a.mp4", "--method", "rts", "--out", "run:1"]
    assert cli(*arguments, cwd="first").returncode == 0
    assert not any(b"first" in content for content in read_files(project / "first").values())
    expected = json.loads(Path("first/run:1/a-rts/result.json").read_text())["score"]

    Path("first").rename("second")
    render_clip("first/clips/a.mp4", seed=1)  # another video at the original path
    clear_cache()
    tracks = cb.read_tracks("second/run:1/a-rts/tracks.parquet")
    assert tracks.video == project / "second/clips/a.mp4"
    assert cb.collectiveness(tracks, method="rts").score == expected
    assert cli(*arguments, cwd="second").returncode == 0
    assert [path.name for path in Path("second/run:1").iterdir()] == ["a-rts"]


def test_replaced_video_is_not_used():
    render_clip("a.mp4")
    shutil.copy("a.mp4", "original.mp4")
    cb.save_tracks(cb.track_video("a.mp4"), "a.parquet")
    render_clip("a.mp4", seed=1)
    tracks = cb.read_tracks("a.parquet")
    assert tracks.video is None
    with pytest.raises(cb.InputError, match=r"a\.mp4 is missing, or another file"):
        cb.collectiveness(tracks, method="rts")
    result = cb.collectiveness(tracks)
    assert any("a.mp4 is missing" in note for note in result.notes)
    result.save("out")
    relinked = cb.read_tracks("out/tracks.parquet", video="original.mp4")
    expected = cb.collectiveness("original.mp4", method="rts").score
    assert cb.collectiveness(relinked, method="rts").score == expected


def test_video_outside_the_project_is_stored_by_name_and_found_by_its_owner(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    render_clip("private-client/a.mp4")
    cb.collectiveness("private-client/a.mp4").save("shared/out")
    assert not any(b"private" in content for content in read_files(project / "shared").values())
    assert cb.read_tracks("shared/out/tracks.parquet").video == project / "private-client/a.mp4"
    clear_cache()
    assert cb.read_tracks("shared/out/tracks.parquet").video is None
