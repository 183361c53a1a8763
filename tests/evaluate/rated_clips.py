"""Synthetic tables of rated clips."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

SEEDS = st.integers(0, 10_000)


def make_clips(seed, noise=0.15, scene_count=12, clips_per_scene=3):
    rng = np.random.default_rng(seed)
    scene_indices = np.repeat(np.arange(scene_count), clips_per_scene)
    levels = scene_indices % 3
    scores = np.clip(0.2 + 0.3 * levels + rng.normal(0, noise, len(levels)), 0, 1)
    return pd.DataFrame(
        {
            "scene": [f"s{index}" for index in scene_indices],
            "level": levels,
            "collectiveness": scores.round(2) + 0.001,  # has ties, but none with a threshold
        }
    )
