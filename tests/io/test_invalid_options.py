"""An extreme or wrongly typed option gives a result or `InputError`, never another exception."""

from contextlib import suppress

import numpy as np
import pytest

import crowdbench as cb
from crowdbench.core.options import get_keyword_parameters
from tests.io.sensor_files import PERSON_TABLE, UNIX_TIME_CSV, format_csv, format_times
from tests.io.track_files import CSV_TEXT, TRACK_TABLE
from tests.tables import assert_input_error

EXTREME_VALUES = [
    *(0, -1, 1e308, 1e-320, 10**400, np.nan, np.inf, True),
    *("", "none", "%", "\0", b"x"),
    *([], [1, 2], np.zeros(3), np.full((4, 4), 1e308), 1e300 * np.eye(3), object()),
    *({"x": ""}, {"x": "("}, {"x": None}, {1: 2}, {"walk": 1e308}, {"time": "x"}),
]
LOCAL_TIME_CSV = format_csv(PERSON_TABLE.assign(time=format_times("%Y-%m-%d %H:%M:%S.%f")))

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy reports the overflows


@pytest.mark.parametrize("name", get_keyword_parameters(cb.read_tracks))
def test_read_tracks_extreme_option_raises_only_input_error(read, name):
    for value in EXTREME_VALUES:
        with suppress(cb.InputError):
            read(CSV_TEXT, **{"fps": 25, name: value})


@pytest.mark.parametrize("text", [UNIX_TIME_CSV, LOCAL_TIME_CSV], ids=["numeric", "text"])
@pytest.mark.parametrize("name", get_keyword_parameters(cb.read_recording))
def test_read_recording_extreme_option_raises_only_input_error(read_sensor_files, name, text):
    for value in EXTREME_VALUES:
        with suppress(cb.InputError):
            read_sensor_files(text, **{name: value})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "rate=0"),
        ({"unit": "G force"}, "unit='G force'"),
        ({"timezone": 2}, "timezone=2"),
        ({"timezone": "Zurich"}, "timezone='Zurich'"),
        ({"align_starts": "maybe"}, "align_starts='maybe'"),
        ({"offsets": {"walk": np.inf}}, "offsets={'walk': inf}"),
        ({"offset": {}}, "Did you mean 'offsets'"),
    ],
)
def test_read_recording_invalid_option_reports_name_and_value(read_sensor_files, options, message):
    with assert_input_error(message):
        read_sensor_files(LOCAL_TIME_CSV, **options)


@pytest.mark.parametrize("function", [cb.read_tracks, cb.read_recording])
@pytest.mark.parametrize("path", [None, 5, [], [5], "a\0b"])
def test_readers_invalid_path_raises(function, path):
    with assert_input_error("path="):
        function(path)


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (cb.reframe, "hall.csv", "tracks='hall.csv'"),
        (cb.to_pedpy, TRACK_TABLE, "tracks="),
        (cb.to_trackpy, None, "tracks=None"),
        (cb.from_pedpy, TRACK_TABLE, "trajectory must be a pedpy.TrajectoryData, got DataFrame"),
        (cb.from_trackpy, "hall.csv", "linked must be a DataFrame, got str"),
    ],
)
def test_converters_wrong_input_type_raises(function, argument, message):
    with assert_input_error(message):
        function(argument)
