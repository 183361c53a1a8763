"""Every CSV dialect gives the same table, and a corrupt file gives valid tracks or `InputError`."""

import csv
import random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import crowdbench as cb
from crowdbench.io import tables
from tests.io.track_files import (
    CSV_TEXT,
    GKLT_TEXT,
    TRACKMATE_TEXT,
    format_headerless,
    make_mot_boxes,
    write_to_bytes,
)
from tests.tables import assert_input_error, assert_tracks_equal, make_track_table

TITLES = ["Tracks, hall 2; day 1", "# recorded in may", '"Run 3', "sep=;", "Größe: 5", "", "2024"]
FUZZ_TOKENS = [*'\n\r\t ,;|"#()-.e\0\ufeff−=', "nan", "inf", "1e999", "9" * 25, "9" * 400, "x", "0"]
FUZZ_ITERATIONS = 25
ETH_TABLE = make_track_table(step=10)
OBSMAT_TABLE = ETH_TABLE.assign(z=0, v=1.5)[["frame", "id", "x", "z", "y", "v", "z", "v"]]
VALID_FILES = {
    "csv": CSV_TEXT.encode(),
    "semicolons": ETH_TABLE.to_csv(sep=";", decimal=",").encode(),
    "petrack": f"# framerate: 25 fps\n# frame id x/m y/m\n{format_headerless(ETH_TABLE)}".encode(),
    "headerless": format_headerless(ETH_TABLE, "\t").encode(),
    "obsmat": format_headerless(OBSMAT_TABLE).encode(),
    "mot": format_headerless(make_mot_boxes(ETH_TABLE), ",").encode(),
    "gklt": GKLT_TEXT.encode(),
    "trackmate": TRACKMATE_TEXT.encode(),
    "npy": write_to_bytes(np.save, np.ones((2, 2, 2))),
    "parquet": ETH_TABLE.to_parquet(),
}


@st.composite
def generate_table_and_text(draw):
    """Draw a track table, and its text in a random dialect."""

    def draw_choice(*choices):
        return draw(st.sampled_from(choices))

    expected = make_track_table(4, 10, seed=draw_choice(*range(5)))
    expected = draw_choice(expected, expected.assign(id="p" + expected["id"].astype(str)))
    separator = draw_choice(",", ";", "\t", " ", "|")
    shuffled = expected.sample(frac=1, random_state=0)
    table = draw_choice(expected, shuffled, expected.astype({"frame": float}))
    table = table.assign(**draw_choice({}, {"note": 'a, "b"; c'}, {"z": 1.5}))
    table = table[draw(st.permutations(list(table)))]
    table = table.rename(columns=draw_choice(str, str.upper, str.title))
    header, *rows = table.to_csv(
        sep=separator,
        quoting=draw_choice(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        decimal=draw_choice(".", ","),
        index=separator != " " and draw_choice(False, True),
    ).splitlines()
    ignored_lines = st.sampled_from(["", separator * 3, "# a comment", header])
    for line in draw(st.lists(ignored_lines, max_size=2)):
        rows.insert(draw(st.integers(0, len(rows))), line)
    line_ending = draw_choice("", "", separator) + draw_choice("\n", "\r\n", "\r")
    titles = draw(st.lists(st.sampled_from(TITLES), max_size=2))
    byte_order_mark = draw_choice("", "\ufeff")
    text = byte_order_mark + line_ending.join([*titles, header, *rows])
    return expected, text + draw_choice(line_ending, "")


def force_large_table_parser():
    return patch.object(tables, "HEAD_BYTE_COUNT", 300)


def read_valid_table(read, content):
    """Return the table after asserting that it is valid, or None after a one-line error."""
    try:
        table = read(content).table
    except cb.InputError as error:
        assert len(str(error).splitlines()) == 1
        return None
    assert np.isfinite(table[["x", "y"]]).all(axis=None)
    assert not table.duplicated(["frame", "id"]).any()
    return table


def corrupt_content(content, rng):
    for _ in range(rng.randint(1, 3)):
        offset = rng.randrange(len(content))
        token = rng.choice(FUZZ_TOKENS).encode() if rng.random() < 0.8 else rng.randbytes(1)
        deleted_count = rng.choice([0, 1, 1, 9, 10**6])
        content = content[:offset] + token + content[offset + deleted_count :]
    return content


@settings(max_examples=80)
@given(generate_table_and_text())
@example((make_track_table(), "\r" + CSV_TEXT.replace("\n", "\r")))
def test_read_table_any_dialect_returns_same_table(read, table_and_text):
    expected, text = table_and_text
    assert_tracks_equal(read(text), expected)
    with force_large_table_parser():
        assert_tracks_equal(read(text), expected)


@pytest.mark.parametrize("format_name", VALID_FILES)
def test_read_tracks_corrupt_file_gives_equal_tables_or_one_line_error(read, format_name):
    rng = random.Random(format_name)
    assert read_valid_table(read, VALID_FILES[format_name]) is not None
    for _ in range(FUZZ_ITERATIONS):
        content = corrupt_content(VALID_FILES[format_name], rng)
        small_result = read_valid_table(read, content)
        with force_large_table_parser():
            large_result = read_valid_table(read, content)
        if large_result is not None:
            assert large_result.equals(small_result), content


def test_read_table_large_file_is_parsed_once_and_errors_keep_line_numbers(read):
    expected = make_track_table(200, 300)
    text = expected.to_csv(sep=";", decimal=",", index=False)
    assert len(text) > tables.HEAD_BYTE_COUNT
    with patch.object(tables, "parse_rows", wraps=tables.parse_rows) as slow_parser:
        assert_tracks_equal(read(text), expected)
    assert all(len(call.args[0]) < 10_000 for call in slow_parser.mock_calls)
    with assert_input_error("two positions"):
        read(text + "1;1;0;0")
    with assert_input_error("decimals or thousands"):
        read(text + "301;1;1.5;0")
    with assert_input_error("line 60002 has more fields"):
        read(text + "301;1;0;0;0")


@pytest.mark.parametrize("token", ["1", "1 ", "(", "1\t(", '"', "x,", "#", "\n", "[a "])
@pytest.mark.parametrize("header", ["", "frame,id,x,y\n"])
def test_read_tracks_long_repetition_raises_without_hanging(read, header, token):
    with assert_input_error("tracks.txt"):
        read(header + token * 200_000)
