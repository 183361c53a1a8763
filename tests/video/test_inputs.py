"""Expansion of a directory to its inputs."""

import os

import pytest

from crowdbench.video.inputs import expand_input_path

CONTAINER_NAMES = ["a.h5", "b.ndjson", "c.npz", "d.sqlite", "e.traj", "f.xls", "g.xlsx"]


def create_files(directory, names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


@pytest.mark.parametrize(
    ("names", "expected_names"),
    [
        (["z.csv", "a10/gt.txt", "a2/gt.txt"], ["z.csv", "a2/gt.txt", "a10/gt.txt"]),
        (["z.csv", "a/b/c.mp4", "a/gt.txt", "b/gt.txt"], ["a/b/c.mp4", "b/gt.txt"]),
        (["a/1.png", "a/2.png", "b.mp4", ".c.mp4"], ["a", "b.mp4"]),
        (["a.csv", "out/result.json", "out/overlay.webm"], ["a.csv"]),
        (["README.md"], ["."]),
        (CONTAINER_NAMES, CONTAINER_NAMES),
    ],
    ids=["track files", "clips take precedence", "frames", "results", "no input", "containers"],
)
def test_expand_input_path_directory_returns_ordered_inputs(tmp_path, names, expected_names):
    create_files(tmp_path, names)
    assert expand_input_path(tmp_path) == [tmp_path / name for name in expected_names]


def test_expand_input_path_nested_directories_makes_linear_file_system_calls(tmp_path, monkeypatch):
    names = [f"{'d/' * depth}{index}.csv" for depth in range(40) for index in range(5)]
    create_files(tmp_path, names)
    checked_paths = []
    original_isdir = os.path.isdir

    def record_isdir(path):
        checked_paths.append(path)
        return original_isdir(path)

    monkeypatch.setattr(os.path, "isdir", record_isdir)
    assert len(expand_input_path(tmp_path)) == len(names)
    assert len(names) <= len(checked_paths) < 2 * len(names)
