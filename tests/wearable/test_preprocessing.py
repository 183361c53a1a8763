import numpy as np

import crowdbench as cb
from crowdbench import wearable
from crowdbench.wearable.preprocessing import impute_linear, impute_previous
from tests.wearable.helpers import compute_feature, make_gait, make_recording


def test_remove_outliers_with_spikes_restores_variance():
    clean = make_recording(z=make_gait())
    is_spike = clean.table.index % 500 == 250
    corrupted = cb.Recording(clean.table.assign(z=clean.table["z"].mask(is_spike, 150)))
    expected = compute_feature(clean, wearable.variance)
    np.testing.assert_allclose(compute_feature(corrupted, wearable.variance), expected, rtol=1e-3)
    assert compute_feature(corrupted, wearable.variance, outliers=None).min() > 2 * expected.max()


def test_imputation_between_two_samples_interpolates_or_holds():
    grid = np.array([0.0, 0.5, 1])
    time = np.array([0.0, 1])
    values = np.array([2.0, 4])
    assert impute_linear(grid, time, values).tolist() == [2, 3, 4]
    assert impute_previous(grid, time, values).tolist() == [2, 2, 4]
