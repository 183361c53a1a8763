"""Files from public data sets and other programs, compared with an independent parse of each."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from tests.tables import assert_input_error, assert_tracks_equal


def build_expected_table(frames, ids, x, y):
    table = pd.DataFrame({"frame": frames, "id": ids, "x": x, "y": y}).dropna()
    table = table.astype({"frame": int, "id": int, "x": float, "y": float})
    return table.sort_values(["frame", "id"])


def load_expected_table(path, column_indices):
    """Load frame, id, x and y from the columns at `column_indices` with NumPy."""
    return build_expected_table(*np.loadtxt(path, usecols=column_indices, unpack=True))


@pytest.mark.parametrize("scene", ["eth", "hotel", "zara01", "students03"])
def test_read_tracks_obsmat_fps_agrees_with_stored_velocities(dataset, scene):
    path = dataset("eth-ucy") / scene / "obsmat.txt"
    tracks = cb.read_tracks(path)
    position_tracks = cb.Tracks(tracks.table[["frame", "id", "x", "y"]])
    assert_tracks_equal(position_tracks, load_expected_table(path, (0, 1, 2, 4)))
    for name in ("vx", "vy"):
        ratios = tracks.fps * position_tracks.steps[name] / tracks.table[name]
        assert ratios.median() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("file_name", "expected_unit"),
    [("040_c_56_h-.txt", "m"), ("bi_corr_400_b_03.txt", "cm"), ("traj_UNI_CORR_500_01.txt", None)],
)
def test_read_tracks_juelich_matches_numpy(dataset, file_name, expected_unit):
    path = dataset("juelich") / file_name
    tracks = cb.read_tracks(path)
    assert_tracks_equal(tracks, load_expected_table(path, (1, 0, 2, 3)))
    assert tracks.unit == expected_unit
    assert tracks.fps == 25


def test_read_tracks_gklt_text_and_matlab_match_string_parse(dataset):
    directory = dataset("festival-walk", "*k*")
    text_path = directory / "klt_3000_10_trk.txt"
    points = [
        (line_number, *map(int, point.split(",")))
        for line_number, line in enumerate(text_path.read_text().splitlines(), start=1)
        for point in line.split()[1].strip("()").split(")(")
    ]
    ids, x, y, frames = np.transpose(points)
    text_tracks = cb.read_tracks(text_path)
    assert_tracks_equal(text_tracks, build_expected_table(frames, ids, x, y))

    matlab_tracks = cb.read_tracks(directory / "trks_1_smooth.mat")
    assert matlab_tracks.format_summary().startswith("449 tracks in 107 frames")
    expected_first_row = text_tracks.table.query("id == 6").assign(id=1).iloc[0]
    assert matlab_tracks.table.iloc[0].tolist() == expected_first_row.tolist()
    with assert_input_error("expected 1 struct array .* got 0"):
        cb.read_tracks(directory / "trkClusterTimeLine_1.mat")


def test_read_tracks_fish_array_keeps_finite_points(dataset):
    path = dataset("fish-school") / "test_trajectories.npy"
    array = np.load(path)
    table = cb.read_tracks(path).table
    assert len(table) == np.isfinite(array[..., 0]).sum()
    np.testing.assert_array_equal(table[["x", "y"]], array[table["frame"], table["id"]])


def test_read_tracks_hermes_matches_numpy(samples):
    path = samples / "tracks" / "hermes-two-way.txt"
    assert_tracks_equal(cb.read_tracks(path), load_expected_table(path, (1, 0, 2, 3)))


def test_read_tracks_mot_matches_numpy(samples):
    path = samples / "tracks" / "mot-gt.txt"
    frames, ids, left, top, width, height, *_ = np.loadtxt(path, delimiter=",", unpack=True)
    expected = build_expected_table(frames, ids, left + width / 2, top + height)
    assert_tracks_equal(cb.read_tracks(path), expected)


def test_read_tracks_trackpy_matches_pandas(samples):
    path = samples / "tracks" / "trackpy.csv"
    columns = pd.read_csv(path)[["frame", "particle", "x", "y"]].to_numpy().T
    assert_tracks_equal(cb.read_tracks(path), build_expected_table(*columns))


def test_read_tracks_trackmate_keeps_every_spot(samples):
    path = samples / "tracks" / "trackmate.csv"
    spot_columns = ["FRAME", "POSITION_X", "POSITION_Y"]
    spots = pd.read_csv(path, skiprows=[1, 2, 3]).sort_values(spot_columns)
    table = cb.read_tracks(path).table.sort_values(["frame", "x", "y"])
    np.testing.assert_allclose(table[["frame", "x", "y"]], spots[spot_columns])
    has_new_id = table["id"].to_numpy() != spots["TRACK_ID"].to_numpy()
    assert (table["id"][has_new_id] > spots["TRACK_ID"].max()).all()


def test_read_tracks_sensor_export_raises(samples):
    for path in (samples / "exports").iterdir():
        with assert_input_error(path.name[-8:]):
            cb.read_tracks(path)
