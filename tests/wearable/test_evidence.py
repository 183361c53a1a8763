"""What counts as evidence of a group, the status of a person without one, and the episodes."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

import crowdbench as cb
from crowdbench import simulate
from crowdbench.wearable.activity import detect_activity
from crowdbench.workbench.group_output import format_episodes
from tests.wearable.helpers import AXES, for_each_method, insert_stops, shift_clock


def make_strangers(seconds=150):
    return simulate.walks(sizes=[], alone=8, seconds=seconds, rate=32, seed=30_000).table


def detect_groups(table, **options):
    return cb.walking_groups(cb.Recording(table), **options)


def make_table(time, acceleration):
    """Return the table of `acceleration`, which is people by samples by axes, plus gravity."""
    return pd.concat(
        pd.DataFrame(np.add(values, [0, 0, 9.8]), columns=AXES).assign(person=index, time=time)
        for index, values in enumerate(acceleration)
    )


@pytest.mark.parametrize(("starts", "seconds"), [([50], 4), ([50], 30), ([30, 70, 110], 10)])
def test_strangers_with_few_shared_stops_are_not_grouped(starts, seconds):
    table = insert_stops(make_strangers(), starts, seconds)
    assert detect_groups(table).overall["group"].eq(-1).all()


def test_people_with_many_shared_stops_are_grouped():
    table = insert_stops(make_strangers(600), np.arange(40, 580, 50), 10)
    groups = detect_groups(table)
    assert groups.overall["group"].eq(0).all()
    assert groups.membership["group"].eq(0).mean() > 0.7


@for_each_method
def test_bus_passengers_are_undetermined(method):
    rng = np.random.default_rng(0)
    time = np.arange(200 * 32) / 32
    roughness = np.exp(5 * gaussian_filter1d(rng.normal(size=len(time)), 64))[:, None]
    vibration = roughness * gaussian_filter1d(rng.normal(size=(len(time), 3)), 2, axis=0)
    table = make_table(time, vibration + rng.normal(0, 0.05, (4, len(time), 3)))
    assert detect_groups(table, method=method).overall["status"].eq("undetermined").all()
    assert detect_groups(table, method=method, still=0).overall["group"].eq(0).all()


def test_handling_of_phones_at_start_is_excluded():
    table = make_strangers()
    angles = np.interp(table["time"], [2, 4], [np.pi / 2, 0])
    rotation = Rotation.from_rotvec(angles[:, None] * [1, 1, 0] / np.sqrt(2))
    handled_table = table.copy()
    handled_table[AXES] = rotation.apply(table[AXES].to_numpy(float))
    assert not detect_activity(cb.Recording(table), still=1).is_excluded[:, :16].any()
    assert detect_activity(cb.Recording(handled_table), still=1).is_excluded[:, :16].all()
    assert any("handling of the phone" in note for note in detect_groups(handled_table).notes)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"seconds": 10}, "less than 75 s"),
        ({"seconds": 50}, "less than 75 s"),
        ({"rate": 2}, "below 6 Hz"),
    ],
)
def test_insufficient_recording_is_undetermined_with_reason(options, reason):
    groups = cb.walking_groups(simulate.walks(sizes=[], alone=2, **options))
    assert groups.overall["status"].eq("undetermined").all()
    assert reason in groups.notes[-1]
    assert groups.episodes.empty
    assert "2 undetermined" in groups._repr_html_()


def test_constant_pace_is_undetermined():
    time = np.arange(200 * 32) / 32
    gaits = 4 * np.sin(2 * np.pi * np.outer([1.8, 1.83, 2, 2.1], time))[..., None]
    groups = detect_groups(
        make_table(time, gaits + np.random.default_rng(0).normal(0, 0.2, (4, len(time), 3)))
    )
    assert groups.overall["status"].eq("undetermined").all()
    assert "pace did not change" in groups.notes[-1]


def test_clock_error_is_tolerated_or_reported():
    table = simulate.walks(sizes=[2], seconds=240, delay=0, rate=32).table
    assert detect_groups(shift_clock(table, "S2", 3)).overall["group"].eq(0).all()
    groups = detect_groups(shift_clock(table, "S2", 20))
    assert groups.overall["status"].eq("undetermined").all()
    assert "match S1 only with -20 s added to their clock" in groups.notes[-1]


def test_temporary_couple_is_in_overall_episodes_and_messages():
    apart = simulate.walks(sizes=[], alone=3, seconds=1800, rate=16, seed=30_001).table
    together = simulate.walks(sizes=[2], alone=1, seconds=300, rate=16, seed=30_002).table
    is_replaced = apart["time"].between(900, 1200, "left")
    groups = detect_groups(pd.concat([apart[~is_replaced], together.eval("time = time + 900")]))
    assert groups.overall["group"].tolist() == [0, 0, -1]
    is_together = groups.membership.query("person == 'S1'").set_index("time")["group"].eq(0)
    assert is_together.loc[900:1200].mean() > 0.7
    assert is_together.sum() - is_together.loc[900:1200].sum() < 150  # of 1500 s apart
    assert set(groups.episodes["person"]) == {"S1", "S2"}
    episode_seconds = (groups.episodes["end"] - groups.episodes["start"]).sum()
    assert episode_seconds == groups.membership["group"].eq(0).sum()
    assert "Group 0 (S1, S2) is together for" in format_episodes(groups)[0]
