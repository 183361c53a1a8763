import numpy as np

from tests.io.sensor_files import (
    PERSON_CSV,
    PERSON_TABLE,
    START_TIME_S,
    TIMES,
    UNIX_TIME_CSV,
    assert_signal_equal,
    format_csv,
    format_times,
    make_phyphox_export,
    make_zip,
    prefix_paths,
)
from tests.tables import assert_input_error


def test_read_recording_utc_and_local_clocks_need_timezone(read_sensor_files):
    timestamps_by_file = {
        "s.csv": TIMES + START_TIME_S,
        "ms.csv": ((TIMES + START_TIME_S) * 1000).round(),
        "offset.csv": format_times("%Y-%m-%dT14:%M:%S.%f+02:00"),
        "local.csv": format_times("%d.%m.%Y 14:%M:%S.%f"),
    }
    files = {
        name: format_csv(PERSON_TABLE.assign(time=timestamps))
        for name, timestamps in timestamps_by_file.items()
    }
    files["app.zip"] = make_zip(make_phyphox_export())
    files |= prefix_paths("directory", make_phyphox_export())
    with assert_input_error("no common origin.*--timezone"):
        read_sensor_files(files)
    recording = read_sensor_files(files, timezone="Europe/Zurich")
    assert list(recording.people) == ["app", "directory", "local", "ms", "offset", "s"]
    assert_signal_equal(recording, START_TIME_S)


def test_read_recording_clocks_without_common_origin_need_alignment(read_sensor_files):
    files = {"ann.csv": UNIX_TIME_CSV, "bob.csv": PERSON_CSV}
    with assert_input_error("no common origin.*--offset NAME=SECONDS"):
        read_sensor_files(files)
    assert_signal_equal(read_sensor_files(files, offsets={"bob": START_TIME_S}), START_TIME_S)
    assert_signal_equal(read_sensor_files(files, align_starts=True))
    with assert_input_error("Did you mean 'bob'"):
        read_sensor_files(files, offsets={"Bob": 1})


def test_read_recording_phyphox_files_without_events_raises(read_sensor_files):
    text = make_phyphox_export()["Accelerometer.csv"]
    with assert_input_error("--align-starts"):
        read_sensor_files({"ann.csv": text, "bob.csv": text})


def test_read_recording_phyphox_pause_becomes_gap(read_sensor_files):
    pause_event = f'"PAUSE",3.99,{START_TIME_S + 3.99},""\n'
    start_event = f'"START",3.99,{START_TIME_S + 103.99},""\n'
    recording = read_sensor_files(make_phyphox_export(pause_event + start_event))
    expected_times = np.where(TIMES > 3.99, TIMES + 100, TIMES)
    np.testing.assert_allclose(recording.table["time"] - START_TIME_S, expected_times, atol=1e-5)
