from itertools import combinations

import numpy as np
import pandas as pd

import crowdbench as cb
from crowdbench import evaluate
from tests.companions.helpers import make_label_table


def compute_reference_labels(tracks):
    """Apply the default rule of `proximity` to every pair of `tracks`, sampled every 0.4 s."""
    positions = {
        name: pd.Series(rows["x"].to_numpy() + 1j * rows["y"].to_numpy(), rows["frame"])
        for name, rows in tracks.table.groupby("id")
    }
    velocities = {
        name: pd.Series(np.gradient(path, 0.4), path.index) for name, path in positions.items()
    }
    labels = pd.Series(list(positions), index=list(positions))
    for a, b in combinations(positions, 2):
        is_close = abs(positions[a] - positions[b]) < 1.3
        is_aligned = abs(velocities[a] - velocities[b]) < 0.5
        if (is_close & is_aligned).sum() >= max(len(positions[a]), len(positions[b])) / 2:
            labels[labels == labels[b]] = labels[a]
    return labels.tolist()


def test_proximity_on_simulated_crowd_equals_reference():
    tracks = cb.simulate.plaza(25, flow=2)
    expected = make_label_table(compute_reference_labels(tracks))
    assert evaluate.pairwise_f1(expected, cb.track_groups(tracks, method="proximity")) == 1
