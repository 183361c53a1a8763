"""`walking_groups` and `Groups`, from the recording to the tables."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import crowdbench as cb
from crowdbench import simulate
from crowdbench.wearable import api
from tests.wearable.helpers import AXES, for_each_method

TRUE_LABELS = [0, 0, 0, 1, 1, 1, -1]


@pytest.fixture(scope="module")
def walk():
    """The true labels are `TRUE_LABELS`."""
    return simulate.walks(sizes=[3, 3], alone=1, seconds=600, seed=0)


def predict_labels(table, **options):
    return cb.walking_groups(cb.Recording(table), **options).overall["group"].tolist()


def test_walking_groups_with_defaults_returns_documented_tables(walk):
    groups = cb.walking_groups(walk)
    assert groups.method == "multiscale"
    assert groups.overall.to_dict("list") == {
        "person": list(walk.people),
        "group": TRUE_LABELS,
        "status": ["grouped"] * 6 + ["alone"],
    }
    assert list(groups.links) == ["a", "b", "p_value", "seconds"]
    assert list(groups.episodes) == ["group", "person", "start", "end"]
    pd.testing.assert_frame_equal(groups.truth, groups.overall[["person", "group"]])
    assert list(groups.pairs) == ["time", "a", "b", "disparity"]
    assert list(groups.membership) == ["time", "person", "group"]
    assert set(np.diff(groups.pairs["time"].unique())) == {1}
    assert groups.pairs["disparity"].between(0, 1).all()
    assert groups.plot().get_supxlabel() == "Simulated data"


def test_membership_after_split_keeps_label_of_majority():
    before = simulate.walks(sizes=[6], seconds=200, seed=1).table
    after = simulate.walks(sizes=[4, 2], seconds=200, seed=1).table
    recording = cb.Recording(pd.concat([before, after.assign(time=after["time"] + 200)]))
    membership = cb.walking_groups(recording).membership
    labels = membership.pivot(index="time", columns="person", values="group")
    assert labels.loc[80:200].mode().iloc[0].tolist() == [0] * 6
    final_labels = labels.loc[300:].mode().iloc[0].tolist()
    assert final_labels[:4] == [0] * 4
    assert final_labels[4] == final_labels[5] > 0


@for_each_method
def test_disparities_are_invariant_to_names_order_clock_and_orientation(walk, method):
    table = walk.select(end=120).table
    transformed = table.assign(time=table["time"] + 1.7e9, person="x" + table["person"].astype(str))
    transformed[AXES] = Rotation.from_rotvec([1, 2, 3]).apply(table[AXES].to_numpy(float))
    transformed = transformed.sample(frac=1, random_state=0)
    expected = cb.walking_groups(cb.Recording(table), method=method).disparities
    actual = cb.walking_groups(cb.Recording(transformed), method=method).disparities
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@for_each_method
def test_walking_groups_with_mixed_rates_and_gravity_returns_true_labels(method):
    walk = simulate.walks(sizes=[3, 3], alone=1, seconds=600, delay=1, seed=0)
    tables = []
    for index, (_, samples) in enumerate(walk.table.groupby("person")):
        rate_hz = [50, 100, 200][index % 3]
        has_gravity = index % 2 == 0
        times = np.sort(np.random.default_rng(index).uniform(0, 600, 600 * rate_hz))
        columns = {"person": index, "time": times}
        for axis in AXES:
            values = samples[axis] if has_gravity else samples[axis] - samples[axis].mean()
            columns[axis] = np.interp(times, samples["time"], values)
        tables.append(pd.DataFrame(columns))
    assert predict_labels(pd.concat(tables), method=method) == TRUE_LABELS


@for_each_method
@pytest.mark.parametrize("condition", ["missing", "zeros", "constant", "rest"])
def test_walking_groups_with_simultaneous_invalid_data_does_not_group(method, condition):
    rng = np.random.default_rng(0)
    is_grouped = []
    for seed in range(4):
        table = simulate.walks(sizes=[], alone=3, seconds=700, rate=32, seed=seed).table
        table = table.astype(dict.fromkeys(AXES, float))
        is_replaced = table["time"].between(150, 550)
        noise = rng.normal([0, 0, 9.8], 0.02, (is_replaced.sum(), 3))
        replacements = {"missing": np.nan, "zeros": 0, "constant": 5.6, "rest": noise}
        table.loc[is_replaced, AXES] = replacements[condition]
        groups = cb.walking_groups(cb.Recording(table), method=method)
        assert groups.pairs.query("170 < time < 550")["disparity"].isna().all()
        assert any("missing or at rest" in note for note in groups.notes)
        is_grouped += groups.overall["group"].ge(0).tolist()
    assert np.mean(is_grouped) <= 2 / 12


@for_each_method
def test_walking_groups_without_movement_returns_undetermined_with_note(method):
    noise = np.random.default_rng(0).normal([0, 0, 9.8], 0.02, (6000, 3))
    table = pd.DataFrame(noise, columns=AXES).assign(
        person=[0, 1] * 3000, time=np.arange(6000) / 100
    )
    groups = cb.walking_groups(cb.Recording(table), method=method)
    assert groups.overall["group"].tolist() == [-1, -1]
    assert groups.overall["status"].eq("undetermined").all()
    assert groups.membership["group"].eq(-1).all()
    assert "no window had valid movement data: 0, 1" in groups.notes[-1]


def test_walking_groups_with_disjoint_sessions_equals_separate_runs():
    tables = [simulate.walks(sizes=[2], alone=1, seconds=120, seed=day).table for day in range(4)]
    combined = pd.concat(
        table.assign(
            time=table["time"] + 86_400 * day, person=f"d{day}" + table["person"].astype(str)
        )
        for day, table in enumerate(tables)
    )
    is_alone_separately = np.ravel([predict_labels(table) for table in tables]) < 0
    is_alone_combined = np.array(predict_labels(combined)) < 0
    assert not is_alone_separately.all()
    assert is_alone_combined.tolist() == is_alone_separately.tolist()


def test_walking_groups_with_positions_skips_pairs_beyond_radius(walk):
    table = walk.select(end=200).table
    with_positions = table.assign(east=np.where(table["person"] == "S3", 500.0, 0), north=0.0)
    groups = cb.walking_groups(cb.Recording(with_positions))
    assert groups.overall["group"].tolist() == [0, 0, -1, 1, 1, 1, -1]
    all_pairs = cb.walking_groups(cb.Recording(table)).pairs
    expected = all_pairs.query("a != 'S3' and b != 'S3'").reset_index(drop=True)
    pd.testing.assert_frame_equal(groups.pairs, expected, atol=1e-6)


def test_groups_above_storage_limit_returns_same_tables_except_pairs(walk, monkeypatch):
    recording = walk.select(end=100)
    stored = cb.walking_groups(recording)
    expected_membership = stored.membership
    expected_matrix = stored.matrix
    monkeypatch.setattr(api, "MAX_STORED_DISPARITIES", 10)
    groups = cb.walking_groups(recording)
    pd.testing.assert_frame_equal(groups.membership, expected_membership)
    pd.testing.assert_frame_equal(groups.matrix, expected_matrix, atol=1e-5)
    with pytest.raises(cb.InputError, match="1,575, exceeds the maximum of 10"):
        _ = groups.pairs


@pytest.mark.parametrize("offset", [45, 5000])
def test_walking_groups_with_short_overlap_reports_spans(walk, offset):
    table = walk.select(people=["S1", "S2"], end=60).table
    table = table.assign(time=table["time"] + np.where(table["person"] == "S2", offset, 0))
    with pytest.raises(cb.InputError, match=rf"S1 0.0 s to 60.0 s, S2 {offset}.0 s.*--offset"):
        predict_labels(table)


def test_walking_groups_with_one_person_raises_input_error(walk):
    with pytest.raises(cb.InputError, match="needs at least 2 people"):
        cb.walking_groups(walk.select(people=["S1"]))
