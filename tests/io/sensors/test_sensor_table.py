"""The columns, units and times of a single sensor table."""

import gzip

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from tests.io.sensor_files import (
    AXES,
    GRAVITY,
    LONG_TABLE,
    PERSON_TABLE,
    PERSON_TABLE_IN_G,
    SIGNAL,
    SIGNAL_WITHOUT_GRAVITY,
    START_TIME_S,
    TIMES,
    assert_signal_equal,
    format_actigraph,
    format_csv,
    format_times,
)

ACCELERATIONS = LONG_TABLE[AXES]
PERSON_UNITS_M_S2 = np.where(LONG_TABLE["person"] == "ann", GRAVITY, 1)
PADDING = np.where(LONG_TABLE.index % 2, " ", "")
UPPER_CASE_CSV = format_csv(LONG_TABLE.rename(columns=str.upper))
LONG_TABLE_VARIANTS = {
    "semicolons, decimal commas": format_csv(LONG_TABLE, sep=";", decimal=","),
    "tabs, BOM, CRLF": "\ufeff" + format_csv(LONG_TABLE, sep="\t", lineterminator="\r\n"),
    "title, upper case, empty rows": "Our walk\n\n" + UPPER_CASE_CSV.replace("\n", "\n\n", 9),
    "shuffled": format_csv(LONG_TABLE.sample(frac=1, random_state=0)),
    "interleaved": format_csv(LONG_TABLE.sort_values("time")),
    "duplicate rows": format_csv(LONG_TABLE.loc[LONG_TABLE.index.repeat(2)]),
    "padded names": format_csv(LONG_TABLE.assign(person=LONG_TABLE["person"] + PADDING)),
    "ms": format_csv(LONG_TABLE.assign(time=LONG_TABLE["time"] * 1000)),
    "ns": format_csv(LONG_TABLE.assign(time=(LONG_TABLE["time"] * 1e9).round().astype(int))),
    "g": format_csv(LONG_TABLE.assign(**(ACCELERATIONS / GRAVITY))),
    "mg": format_csv(LONG_TABLE.assign(**(ACCELERATIONS / GRAVITY * 1000))),
    "mixed units": format_csv(LONG_TABLE.assign(**ACCELERATIONS.div(PERSON_UNITS_M_S2, axis=0))),
    "column names": format_csv(
        LONG_TABLE.set_axis(["Timestamp [s]", "acc_x", "acc_y", "acc_z", "Subject"], axis=1)
    ),
}


@pytest.mark.parametrize("text", LONG_TABLE_VARIANTS.values(), ids=LONG_TABLE_VARIANTS)
def test_read_recording_long_table_variant_returns_same_signal(read_sensor_files, text):
    recording = read_sensor_files(text, path="walk.csv")
    assert list(recording.people) == ["ann", "bob"]
    assert_signal_equal(recording)


def test_read_recording_large_file_equals_its_gzip(read_sensor_files):
    expected = cb.simulate.walks(sizes=[2], alone=1, seconds=120).table
    text = format_csv(expected)
    assert len(text) > 1.1e6
    gzip_files = {"walk.csv.gz": gzip.compress(text.encode(), compresslevel=1)}
    table = read_sensor_files(text, path="walk.csv").table
    gzip_table = read_sensor_files(gzip_files, path="walk.csv.gz").table
    pd.testing.assert_frame_equal(table, gzip_table)
    np.testing.assert_allclose(table[[*AXES, "group"]], expected[[*AXES, "group"]], atol=1e-5)


def test_read_recording_physics_toolbox_returns_g_force_and_gyroscope(read_sensor_files):
    table = PERSON_TABLE_IN_G.set_axis(["time", "gFx", "gFy", "gFz"], axis=1)
    table = table.assign(ax=0, ay=0, az=0, wx=0.1, wy=0.2, wz=0.3)
    recording = read_sensor_files(format_csv(table))
    assert_signal_equal(recording)
    assert recording.table["gyro_z"].eq(0.3).all()


def test_read_recording_whole_second_timestamps_are_interpolated(read_sensor_files):
    table = PERSON_TABLE.assign(time=format_times("%Y-%m-%d %H:%M:%S"))
    assert_signal_equal(read_sensor_files(format_csv(table)), START_TIME_S)


def test_read_recording_actigraph_idle_sleep_is_dropped(read_sensor_files):
    signal = SIGNAL / GRAVITY
    signal[100:200] = signal.iloc[99]
    signal[300:350] = 0
    recording = read_sensor_files(format_actigraph(signal))
    expected_times = TIMES[np.r_[:100, 200:300, 350:400]]
    np.testing.assert_allclose(recording.table["time"] - START_TIME_S, expected_times, atol=1e-5)
    assert "150 rows of idle sleep" in recording.notes[0]


def test_read_recording_rate_option_supplies_times(read_sensor_files):
    assert_signal_equal(read_sensor_files(format_csv(SIGNAL), rate=50))


def test_read_recording_columns_option_selects_axes(read_sensor_files):
    text = format_csv(PERSON_TABLE.set_axis(["t", "u", "v", "w"], axis=1))
    assert_signal_equal(read_sensor_files(text, columns={"x": "u", "y": "v", "z": "w"}))


def test_read_recording_unit_option_scales_signal_without_gravity(read_sensor_files):
    text = format_csv(PERSON_TABLE.assign(**SIGNAL_WITHOUT_GRAVITY / GRAVITY))
    np.testing.assert_allclose(read_sensor_files(text, unit="g").table["y"], SIGNAL["y"])


def test_read_recording_time_format_option_resolves_date_order(read_sensor_files):
    text = format_csv(PERSON_TABLE.assign(time=format_times("01/02/%Y %H:%M:%S.%f")))
    recording = read_sensor_files(text, time_format="%m/%d/%Y %H:%M:%S.%f")
    assert recording.start == pd.Timestamp("2024-01-02 12:00Z").timestamp()


def test_read_recording_latitude_and_longitude_become_metres(read_sensor_files):
    longitudes = np.where(LONG_TABLE["person"] == "ann", 8, 8.001)
    table = read_sensor_files(format_csv(LONG_TABLE.assign(lat=60.0, lon=longitudes))).table
    mean_east = table.groupby("person")["east"].mean()
    assert mean_east["bob"] - mean_east["ann"] == pytest.approx(55.6, abs=0.1)


@pytest.mark.parametrize(("label", "aggregation"), [("Total", "sum"), ("mean", "mean")])
def test_read_recording_summary_row_is_dropped(read_sensor_files, label, aggregation):
    summary_row = LONG_TABLE.drop(columns="person").agg([aggregation]).assign(person=label)
    recording = read_sensor_files(format_csv(pd.concat([LONG_TABLE, summary_row])))
    assert f"dropped the row {label!r}" in recording.notes[0]
    pd.testing.assert_frame_equal(recording.table, read_sensor_files(format_csv(LONG_TABLE)).table)


def test_read_recording_person_named_sum_is_kept(read_sensor_files):
    text = format_csv(LONG_TABLE.replace({"person": {"bob": "Sum"}}))
    assert len(read_sensor_files(text).table) == len(LONG_TABLE)
