"""Flow agreement: whether individuals move as others do who pass the same position."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

# All values are chosen.
BLOCK_S = 20  # segments are compared within blocks of about this duration
NEIGHBOUR_COUNT = 5
CANDIDATE_COUNT = 40
BODY_RADIUS_SPACINGS = 0.5  # a spacing is the root of the area per individual
MIN_ALIGNED_COSINE = 0.9


def add_agreement(segments: pd.DataFrame) -> pd.DataFrame:
    """Compare each moving segment's direction with those of the nearest other tracks.

    The new column ``agreement`` is the mean cosine, or NaN. ``is_aligned`` is whether the median
    cosine is high.
    """
    moving = segments[segments["is_moving"]]
    cosines = np.full((len(segments), NEIGHBOUR_COUNT), np.nan)
    if len(moving):
        times = moving["time"].to_numpy()
        blocks = pd.cut(times, max(round(np.ptp(times) / BLOCK_S), 1), labels=False)
        for _, block in moving.groupby(blocks):
            cosines[block.index] = _compute_neighbour_cosines(block)
    is_aligned = (cosines >= MIN_ALIGNED_COSINE).sum(axis=1) > NEIGHBOUR_COUNT / 2
    return segments.assign(agreement=pd.DataFrame(cosines).mean(axis=1), is_aligned=is_aligned)


def _compute_neighbour_cosines(block: pd.DataFrame) -> np.ndarray:
    """Return segments by `NEIGHBOUR_COUNT` cosines, with NaN for a missing neighbour."""
    position, velocity, time, piece, fraction = (
        block[name].to_numpy() for name in ("position", "velocity", "time", "piece", "fraction")
    )
    points = np.c_[position.real, position.imag]
    ranks = list(range(1, min(CANDIDATE_COUNT, len(block)) + 1))
    _, candidates = KDTree(points).query(points, ranks)
    is_other = piece[candidates] != piece[:, None]

    # A video has several features on each body, which are in the same position at the same time.
    delays = time[candidates] - time[:, None]
    offsets = position[candidates] - velocity[candidates] * delays - position[:, None]
    body_radius = BODY_RADIUS_SPACINGS * block["density"].median() ** -0.5
    is_other &= ~((fraction[:, None] < 1) & (abs(offsets) < body_radius))

    neighbour_ranks = is_other.cumsum(axis=1) - 1
    rows, columns = np.nonzero(is_other & (neighbour_ranks < NEIGHBOUR_COUNT))
    relative_directions = np.sign(velocity[candidates[rows, columns]] * velocity[rows].conj())
    cosines = np.full((len(block), NEIGHBOUR_COUNT), np.nan)
    cosines[rows, neighbour_ranks[rows, columns]] = relative_directions.real
    return cosines
