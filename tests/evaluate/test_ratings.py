from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import crowdbench as cb
from crowdbench import evaluate
from tests.evaluate.rated_clips import SEEDS, make_clips


@pytest.fixture(scope="module")
def published_clips(dataset):
    dataset("collective-motion-ratings")
    ratings = cb.datasets.collective_motion_ratings()
    return ratings.assign(collectiveness=ratings.published_mcc)


def test_rating_correlation_published_scores_matches_paper(published_clips):
    assert list(np.bincount(published_clips.level)) == [216, 107, 90]
    assert evaluate.rating_correlation(published_clips) == pytest.approx(0.7835, abs=5e-5)
    order_clips = published_clips.assign(collectiveness=published_clips.published_order)
    assert evaluate.rating_correlation(order_clips) == pytest.approx(0.7007, abs=5e-5)


def test_pair_auc_published_scores_matches_paper(published_clips):
    aucs = [evaluate.pair_auc(published_clips, *pair) for pair in evaluate.PAIRS]
    assert aucs == pytest.approx([0.952, 0.864, 0.801], abs=5e-4)


def test_best_accuracy_published_scores_matches_paper(published_clips):
    accuracies = [evaluate.best_accuracy(published_clips, *pair) for pair in evaluate.PAIRS]
    # The paper used a coarser grid of thresholds.
    assert accuracies == pytest.approx([0.961, 0.827, 0.783], abs=0.011)


def test_pair_prf_published_scores_matches_eight_of_nine_values_of_2020_paper(published_clips):
    expected = [[0.81, 0.58, 0.51], [0.76, 0.57, 0.48], [0.74, 0.47, 0.40]]
    actual = np.array([evaluate.pair_prf(published_clips, *pair) for pair in evaluate.PAIRS])
    assert (abs(actual.round(2) - expected) < 0.0105).sum() == 8


@given(SEEDS, st.sampled_from([(2, 0), (2, 1), (1, 0)]))
def test_pair_auc_random_clips_equals_scikit_learn(seed, pair):
    clips = make_clips(seed)
    pair_clips = clips[clips.level.isin(pair)]
    expected = roc_auc_score(pair_clips.level == pair[0], pair_clips.collectiveness)
    assert evaluate.pair_auc(clips, *pair) == pytest.approx(expected)


def test_mean_auc_separable_classes_is_one_and_ignores_unscored_clip():
    clips = make_clips(0, noise=0.01)
    assert evaluate.mean_auc(clips) == 1
    clips.loc[0, "collectiveness"] = np.nan
    assert evaluate.mean_auc(clips) == 1


@pytest.mark.parametrize(
    "metric", [evaluate.mean_auc, partial(evaluate.rating_correlation, column="level")]
)
def test_rating_metric_single_class_is_nan(metric):
    assert np.isnan(metric(make_clips(0).query("level == 0")))


def test_over_scenes_duplicated_clips_gives_same_interval():
    clips = make_clips(1, noise=0.3, scene_count=30, clips_per_scene=1)
    original = evaluate.over_scenes(evaluate.mean_auc, clips, resamples=200)
    duplicated = evaluate.over_scenes(evaluate.mean_auc, pd.concat([clips] * 9), resamples=200)
    assert original == pytest.approx(duplicated)
    assert original.low < original.value < original.high


def test_over_scenes_minus_pairs_by_scene():
    estimate_auc = partial(evaluate.over_scenes, evaluate.mean_auc)
    clips = make_clips(1, noise=0.3)
    shuffled_clips = clips.sample(frac=1, random_state=0)
    assert estimate_auc(clips, minus=shuffled_clips, resamples=50) == pytest.approx((0, 0, 0))
    assert estimate_auc(make_clips(1, noise=0.01), minus=clips, resamples=200).low > 0
    with pytest.raises(cb.InputError, match="same scenes; only one of them has s0"):
        estimate_auc(clips, minus=clips.iloc[3:])
