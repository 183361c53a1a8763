from dataclasses import replace

import numpy as np
import pytest

import crowdbench as cb
from crowdbench import companions
from tests.companions.helpers import make_street, make_tracks


def test_pair_cues_of_parallel_tracks_equal_definitions():
    tracks = make_tracks(a=lambda t: t, b=lambda t: np.where(t < 6, t + 1j, np.nan))
    (row,) = companions.pair_cues(tracks, rescale=False).itertuples()
    shared_weight = 1 / (1 + 1.5**-6)
    assert row.walked == pytest.approx(np.log1p(6 * 0.8 * np.exp(-0.25)))
    assert row.shared == pytest.approx(shared_weight / 2 * (1 - np.exp(-6 * shared_weight / 1.5)))
    assert row.near == pytest.approx(np.exp(-(1.5**-2)))
    assert row.apart == pytest.approx(0)


def test_pair_cues_with_rescale_reduces_calibration_error():
    tracks = cb.simulate.plaza(200)
    enlarged = replace(tracks, table=tracks.table.assign(**1.2 * tracks.table[["x", "y"]]))

    def compute_near_error(*, rescale):
        expected = companions.pair_cues(tracks, rescale=rescale)
        actual = companions.pair_cues(enlarged, rescale=rescale)
        return expected.merge(actual, on=["a", "b"]).eval("abs(near_x - near_y)").mean()

    assert compute_near_error(rescale=True) < compute_near_error(rescale=False) / 3


def test_pair_cues_with_table_raises_input_error():
    with pytest.raises(cb.InputError, match="tracks must be a Tracks, got DataFrame"):
        companions.pair_cues(make_street().table)
