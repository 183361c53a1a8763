import pandas as pd
import pytest

import crowdbench as cb
from tests.motion.helpers import compute_score


def test_order_perpendicular_velocities_returns_mean_direction_length():
    table = pd.DataFrame({"id": [1, 2], "x": [0, 1], "vx": [5, 0], "vy": [0, 0.1]})
    tracks = cb.Tracks(table.assign(frame=1, y=0))
    assert compute_score(tracks, method="order") == pytest.approx(0.5**0.5)
