"""A z that is motion is refused, and a z that is a person's height is accepted."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from tests.tables import assert_input_error

FRAMES, IDS = np.indices((100, 20)).reshape(2, -1)
TIMES = FRAMES / 25
HEIGHTS = 1.6 + 0.01 * IDS
BOBBING = 0.03 * np.sin(2 * np.pi * 1.9 * TIMES + IDS)


def make_table(speed, z):
    x = IDS % 5 + speed * TIMES * np.cos(IDS)
    y = IDS // 5 + speed * TIMES * np.sin(IDS)
    return pd.DataFrame({"frame": FRAMES, "id": IDS, "x": x, "y": y, "z": z})


@pytest.mark.parametrize(
    "z", [100 + TIMES, 0.1 * TIMES, 2 * np.sin(6 * TIMES)], ids=["rising", "slow", "oscillating"]
)
def test_tracks_vertical_motion_raises_until_a_plane_is_chosen(tmp_path, z):
    table = make_table(0.1, z)
    table.to_csv(tmp_path / "flock.csv", index=False)
    table.to_csv(tmp_path / "flock.txt", index=False, header=False)
    with assert_input_error("three dimensions.*drop z"):
        cb.Tracks(table)
    for name in ("flock.csv", "flock.txt"):
        with assert_input_error("three dimensions.*--column y=z"):
            cb.read_tracks(tmp_path / name)
    tracks = cb.read_tracks(tmp_path / "flock.csv", columns={"x": "x", "y": "z"})
    np.testing.assert_allclose(tracks.table["y"], z, atol=1e-9)


@pytest.mark.parametrize("speed", [0, 0.01, 1.3])
@pytest.mark.parametrize("z", [HEIGHTS, HEIGHTS + BOBBING, np.nan, "tall"])
def test_tracks_height_is_accepted(speed, z):
    assert len(cb.Tracks(make_table(speed, z)).table) == len(FRAMES)
