"""Synthetic inputs with known results, shared by the tests of `crowdbench.wearable`."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import crowdbench as cb
from crowdbench.core.recording import STANDARD_GRAVITY

AXES = ["x", "y", "z"]
TEST_SEEDS = range(30_000, 30_020)  # not used in the design of the methods

for_each_method = pytest.mark.parametrize("method", ["roggen", "multiscale"])


def make_recording(**column_functions):
    """Return 40 s of one person at 64 Hz. Each keyword maps time to the values of that column."""
    time = np.arange(40 * 64) / 64
    columns = {name: function(time) for name, function in column_functions.items()}
    return cb.Recording(pd.DataFrame({"person": "a", "time": time, "x": 0.0, "y": 0.0} | columns))


def make_gait(frequency_hz=1.9):
    """Return a function of time: gravity plus a sinusoid with an amplitude of 3 m/s²."""
    return lambda time: STANDARD_GRAVITY + 3 * np.sin(2 * np.pi * frequency_hz * time)


def compute_feature(recording, feature, **options):
    """Return the first channel of the first person's behaviour."""
    return cb.wearable.compute_behaviour(recording, feature, **options).values[0, 0]


def make_disparities(labels, within, across=0.45):
    """Return condensed disparities: `within` for two equal `labels`, and otherwise `across`."""
    return np.where(pdist(np.c_[labels]) == 0, within, across)


def insert_stops(table, starts, seconds):
    """Return `table` with everybody standing for `seconds` from each of `starts`."""
    distances = np.abs(table["time"].to_numpy()[:, None] - starts - seconds / 2).min(axis=1)
    gain = (distances - seconds / 2).clip(0, 1)[:, None]  # with ramps of 1 s
    gravity = table.groupby("person", observed=True)[AXES].transform("mean")
    sway = np.random.default_rng(0).normal(0, 0.15, gravity.shape)  # too much to count as rest
    return table.assign(**(gravity + gain * (table[AXES] - gravity) + (1 - gain) * sway))


def shift_clock(table, person, seconds):
    """Return `table` with `seconds` added to the times of `person`."""
    return table.assign(time=table["time"] + seconds * (table["person"] == person))


def average_metric(metric, recordings, **options):
    """Return the mean of `metric` over the results of `walking_groups` for `recordings`."""
    return np.mean([metric(cb.walking_groups(recording, **options)) for recording in recordings])
