"""A few people's tracks, and ways to read and compare them."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb


def make_track_table(people=5, frames=8, *, step=1, stride=0.5, seed=0):
    """Straight walks in about one direction, to two decimals, sorted by frame and id."""
    rng = np.random.default_rng(seed)
    start, heading = rng.uniform(-20, 60, (people, 2)), rng.normal(0, 0.4, people)
    tick, person = np.indices((frames, people)).reshape(2, -1)
    way = stride * np.c_[np.cos(heading), np.sin(heading)]
    x, y = (start[person] + tick[:, None] * way[person]).round(2).T
    return pd.DataFrame({"frame": 1 + step * tick, "id": person + 1, "x": x, "y": y})


def assert_tracks_equal(tracks, table):
    pd.testing.assert_frame_equal(tracks.table, table.reset_index(drop=True), rtol=1e-12)


def assert_input_error(message):
    return pytest.raises(cb.InputError, match=message)
