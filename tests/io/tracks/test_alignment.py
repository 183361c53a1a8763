"""`read_tracks` with a video that does not match the tracks."""

import cv2
import numpy as np
import pytest

from tests.tables import assert_input_error


def format_track(x, y):
    return f"frame,id,x,y\n1,1,{x},{y}\n2,1,{x + 1},{y}\n"


@pytest.fixture
def video(tmp_path):
    cv2.imwrite(tmp_path / "1.png", np.zeros((480, 640), np.uint8))
    return tmp_path


@pytest.mark.parametrize(
    ("position", "unit", "message"),
    [
        ((100, 100), "cm", "in cm, not in pixels"),
        ((900, 100), "px", "100% of the positions are outside the 640x480 image"),
        ((3, 5), None, "in a corner"),
    ],
)
def test_read_tracks_positions_not_in_video_raise_input_error(read, video, position, unit, message):
    with assert_input_error(message):
        read(format_track(*position), video=video, unit=unit)


@pytest.mark.parametrize(("position", "unit"), [((100, 100), None), ((3, 5), "px")])
def test_read_tracks_positions_in_video_keep_video(read, video, position, unit):
    assert read(format_track(*position), video=video, unit=unit).video == video


def test_read_tracks_missing_video_raises_input_error(read, tmp_path):
    with assert_input_error("hall.mp4 does not exist"):
        read(format_track(100, 100), video=tmp_path / "hall.mp4")
