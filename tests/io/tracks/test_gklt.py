import numpy as np
import pytest
from scipy.io import savemat

from crowdbench.io.tracks import gklt
from tests.io.track_files import GKLT_TABLE, GKLT_TEXT, write_to_bytes
from tests.tables import assert_input_error, assert_tracks_equal

VALID_TEXTS = [
    GKLT_TEXT,
    GKLT_TEXT.strip(),
    f"\ufeff{GKLT_TEXT}",
    GKLT_TEXT.replace("\n", "\r\n"),
    f"Tracks\n\n{GKLT_TEXT}\n0\t\n",
]
INVALID_LINES = [
    "2\t(1,2,3)",
    "1\t(1,2,3)(1,2,4)",
    "2\t(1,2,3)(1,2",
    "1\t(1,2)",
    "1\t(1,5,2,5,3)",
    "(1,2,3)",
    "x",
]


@pytest.mark.parametrize("text", VALID_TEXTS)
@pytest.mark.parametrize("chunk_bytes", [1, 10**6])
def test_read_tracks_gklt_text_returns_points(read, monkeypatch, text, chunk_bytes):
    monkeypatch.setattr(gklt, "CHUNK_BYTES", chunk_bytes)
    tracks = read(text)
    assert_tracks_equal(tracks, GKLT_TABLE)
    assert tracks.unit == "px"
    assert tracks.notes == ("Read as gKLT text.",)


@pytest.mark.parametrize("line", INVALID_LINES)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_read_tracks_invalid_gklt_line_reports_line_number(read, monkeypatch, line, line_ending):
    monkeypatch.setattr(gklt, "CHUNK_BYTES", 10)
    with assert_input_error("line 4 is not a valid gKLT track"):
        read(f"Title\n{GKLT_TEXT}{line}".replace("\n", line_ending))


def test_read_tracks_gklt_matlab_returns_points(read):
    records = [
        (track["x"].to_numpy(), track["y"].to_numpy(), track["frame"].to_numpy())
        for _, track in GKLT_TABLE.groupby("id")
    ]
    struct_array = np.array(records, dtype=[(name, object) for name in "xyt"])
    assert_tracks_equal(read(write_to_bytes(savemat, {"trks": struct_array})), GKLT_TABLE)


def test_read_tracks_matlab_without_tracks_raises(read):
    with assert_input_error("expected 1 struct array .* got 0"):
        read(write_to_bytes(savemat, {"scores": [1, 2]}))
