"""Output is atomic, preserves users' files, and keeps text as text."""

import csv
import io
from pathlib import Path

import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.io.output import OutputDirectory, format_csv, sanitize_file_name
from crowdbench.plots.display import render_html
from tests.tables import assert_input_error, make_track_table


def read_texts(directory):
    return {path.name: path.read_text() for path in directory.glob("[!.]*")}


def test_only_unchanged_results_are_replaced_or_removed(tmp_path):
    directory = OutputDirectory(tmp_path)
    for text in ("first", "second"):
        for name in ("kept.txt", "edited.txt", "obsolete.txt"):
            directory.write(name, text)
    for name in ("edited.txt", "users.parquet"):
        (tmp_path / name).write_text("mine")
        with assert_input_error("not written by crowdbench"):
            directory.write(name, "lost")
        with assert_input_error("not written by crowdbench"), directory.replace_files() as staging:
            staging.write(name, "lost")
    with directory.replace_files(["edited.txt", "users.parquet", "obsolete.txt"]):
        pass
    with assert_input_error("not written by crowdbench"):
        cb.save_tracks(cb.Tracks(make_track_table()), tmp_path / "users.parquet")
    expected = {"edited.txt": "mine", "kept.txt": "second", "users.parquet": "mine"}
    assert read_texts(tmp_path) == expected


def test_interrupted_write_keeps_the_earlier_file(tmp_path):
    directory = OutputDirectory(tmp_path)
    directory.write("result.txt", "complete")
    expected_paths = sorted(tmp_path.iterdir())
    with pytest.raises(KeyboardInterrupt), directory.replace_file("result.txt") as temporary_path:
        temporary_path.write_text("par")
        raise KeyboardInterrupt
    assert sorted(tmp_path.iterdir()) == expected_paths
    assert read_texts(tmp_path) == {"result.txt": "complete"}
    assert directory.owns("result.txt")


@pytest.mark.parametrize("interrupted_rename", range(1, 5))
def test_interrupted_commit_is_reverted(tmp_path, monkeypatch, interrupted_rename):
    directory = OutputDirectory(tmp_path)
    directory.write("a", "old")
    directory.write("b", "old")
    rename_path = Path.replace
    renames = []

    def rename_and_interrupt(source, target):
        renames.append(rename_path(source, target))
        if len(renames) == interrupted_rename:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), directory.replace_files(["b"]) as staging:
        staging.write("a", "new")
        staging.write("c", "new")
        monkeypatch.setattr(Path, "replace", rename_and_interrupt)
    assert read_texts(tmp_path) == {"a": "old", "b": "old"}
    assert directory.owns("a")


def test_format_csv_escapes_formulas():
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1"]
    plain_texts = ["-3", "a=b", "a\r=1", 'a",=1']
    table = pd.DataFrame({"=name": formulas + plain_texts, "x": -1.5})
    header, *rows = csv.reader(io.StringIO(format_csv(table), newline=""))
    assert header == ["'=name", "x"]
    assert rows == [[name, "-1.5"] for name in [f"'{text}" for text in formulas] + plain_texts]


def test_plots_and_html_escape_names():
    name = r"<img src=x>$\oops$"
    table = make_track_table(frames=12)
    tracks = cb.Tracks(table.assign(id=name + table["id"].astype(str)), unit=name, notes=(name,))
    result = cb.collectiveness(tracks, method="order")
    result.plot().draw_without_rendering()  # as mathtext, the name would not parse
    for html in (render_html(tracks), result._repr_html_()):
        assert "&lt;img" in html
        assert "<img src=x" not in html


@pytest.mark.parametrize(
    ("text", "expected"), [("../../etc/x", "etc_x"), ("..", "unnamed"), ("a b:c", "a_b_c")]
)
def test_sanitize_file_name_removes_separators(text, expected):
    assert sanitize_file_name(text) == expected
