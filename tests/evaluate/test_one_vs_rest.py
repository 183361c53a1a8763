import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from crowdbench import evaluate
from tests.evaluate.rated_clips import make_clips


def compute_reference_class_score(clips, clip, level):
    if level == 0:
        return 1 - clip.collectiveness
    if level == 2:
        return clip.collectiveness
    other_medium_clips = clips[(clips.level == 1) & (clips.scene != clip.scene)]
    return 1 - abs(clip.collectiveness - other_medium_clips.collectiveness.median())


@pytest.mark.parametrize("level", [0, 1, 2])
def test_class_prf_random_clips_equals_reference_loop(level):
    clips = make_clips(3, scene_count=13).iloc[1:]
    clips["collectiveness"] += np.linspace(0, 1e-3, len(clips))
    class_scores = np.array(
        [compute_reference_class_score(clips, clip, level) for clip in clips.itertuples()]
    )
    predictions = [class_scores > percent / 100 for percent in range(101)]
    scorers = [precision_score, recall_score, f1_score]
    values = [
        [scorer(clips.level == level, prediction) for scorer in scorers]
        for prediction in predictions
        if prediction.any()
    ]
    assert evaluate.class_prf(clips, level) == pytest.approx(np.mean(values, axis=0))


@pytest.mark.parametrize("level", [0, 1, 2])
def test_class_curve_separable_classes_reaches_full_precision_and_recall(level):
    curve = evaluate.class_curve(make_clips(0, noise=0.01), level)
    assert curve.query("precision == 1").recall.max() == 1
    assert curve.precision.iloc[-1] == pytest.approx(1 / 3)


def test_one_vs_rest_metrics_absent_class_are_undefined():
    low_clips = make_clips(0, noise=0.01).query("level == 0")
    assert np.isnan(evaluate.mean_f(low_clips))
    assert evaluate.class_curve(low_clips, 1).empty
