"""Large crowds with positions. The limits are reduced, so that 24 people are a large crowd."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.wearable import api, partition

PERSON_COUNT = 24
COMPONENT_SIZE = 6


@pytest.fixture(autouse=True)
def reduce_limits(monkeypatch):
    monkeypatch.setattr(partition, "MAX_UNDIVIDED_PEOPLE", 10)
    monkeypatch.setattr(partition, "MAX_COMPONENT_SIZE", COMPONENT_SIZE)
    for module in (api, partition):
        monkeypatch.setattr(module, "MAX_ALL_PAIRS_PEOPLE", 20)


@pytest.fixture(scope="module")
def table():
    """Shuffled names, so that a group is not a range of indices."""
    options = {"seconds": 240, "rate": 16, "sensors": ["position"]}
    table = cb.simulate.walks(sizes=[2, 3, 4] * 2, alone=6, **options).table
    names = np.random.default_rng(0).permutation(PERSON_COUNT)
    return table.assign(person=names[table["person"].cat.codes])


@pytest.mark.parametrize("method", ["multiscale", "roggen"])
def test_partitioned_crowd_has_the_result_of_all_pairs(table, method, monkeypatch):
    recording = cb.Recording(table)
    groups = cb.walking_groups(recording, method=method, radius=30)
    links = groups.links
    monkeypatch.setattr(partition, "MAX_UNDIVIDED_PEOPLE", PERSON_COUNT)
    monkeypatch.setattr(api, "MAX_ALL_PAIRS_PEOPLE", PERSON_COUNT)
    expected = cb.walking_groups(recording, method=method, radius=30)

    assert groups.is_partitioned
    assert not expected.is_partitioned
    assert len(links) < len(expected.links) / 2
    if method == "multiscale":  # the weak links of `roggen` depend on the number of comparisons
        assert groups.overall["group"].tolist() == expected.overall["group"].tolist()
        pd.testing.assert_frame_equal(groups.membership, expected.membership)
    assert cb.evaluate.pairwise_f1(groups) > cb.evaluate.pairwise_f1(expected) - 0.1
    expected_links = links[["a", "b"]].merge(expected.links)
    pd.testing.assert_frame_equal(links, expected_links, atol=1e-4)


def test_partition_separates_people_at_one_position_by_their_movement(table):
    groups = cb.walking_groups(cb.Recording(table.assign(east=0.0, north=0.0)))
    assert "subcrowds" in " ".join(groups.notes)
    assert cb.evaluate.pairwise_f1(groups) > 0.9


def test_partition_keeps_a_group_that_is_near_only_temporarily(table):
    host, guest = table.query("group == -1")["person"].unique()[:2]
    is_visit = table["time"] >= 150
    columns = ["x", "y", "z", "east", "north"]
    table = table.copy()
    host_values = table.loc[is_visit & (table["person"] == host), columns]
    table.loc[is_visit & (table["person"] == guest), columns] = host_values.to_numpy()
    episodes = cb.walking_groups(cb.Recording(table)).episodes.set_index("person")
    assert episodes.loc[host, "group"] == episodes.loc[guest, "group"]
    assert episodes.loc[guest, "start"] == pytest.approx(150, abs=15)


def test_partition_ungrouped_person_without_position_is_undetermined(table):
    stranger = table.query("group == -1")["person"].iloc[0]
    is_missing = (table["person"] == stranger) | table["time"].between(50, 130)
    groups = cb.walking_groups(cb.Recording(table.assign(east=table["east"].mask(is_missing))))
    assert groups.overall.set_index("person")["status"][stranger] == "undetermined"
    assert "no position" in " ".join(groups.notes)
    assert cb.evaluate.pairwise_f1(groups) > 0.9
    assert len(groups.plot().axes) == 1
    with pytest.raises(cb.InputError, match="at most 20 people, got 24"):
        _ = groups.matrix


def test_large_crowd_without_positions_or_radius_raises_input_error(table):
    with pytest.raises(cb.InputError, match="More than 20 need positions"):
        cb.walking_groups(cb.Recording(table.drop(columns=["east", "north"])))
    with pytest.raises(cb.InputError, match="radius=30"):
        cb.walking_groups(cb.Recording(table), method="roggen")
