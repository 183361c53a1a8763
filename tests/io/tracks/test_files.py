"""Format detection, binary formats, options and limits of `read_tracks`."""

import gzip
import pickle

import numpy as np
import pytest

import crowdbench as cb
from tests.io.track_files import CSV_TEXT, GKLT_TEXT, TRACK_TABLE, format_headerless, write_to_bytes
from tests.tables import assert_input_error, assert_tracks_equal

SEVEN_COLUMN_TABLE = TRACK_TABLE[["id", "frame", "x", "y"]].assign(z=176, tag=7, a=1)
INVALID_FILES = [
    ("", "tracks.txt: the file is empty"),
    ("\n \n", "the file is empty"),
    ("frame,id,x,y\n", "a header but no rows"),
    (CSV_TEXT + "\0", "null bytes"),
    (CSV_TEXT + "1,1,0,0\n", "line 42: id 1 has two positions"),
    ("?" + GKLT_TEXT, "line 1 is not a valid gKLT track"),
    ("1 1 far 2\n" + format_headerless(TRACK_TABLE), "line 1: column 3 'far' is not a number"),
    (CSV_TEXT + "9,1,far,0\n", "line 42: x 'far' is not a number"),
    (CSV_TEXT + "9,1,1,5,2,5\n", "line 42 has more fields"),
    (CSV_TEXT + '9,1,"1,2\n', "quotation mark"),
    (CSV_TEXT + '9,1,"1,234",2\n', "line 42: the comma .* decimals or thousands"),
    ("frame;id;x;y\n1;1;1.234,5;2\n", "decimals or thousands"),
    ("frame id x y z\n1 1 2.5 3.5 1.7\n2 1 3.5 1.7\n", "line 3 has fewer"),
    ("frame,id,x/m,y/cm\n1,1,2,3\n", "different units"),
    ("frame,id,x,y,x,y\n1,1,2,3,4,5\n", "two different columns are named 'x'"),
    (TRACK_TABLE.to_csv(header=False), "frame and id columns cannot be inferred"),
    (
        format_headerless(TRACK_TABLE[["x", "y", "frame", "id"]]),
        "frame and id columns cannot be inferred",
    ),
    (format_headerless(SEVEN_COLUMN_TABLE), "no known format"),
    (pickle.dumps(TRACK_TABLE), "a pickle, which is never loaded"),
    (write_to_bytes(np.save, np.array([{}])), "pickled objects"),
    (write_to_bytes(np.save, np.zeros((4, 2, 3))), r"frames x individuals x 2, got .* \(4, 2, 3\)"),
    (write_to_bytes(np.save, np.zeros((4, 2, 2)))[:-9], "array is corrupt"),
    (TRACK_TABLE.to_parquet()[:-9], "Parquet file is (damaged|corrupt)"),
    (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM".ljust(400), "-v7"),
]


def test_read_tracks_numpy_array_with_nan_drops_that_row(read):
    array = TRACK_TABLE[["x", "y"]].to_numpy(copy=True).reshape(8, 5, 2)
    array[0, 0] = np.nan
    expected = TRACK_TABLE.assign(frame=TRACK_TABLE["frame"] - 1, id=TRACK_TABLE["id"] - 1)[1:]
    assert_tracks_equal(read(write_to_bytes(np.save, array)), expected)


def test_read_tracks_generic_parquet_recognises_columns_and_unit(read):
    table = TRACK_TABLE.set_axis(["Frame", "track_id", "x (mm)", "y (mm)"], axis=1)
    tracks = read(table.set_index("Frame").to_parquet())
    assert_tracks_equal(tracks, TRACK_TABLE)
    assert tracks.unit == "mm"


def test_read_tracks_gzip_is_decompressed(read):
    csv_tracks = read(gzip.compress(CSV_TEXT.encode()), "tracks.csv.gz")
    parquet_tracks = read(gzip.compress(TRACK_TABLE.to_parquet()), "tracks.parquet.gz")
    assert_tracks_equal(csv_tracks, TRACK_TABLE)
    assert_tracks_equal(parquet_tracks, TRACK_TABLE)


def test_read_tracks_time_column_is_converted_with_fps(read):
    table = TRACK_TABLE.assign(frame=1.7e9 + TRACK_TABLE["frame"] / 30)
    text = table.rename(columns={"frame": "t"}).to_csv(index=False)
    assert read(text).fps == pytest.approx(30)
    expected = TRACK_TABLE.assign(frame=TRACK_TABLE["frame"] - 1)
    assert_tracks_equal(read(text, columns={"time": "t"}, fps=30), expected)


def test_read_tracks_options_override_preamble(read):
    tracks = read(f"# fps: 10\n# unit: cm\n{CSV_TEXT}", fps=25, unit="m")
    assert tracks.fps == 25
    assert tracks.unit == "m"


@pytest.mark.parametrize(
    ("content", "message"), INVALID_FILES, ids=[message for _, message in INVALID_FILES]
)
def test_read_tracks_invalid_file_reports_cause(read, content, message):
    with assert_input_error(message):
        read(content)


def test_read_tracks_missing_file_reports_path(tmp_path):
    with assert_input_error("absent.csv: No such file"):
        cb.read_tracks(tmp_path / "absent.csv")


def test_read_tracks_file_over_size_limit_raises(tmp_path):
    path = tmp_path / "sparse.csv"
    with path.open("wb") as file:
        file.truncate(2 * 10**9 + 1)
    with assert_input_error("exceeds the maximum of 2 GB"):
        cb.read_tracks(path)


@pytest.mark.parametrize(
    "content",
    [CSV_TEXT, GKLT_TEXT, TRACK_TABLE.to_parquet(), write_to_bytes(np.save, np.ones((3, 2, 2)))],
    ids=["csv", "gklt", "parquet", "npy"],
)
def test_read_tracks_over_row_limit_raises(read, monkeypatch, content):
    monkeypatch.setattr("crowdbench.core.track_validation.MAX_TRACK_ROWS", 4)
    with assert_input_error("over the limit of 4"):
        read(content)
