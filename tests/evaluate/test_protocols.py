"""Averaged precision, recall and F under each protocol."""

import numpy as np
import pytest

import crowdbench as cb
from crowdbench import evaluate
from tests.evaluate.rated_clips import make_clips


def test_estimate_prf_values_equal_class_prf_and_pair_prf():
    clips = make_clips(0)
    clips.loc[4, "collectiveness"] = np.nan
    for classes, expected in [
        ("one against the rest", [evaluate.class_prf(clips, level) for level in range(3)]),
        ("pairs", [evaluate.pair_prf(clips, *pair) for pair in evaluate.PAIRS]),
    ]:
        values = evaluate.estimate_prf(clips, classes=classes, resamples=5)["value"]
        assert values.tolist() == pytest.approx([*np.ravel(expected), *np.mean(expected, axis=0)])


def test_estimate_prf_paired_interval_matches_over_scenes():
    clips = make_clips(0, scene_count=30)
    other_clips = make_clips(1, noise=0.3, scene_count=30)
    estimates = evaluate.estimate_prf(clips, minus=other_clips[::-1])
    expected = evaluate.over_scenes(
        lambda table: evaluate.class_f(table, 2), clips, minus=other_clips, resamples=300
    )
    assert estimates.loc["high", "f"].tolist() == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("thresholds", "exponent", "is_invariant"),
    [("fixed", 1, False), ("range", 1, True), ("range", 3, False), ("ranks", 3, True)],
)
def test_rescale_scores_invariance(thresholds, exponent, is_invariant):
    scores = make_clips(0)["collectiveness"]
    transformed = evaluate.rescale_scores(0.1 * scores**exponent, thresholds)
    assert np.allclose(transformed, evaluate.rescale_scores(scores, thresholds)) == is_invariant


def test_estimate_prf_absent_class_is_nan():
    values = evaluate.estimate_prf(make_clips(0).query("level != 1"), resamples=5)["value"]
    assert values[["medium", "mean"]].isna().all()
    assert values[["low", "high"]].notna().all()


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"classes": "all"}, "classes='all'"),
        ({"thresholds": "best"}, "thresholds='best'"),
        ({"minus": make_clips(0, scene_count=3)}, "same scenes"),
    ],
)
def test_estimate_prf_invalid_option_raises(options, expected_message):
    with pytest.raises(cb.InputError, match=expected_message):
        evaluate.estimate_prf(make_clips(0), **options)
