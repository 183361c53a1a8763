"""Real exports, phones and public data sets. Each test is skipped if its files are absent."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import evaluate
from crowdbench.core.recording import STANDARD_GRAVITY as G
from tests.wearable.helpers import AXES, TEST_SEEDS, average_metric, insert_stops, shift_clock

# The time and the x acceleration in m/s² of each file's first row, and its sample rate in Hz.
EXPORTS = {
    "actigraph/TAS1H30182785_2019-09-17.csv.gz": ("2019-09-17 18:40:00", 0, 100),
    "actigraph/actigraph_no_timestamp.csv": ("2018-06-14 11:27:00", -0.009 * G, 40),
    "actigraph/actigraph_timestamped.csv": ("2018-06-14 12:08:39.725", -0.009 * G, 40),
    "axivity/ax3_testfile_unix_timestamps.csv": ("2019-02-26 10:55:06", 0.328125 * G, 100),
    "axivity/ax6_testfile_formatted_timestamps.csv": ("2019-12-23 21:04:06.690", 0.007324 * G, 100),
    "geneactiv/demo_data.csv": ("2019-08-06 10:25:50-04:00", -0.4264 * G, 50),
    "phyphox_comma_no_gravity": ("2024-02-16 15:56:44.675+02:00", -0.10165, 100),
    "phyphox_semicolon_decimal_comma": ("2023-06-09 08:20:29.072+02:00", -0.22984, 1),
    "phyphox_tab": ("2023-06-09 08:20:29.072+02:00", -0.22984, 1),
    "phyphox_zip/My Experiment 2025-06-15 00-09-30.zip": ("2025-06-14 22:09:02.389", -1.11, 422),
    "physics_toolbox/10_left.csv": ("1970-01-01 00:00:00.004", -0.04 * G, 113),
    "sensor_logger_android": ("2023-03-17 15:50:47.376", 0.127, 50),
    "sensor_logger_ios": ("2023-06-10 19:44:49.906", 1.318, 100),
    "sensorlog_ios/walk-to-sit-02.csv": ("2021-11-11 17:19:25.391-06:00", 0.11267 * G, 100),
}


def merge_sessions(directory):
    """Return the sessions in `directory` on one clock, with each session as a true group."""
    tables = []
    for label, session_path in enumerate(sorted(directory.iterdir())):
        recording = cb.read_recording(session_path)
        table = recording.table
        person = str(label) + table["person"].astype(str)
        time = table["time"] - recording.spans["start"].max()
        tables.append(table.assign(person=person, time=time, group=label)[time >= 0])
    return cb.Recording(pd.concat(tables))


def compute_window_error(recording, method):
    return 1 - evaluate.window_auc(cb.walking_groups(recording, method=method))


@pytest.mark.parametrize("name", EXPORTS)
def test_read_recording_of_export_returns_first_row_and_rate(samples, name):
    start, x, rate = EXPORTS[name]
    recording = cb.read_recording(samples / "exports" / name)
    assert recording.start == pytest.approx(pd.Timestamp(start).timestamp(), abs=0.02)
    assert recording.table["x"][0] == pytest.approx(x, abs=0.001)
    assert recording.spans["rate"][0] == pytest.approx(rate, rel=0.02)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("actigraph/ActiGraph61_counts_not_raw.csv", "counts"),
        ("phyphox_zip/gyroscope_only.zip", "holds a gyroscope"),
        ("phyphox_zip/empty_recording.zip", "a header but no rows"),
    ],
)
def test_read_recording_without_raw_acceleration_raises_input_error(samples, name, message):
    with pytest.raises(cb.InputError, match=message):
        cb.read_recording(samples / "exports" / name)


@pytest.mark.parametrize(
    ("name", "max_ratio"), [("dance", 0.7), ("walking-pairs", 0.5), ("cycling-pair", 0.5)]
)
def test_multiscale_on_phones_has_lower_window_error_than_roggen(samples, name, max_ratio):
    recording = merge_sessions(samples / "phones" / name)
    roggen_error = compute_window_error(recording, "roggen")
    assert compute_window_error(recording, "multiscale") <= max_ratio * roggen_error


def test_walking_groups_on_dancers_detects_both_sessions(samples):
    labels = cb.walking_groups(samples / "phones/dance").overall["group"]
    assert labels.tolist() == [0] * 7 + [1] * 4


@pytest.fixture(scope="module")
def pair_tables(samples):
    """The five walks and the five rides, by name."""
    paths = [*samples.glob("phones/walking-pairs/*"), *samples.glob("phones/cycling-pair/*")]
    return {path.name: cb.read_recording(path).table for path in sorted(paths)}


@pytest.fixture(scope="module")
def stranger_table(samples):
    """Thirteen walks at different times, all starting at 0 s with the pocketing of the phone."""
    table = cb.read_recording(samples / "phones/lone-walkers").table
    start_times = table.groupby("person", observed=True)["time"].transform("min")
    return table.assign(time=table["time"] - start_times)


@pytest.mark.parametrize(("clock_error_s", "min_count"), [(0, 7), (2, 6), (-2, 6)])
def test_walking_groups_on_real_pairs_detects_documented_number(
    pair_tables, clock_error_s, min_count
):
    statuses = []
    for table in pair_tables.values():
        shifted_table = shift_clock(table, table["person"].iloc[0], clock_error_s)
        statuses.append(cb.walking_groups(cb.Recording(shifted_table)).overall["status"][0])
    assert statuses.count("grouped") >= min_count
    assert "alone" not in statuses


@pytest.mark.parametrize("method", ["roggen", "multiscale"])
@pytest.mark.parametrize("stop_s", [0, 30])
def test_real_strangers_with_common_start_and_stop_are_not_grouped(stranger_table, method, stop_s):
    table = insert_stops(stranger_table, [35], stop_s) if stop_s else stranger_table
    groups = cb.walking_groups(cb.Recording(table), method=method)
    assert groups.overall["group"].ge(0).sum() <= 2
    assert groups.links["p_value"].lt(0.05).mean() < 0.1


@pytest.mark.parametrize("method", ["roggen", "multiscale"])
def test_timeline_of_real_pair_agrees_with_overall_group(pair_tables, method):
    groups = cb.walking_groups(cb.Recording(pair_tables["pair3"]), method=method)
    assert groups.overall["group"].tolist() == [0, 0]
    assert groups.membership["group"].eq(0).mean() > 0.5


@pytest.mark.parametrize(("method", "max_rate"), [("roggen", 0.1), ("multiscale", 0.05)])
def test_method_on_motionsense_has_low_false_grouping_rate(dataset, method, max_rate):
    dataset("motionsense")
    recordings = [cb.datasets.motionsense_strangers(seed=seed) for seed in TEST_SEEDS[:10]]
    assert np.linalg.norm(recordings[0].table[AXES], axis=1).mean() == pytest.approx(11.5, abs=1.5)
    assert average_metric(evaluate.wrongly_grouped, recordings, method=method) < max_rate


def test_multiscale_on_daily_sports_halves_window_error(dataset):
    dataset("daily-sports")
    recording = cb.datasets.daily_sports(people=[4, 5, 6])
    assert recording.spans["samples"].tolist() == [4500] * 9
    roggen_error = compute_window_error(recording, "roggen")
    assert compute_window_error(recording, "multiscale") <= roggen_error / 2
