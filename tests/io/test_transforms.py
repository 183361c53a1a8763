import numpy as np
import pytest

import crowdbench as cb
from tests.tables import assert_input_error, assert_tracks_equal, make_track_table

TABLE = make_track_table(frames=20)
POSITIONS = TABLE[["x", "y"]].to_numpy()
TRACKS = cb.Tracks(TABLE, fps=10, unit="px")
HOMOGRAPHY = np.array([[0.5, 0.25, 3], [0, 1.5, -2], [0.001, 0.002, 1]])
CORNERS = np.array([[0, 0], [80.5, 0], [80.5, 60], [0, 60]])


def project_to_ground(points):
    homogeneous = np.c_[points, np.ones(len(points))] @ HOMOGRAPHY.T
    return homogeneous[:, :2] / homogeneous[:, 2:]


def test_reframe_without_options_returns_same_object():
    assert cb.reframe(TRACKS) is TRACKS


def test_reframe_time_range_starts_at_first_frame_and_excludes_end():
    tracks = cb.reframe(TRACKS, start=0.3, end=0.7)
    assert_tracks_equal(tracks, TABLE.query("4 <= frame <= 7"))
    assert tracks.notes == ("Dropped 80 rows outside the time range.",)


def test_reframe_time_range_without_fps_raises():
    with assert_input_error("--fps 25"):
        cb.reframe(cb.Tracks(TABLE), end=1)


@pytest.mark.parametrize(
    "region", [(0, 0, 40, 70), "40,70,0,0", [(0, 0), (40, 0), (40, 70), (0, 70)]]
)
def test_read_tracks_region_keeps_points_inside(read, region):
    expected = TABLE.query("0 <= x <= 40 and 0 <= y <= 70")
    assert 0 < len(expected) < len(TABLE)
    assert_tracks_equal(read(TABLE.to_csv(), region=region), expected)


@pytest.mark.parametrize(
    "homography", [HOMOGRAPHY, -HOMOGRAPHY, np.c_[CORNERS, project_to_ground(CORNERS)]]
)
@pytest.mark.parametrize("file_separator", [None, " ", ",", ";"])
def test_reframe_homography_from_array_or_file_gives_metres(tmp_path, homography, file_separator):
    if file_separator:
        rows = [file_separator.join(map(str, row)) for row in homography]
        text = "\n".join(["x y east north", *rows])
        homography = tmp_path / "H.txt"
        homography.write_text(text.replace(".", ",") if file_separator == ";" else text)
    tracks = cb.reframe(TRACKS, homography=homography)
    np.testing.assert_allclose(tracks.table[["x", "y"]], project_to_ground(POSITIONS), atol=1e-4)
    np.testing.assert_array_equal(tracks.table[["pixel_x", "pixel_y"]], POSITIONS)
    assert tracks.unit == "m"


@pytest.mark.parametrize("header", ["y,x,north,east", "world_x,world_y,u,v"])
def test_reframe_homography_file_with_reordered_columns_raises(tmp_path, header):
    np.savetxt(tmp_path / "H.csv", np.c_[CORNERS, CORNERS], delimiter=",", header=header)
    with assert_input_error("should begin with"):
        cb.reframe(TRACKS, homography=tmp_path / "H.csv")


def test_reframe_map_coordinates_keep_millimetre_precision():
    map_origin = np.array([500_000, 5_700_000])
    tracks = cb.reframe(TRACKS, homography=np.c_[CORNERS, project_to_ground(CORNERS) + map_origin])
    ground_positions = tracks.table[["x", "y"]] - map_origin
    np.testing.assert_allclose(ground_positions, project_to_ground(POSITIONS), atol=1e-3)


def test_reframe_velocities_match_finite_differences():
    tracks = cb.reframe(cb.Tracks(TABLE.assign(vx=1.0, vy=2.0)), homography=HOMOGRAPHY)
    time_step = 1e-6
    next_positions = POSITIONS + time_step * np.array([1.0, 2.0])
    expected = (project_to_ground(next_positions) - project_to_ground(POSITIONS)) / time_step
    np.testing.assert_allclose(tracks.table[["vx", "vy"]], expected, rtol=1e-5)


def test_reframe_points_beyond_horizon_are_dropped():
    tracks = cb.reframe(TRACKS, homography=[[1, 0, 0], [0, 1, 0], [0, 1, 10]])
    expected_count = (TABLE["y"] > -10).sum()
    assert 0 < expected_count < len(TABLE)
    assert len(tracks.table) == expected_count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 2, "end": 1}, "is empty"),
        ({"start": 99}, "No point lies in the time range"),
        ({"start": -1}, "start=-1"),
        ({"region": (900, 900, 901, 901)}, "No point lies in the region.*span"),
        ({"region": (1, 2, 3)}, "rectangle"),
        ({"region": "left"}, "numbers or a file"),
        ({"homography": np.ones((3, 3))}, "singular"),
        ({"homography": np.eye(3)[:2]}, "3x3"),
        ({"homography": np.c_[range(4), CORNERS, CORNERS]}, "3 or 4 numbers in a row"),
        ({"homography": [[n, n, n, 0] for n in range(4)]}, "collinear"),
        ({"homography": [[0, 0, 0, 0], [1, 0, 1, 0], [2, 0, 1, 1], [0, 1, 0, 1]]}, "collinear"),
        ({"homography": np.c_[CORNERS, CORNERS[[1, 0, 2, 3]]]}, "two are swapped"),
    ],
)
def test_reframe_invalid_option_reports_cause(options, message):
    with assert_input_error(message):
        cb.reframe(TRACKS, **options)
