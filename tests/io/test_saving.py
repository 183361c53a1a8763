"""Saved tracks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

import crowdbench as cb
from tests.tables import assert_input_error, assert_tracks_equal, make_track_table

TABLE = make_track_table()
FULL_TABLE = TABLE.assign(id="p" + TABLE["id"].astype(str), vx=np.pi, vy=np.nan, group="é")
FORMAT_1_PATH = Path(__file__).parents[1] / "release/tracks-format-1.parquet"


def get_fields(tracks):
    return tracks.fps, tracks.unit, tracks.video, tracks.box, tracks.simulated, tracks.notes


def write_format_1(path, **changes):
    table = parquet.read_table(FORMAT_1_PATH)
    metadata = json.loads(table.schema.metadata[b"crowdbench"]) | changes
    schema_metadata = table.schema.metadata | {b"crowdbench": json.dumps(metadata)}
    parquet.write_table(table.replace_schema_metadata(schema_metadata), path)


@pytest.mark.parametrize("table", [TABLE, FULL_TABLE, TABLE[:0]])
def test_saved_tracks_read_back_unchanged(tmp_path, table):
    (tmp_path / "clip.mp4").write_text("never decoded")
    fields = {"fps": 29.97, "unit": "µm", "box": (3, 4), "simulated": True, "notes": ("A note.",)}
    tracks = cb.Tracks(table, video=tmp_path / "clip.mp4", **fields)
    cb.save_tracks(tracks, tmp_path / "new/t.parquet")
    loaded = cb.read_tracks(tmp_path / "new/t.parquet")
    pd.testing.assert_frame_equal(loaded.table, tracks.table, check_exact=True)
    assert get_fields(loaded) == get_fields(tracks)
    assert cb.read_tracks(tmp_path / "new/t.parquet", fps=5).fps == 5


def test_directory_of_frames_is_identified_by_its_images_alone(tmp_path):
    (tmp_path / "1.png").write_text("first")
    cb.save_tracks(cb.Tracks(TABLE, video=tmp_path), tmp_path / "t.parquet")
    assert cb.read_tracks(tmp_path / "t.parquet").video == tmp_path
    (tmp_path / "1.png").write_text("second")
    assert cb.read_tracks(tmp_path / "t.parquet").video is None


def test_format_1_opens():
    tracks = cb.read_tracks(FORMAT_1_PATH)
    rows = {"frame": [0, 0, 6], "id": ["a", "b", "a"], "x": [0.5, 2, 1], "y": [1, 3.25, 1.5]}
    assert_tracks_equal(tracks, pd.DataFrame(rows).assign(group=[0, -1, 0]))
    assert get_fields(tracks) == (15, "m", None, (10, 20), True, ("Made up.",))


def test_format_1_opens_with_and_without_its_video(tmp_path):
    write_format_1(tmp_path / "t.parquet", video=str(tmp_path / "clip.mp4"))
    assert cb.read_tracks(tmp_path / "t.parquet").missing_video.name == "clip.mp4"
    (tmp_path / "clip.mp4").touch()
    assert cb.read_tracks(tmp_path / "t.parquet").video == tmp_path / "clip.mp4"


def test_later_format_raises_input_error(tmp_path):
    write_format_1(tmp_path / "t.parquet", format=3)
    with assert_input_error("format 3, from a later crowdbench"):
        cb.read_tracks(tmp_path / "t.parquet")


def test_flipped_bit_raises_input_error(tmp_path):
    path = tmp_path / "t.parquet"
    cb.save_tracks(cb.Tracks(TABLE), path)
    content = bytearray(path.read_bytes())
    content[content.index(np.float64(TABLE["x"][0]).tobytes())] ^= 1
    path.write_bytes(content)
    with assert_input_error("damaged"):
        cb.read_tracks(path)


def test_failed_save_leaves_no_file(tmp_path):
    with assert_input_error("must end in .parquet"):
        cb.save_tracks(cb.Tracks(TABLE), tmp_path / "t.csv")
    with assert_input_error("column extra"):
        cb.save_tracks(cb.Tracks(TABLE.assign(extra=[1, "a"] * 20)), tmp_path / "t.parquet")
    assert not list(tmp_path.iterdir())
