import numpy as np

from crowdbench.companions.resampling import resample_tracks
from tests.companions.helpers import make_tracks


def test_resample_tracks_with_long_gap_recovers_motion_outside_gap():
    velocity = 1 + 0.5j
    tracks = make_tracks(
        fps=7, seconds=20, a=lambda t: np.where(abs(t - 10) < 3, np.nan, velocity * t)
    )
    resampled = resample_tracks(tracks)
    times = 0.4 * resampled.time_indices
    np.testing.assert_allclose(resampled.positions, velocity * times, atol=1e-9)
    np.testing.assert_allclose(resampled.velocities, velocity)
    assert not (abs(times - 10) < 2.9).any()
