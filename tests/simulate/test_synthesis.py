from dataclasses import replace

import numpy as np
import pytest

import crowdbench as cb
from crowdbench import simulate, wearable
from tests.companions.helpers import make_street, make_tracks


def test_synthesize_recording_follows_speed_and_turns_of_track():
    def walk_circle(time):
        return 10 * np.exp(0.1j * (time + 0.5 * (time - 30).clip(0)))  # 1 m/s, and then 1.5 m/s

    tracks = make_tracks(seconds=60, a=walk_circle)
    recording = simulate.synthesize_recording(tracks, sensors=["gyroscope"])

    def compute_phase_means(feature):
        values = wearable.compute_behaviour(recording, feature, rate=1).values[0, 0]
        return values[8:28].mean(), values[38:58].mean()

    slow_cadence, fast_cadence = compute_phase_means(wearable.compute_cadence)
    assert np.exp(fast_cadence - slow_cadence) == pytest.approx(1.5**0.5, abs=0.03)
    assert compute_phase_means(wearable.compute_turn_rate) == pytest.approx((0.1, 0.15), abs=0.02)


def test_synthesize_recording_keeps_ids_times_and_groups_and_is_labelled():
    tracks = simulate.plaza(5)
    recording = simulate.synthesize_recording(tracks, rate=16)
    people = tracks.table.groupby("id").agg(start=("frame", "min"), group=("group", "first"))
    assert list(recording.people) == list(people.index)
    np.testing.assert_allclose(
        recording.spans["start"], (people["start"] - people["start"].min()) / tracks.fps
    )
    assert recording.table.groupby("person")["group"].first().tolist() == people["group"].tolist()
    assert cb.walking_groups(recording).plot().get_supxlabel() == "Synthesized data"


def test_synthesize_recording_with_gap_in_track_has_dropout():
    tracks = make_tracks(seconds=30, a=lambda t: np.where(abs(t - 15) < 5, np.nan, t))
    time = simulate.synthesize_recording(tracks).table["time"]
    assert np.diff(time).max() == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"unit": "px"}, "metres"),
        ({"fps": 25}, "median speed"),
        ({"fps": 1000}, "tracks that last"),
    ],
)
def test_synthesize_recording_with_wrong_scale_raises_input_error(fields, message):
    with pytest.raises(cb.InputError, match=message):
        simulate.synthesize_recording(replace(make_street(), **fields))
