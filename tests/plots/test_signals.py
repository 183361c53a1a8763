"""Plots of sensor signals."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import plots


def test_magnitudes_spike_is_drawn_at_its_time_and_gap_is_blank():
    times = np.r_[0:10:0.02, 15:30:0.02]
    table = pd.DataFrame({"person": "a", "time": 1e9 + times, "x": 0, "y": 0, "z": 9.8})
    table.loc[abs(times - 21) < 0.05, "z"] = 30
    _, ax = plots.panels()
    plots.magnitudes(ax, cb.Recording(table), start=5, end=25)
    x, y = np.vstack([path.vertices for path in ax.collections[0].get_paths()]).T
    assert x[y.argmin()] == pytest.approx(21, abs=0.1)
    assert not ((x > 10.1) & (x < 14.9)).any()
    assert ax.get_xlim() == pytest.approx((5, 25), abs=0.1)
