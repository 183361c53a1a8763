"""The baselines of the benchmarks: vectorised SciPy, and a plain OpenCV tracker."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.spatial import KDTree

MAX_FEATURE_COUNT = 3000  # as in the gKLT tracker


def iterate_frame_arrays(table):
    for _, rows in table.groupby("frame"):
        yield rows[["x", "y"]].to_numpy(), rows[["vx", "vy"]].to_numpy()


def normalize_rows(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def find_neighbours(position, velocity, k):
    """Return the indices of each point's `k` neighbours, their distances and their cosines."""
    distance, indices = KDTree(position).query(position, k + 1)
    neighbours = indices[:, 1:]
    direction = normalize_rows(velocity)
    cosines = np.einsum("id,ikd->ik", direction, direction[neighbours])
    return neighbours, distance[:, 1:], cosines


def build_sparse_matrix(weight, neighbours):
    point_count, k = neighbours.shape
    row_starts = k * np.arange(point_count + 1)
    shape = (point_count, point_count)
    return sparse.csr_array((weight.flatten(), neighbours.flatten(), row_starts), shape)


def compute_scipy_mcc(table, k=20):
    """Return the MCC score of `table`, by summing the power series."""
    frame_scores = []
    for position, velocity in iterate_frame_arrays(table):
        neighbours, _, cosines = find_neighbours(position, velocity, k)
        scaled_affinity = build_sparse_matrix(0.5 / k * cosines, neighbours)
        term = np.ones(len(position))
        series_sum = 0
        while np.abs(term).max() > 1e-10:
            term = scaled_affinity @ term
            series_sum = series_sum + term
        frame_scores.append(series_sum.mean())
    return np.mean(frame_scores)


def solve_ranking(similarity, queries, alpha):
    """Return the fixed point of Li 2016, Eq. 7."""
    affinity = (similarity + similarity.T) / 2
    degree = affinity.sum(axis=1)
    inverse_root_degree = np.divide(1, np.sqrt(degree), np.zeros(len(degree)), where=degree > 0)
    scale = sparse.diags_array(inverse_root_degree)
    system = sparse.eye_array(len(degree), format="csr") - alpha * (scale @ affinity @ scale)
    return cg(system, (1 - alpha) * queries, rtol=1e-9)[0]


def sum_link_weights(similarity):
    return similarity.sum(axis=0) + similarity.sum(axis=1)


def compute_scipy_rts(table, k=30, omega=0.1, epsilon=0.5, alpha=0.99):
    """Return the `weighted` RTS score of a `table` that has the same ids in every frame."""
    frame_scores = []
    previous_similarity = None
    previous_unison = None
    previous_direction = None
    for position, velocity in iterate_frame_arrays(table):
        neighbours, distance, cosines = find_neighbours(position, velocity, k)
        direction = normalize_rows(velocity)
        proximity = (1 - omega) * np.exp(-distance / distance.mean())
        similarity = build_sparse_matrix(proximity * cosines.clip(0), neighbours)
        unison = build_sparse_matrix(proximity, neighbours)
        is_steady = np.ones(len(position), bool)
        if previous_direction is not None:
            temporal_weights = build_sparse_matrix(np.full(neighbours.shape, omega), neighbours)
            similarity = similarity + previous_similarity * temporal_weights
            unison = unison + previous_unison * temporal_weights
            neighbour_direction = normalize_rows(velocity[neighbours].sum(axis=1))
            stability = (direction * (previous_direction + neighbour_direction)).sum(axis=1)
            is_steady = stability >= epsilon
        previous_similarity = similarity
        previous_unison = unison
        previous_direction = direction

        steady_mask = sparse.diags_array(is_steady.astype(float))
        similarity = steady_mask @ similarity @ steady_mask
        agreement = sum_link_weights(similarity) / sum_link_weights(unison)
        ranking_scores = solve_ranking(similarity, agreement, alpha)
        unison_scores = solve_ranking(unison, np.ones(len(position)), alpha)
        frame_scores.append((ranking_scores / unison_scores).clip(0, 1).mean())
    return np.mean(frame_scores)


def simulate_scipy_sdp(particles, *, size, frames, noise=0.3, speed=0.03):
    """Run the Vicsek model, summing over the pairs of a periodic k-d tree."""
    rng = np.random.default_rng(0)
    position = rng.uniform(0, size, (particles, 2))
    heading = rng.uniform(-np.pi, np.pi, particles)
    for _ in range(frames):
        velocity = speed * np.c_[np.cos(heading), np.sin(heading)]
        i, j = KDTree(position, boxsize=size).query_pairs(1, output_type="ndarray").T
        x_sum, y_sum = (
            values + np.bincount(i, values[j], particles) + np.bincount(j, values[i], particles)
            for values in velocity.T
        )
        heading = np.arctan2(y_sum, x_sum) + np.pi * noise * rng.uniform(-1, 1, particles)
        position = (position + velocity) % size


def decode_video(path):
    capture = cv2.VideoCapture(str(path))
    while capture.read()[0]:
        pass


def track_with_opencv(path):
    """Detect corners in every fifth frame and track them through every frame, with no score."""
    capture = cv2.VideoCapture(str(path))
    previous_grey = points = None
    frame_index = 0
    while (image := capture.read()[1]) is not None:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        if points is not None:
            points, status, _ = cv2.calcOpticalFlowPyrLK(previous_grey, grey, points, None)
            points = points[status.ravel() == 1]
        if frame_index % 5 == 0:
            points = cv2.goodFeaturesToTrack(grey, MAX_FEATURE_COUNT, 0.01, 10)
        previous_grey = grey
        frame_index += 1
