import numpy as np
import pytest

from tests.io.track_files import TRACK_TABLE, format_headerless, write_to_bytes
from tests.tables import assert_input_error, assert_tracks_equal, make_track_table


@pytest.mark.parametrize(("frame_step", "expected_fps"), [(6, 15), (10, 25)])
def test_read_tracks_eth_ucy_has_metres_and_400_ms_interval(read, frame_step, expected_fps):
    table = make_track_table(step=frame_step)
    velocity_table = table.assign(vx=1.2, vy=0.3)
    obsmat = velocity_table.assign(z=0, vz=0)[["frame", "id", "x", "z", "y", "vx", "vz", "vy"]]
    obsmat_tracks = read(write_to_bytes(np.savetxt, obsmat.astype(float), "%16.7e"))
    four_column_tracks = read(format_headerless(table.astype(float), "\t"))
    assert_tracks_equal(obsmat_tracks, velocity_table)
    assert_tracks_equal(four_column_tracks, table)
    assert obsmat_tracks.unit == four_column_tracks.unit == "m"
    assert obsmat_tracks.fps == four_column_tracks.fps == expected_fps


def test_read_tracks_unknown_headerless_layout_needs_column_numbers(read):
    table = TRACK_TABLE.assign(a=0.5, b=0.5)[["x", "a", "y", "b", "id", "frame"]]
    text = format_headerless(table)
    with assert_input_error("6 columns have no header"):
        read(text)
    assert_tracks_equal(read(text, columns={"frame": 6, "id": 5, "x": 1, "y": 3}), TRACK_TABLE)


def test_read_tracks_first_row_equal_to_column_numbers_is_data(read):
    tracks = read("2,1,3,4,car\n3,1,3,5,car\n", columns={"frame": 1, "id": 2, "x": 3, "y": 4})
    assert tracks.table["frame"].tolist() == [2, 3]
    assert len(read("1 2 3 4\n2 2 3 5\n1 7 50 50\n2 7 50 51\n").table) == 4


def test_read_tracks_first_row_with_missing_value_is_data(read):
    table = TRACK_TABLE.copy()
    table.loc[0, "x"] = np.nan
    tracks = read(format_headerless(table, ",", na_rep="nan"))
    assert tracks.notes[1] == "Dropped 1 row without a position."


def test_read_tracks_default_pandas_header_is_skipped(read):
    assert_tracks_equal(read("0,1,2,3\n" + format_headerless(TRACK_TABLE, ",")), TRACK_TABLE)
