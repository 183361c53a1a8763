"""The table of tracks: what it accepts, and the velocities it gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdbench as cb
from tests.tables import assert_input_error, assert_tracks_equal, make_track_table

TABLE = make_track_table()


def make_track(frames, x, track_id=1):
    return pd.DataFrame({"frame": frames, "id": track_id, "x": x, "y": 0.0})


@pytest.mark.parametrize(
    "table",
    [
        TABLE.sample(frac=1, random_state=0),
        TABLE.set_index("frame", drop=False),
        TABLE.set_index(["id", "frame"]),
        TABLE.astype(float),
        TABLE.astype(str),
        TABLE.astype({"id": float}).astype({"id": str}),
        TABLE.astype({"id": "category", "frame": "uint8"}),
        TABLE.convert_dtypes(),
        TABLE[["y", "x", "id", "frame"]],
        TABLE.assign(vx=np.nan, vy=np.nan),
        pd.concat([TABLE, TABLE.tail(3)]),
    ],
)
def test_equivalent_table_gives_the_same_tracks(table):
    original = table.copy()
    assert_tracks_equal(cb.Tracks(table), TABLE)
    pd.testing.assert_frame_equal(table, original)


def test_modifying_the_input_table_does_not_change_the_tracks():
    table = make_track_table()
    tracks = cb.Tracks(table)
    table.loc[0, "x"] = 1e6
    assert_tracks_equal(tracks, TABLE)


@given(st.data(), st.sampled_from([5, 2**28, 2**63 - 1]))
def test_rows_are_sorted_for_any_integer_range(data, max_value):
    number = st.integers(-max_value, max_value)
    keys = data.draw(st.lists(st.tuples(number, number), min_size=1, max_size=20))
    table = pd.DataFrame(keys, columns=["frame", "id"]).assign(x=0.0, y=0.0)
    rows = cb.Tracks(table).table[["frame", "id"]].itertuples(index=False, name=None)
    assert list(rows) == sorted(set(keys))


def test_text_ids_are_kept_in_natural_order():
    def convert_ids(*names):
        return cb.Tracks(make_track(0, 1.0, list(names))).table["id"].tolist()

    assert convert_ids("p10", "p2", "NA") == ["NA", "p2", "p10"]
    assert sorted(convert_ids("07", "7")) == ["07", "7"]
    assert convert_ids("1.10", "1.1") == ["1.1", "1.10"]


def test_notes_count_the_dropped_rows():
    incomplete = TABLE.assign(x=TABLE["x"].mask(TABLE.index < 2))
    notes = cb.Tracks(pd.concat([incomplete, TABLE.tail(1)])).notes
    assert notes == ("Dropped 2 rows without a position.", "Dropped 1 row as duplicates.")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.to_numpy(), "needs a DataFrame"),
        (TABLE.drop(columns="y"), "one column 'y' .* frame, id, x"),
        (TABLE.assign(vx=1.0), "one column 'vy'"),
        (TABLE.head(0), "empty"),
        (TABLE.assign(x=np.nan), "empty"),
        (make_track([0, 0], [1, 2]), "row 1: id 1 has two positions in one frame"),
        (make_track([0, 0.5], [1, 2]), "row 1: frame 0.5 is not an integer"),
        (make_track([0, None], [1, 2]), "row 1: frame is missing"),
        (make_track([0, 1], [1, 2], [1, None]), "row 1: id is missing"),
        (make_track([0, 1], [1, 2], ["1", "NaN"]), "row 1: id NaN is missing"),
        (make_track([0, 1], [1, np.inf]), "row 1: x inf is not a finite number"),
        (make_track([0, 1], [1, "far"]), "row 1: x far is not a finite number"),
        (make_track(pd.to_datetime([0, 1], unit="s"), [1, 2]), "frame holds datetime"),
    ],
)
def test_invalid_table_raises_input_error(table, message):
    with assert_input_error(message):
        cb.Tracks(table)


@pytest.mark.parametrize("field", [{"fps": 0}, {"fps": np.nan}, {"box": (1, -1)}, {"unit": 3}])
def test_invalid_field_raises_input_error(field):
    with assert_input_error(next(iter(field))):
        cb.Tracks(TABLE, **field)


@pytest.mark.parametrize("step", [1, 6, 10])
def test_steps_forward_difference_bridges_one_missing_sample(step):
    sample_indices = np.array([0, 1, 2, 3, 5, 8, 9, 100, 101])
    table = pd.concat(
        [
            make_track(step * sample_indices, sample_indices**2.0),
            make_track([step * 102], [0.0], track_id=2),
        ]
    )
    steps = cb.Tracks(table).steps
    assert steps["frame"].tolist() == [*step * sample_indices, step * 102]
    nan = np.nan
    np.testing.assert_allclose(steps["vx"] * step, [1, 3, 5, 8, nan, 17, nan, 201, nan, nan])
    assert steps["piece"].tolist() == [0, 0, 0, 0, 0, 1, 1, 2, 2, 3]


def test_steps_keeps_velocities_of_the_table():
    assert (cb.Tracks(TABLE.assign(vx=7, vy=0)).steps["vx"] == 7).all()


def test_steps_uses_the_minimum_image_in_a_periodic_box():
    assert cb.Tracks(make_track([0, 1], [9.5, 0.5]), box=(10, 10)).steps["vx"][0] == 1


@pytest.mark.parametrize("method", ["persistent", "rts", "mcc", "ct", "order"])
def test_score_is_invariant_to_unit_y_axis_and_frame_numbers(method):
    table = make_track_table(40, 24, stride=1.5)
    table[["x", "y"]] += np.random.default_rng(1).normal(0, 0.05, (len(table), 2))
    score = cb.collectiveness(cb.Tracks(table, unit="m"), method=method).score
    for unit, x, y in [("cm", 100, 100), ("mm", 1000, 1000), ("px", 7, -7)]:
        unit = None if (method, unit) == ("ct", "px") else unit  # its tolerance is in real pixels
        other = table.assign(x=x * table["x"], y=y * table["y"], frame=10**12 + 6 * table["frame"])
        result = cb.collectiveness(cb.Tracks(other, unit=unit), method=method)
        assert result.score == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (make_track_table(stride=0), "nothing moves"),
        (make_track_table(1), "two points"),
        (make_track_table(frames=1), "velocity"),
    ],
)
def test_unmeasurable_tracks_give_nan_with_a_reason(table, reason):
    result = cb.collectiveness(cb.Tracks(table))
    assert np.isnan(result.score)
    assert reason in result.reason


def test_convert_to_metres_requires_a_unit():
    with assert_input_error("unit='m'"):
        cb.Tracks(TABLE).convert_to_metres("Grouping")
    metres = cb.Tracks(TABLE, unit="Centimeters").convert_to_metres("Grouping")
    np.testing.assert_allclose(metres["x"], TABLE["x"] / 100)


def test_tracks_and_recordings_cannot_be_modified_through_their_tables():
    tracks = cb.Tracks(TABLE)
    recording = cb.simulate.walks(sizes=[2], seconds=5)
    for owner, name in [(tracks, "table"), (tracks, "steps"), (recording, "table")]:
        expected = getattr(owner, name).copy()
        table = getattr(owner, name)
        table.loc[0, "x"] = 1e6
        table["y"] = 0
        with pytest.raises(ValueError, match="read-only"):
            getattr(owner, name)["x"].to_numpy()[0] = 1e6
        pd.testing.assert_frame_equal(getattr(owner, name), expected)
