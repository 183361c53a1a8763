import numpy as np
import pandas as pd

from crowdbench.wearable.pairwise import compute_segment_mean, iterate_sliding_means


def test_segment_and_sliding_means_with_nan_equal_pandas():
    rng = np.random.default_rng(0)
    disparities = np.where(rng.random((30, 3)) < 0.2, np.nan, rng.random((30, 3)))
    blocks = np.split(disparities, [4, 17])
    table = pd.DataFrame(disparities)
    np.testing.assert_allclose(compute_segment_mean(blocks), [table.mean(), table.count()])
    sliding_means = [mean for mean, _ in iterate_sliding_means(blocks, 7)]
    np.testing.assert_allclose(sliding_means, table.rolling(7, min_periods=1).mean())
