"""Searches for nearby people in resampled tracks, in time linear in the number of rows."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from crowdbench.companions.resampling import ResampledTracks, concatenate_ranges

MAX_NEIGHBOUR_COUNT = 16  # chosen: bounds the cost per row at any density
BLOCK_ROW_COUNT = 4096  # chosen: the approximate size of one k-d tree
MIN_DENSITY_RADIUS_M = 0.1  # chosen: keeps the density finite where positions coincide


class PairSamples(NamedTuple):
    """Pairs of people, and a sample for each time at which both people of a pair are present.

    Attributes
    ----------
    first_people, second_people
        The person indices of each pair.
    pair_indices
        The pair of each sample.
    rows, partner_rows
        The two rows of the resampled tracks in each sample, in either order.
    """

    first_people: np.ndarray
    second_people: np.ndarray
    pair_indices: np.ndarray
    rows: np.ndarray
    partner_rows: np.ndarray

    def sum_by_pair(self, values: np.ndarray) -> np.ndarray:
        """Return each pair's sum of `values`, which have one entry per sample."""
        return np.bincount(self.pair_indices, values, len(self.first_people))

    def average_by_pair(self, values: np.ndarray) -> np.ndarray:
        """Return each pair's mean of `values`, which have one entry per sample."""
        sample_counts = np.bincount(self.pair_indices, minlength=len(self.first_people))
        return self.sum_by_pair(values) / sample_counts


def find_neighbours(
    resampled: ResampledTracks, *, pair_radius: float, density_radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find simultaneous rows that are close, among each row's `MAX_NEIGHBOUR_COUNT` nearest.

    Parameters
    ----------
    resampled
        The tracks.
    pair_radius
        The distance in metres below which two rows are close. At most `density_radius`.
    density_radius
        The distance in metres within which neighbours are counted.

    Returns
    -------
    first_rows, second_rows : numpy.ndarray
        The lower and the higher index of each two close rows.
    neighbour_counts : numpy.ndarray
        Each row's number of neighbours. Above `MAX_NEIGHBOUR_COUNT` it is extrapolated by area.
    """
    row_count = len(resampled.time_indices)
    neighbour_counts = np.zeros(row_count)
    block_keys = []
    for rows in _split_rows_by_time(resampled.time_indices):
        positions = resampled.positions[rows]
        # The third coordinate puts the rows of different times beyond the search radius.
        time_coordinates = 2 * density_radius * resampled.time_indices[rows]
        points = np.c_[positions.real, positions.imag, time_coordinates]
        distances, neighbour_indices = KDTree(points).query(
            points, MAX_NEIGHBOUR_COUNT + 1, distance_upper_bound=density_radius
        )
        neighbour_counts[rows] = _estimate_neighbour_counts(distances, density_radius)

        is_close = distances < pair_radius
        query_rows = np.repeat(rows, is_close.sum(axis=1))
        neighbour_rows = rows[neighbour_indices[is_close]]
        block_keys.append(_encode_distinct_pairs(query_rows, neighbour_rows, row_count))
    first_rows, second_rows = np.divmod(np.concatenate(block_keys), row_count)
    return first_rows, second_rows, neighbour_counts


def count_person_pairs(
    resampled: ResampledTracks, first_rows: np.ndarray, second_rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count how often each two people occur together in `first_rows` and `second_rows`.

    Returns the first and the second person index of each distinct pair, and its count.
    """
    person_count = len(resampled.ids)
    person_indices = resampled.person_indices
    keys = person_indices[first_rows] * person_count + person_indices[second_rows]
    distinct_keys, counts = np.unique_counts(keys)
    first_people, second_people = np.divmod(distinct_keys, person_count)
    return first_people, second_people, counts


def collect_pair_samples(
    resampled: ResampledTracks,
    first_people: np.ndarray,
    second_people: np.ndarray,
    *,
    max_sample_counts: np.ndarray,
) -> PairSamples:
    """Return the simultaneous rows of each pair of `first_people` and `second_people`.

    A pair whose tracks overlap by more rows than its entry of `max_sample_counts` is dropped.
    Dropping people who only pass each other keeps the cost linear for tracks of any length.
    """
    # The rows are sorted by this key, so a binary search finds any person at any time.
    time_count = resampled.time_indices.max(initial=0) + 1
    row_keys = resampled.person_indices * time_count + resampled.time_indices
    track_bounds = np.searchsorted(resampled.person_indices, np.arange(len(resampled.ids) + 1))

    def find_overlap_rows(people: np.ndarray, partners: np.ndarray) -> list[np.ndarray]:
        """Return the start and stop rows of `people` during the tracks of their `partners`."""
        start_times = resampled.time_indices[track_bounds[partners]]
        stop_times = resampled.time_indices[track_bounds[partners + 1] - 1] + 1
        start_rows = np.searchsorted(row_keys, people * time_count + start_times)
        stop_rows = np.searchsorted(row_keys, people * time_count + stop_times)
        return [start_rows, stop_rows]

    # Enumerate the rows of the person who has fewer in the overlap, and look up the partner's.
    first_starts, first_stops = find_overlap_rows(first_people, second_people)
    second_starts, second_stops = find_overlap_rows(second_people, first_people)
    is_first_shorter = first_stops - first_starts <= second_stops - second_starts
    starts = np.where(is_first_shorter, first_starts, second_starts)
    stops = np.where(is_first_shorter, first_stops, second_stops)
    partners = np.where(is_first_shorter, second_people, first_people)

    is_kept = stops - starts <= max_sample_counts
    pair_indices, rows = concatenate_ranges(starts[is_kept], stops[is_kept])
    partner_keys = partners[is_kept][pair_indices] * time_count + resampled.time_indices[rows]
    partner_rows = np.searchsorted(row_keys, partner_keys).clip(max=len(row_keys) - 1)
    has_partner = row_keys[partner_rows] == partner_keys
    return PairSamples(
        first_people=first_people[is_kept],
        second_people=second_people[is_kept],
        pair_indices=pair_indices[has_partner],
        rows=rows[has_partner],
        partner_rows=partner_rows[has_partner],
    )


def _split_rows_by_time(time_indices: np.ndarray) -> list[np.ndarray]:
    """Split the row indices into blocks of about `BLOCK_ROW_COUNT`, never within one time."""
    time_order = np.argsort(time_indices, kind="stable")
    sorted_times = time_indices[time_order]
    boundary_times = sorted_times[BLOCK_ROW_COUNT::BLOCK_ROW_COUNT]
    return np.split(time_order, np.unique(np.searchsorted(sorted_times, boundary_times)))


def _estimate_neighbour_counts(distances: np.ndarray, density_radius: float) -> np.ndarray:
    """Count neighbours from each row's sorted `distances`, which include the row itself."""
    returned_counts = np.isfinite(distances).sum(axis=1) - 1
    searched_radii = distances[:, -1].clip(MIN_DENSITY_RADIUS_M, density_radius)
    searched_area_fractions = (searched_radii / density_radius) ** 2
    return returned_counts / searched_area_fractions


def _encode_distinct_pairs(rows: np.ndarray, other_rows: np.ndarray, row_count: int) -> np.ndarray:
    """Return ``lower * row_count + higher`` once for each unordered pair of two different rows."""
    keys = np.minimum(rows, other_rows) * row_count + np.maximum(rows, other_rows)
    sorted_keys = np.sort(keys[rows != other_rows])
    is_first_occurrence = np.diff(sorted_keys, prepend=-1) > 0  # faster than np.unique
    return sorted_keys[is_first_occurrence]
