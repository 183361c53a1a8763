import pytest
from sklearn.dummy import DummyClassifier
from sklearn.svm import LinearSVC

import crowdbench as cb
from crowdbench import evaluate, simulate, wearable


def test_locomotion_fitted_on_other_people_predicts_modes_and_groups():
    model = wearable.Locomotion().fit(simulate.walks(sizes=[], alone=5, seconds=120, seed=4))
    walk = simulate.walks(sizes=[2, 2], seconds=150, seed=5)
    predictions = model.predict(walk)
    assert (predictions["mode"] == predictions["activity"]).mean() > 0.7
    groups = cb.walking_groups(walk, method="roggen", feature=model.behaviour, rate=1)
    assert evaluate.window_auc(groups) > 0.7


@pytest.mark.parametrize(("confidence", "is_rejected"), [(0.1, False), (0.99, True)])
def test_predict_below_confidence_returns_null_class(short_walk, confidence, is_rejected):
    model = wearable.Locomotion(DummyClassifier(), confidence=confidence).fit(short_walk)
    assert set(model.predict(short_walk)["mode"] == "null") == {is_rejected}


def test_predict_before_fit_raises_input_error(short_walk):
    with pytest.raises(cb.InputError, match="Fit the classifier first"):
        wearable.Locomotion().predict(short_walk)


def test_fit_without_labelled_recording_raises_input_error(short_walk):
    with pytest.raises(cb.InputError, match="'activity'"):
        wearable.Locomotion().fit(cb.Recording(short_walk.table.drop(columns="activity")))
    with pytest.raises(cb.InputError, match="recording must be a Recording, got str"):
        wearable.Locomotion().fit("walk.csv")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("classifier", "trees"),
        ("classifier", DummyClassifier),
        ("classifier", LinearSVC()),
        ("window", 0),
        ("window", 1e300),
        ("confidence", "none"),
    ],
)
def test_locomotion_with_invalid_option_raises_input_error(name, value):
    with pytest.raises(cb.InputError, match=f"{name}="):
        wearable.Locomotion(**{name: value})


def test_locomotion_on_held_out_real_people_is_accurate(dataset):
    dataset("motionsense")
    scores = evaluate.locomotion_accuracy(cb.datasets.motionsense(), wearable.Locomotion(), folds=3)
    assert len(scores) == 12
    assert scores["accuracy"].mean() >= 0.9
