"""The numba kernels of the collective transition prior: Kalman EM for an affine motion model.

The state of a point evolves as z' = A z + b + process noise, and is observed with measurement
noise. A is `linear_map` and b is `translation`. Positions are complex numbers x + iy. A 2x2 matrix
is the tuple of its entries in row-major order, which compiled code keeps in registers, because one
clip needs thousands of fits. The matrix functions are in this module because numba invalidates a
cached kernel only when the kernel's own file changes.
"""

import numpy as np

from crowdbench.core.compilation import compile_kernel

Matrix = tuple[float, float, float, float]
# State covariances, summed over the starts of all steps, over their ends, between end and start,
# and over all samples.
CovarianceSums = tuple[Matrix, Matrix, Matrix, Matrix]

ZERO = (0.0, 0.0, 0.0, 0.0)
IDENTITY = (1.0, 0.0, 0.0, 1.0)
INITIAL_PROCESS_VARIANCE_PX2 = 1.0  # the authors' initial value
INITIAL_MEASUREMENT_VARIANCE_PX2 = 0.1  # the authors' initial value
VARIANCE_FLOOR_PX2 = 1e-6  # chosen; added so that exact or collinear paths can be fitted


@compile_kernel()
def predict_paths(transition: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """Return the paths that the 3x3 `transition` predicts from the first positions of `paths`."""
    linear_map = (transition[0, 0], transition[0, 1], transition[1, 0], transition[1, 1])
    translation = complex(transition[0, 2], transition[1, 2])
    predicted_paths = paths.copy()
    for path in predicted_paths:
        for t in range(1, len(path)):
            path[t] = _apply_matrix(linear_map, path[t - 1]) + translation
    return predicted_paths


@compile_kernel()
def run_expectation_maximization(
    paths: np.ndarray, sample_counts: np.ndarray, round_count: int
) -> tuple[Matrix, complex]:
    """Return A and b for `paths` of `sample_counts` samples, after `round_count` EM iterations."""
    # With exact states, the M step is least squares.
    linear_map, translation, _, _ = _estimate_parameters(
        paths, paths, sample_counts, (ZERO, ZERO, ZERO, ZERO)
    )
    process_noise = _scale_matrix(IDENTITY, INITIAL_PROCESS_VARIANCE_PX2)
    measurement_noise = _scale_matrix(IDENTITY, INITIAL_MEASUREMENT_VARIANCE_PX2)
    for _round in range(round_count):
        states, predicted_covariances, filtered_covariances = _filter_states(
            paths, sample_counts, linear_map, translation, process_noise, measurement_noise
        )
        covariance_sums = _smooth_states(
            states,
            sample_counts,
            linear_map,
            translation,
            predicted_covariances,
            filtered_covariances,
        )
        linear_map, translation, process_noise, measurement_noise = _estimate_parameters(
            paths, states, sample_counts, covariance_sums
        )
    return linear_map, translation


@compile_kernel()
def _filter_states(
    paths: np.ndarray,
    sample_counts: np.ndarray,
    linear_map: Matrix,
    translation: complex,
    process_noise: Matrix,
    measurement_noise: Matrix,
) -> tuple[np.ndarray, list[Matrix], list[Matrix]]:
    """The E step's forward pass: a Kalman filter with a flat prior on each first position.

    Returns the states, and the predicted and filtered covariances of each time step. The
    covariances do not depend on the observations, so all paths share them.
    """
    states = paths.copy()
    predicted_covariances = [measurement_noise]
    filtered_covariances = [measurement_noise]
    for t in range(1, sample_counts.max()):
        propagated = _transform_covariance(linear_map, filtered_covariances[-1])
        predicted_covariance = _add_matrices(propagated, process_noise)
        innovation_covariance = _add_matrices(predicted_covariance, measurement_noise)
        gain = _multiply_matrices(predicted_covariance, _invert_matrix(innovation_covariance))
        predicted_covariances.append(predicted_covariance)
        filtered_covariances.append(_multiply_matrices(gain, measurement_noise))
        for i in range(len(paths)):
            predicted_state = _apply_matrix(linear_map, states[i, t - 1]) + translation
            innovation = paths[i, t] - predicted_state
            states[i, t] = predicted_state + _apply_matrix(gain, innovation)
    return states, predicted_covariances, filtered_covariances


@compile_kernel()
def _smooth_states(
    states: np.ndarray,
    sample_counts: np.ndarray,
    linear_map: Matrix,
    translation: complex,
    predicted_covariances: list[Matrix],
    filtered_covariances: list[Matrix],
) -> CovarianceSums:
    """The E step's backward pass: a Rauch-Tung-Striebel smoother, which updates `states` in place.

    The shared covariances are weighted by the number of paths that reach each time step.
    """
    time_count = len(filtered_covariances)
    start_sum = ZERO
    end_sum = ZERO
    cross_sum = ZERO
    smoothed_sum = ZERO  # over the paths at one time step: t + 1 before its update, t after it
    for t in range(time_count - 1, -1, -1):
        filtered_covariance = filtered_covariances[t]
        gain = ZERO
        if t + 1 < time_count:
            cross_covariance = _multiply_matrices(
                filtered_covariance, _transpose_matrix(linear_map)
            )
            predicted_precision = _invert_matrix(predicted_covariances[t + 1])
            gain = _multiply_matrices(cross_covariance, predicted_precision)

        continuing_count = 0.0
        ending_count = 0.0
        for i in range(len(states)):
            ending_count += sample_counts[i] == t + 1
            if sample_counts[i] > t + 1:
                continuing_count += 1
                residual = states[i, t + 1] - _apply_matrix(linear_map, states[i, t]) - translation
                states[i, t] += _apply_matrix(gain, residual)

        end_sum = _add_matrices(end_sum, smoothed_sum)
        lag_one_sum = _multiply_matrices(smoothed_sum, _transpose_matrix(gain))
        cross_sum = _add_matrices(cross_sum, lag_one_sum)
        if continuing_count:
            difference = _add_scaled(smoothed_sum, predicted_covariances[t + 1], -continuing_count)
            correction = _transform_covariance(gain, difference)
            smoothed_sum = _add_scaled(correction, filtered_covariance, continuing_count)
        start_sum = _add_matrices(start_sum, smoothed_sum)
        smoothed_sum = _add_scaled(smoothed_sum, filtered_covariance, ending_count)
    return start_sum, end_sum, cross_sum, _add_matrices(end_sum, smoothed_sum)


@compile_kernel()
def _estimate_parameters(
    paths: np.ndarray,
    states: np.ndarray,
    sample_counts: np.ndarray,
    covariance_sums: CovarianceSums,
) -> tuple[Matrix, complex, Matrix, Matrix]:
    """The M step: return A, b, and the covariances of the process and measurement noise."""
    sample_count = sample_counts.sum()
    step_count = sample_count - len(paths)
    start_total = 0j
    end_total = 0j
    for i in range(len(paths)):
        for t in range(sample_counts[i] - 1):
            start_total += states[i, t]
            end_total += states[i, t + 1]
    mean_start = start_total / step_count
    mean_end = end_total / step_count

    # An expected scatter matrix is the summed covariances plus the scatter of the states.
    start_scatter, end_scatter, cross_scatter, residual_scatter = covariance_sums
    for i in range(len(paths)):
        for t in range(sample_counts[i]):
            residual = paths[i, t] - states[i, t]
            residual_scatter = _add_outer_product(residual_scatter, residual, residual)
            if t > 0:
                centred_start = states[i, t - 1] - mean_start
                centred_end = states[i, t] - mean_end
                start_scatter = _add_outer_product(start_scatter, centred_start, centred_start)
                end_scatter = _add_outer_product(end_scatter, centred_end, centred_end)
                cross_scatter = _add_outer_product(cross_scatter, centred_end, centred_start)
    floor = _scale_matrix(IDENTITY, VARIANCE_FLOOR_PX2)
    start_scatter = _add_matrices(start_scatter, floor)
    end_scatter = _add_matrices(end_scatter, floor)
    cross_scatter = _add_matrices(cross_scatter, floor)

    linear_map = _multiply_matrices(cross_scatter, _invert_matrix(start_scatter))
    translation = mean_end - _apply_matrix(linear_map, mean_start)
    explained_scatter = _multiply_matrices(linear_map, _transpose_matrix(cross_scatter))
    unexplained_scatter = _add_scaled(end_scatter, explained_scatter, -1.0)
    process_noise = _add_scaled(floor, unexplained_scatter, 1 / step_count)
    measurement_noise = _add_scaled(floor, residual_scatter, 1 / sample_count)
    return linear_map, translation, process_noise, measurement_noise


@compile_kernel()
def _add_scaled(a: Matrix, b: Matrix, factor: float) -> Matrix:
    """Return a + factor b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3]


@compile_kernel()
def _add_matrices(a: Matrix, b: Matrix) -> Matrix:
    return _add_scaled(a, b, 1.0)


@compile_kernel()
def _scale_matrix(a: Matrix, factor: float) -> Matrix:
    return _add_scaled(ZERO, a, factor)


@compile_kernel()
def _add_outer_product(a: Matrix, u: complex, v: complex) -> Matrix:
    """Return a + u vᵀ."""
    return _add_matrices(a, (u.real * v.real, u.real * v.imag, u.imag * v.real, u.imag * v.imag))


@compile_kernel()
def _apply_matrix(a: Matrix, v: complex) -> complex:
    return complex(a[0] * v.real + a[1] * v.imag, a[2] * v.real + a[3] * v.imag)


@compile_kernel()
def _multiply_matrices(a: Matrix, b: Matrix) -> Matrix:
    first_column = _apply_matrix(a, complex(b[0], b[2]))
    second_column = _apply_matrix(a, complex(b[1], b[3]))
    return first_column.real, second_column.real, first_column.imag, second_column.imag


@compile_kernel()
def _transpose_matrix(a: Matrix) -> Matrix:
    return a[0], a[2], a[1], a[3]


@compile_kernel()
def _transform_covariance(a: Matrix, covariance: Matrix) -> Matrix:
    """Return a covariance aᵀ."""
    return _multiply_matrices(_multiply_matrices(a, covariance), _transpose_matrix(a))


@compile_kernel()
def _invert_matrix(a: Matrix) -> Matrix:
    adjugate = (a[3], -a[1], -a[2], a[0])
    determinant = a[0] * a[3] - a[1] * a[2]
    return _scale_matrix(adjugate, 1 / determinant)
