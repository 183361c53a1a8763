import numpy as np
import pytest
from scipy.linalg import block_diag

import crowdbench as cb
from crowdbench.motion.transition import fit_transition

TRUE_TRANSITION = np.array([[0.999, -0.03, 4.0], [0.03, 0.999, -2.0], [0, 0, 1]])
MAX_PATH_LENGTH = 10
# Indices into a step's vector (x, y, x', y', 1).
START_INDICES = [0, 1, 4]
END_INDICES = [2, 3]


def simulate_paths(seed, lengths, process_noise=0.0, measurement_noise=0.0):
    rng = np.random.default_rng(seed)
    paths = []
    for length in lengths:
        states = [rng.uniform(0, 300, 2)]
        while len(states) < length:
            states.append(TRUE_TRANSITION[:2] @ [*states[-1], 1] + rng.normal(0, process_noise, 2))
        paths.append(np.array(states) + rng.normal(0, measurement_noise, (length, 2)))
    return paths


def pad_paths(paths):
    """Convert paths of (x, y) to one array of x + iy, padded with NaN."""
    padded_paths = np.full((len(paths), MAX_PATH_LENGTH), np.nan, complex)
    for row, path in zip(padded_paths, paths, strict=True):
        row[: len(path)] = path @ [1, 1j]
    return padded_paths


def compute_posterior(path, transition, process_covariance, measurement_covariance):
    """The joint Gaussian posterior of a path's states: its mean vector and dense covariance."""
    length = len(path)
    next_state = np.kron(np.eye(length - 1, length, 1), np.eye(2))
    predicted_state = np.kron(np.eye(length - 1, length), transition[:, :2])
    difference = next_state - predicted_state
    process_precision = np.kron(np.eye(length - 1), np.linalg.inv(process_covariance))
    measurement_precision = np.kron(np.eye(length), np.linalg.inv(measurement_covariance))
    precision = difference.T @ process_precision @ difference + measurement_precision
    covariance = np.linalg.inv(precision)
    process_term = difference.T @ process_precision @ np.tile(transition[:, 2], length - 1)
    mean = covariance @ (process_term + measurement_precision @ path.ravel())
    return mean, covariance


def fit_dense_transition(paths, round_count):
    """EM on the dense posterior of each path. Returns the top two rows of the transition."""
    step_starts = np.vstack([np.c_[path[:-1], np.ones(len(path) - 1)] for path in paths])
    step_ends = np.vstack([path[1:] for path in paths])
    transition = np.linalg.lstsq(step_starts, step_ends)[0].T
    process_covariance = np.eye(2)
    measurement_covariance = 0.1 * np.eye(2)
    for _ in range(round_count):
        step_moments = np.zeros((5, 5))
        residual_moments = []
        for path in paths:
            mean, covariance = compute_posterior(
                path, transition, process_covariance, measurement_covariance
            )
            for t, observation in enumerate(path):
                state = slice(2 * t, 2 * t + 2)
                residual = observation - mean[state]
                residual_moments.append(np.outer(residual, residual) + covariance[state, state])
                if t > 0:
                    step = slice(2 * t - 2, 2 * t + 2)
                    step_mean = np.r_[mean[step], 1]
                    step_covariance = block_diag(covariance[step, step], 0)
                    step_moments += np.outer(step_mean, step_mean) + step_covariance

        start_moments = step_moments[np.ix_(START_INDICES, START_INDICES)]
        cross_moments = step_moments[np.ix_(END_INDICES, START_INDICES)]
        end_moments = step_moments[np.ix_(END_INDICES, END_INDICES)]
        transition = cross_moments @ np.linalg.inv(start_moments)
        process_covariance = (end_moments - transition @ cross_moments.T) / len(step_starts)
        measurement_covariance = np.mean(residual_moments, axis=0)
    return transition


@pytest.mark.parametrize("round_count", [0, 1, 10])
def test_fit_transition_noisy_paths_equals_dense_em(round_count):
    paths = simulate_paths(0, [10, 7, 2, 10, 4, 9], process_noise=0.3, measurement_noise=0.8)
    transition = fit_transition(pad_paths(paths), rounds=round_count)
    np.testing.assert_allclose(transition[:2], fit_dense_transition(paths, round_count), atol=1e-5)


def test_fit_transition_exact_paths_recovers_transition():
    paths = pad_paths(simulate_paths(1, [10, 10, 6]))
    np.testing.assert_allclose(fit_transition(paths), TRUE_TRANSITION, atol=1e-3)


def make_collinear_paths():
    return np.add.outer([0, 20, 50], np.arange(10)) * (1 + 1j) + 100


def test_fit_transition_collinear_paths_predicts_next_position():
    next_position = fit_transition(make_collinear_paths()) @ [130, 30, 1]
    np.testing.assert_allclose(next_position, [131, 31, 1], atol=1e-3)


def test_fit_transition_singular_covariance_raises_input_error():
    with pytest.raises(cb.InputError, match="Increase the option pixel"):
        fit_transition(make_collinear_paths() * 2.0**40)
