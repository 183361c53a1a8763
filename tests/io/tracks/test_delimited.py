import pytest

from tests.io.track_files import CSV_TEXT, TRACK_TABLE, format_headerless, make_mot_boxes
from tests.tables import assert_input_error, assert_tracks_equal

MOT_HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"
MOT_BOXES = make_mot_boxes(TRACK_TABLE).assign(conf=(TRACK_TABLE["id"] != 2).astype(int))


@pytest.mark.parametrize(
    ("preamble", "expected_unit", "expected_fps"),
    [
        ("# recorded in may\n# framerate: 25 fps\n# id frame x/cm y/cm z/cm", "cm", 25),
        ("# framerate: 16.00\n# id frame x/mm y/mm z/mm", "mm", 16),
        ("# recorded in may\n# PersID\tFrame\tX\tY\tZ", None, None),
        ("#framerate: 8\n#X,Y,Z: the agents coordinates (in metres)\n\n#ID\tFR\tX\tY\tZ", "m", 8),
        ("id frame x [m] y [m] z [m]", "m", None),
        ("# id, frame, x, y, z", None, None),
        ("# framerate: 16\n# unit: cm", "cm", 16),
        ("", None, None),
    ],
)
def test_read_tracks_petrack_preamble_sets_unit_and_fps(
    read, preamble, expected_unit, expected_fps
):
    table = TRACK_TABLE.sort_values(["id", "frame"]).assign(z=1.76)[["id", "frame", "x", "y", "z"]]
    tracks = read(f"{preamble}\n{format_headerless(table)}")
    assert_tracks_equal(tracks, TRACK_TABLE)
    assert tracks.unit == expected_unit
    assert tracks.fps == expected_fps


@pytest.mark.parametrize(("header", "column_count"), [("", 10), ("", 9), (MOT_HEADER, 10)])
def test_read_tracks_mot_returns_bottom_centres_of_unflagged_boxes(read, header, column_count):
    tracks = read(header + format_headerless(MOT_BOXES.iloc[:, :column_count], ","))
    assert_tracks_equal(tracks, TRACK_TABLE[TRACK_TABLE["id"] != 2])
    assert tracks.notes[1] == "Dropped 8 boxes flagged to be ignored."


def test_read_tracks_mot_without_confidence_keeps_all_boxes(read):
    assert_tracks_equal(read(format_headerless(MOT_BOXES.assign(conf=-1), ",")), TRACK_TABLE)


def test_read_tracks_mot_detections_raises(read):
    with assert_input_error("detections"):
        read(format_headerless(MOT_BOXES.assign(id=-1), ","))


def test_read_tracks_trackpy_with_frame_as_index_and_column_returns_pixels(read):
    table = TRACK_TABLE.rename(columns={"id": "particle"}).astype({"particle": float})
    tracks = read(table[["y", "x", "frame", "particle"]].set_index("frame", drop=False).to_csv())
    assert_tracks_equal(tracks, TRACK_TABLE)
    assert tracks.unit == "px"


@pytest.mark.parametrize("separator", [",", " "])
def test_read_tracks_unrecognised_names_need_columns_option(read, separator):
    header_names = {"frame": "step", "id": "who", "x": "east", "y": "north"}
    text = TRACK_TABLE.rename(columns=header_names).to_csv(sep=separator, index=False)
    with assert_input_error("columns are: step.*who.*east.*north.*--column x=east"):
        read(text)
    assert_tracks_equal(read(text, columns=header_names), TRACK_TABLE)


def test_read_tracks_unknown_key_in_columns_raises(read):
    with assert_input_error("Unknown column 'w'"):
        read(CSV_TEXT, columns={"w": "x"})


def test_read_tracks_ambiguous_names_need_columns_option(read):
    text = TRACK_TABLE.assign(X=0, track_id=9).to_csv(index=False)
    with assert_input_error("column id is ambiguous: 'id' and 'track_id'"):
        read(text)
    assert_tracks_equal(read(text, columns={"id": "id", "x": "x"}), TRACK_TABLE)


def test_read_tracks_summary_row_is_dropped(read):
    tracks = read(CSV_TEXT + "180,Total,900.5,700.25\n")
    assert_tracks_equal(tracks, TRACK_TABLE)
    assert tracks.notes[1] == "Dropped the row 'Total'."
