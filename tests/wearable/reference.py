"""A direct implementation of Roggen et al. (2011): the reference of the tests and benchmarks."""

from itertools import combinations, permutations

import numpy as np
from scipy.signal import correlate
from scipy.sparse.csgraph import connected_components

SAMPLE_RATE_HZ = 64  # Section 4.1


def compute_variance(table, *, w1=15, rate=4):
    """Return people by frames: the moving variance of the magnitude, for a `table` without gaps."""
    window_length = SAMPLE_RATE_HZ * w1
    hop_length = SAMPLE_RATE_HZ // rate
    variances = []
    for _, samples in table.groupby("person", observed=True):
        magnitude = np.linalg.norm(samples[["x", "y", "z"]].to_numpy(float), axis=1)
        mirrored = np.r_[magnitude[:window_length][::-1], magnitude]
        cumulative = np.cumsum([mirrored, mirrored**2], axis=1)
        window_sums = cumulative[:, window_length:] - cumulative[:, :-window_length]
        mean, mean_square = window_sums[:, hop_length - 1 :: hop_length] / window_length
        variances.append(mean_square - mean**2)
    return np.array(variances)


def correlate_with_loops(a, b, max_lag):
    """Return the maximum normalised cross-correlation of `a` and `b` within `max_lag` frames."""
    a = a - a.mean()
    b = b - b.mean()
    products = [
        sum(a[t] * b[t + lag] for t in range(len(a)) if 0 <= t + lag < len(a))
        for lag in range(-max_lag, max_lag + 1)
    ]
    return max(products) / np.sqrt((a @ a) * (b @ b))


def correlate_with_scipy(a, b, max_lag):
    """Return the same as `correlate_with_loops`, using `scipy.signal.correlate`."""
    a = a - a.mean()
    b = b - b.mean()
    zero_lag_index = len(a) - 1
    products = correlate(a, b)[zero_lag_index - max_lag : zero_lag_index + max_lag + 1]
    return products.max() / np.sqrt((a @ a) * (b @ b))


def compute_disparities(values, *, w2=15, lag=1, rate=4, correlation=correlate_with_scipy):
    """Return steps by pairs for `values`, an array of people by frames."""
    window_length = w2 * rate
    max_lag = round(lag * rate)
    correlations = []
    for stop in range(window_length, values.shape[1] + 1, rate):
        windows = values[:, stop - window_length : stop]
        correlations.append([correlation(a, b, max_lag) for a, b in combinations(windows, 2)])
    return (1 - np.array(correlations)) / 2


def find_f_groups(strengths, cutoff):
    """Return labels by UCINET's definition, testing every level of the matrix `strengths`."""
    people = range(len(strengths))
    adjacency = np.eye(len(strengths), dtype=bool)
    for level in sorted({strengths[pair] for pair in combinations(people, 2)}, reverse=True):
        is_strong = strengths >= level
        is_intransitive = any(
            is_strong[x, y] and is_strong[y, z] and strengths[x, z] <= cutoff
            for x, y, z in permutations(people, 3)
        )
        if level <= cutoff or is_intransitive:
            break
        adjacency = is_strong
    return connected_components(adjacency)[1]
