"""The options of the particle simulator that the multiverse analysis varies."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb


def test_sdp_recorded_frames_equal_those_of_whole_run():
    table = cb.simulate.sdp(10, noise=0.2, frames=9).table
    recorded_table = cb.simulate.sdp(10, noise=0.2, frames=9, recorded_frames=[9, 2]).table
    pd.testing.assert_frame_equal(
        recorded_table, table.query("frame in [2, 9]").reset_index(drop=True)
    )


@pytest.mark.parametrize("recorded_frames", [[], [10], [0]])
def test_sdp_invalid_recorded_frames_raises(recorded_frames):
    with pytest.raises(cb.InputError, match="recorded_frames"):
        cb.simulate.sdp(10, frames=9, recorded_frames=recorded_frames)


@pytest.mark.parametrize("outlier_influence", [True, False])
def test_sdp_single_particle_turns_only_with_outlier_influence(outlier_influence):
    tracks = cb.simulate.sdp(1, outliers=20, size=3, frames=4, outlier_influence=outlier_influence)
    velocities = tracks.table.query("not outlier")["vx"]
    assert (np.ptp(velocities) > 1e-9) == outlier_influence
