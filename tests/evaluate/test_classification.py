from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from crowdbench import evaluate
from tests.evaluate.rated_clips import SEEDS, make_clips


@given(SEEDS)
def test_classify_changed_levels_of_scene_gives_same_predictions_for_it(seed):
    clips = make_clips(seed)
    is_held_out = clips.scene == "s4"
    changed_clips = clips.assign(level=clips.level.mask(is_held_out, 2))
    expected = evaluate.classify(clips)[is_held_out]
    assert (evaluate.classify(changed_clips)[is_held_out] == expected).all()


@given(SEEDS)
def test_classify_copy_of_training_clips_has_minimum_error_count(seed):
    clips = make_clips(seed, scene_count=6)
    copied_clips = clips.assign(scene="copy")  # its thresholds are fitted on the same values
    predicted_levels = evaluate.classify(pd.concat([clips, copied_clips]))[len(clips) :]
    threshold_pairs = combinations_with_replacement(sorted([-1, *clips.collectiveness]), 2)
    error_counts = [
        (np.searchsorted(thresholds, clips.collectiveness) != clips.level).sum()
        for thresholds in threshold_pairs
    ]
    assert (predicted_levels != clips.level).sum() == min(error_counts)


def test_misclassified_separable_classes_counts_only_unscored_clip():
    clips = make_clips(0, noise=0.01)
    assert evaluate.misclassified(clips) == 0
    clips.loc[0, "collectiveness"] = np.nan
    assert evaluate.misclassified(clips) == pytest.approx(1 / len(clips))
