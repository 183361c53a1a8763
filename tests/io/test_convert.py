"""Conversion to and from PedPy and trackpy, tested with those libraries."""

import numpy as np
import pytest

import crowdbench as cb
from tests.tables import assert_input_error, assert_tracks_equal, make_track_table

TABLE = make_track_table()


def test_pedpy_round_trip_is_in_metres():
    pedpy = pytest.importorskip("pedpy")
    named_table = TABLE.assign(id="p" + TABLE["id"].astype(str))
    trajectory = cb.to_pedpy(cb.Tracks(named_table, fps=10, unit="cm"))
    speed = pedpy.compute_individual_speed(traj_data=trajectory, frame_step=1)["speed"]
    np.testing.assert_allclose(speed, 0.05, rtol=0.02)
    tracks = cb.from_pedpy(trajectory)
    expected = TABLE.assign(id=TABLE["id"] - 1, x=TABLE["x"] / 100, y=TABLE["y"] / 100)
    assert_tracks_equal(tracks, expected)
    assert (tracks.fps, tracks.unit) == (10, "m")
    with assert_input_error("PedPy needs the frame rate"):
        cb.to_pedpy(cb.Tracks(TABLE, unit="m"))


def test_trackpy_links_and_filters_converted_tracks():
    trackpy = pytest.importorskip("trackpy")
    table = cb.to_trackpy(cb.Tracks(TABLE))
    assert_tracks_equal(cb.from_trackpy(trackpy.filter_stubs(table, 3)), TABLE)
    linked = cb.from_trackpy(trackpy.link(table, 2, link_strategy="recursive")).table
    id_pair_counts = linked.merge(TABLE, on=["frame", "x", "y"]).value_counts(["id_x", "id_y"])
    assert id_pair_counts.tolist() == [8] * 5
    with assert_input_error("trackpy.link"):
        cb.from_trackpy(table.drop(columns="particle"))
