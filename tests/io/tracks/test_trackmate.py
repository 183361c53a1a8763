from tests.io.track_files import TRACKMATE_TEXT
from tests.tables import assert_input_error


def test_read_tracks_trackmate_split_assigns_new_id_to_farther_branch(read):
    tracks = read(TRACKMATE_TEXT)
    assert tracks.table.groupby("id")["x"].agg(list).to_dict() == {0: [1, 2, 3], 1: [9, 8]}
    assert tracks.unit == "µm"
    assert tracks.fps == 2
    assert "1 spot outside any track" in tracks.notes[1]
    assert "new id to 1 branch" in tracks.notes[2]


def test_read_tracks_generic_table_with_two_positions_per_id_raises(read):
    with assert_input_error("two positions"):
        read("frame,track_id,position_x,position_y\n0,1,1,1\n0,1,2,2\n")


def test_read_tracks_trackmate_infinite_position_in_branch_is_dropped(read):
    assert (
        "Dropped 1 row with an infinite position."
        in read(TRACKMATE_TEXT.replace("9.0", "inf")).notes
    )
