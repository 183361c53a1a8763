import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowdbench.wearable.correlation import compute_cross_correlation, convert_to_disparity
from tests.wearable import reference


@given(st.integers(0, 999), st.integers(2, 4), st.integers(2, 5), st.sampled_from([0, 0.5, 1, 1.5]))
def test_cross_correlation_of_random_walks_equals_reference(seed, person_count, w2, lag):
    increments = np.random.default_rng(seed).normal(size=(person_count, 4 * w2))
    series = 100 + increments.cumsum(axis=1)
    expected = reference.compute_disparities(
        series, w2=w2, lag=lag, correlation=reference.correlate_with_loops
    )
    for is_exact in (True, False):
        correlation = compute_cross_correlation(series[None, :, None], lag=lag, exact=is_exact)
        np.testing.assert_allclose(convert_to_disparity(correlation), expected, atol=1e-6)


def test_cross_correlation_of_constant_or_missing_window_is_nan():
    sinusoid = np.sin(np.arange(40.0))
    constant = np.full(40, 3.3)
    incomplete = np.where(np.arange(40) < 15, np.nan, sinusoid)
    windows = np.array([sinusoid, constant, incomplete, sinusoid])
    correlation = compute_cross_correlation(windows[None, :, None])[0]
    np.testing.assert_allclose(correlation, [np.nan, np.nan, 1, np.nan, np.nan, np.nan])
