"""Invalid arguments raise `InputError`, and the package imports quickly."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import crowdbench as cb
from crowdbench import evaluate
from crowdbench.companions.api import TrackGrouping
from tests.evaluate.rated_clips import make_clips

METRICS_BY_FAMILIES = {
    ("collectiveness",): ["score", "final_score", "roughness", "separation"],
    ("walking",): [
        "placed_over_time",
        "correlation_within",
        "correlation_across",
        "window_auc",
        "window_roc",
    ],
    ("walking", "tracks"): [
        "pairwise_f1",
        "group_mitre",
        "placed_correctly",
        "wrongly_grouped",
        "couples_found",
        "largest_group",
    ],
    (): ["mean_auc", "mean_f", "misclassified", "rating_correlation"],
}
CLIPS = make_clips(0)


@pytest.fixture(scope="module")
def recording():
    return cb.simulate.walks(sizes=[2], alone=1, seconds=60, seed=0)


@pytest.fixture(scope="module")
def results(recording):
    tracks = cb.simulate.plaza(10, seed=0)
    return {
        "collectiveness": cb.collectiveness(cb.simulate.sdp(20, frames=4), method="order"),
        "walking": cb.walking_groups(recording),
        "tracks": TrackGrouping(tracks, cb.track_groups(tracks)),
    }


@pytest.mark.parametrize(
    ("metric_name", "family"),
    [
        (metric_name, family)
        for valid_families, metric_names in METRICS_BY_FAMILIES.items()
        for metric_name in metric_names
        for family in ("collectiveness", "walking", "tracks")
        if family not in valid_families
    ],
)
def test_metric_result_of_other_family_raises_input_error(results, metric_name, family):
    result = results[family]
    with pytest.raises(cb.InputError, match=f"got (one )?{type(result).__name__}"):
        getattr(evaluate, metric_name)(result)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(evaluate.bootstrap, [1, 2], resamples=0), "resamples=0"),
        (partial(evaluate.bootstrap, [1, 2], resamples=10**12), "resamples=1000000000000"),
        (partial(evaluate.bootstrap, [1, 2], seed=-1), "seed=-1"),
        (partial(evaluate.bootstrap, [1, 2], seed="none"), "seed='none'"),
        (partial(evaluate.bootstrap, [1, 2], statistic="mean"), "statistic='mean'"),
        (partial(evaluate.bootstrap, [1, 2], statistic=np.sort), "statistic must return one"),
        (partial(evaluate.bootstrap, 3), "values must be a sequence"),
        (partial(evaluate.bootstrap, ["a", "b"]), "values must be numeric"),
        (partial(evaluate.over_scenes, "mean_auc", CLIPS), "metric='mean_auc'"),
        (partial(evaluate.over_scenes, evaluate.classify, CLIPS), "metric must return one"),
        (partial(evaluate.over_scenes, evaluate.mean_auc, CLIPS, minus=1), "minus must be"),
        (partial(evaluate.rating_correlation, CLIPS), "'rating'"),
        (partial(evaluate.rating_correlation, CLIPS, "scene"), "'scene' must be numeric"),
        (partial(evaluate.rating_correlation, CLIPS, ["level"]), "column="),
        (partial(evaluate.pair_auc, CLIPS, 0, 2), "pair of classes"),
        (partial(evaluate.class_f, CLIPS, "low"), "level 'low'"),
        (partial(evaluate.compute_class_curves, {}), "variants must be"),
        (partial(evaluate.precision_recall, [1], [1], thresholds=0.5), "thresholds must be 1-d"),
        (partial(evaluate.precision_recall, [1], [1], thresholds="none"), "must be numeric"),
        (partial(evaluate.precision_recall, [1, 0], [1]), "same shape"),
        (partial(evaluate.compute_link_f1, [1, 2]), "links must be"),
        (partial(evaluate.best_merging, np.eye(3), [0, 1]), "relevance must have shape"),
        (partial(evaluate.best_merging, np.full((2, 2), np.nan), [0, 1]), "must be finite"),
        (partial(evaluate.points_per_person, CLIPS, None), "one column 'frame'"),
        (partial(evaluate.pairwise_f1, CLIPS), "got one DataFrame"),
        (partial(evaluate.pairwise_f1, CLIPS, CLIPS), "'id' or 'person'"),
        (partial(evaluate.window_roc, []), "at least one result"),
    ],
)
def test_metric_invalid_argument_raises_input_error(call, message):
    with pytest.raises(cb.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("name", "value"), [("tf", 0), ("tf", 1.5), ("tf", "none"), ("after", -1), ("after", None)]
)
def test_window_auc_invalid_option_raises_input_error(results, name, value):
    with pytest.raises(cb.InputError, match=f"{name}={value!r}"):
        evaluate.window_auc(results["walking"], **{name: value})


def test_window_auc_after_exceeds_duration_is_nan(results):
    assert np.isnan(evaluate.window_auc(results["walking"], tf=10**12, after=1e12))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"folds": 1}, "folds=1"),
        ({"folds": 3}, "folds=3"),
        ({"folds": "none"}, "folds='none'"),
        ({"grid": {"w2": 15}}, "grid="),
        ({"grid": {"w2": []}}, "at least one value"),
        ({"metric": None}, "metric=None"),
        ({"metric": evaluate.window_roc}, "metric must return one number"),
    ],
)
def test_cross_validate_invalid_option_raises_input_error(recording, overrides, message):
    options = {"grid": {"w2": [15]}, "folds": 2} | overrides
    with pytest.raises(cb.InputError, match=message):
        evaluate.cross_validate([recording, recording], **options)


def test_locomotion_accuracy_invalid_argument_raises_input_error(recording):
    with pytest.raises(cb.InputError, match="model must be a Locomotion"):
        evaluate.locomotion_accuracy(recording, None)
    with pytest.raises(cb.InputError, match="folds=0"):
        evaluate.locomotion_accuracy(recording, cb.wearable.Locomotion(), folds=0)


def test_import_score_and_group_metrics_loads_no_slow_library():
    code = (
        "import sys; from crowdbench.evaluate import pairwise_f1, score; "
        "print(sorted({'sklearn', 'numba', 'matplotlib'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
