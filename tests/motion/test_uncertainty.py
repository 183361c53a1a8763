"""The confidence interval of a clip's score."""

import numpy as np
import pytest
from scipy.signal import lfilter

import crowdbench as cb
from crowdbench.motion.uncertainty import estimate_half_width

FRAME_COUNT = 200


def simulate_series(correlation, seed_count=200):
    noise = np.random.default_rng(1).normal(size=(seed_count, 3 * FRAME_COUNT))
    return lfilter([1], [1, -correlation], noise)[:, -FRAME_COUNT:]


def measure_intervals(series):
    weights = np.ones(FRAME_COUNT)
    half_widths = np.array([estimate_half_width(values, weights) for values in series])
    means = series.mean(axis=1)
    return np.mean(abs(means) < half_widths), half_widths.mean() / (1.96 * means.std())


@pytest.mark.parametrize("correlation", [0, 0.95, 0.98])
def test_estimate_half_width_autoregressive_series_covers_and_is_narrow(correlation):
    coverage, relative_width = measure_intervals(simulate_series(correlation))
    assert coverage >= 0.9
    assert relative_width <= 2


def test_confidence_interval_persistent_short_clips_cover_despite_smoothing():
    def simulate_steady_particles(seed):
        tracks = cb.simulate.sdp(60, size=3, noise=0.6, frames=150, seed=seed)
        return cb.Tracks(tracks.table.query("frame > 50"), box=tracks.box, fps=25)

    results = [cb.collectiveness(simulate_steady_particles(seed)) for seed in range(200, 220)]
    scores = np.array([result.score for result in results])
    low, high = np.transpose([result.confidence_interval for result in results])
    assert np.mean((low < scores.mean()) & (scores.mean() < high)) >= 0.85
    assert np.mean(high - low) <= 2.5 * 2 * 1.96 * scores.std()


def test_estimate_half_width_frame_without_weight_has_no_effect():
    values = simulate_series(0.5, 1)[0]
    weights = np.r_[0, np.ones(FRAME_COUNT - 1)]
    expected = estimate_half_width(values, weights)
    assert estimate_half_width(np.r_[1000, values[1:]], weights) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["persistent", "order"])
def test_confidence_interval_contains_the_score_within_the_scale(method):
    result = cb.collectiveness(cb.simulate.sdp(50, frames=40), method=method)
    low, high = result.confidence_interval
    assert 0 <= low < result.score < high <= 1


@pytest.mark.parametrize("frames", [1, 4])
def test_confidence_interval_under_four_scored_frames_is_nan(frames):
    result = cb.collectiveness(cb.simulate.ideal_crowd(frames=frames))
    assert np.isnan(result.confidence_interval).all()
