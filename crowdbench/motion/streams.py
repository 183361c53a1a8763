"""Streams: the sets of headings that a crowd prefers during one time window.

Unlike a coherent flow of one frame, a stream includes all its lanes, and follows a bend.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.special import betainc

from crowdbench.core.labels import ALONE

# All values are chosen, on simulations and on five Jülich runs. A bin spans 5°.
BIN_COUNT = 72
SMOOTHING_SIGMA_BINS = 2
ARC_OFFSETS = np.arange(-5, 6)  # the bins around a peak that belong to it: 55°
MIN_PEAK_SHARE = 0.08  # of those who move
MIN_PEAK_RATIO = 1.4  # to the share expected for uniform headings
MAX_PEAK_P_VALUE = 0.05
MAX_VALLEY_RATIO = 0.5  # a deeper valley separates two peaks; relative to the lower one
BEND_SECTOR_BINS = 5
MIN_BEND_DENSITY = 0.2  # of the aligned individuals in each such sector; 1 is a uniform crowd
CIRCULATION_SECTOR_BINS = 19
MIN_CIRCULATION_DENSITY = 0.25  # likewise, of those who move round the centre
MIN_ROTATION_ORDER = 0.5


class Streams(NamedTuple):
    """The streams of one window.

    Attributes
    ----------
    labels
        The stream of each bin of headings, or -1.
    order
        The share of the moving individuals that are in a stream, corrected for chance.
    rotation
        For a closed loop, the sign of its angular momentum. Otherwise 0.
    """

    labels: np.ndarray
    order: float
    rotation: int


def find_heading_bins(velocity: pd.Series) -> np.ndarray:
    """Return the bin of each of the complex `velocity` values."""
    turns = np.angle(velocity.to_numpy()) / (2 * np.pi)
    return np.round(turns * BIN_COUNT).astype(int) % BIN_COUNT


def find_streams(segments: pd.DataFrame, individual_count: float) -> Streams:
    """Find the streams of the moving `segments`, which show `individual_count` individuals."""
    bins = find_heading_bins(segments["velocity"])
    weights = segments["weight"].to_numpy() / segments["weight"].sum()
    positions = segments["position"].to_numpy()
    radial_directions = np.sign(positions - weights @ positions)
    tangential_cosines = np.sign(segments["velocity"].to_numpy() * radial_directions.conj()).imag
    rotation_order = weights @ tangential_cosines
    rotation = int(np.sign(rotation_order))
    is_circling = rotation * tangential_cosines > MIN_ROTATION_ORDER
    circling_density = _compute_density(bins, weights * is_circling, CIRCULATION_SECTOR_BINS)
    is_closed = circling_density.min() >= MIN_CIRCULATION_DENSITY
    if is_closed and abs(rotation_order) >= MIN_ROTATION_ORDER:
        return Streams(np.zeros(BIN_COUNT, int), abs(rotation_order), rotation)

    histogram = np.bincount(bins, weights, BIN_COUNT)
    aligned_density = _compute_density(bins, weights * segments["is_aligned"], BEND_SECTOR_BINS)
    labels = _label_peaks(histogram, individual_count)
    labels = _join_peaks(labels, histogram, aligned_density >= MIN_BEND_DENSITY)
    is_in_stream = labels != ALONE
    null_share = is_in_stream.mean()
    excess_share = histogram[is_in_stream].sum() - null_share
    return Streams(labels, excess_share / (1 - null_share) if null_share < 1 else 0, rotation=0)


def _compute_density(bins: np.ndarray, weights: np.ndarray, sector_bins: int) -> np.ndarray:
    """Return the weight in the sector around each bin, relative to a uniform total of 1."""
    histogram = np.bincount(bins, weights, BIN_COUNT)
    return BIN_COUNT * uniform_filter1d(histogram, sector_bins, mode="wrap")


def _smooth_histogram(histogram: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(histogram, SMOOTHING_SIGMA_BINS, mode="wrap")


def _label_peaks(histogram: np.ndarray, individual_count: float) -> np.ndarray:
    """Label the fullest arc of the remaining bins with its peak's bin, while it is significant."""
    labels = np.full(BIN_COUNT, ALONE)
    while True:
        is_free = labels == ALONE
        remainder = histogram * is_free
        peak = np.where(is_free, _smooth_histogram(remainder), -1).argmax()
        arc = (peak + ARC_OFFSETS) % BIN_COUNT
        arc = arc[is_free[arc]]
        share = remainder[arc].sum()
        null_probability = len(arc) / is_free.sum()
        if share < max(MIN_PEAK_SHARE, MIN_PEAK_RATIO * null_probability * remainder.sum()):
            return labels
        inside_count = individual_count * share
        outside_count = individual_count * max(remainder.sum() - share, 0)
        if betainc(inside_count, outside_count + 1, null_probability) > MAX_PEAK_P_VALUE:
            return labels  # by the binomial test, for fractional counts
        labels[arc] = peak


def _join_peaks(labels: np.ndarray, histogram: np.ndarray, is_occupied: np.ndarray) -> np.ndarray:
    """Join adjacent peaks that have no valley between them, or a bend: all bins `is_occupied`."""
    density = _smooth_histogram(histogram)
    peaks = np.unique(labels[labels != ALONE])
    labels = labels.copy()
    for peak, next_peak in zip(peaks, np.roll(peaks, -1), strict=True):
        span = (peak + np.arange((next_peak - peak) % BIN_COUNT + 1)) % BIN_COUNT
        has_valley = density[span].min() < MAX_VALLEY_RATIO * density[[peak, next_peak]].min()
        if is_occupied[span].all() or not has_valley:
            labels[labels == labels[next_peak]] = labels[peak]
            labels[span] = labels[peak]
    return labels
