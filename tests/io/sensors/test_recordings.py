"""Exports, directory layouts, true groups and invalid input of `read_recording`."""

import gzip
import random

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from tests.io.sensor_files import (
    AXES,
    DATETIMES,
    EXPORTS,
    LONG_TABLE,
    PERSON_CSV,
    PERSON_TABLE,
    SIGNAL,
    START_TIME_S,
    assert_signal_equal,
    format_actigraph,
    format_csv,
    format_times,
    make_phyphox_export,
    make_zip,
    prefix_paths,
)
from tests.tables import assert_input_error

LONG_CSV = format_csv(LONG_TABLE)
GYROSCOPE_CSV = format_csv(
    PERSON_TABLE.set_axis(["Time (s)", *(f"Gyroscope {axis} (rad/s)" for axis in AXES)], axis=1)
)
AMBIGUOUS_DATE_CSV = format_csv(PERSON_TABLE.assign(time=format_times("01/02/%Y %H:%M:%S.%f")))
INVALID_INPUTS = [
    (format_actigraph(SIGNAL, epoch="00:01:00"), "counts per epoch"),
    (format_csv(PERSON_TABLE.assign(**(SIGNAL * 400).round())), "indicates counts"),
    (GYROSCOPE_CSV, "holds a gyroscope"),
    (make_phyphox_export() | {"Accelerometer.csv": "time,x,y,z\n"}, "a header but no rows"),
    ({"Gyroscope.csv": GYROSCOPE_CSV}, "no accelerometer, only Gyroscope.csv"),
    ("", "is empty"),
    (format_csv(SIGNAL), "found no timestamps.*--rate"),
    (format_csv(PERSON_TABLE.set_axis(list("tuvw"), axis=1)), "columns are: t, u, v, w.*--column"),
    (AMBIGUOUS_DATE_CSV, "order of day and month .* is ambiguous"),
    (PERSON_CSV + "9,1,oops,3\n", "line 402: y 'oops' is not a number"),
    ({"a.zip": make_zip(make_phyphox_export())[:300]}, "a.zip: cannot decompress"),
    ({"a.csv.gz": gzip.compress(PERSON_CSV.encode())[:300]}, "a.csv.gz: cannot decompress"),
    ({"a.csv": LONG_CSV, "b.csv": LONG_CSV}, "several files for ann, bob"),
    ({"a.xlsx": "?"}, "Export it as CSV"),
    ({"a/" * 8 + "b.csv": PERSON_CSV}, "depth 6 exceeds the maximum of 5"),
]
FUZZ_INPUTS = EXPORTS | {"long": {"walk.csv": LONG_CSV}}
FUZZ_TOKENS = [
    *(b"", b",", b";", b'"', b"\n", b"-", b":", b"0"),
    *(b"e999", b"nan", b"inf", b"\0", b"\xff", b"9" * 30),
]
FUZZ_ITERATIONS = 25


def corrupt_content(content, rng):
    """Replace up to three ranges of bytes, preferably near the header."""
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 3)):
        max_offset = min(len(content), rng.choice([150, 500, len(content)]))
        offset = rng.randrange(max_offset or 1)
        token = rng.choice(FUZZ_TOKENS)
        deleted_count = rng.choice([0, 1, 1, 5, 40, 10**6])
        content[offset : offset + deleted_count] = token
    return bytes(content)


@pytest.mark.parametrize("files", EXPORTS.values(), ids=EXPORTS)
def test_read_recording_each_export_returns_signal_in_unix_time(read_sensor_files, files):
    assert_signal_equal(read_sensor_files(files), START_TIME_S)


def test_read_recording_time_range_excludes_end(read_sensor_files):
    times = read_sensor_files(PERSON_CSV, start=2, end=3).table["time"]
    assert times.min() == 2
    assert times.max() == 2.98


def test_read_recording_truth_file_sets_groups(read_sensor_files):
    files = {f"{name}.csv": PERSON_CSV for name in ("ann", "bob", "cy")}
    truth_text = "person,group,start,end\nann,red,,\nbob,red,0,4\n"
    recording = read_sensor_files(files | {"truth.csv": truth_text})
    assert recording.get_values_at("group", np.array([1, 5])).tolist() == [[0, 0, -1], [0, -1, -1]]
    with assert_input_error("truth.csv: line 4: Unknown person 'dee'"):
        read_sensor_files(files | {"truth.csv": truth_text + "dee,red,,\n"})


def test_read_recording_decomposed_accent_matches_composed_name(read_sensor_files):
    files = {"Zoe\u0308.csv": PERSON_CSV, "truth.csv": "person,group\nZo\u00eb,3\n"}
    assert read_sensor_files(files, offsets={"Zo\u00eb": 1}).table["group"].eq(3).all()


def test_read_recording_zip_with_unrelated_files_skips_them(read_sensor_files):
    class_files = {
        "ann.zip": make_zip(make_phyphox_export()),
        "notes.csv": "a,b\n1,2\n",
        "cy.cwa": "?",
        ".DS_Store": "?",
    }
    class_files |= prefix_paths("bob", make_phyphox_export())
    content = make_zip(prefix_paths("class", class_files) | {"__MACOSX/._ann.zip": "?"})
    recording = read_sensor_files({"class.zip": content}, path="class.zip")
    assert list(recording.people) == ["ann", "bob"]
    assert "cy.cwa, notes.csv" in recording.notes[-1]


@pytest.mark.parametrize(
    ("files", "message"), INVALID_INPUTS, ids=[message for _, message in INVALID_INPUTS]
)
def test_read_recording_invalid_input_reports_cause(read_sensor_files, files, message):
    with assert_input_error(message):
        read_sensor_files(files)


@pytest.mark.parametrize("name", FUZZ_INPUTS)
def test_read_recording_corrupt_file_gives_finite_table_or_one_line_error(read_sensor_files, name):
    files = FUZZ_INPUTS[name]
    rng = random.Random(name)
    for _ in range(FUZZ_ITERATIONS):
        file_name = rng.choice(list(files))
        corrupt_files = files | {file_name: corrupt_content(files[file_name], rng)}
        try:
            table = read_sensor_files(corrupt_files).table
        except cb.InputError as error:
            assert "\n" not in str(error)
        else:
            assert np.isfinite(table[["time", *AXES]]).all(axis=None)


def test_recording_unsorted_table_is_sorted_merged_and_filtered():
    repeated_row = LONG_TABLE[:1].assign(x=2.0)
    incomplete_row = LONG_TABLE[:1].assign(y=np.nan)
    table = pd.concat([LONG_TABLE, repeated_row, incomplete_row]).iloc[::-1]
    recording = cb.Recording(table.set_index(["person", "time"]))
    assert recording.table["x"].tolist() == [1, *LONG_TABLE["x"][1:]]
    assert len(recording.notes) == 2


def test_recording_datetimes_become_unix_time():
    assert cb.Recording(PERSON_TABLE.assign(person=1, time=DATETIMES)).start == START_TIME_S


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (PERSON_TABLE, "needs one column 'person'"),
        (LONG_TABLE[:0], "is empty"),
        (LONG_TABLE.assign(time=LONG_TABLE["time"] + 1.7e12), "too large to be seconds"),
        (LONG_TABLE.assign(x="?"), "is not a number"),
    ],
)
def test_recording_invalid_table_reports_cause(table, message):
    with assert_input_error(message):
        cb.Recording(table)
