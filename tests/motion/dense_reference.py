"""Reference implementations with dense matrices and loops, which share no code with the package."""

from itertools import product

import numpy as np


def compute_cosine(first, second):
    norm_product = np.linalg.norm(first) * np.linalg.norm(second)
    return first @ second / norm_product if norm_product else 0.0


def compute_correlation(first, second):
    """Li 2016, Eq. 1."""
    return max(compute_cosine(first, second), 0)


def compute_distance_matrix(position):
    return np.linalg.norm(position[:, None] - position, axis=2)


def select_points(velocity, patch_labels, eta):
    """Algorithm 1: the indices of the points to keep."""
    kept_indices = []
    for label in set(patch_labels):
        members = list(np.flatnonzero(patch_labels == label))
        correlation = {
            (i, j): compute_correlation(velocity[i], velocity[j])
            for i, j in product(members, members)
        }
        priority = {i: round(sum(correlation[i, j] for j in members if j != i), 9) for i in members}
        while members:
            representative = max(members, key=priority.get)
            kept_indices.append(representative)
            members.remove(representative)
            members = [i for i in members if correlation[representative, i] <= eta]
    return sorted(kept_indices)


def compute_ranking_matrix(affinity, alpha):
    """R(W), which maps the queries to the fixed point of Eq. 7."""
    scale = np.array([degree**-0.5 if degree else 0 for degree in affinity.sum(axis=1)])
    normalized_affinity = scale[:, None] * affinity * scale
    return (1 - alpha) * np.linalg.inv(np.eye(len(affinity)) - alpha * normalized_affinity)


def compute_manifold_scores(affinity, unison_affinity, manifold, alpha):
    """Eq. 7-11, in the interpretation `manifold`."""
    degree = affinity.sum(axis=1)
    has_links = degree > 0
    if manifold == "printed":
        system = (np.diag(degree) - alpha * affinity)[np.ix_(has_links, has_links)]
        scores = np.zeros(len(affinity))
        scores[has_links] = (1 - alpha) * np.linalg.inv(system).sum(axis=1)
    elif manifold == "iterated":
        scores = compute_ranking_matrix(affinity, alpha).sum(axis=1)
    else:
        agreement = degree / unison_affinity.sum(axis=1)
        ranking_scores = compute_ranking_matrix(affinity, alpha) @ agreement
        unison_scores = compute_ranking_matrix(unison_affinity, alpha).sum(axis=1)
        scores = np.minimum(ranking_scores / unison_scores, 1)
    return scores * has_links


def find_neighbours(position, k):
    """Eq. 2: each point's neighbours, and all distances in units of the mean link length."""
    distance = compute_distance_matrix(position)
    neighbours = [
        [j for j in np.argsort(row, kind="stable") if j != i][:k] for i, row in enumerate(distance)
    ]
    mean_length = np.mean([distance[i, indices] for i, indices in enumerate(neighbours)])
    return neighbours, distance / mean_length


def compute_similarity(ids, velocity, neighbours, distance, previous_links, omega):
    """Eq. 3: the matrix S, and its entries by pair of ids."""
    similarity = np.zeros(distance.shape)
    links = {}
    for i, indices in enumerate(neighbours):
        for j in indices:
            if distance[i, j] > 0:
                correlation = compute_correlation(velocity[i], velocity[j])
                spatial_term = (1 - omega) * correlation * np.exp(-distance[i, j])
                temporal_term = omega * previous_links.get((ids[i], ids[j]), 0)
                similarity[i, j] = spatial_term + temporal_term
                links[ids[i], ids[j]] = similarity[i, j]
    return similarity, links


def find_unsteady_points(ids, velocity, neighbours, previous_velocity_by_id, epsilon):
    """Eq. 4-6: the indices of the points with ST < ε."""
    unsteady_indices = []
    for i, point_id in enumerate(ids):
        if point_id in previous_velocity_by_id:
            temporal_cosine = compute_cosine(velocity[i], previous_velocity_by_id[point_id])
            spatial_cosine = compute_cosine(velocity[i], velocity[neighbours[i]].mean(axis=0))
            if temporal_cosine + spatial_cosine < epsilon:
                unsteady_indices.append(i)
    return unsteady_indices


def compute_rts(table, manifold, *, k=30, omega=0.1, epsilon=0.5, alpha=0.99, eta=0.9):
    """Algorithm 2: φ by frame and id, for a table with velocities and optionally ``patch``."""
    score_by_point = {}
    links = {}
    unison_links = {}
    previous_velocity_by_id = {}
    for frame_number, points in table.groupby("frame"):
        all_velocity = points[["vx", "vy"]].to_numpy()
        individuals = points
        if "patch" in table:
            individuals = points.iloc[select_points(all_velocity, points["patch"].to_numpy(), eta)]
        ids = individuals["id"].tolist()
        velocity = individuals[["vx", "vy"]].to_numpy()

        neighbours, distance = find_neighbours(individuals[["x", "y"]].to_numpy(), k)
        similarity, links = compute_similarity(ids, velocity, neighbours, distance, links, omega)
        unison_similarity, unison_links = compute_similarity(
            ids, np.ones_like(velocity), neighbours, distance, unison_links, omega
        )
        for i in find_unsteady_points(ids, velocity, neighbours, previous_velocity_by_id, epsilon):
            similarity[i, :] = 0
            similarity[:, i] = 0
        previous_velocity_by_id = dict(zip(points["id"], all_velocity, strict=True))

        affinity = (similarity + similarity.T) / 2
        unison_affinity = (unison_similarity + unison_similarity.T) / 2
        scores = compute_manifold_scores(affinity, unison_affinity, manifold, alpha)
        for point_id, score in zip(ids, scores, strict=True):
            score_by_point[frame_number, point_id] = score
    return score_by_point


def compute_mcc(position, velocity, k=20):
    """Each point's row sum of (I - zW)⁻¹ - I."""
    distance = compute_distance_matrix(position)
    affinity = np.zeros(distance.shape)
    for i, row in enumerate(distance):
        for j in np.argsort(row, kind="stable")[1 : k + 1]:
            affinity[i, j] = compute_cosine(velocity[i], velocity[j])
    z = 0.5 / k
    return np.linalg.inv(np.eye(len(affinity)) - z * affinity).sum(axis=1) - 1


def compute_vicsek_headings(position, velocity, size, radius):
    """Eq. 13 without noise, in a periodic square of side `size`."""
    offset = np.abs(position[:, None] - position)
    periodic_distance = np.linalg.norm(np.minimum(offset, size - offset), axis=2)
    velocity_sum = (periodic_distance <= radius) @ velocity
    return np.arctan2(velocity_sum[:, 1], velocity_sum[:, 0])
