"""Fitting of the weights. The tests on real scenes are skipped if their data is absent."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import companions, evaluate
from tests.companions.helpers import make_street


@pytest.fixture(scope="module")
def scenes(dataset):
    dataset("eth-ucy")
    dataset("gveii")
    scenes = {name: cb.datasets.eth_ucy(name) for name in cb.datasets.ETH_UCY}
    return scenes | {"gveii": cb.datasets.gveii()}


@pytest.fixture(scope="module")
def training_sets(scenes):
    return {
        name: companions.examples(companions.pair_cues(tracks), tracks.table)
        for name, tracks in scenes.items()
    }


def test_eth_ucy_with_overlapping_groups_merges_them(scenes):
    assert [tracks.table["id"].nunique() for tracks in scenes.values()] == [360, 390, 148, 428, 630]
    labels = scenes["eth"].table.groupby("id")["group"].first()
    assert labels[1] == -1 != labels[4] == labels[5] != labels[6]
    assert list(labels.index[labels == labels[319]]) == [319, 320, 321, 322, 323, 324]


def test_fit_weights_on_all_scenes_equals_default_weights(training_sets):
    weights = companions.fit_weights(pd.concat(training_sets.values()))
    assert weights == pytest.approx(companions.WEIGHTS, abs=0.002)


def test_methods_with_leave_one_scene_out_have_documented_f1(scenes, training_sets):
    learnt_scores = []
    proximity_scores = []
    for test_name, tracks in scenes.items():
        training_set = pd.concat(training_sets[name] for name in scenes if name != test_name)
        learnt_groups = cb.track_groups(tracks, weights=companions.fit_weights(training_set))
        proximity_groups = cb.track_groups(tracks, method="proximity")
        learnt_scores.append(evaluate.pairwise_f1(tracks.table, learnt_groups))
        proximity_scores.append(evaluate.pairwise_f1(tracks.table, proximity_groups))
    assert np.mean(proximity_scores) == pytest.approx(0.79, abs=0.01)
    assert np.mean(learnt_scores) > 0.88
    assert np.min(np.subtract(learnt_scores, proximity_scores)) > -0.001  # a tie on eth


@pytest.mark.parametrize(
    ("cues", "message"),
    [([], r"cues=\[\]"), ("near", "cues='near'"), (["neer"], "'neer'"), (["near"], "only .True.")],
)
def test_fit_weights_with_invalid_argument_raises_input_error(cues, message):
    table = pd.DataFrame({"near": [0.5, 0.9], "linked": True})
    with pytest.raises(cb.InputError, match=message):
        companions.fit_weights(table, cues=cues)


def test_examples_without_true_groups_raises_input_error():
    tracks = make_street()
    with pytest.raises(cb.InputError, match=r"need a table with the columns .* 'group'"):
        companions.examples(companions.pair_cues(tracks), tracks.table)
