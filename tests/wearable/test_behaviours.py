"""`detect_behaviours`: queuing and clogging."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb

AXES = ["x", "y", "z"]


def combine_recordings(**recordings):
    tables = [
        recording.table.assign(person=prefix + recording.table["person"].astype(str))
        for prefix, recording in recordings.items()
    ]
    return cb.Recording(pd.concat(tables), simulated=True)


@pytest.mark.parametrize("seed", [100, 101])
def test_detect_behaviours_queue_has_its_order_whatever_the_names(seed):
    table = cb.simulate.queue(people=6, seed=seed).table
    names = dict(zip([f"S{number}" for number in range(1, 7)], "dafbec", strict=True))
    table = table.assign(person=table["person"].astype(str).map(names)).sort_values("person")
    episodes = cb.detect_behaviours(cb.Recording(table))
    assert "".join(episodes["person"]) == "dafbec"
    assert set(episodes["behaviour"]) == {"queuing"}
    assert list(episodes["position"]) == [1, 2, 3, 4, 5, 6]


def test_detect_behaviours_separates_a_queue_a_jam_and_free_walkers():
    recording = combine_recordings(
        queue=cb.simulate.queue(people=4, seconds=60, seed=100),
        jam=cb.simulate.clogging(people=8, seconds=60, seed=100),
        free=cb.simulate.walks(sizes=[3], alone=2, seconds=60, seed=100),
    )
    episodes = cb.detect_behaviours(recording)
    people = episodes.groupby(["behaviour", episodes["person"].str.split("S").str[0]])["person"]
    assert people.nunique().to_dict() == {("queuing", "queue"): 4, ("clogging", "jam"): 8}


@pytest.mark.parametrize("has_gravity", [True, False])
def test_detect_behaviours_clogging_starts_on_the_recordings_clock(has_gravity):
    table = cb.simulate.clogging(seed=100).table
    if not has_gravity:
        table[AXES] -= table[AXES].mean()
    episodes = cb.detect_behaviours(cb.Recording(table.assign(time=table["time"] + 1000)))
    assert episodes["behaviour"].tolist() == ["clogging"]
    np.testing.assert_allclose(episodes[["start", "end"]], [[1020, 1040]], atol=1.5)


def test_detect_behaviours_standing_together_is_no_behaviour():
    tracks = cb.simulate.ideal_crowd("stationary", people=6, frames=500)
    episodes = cb.detect_behaviours(cb.simulate.synthesize_recording(tracks))
    assert episodes.empty
    assert list(episodes)[:4] == ["behaviour", "person", "start", "end"]


def test_detect_behaviours_low_sample_rate_is_undetermined():
    recording = cb.simulate.clogging()
    episodes = cb.detect_behaviours(replace(recording, table=recording.table.iloc[::16]))
    assert episodes["behaviour"].tolist() == ["undetermined"]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("single-file/croma_female_24_1", "queuing"),
        ("narrow-exit/uo-180-180-070", "clogging"),
        ("single-file/croma_female_08_1", None),
    ],
)
def test_detect_behaviours_signals_from_real_tracks_have_the_runs_behaviour(dataset, run, expected):
    dataset("juelich-regimes")
    tracks = cb.reframe(cb.datasets.load_juelich_run(run), start=40, end=80)
    recording = cb.simulate.synthesize_recording(tracks, seed=100)
    episodes = cb.detect_behaviours(recording)
    seconds = (episodes["end"] - episodes["start"]).groupby(episodes["behaviour"]).sum()
    shares = seconds / (recording.spans["end"] - recording.spans["start"]).sum()
    assert shares.to_dict() == ({expected: pytest.approx(1, abs=0.1)} if expected else {})


def test_detect_behaviours_real_lone_people_raise_no_alarm(dataset):
    dataset("motionsense")
    assert cb.detect_behaviours(cb.datasets.motionsense(people=range(7, 13))).empty
