"""The null distribution of the alignment test, and the features of the gait."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

from crowdbench import wearable
from crowdbench.wearable.alignment import StandardisedFeatures
from tests.wearable.helpers import compute_feature, make_gait, make_recording


def align(values, max_lag=4):
    """Test `values`, which are people by channels by frames at 2 Hz."""
    person_count, channel_count, frame_count = values.shape
    behaviour = wearable.Behaviour(values, np.arange(frame_count // 2), 2)
    is_usable = np.ones((person_count, frame_count), bool)
    features = StandardisedFeatures.from_behaviour(behaviour, np.ones(channel_count), is_usable)
    return features.align(slice(None), max_lag=max_lag, lag_penalty=0.2)


@pytest.mark.parametrize("max_lag", [0, 4])
@pytest.mark.parametrize("sigma_frames", [1, 4])
def test_align_with_independent_correlated_noise_has_nominal_level(sigma_frames, max_lag):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(120, 3, 400)) + rng.normal(size=(120, 1, 400))
    p_values = ndtr(-align(gaussian_filter1d(noise, sigma_frames), max_lag).z_scores)
    assert 0.02 < np.mean(p_values < 0.05) < 0.065
    assert np.mean(p_values < 0.002) < 0.004


def test_align_with_delayed_copy_returns_lag():
    series = gaussian_filter1d(np.random.default_rng(0).normal(size=(2, 405)), 2)
    alignment = align(np.array([series[:, :400], series[:, 5:]]))
    assert alignment.lags[0] == 2.5
    assert alignment.z_scores[0] > 5


@pytest.mark.parametrize("frequency_hz", [1.5, 1.9, 2.4])
def test_compute_cadence_of_sinusoid_returns_log_frequency(frequency_hz):
    cadence = compute_feature(make_recording(z=make_gait(frequency_hz)), wearable.compute_cadence)
    np.testing.assert_allclose(np.exp(cadence[20:]), frequency_hz, atol=0.02)


def test_compute_turn_rate_returns_rotation_about_gravity():
    gyroscope = {"gyro_x": np.ones_like, "gyro_y": np.sin, "gyro_z": lambda time: 0 * time + 0.3}
    recording = make_recording(z=make_gait(), **gyroscope)
    np.testing.assert_allclose(compute_feature(recording, wearable.compute_turn_rate), 0.3)
    assert np.isnan(
        compute_feature(make_recording(z=make_gait()), wearable.compute_turn_rate)
    ).all()
