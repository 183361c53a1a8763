"""The metrics of `crowdbench.evaluate`, applied to results of `walking_groups`."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import evaluate, simulate


@pytest.fixture(scope="module")
def walk():
    """The true labels are [0, 0, 0, 1, 1, -1]."""
    return simulate.walks(sizes=[3, 2], alone=1, seconds=60, seed=0)


@pytest.mark.parametrize(
    ("labels", "correct_count", "false_grouping_rate", "couple_recall", "largest_size"),
    [
        ([5, 5, 5, 2, 2, -1], 6, 0, 1, 3),
        ([0, 0, 0, 0, 0, 0], 3, 1, 0, 6),
        ([0, 0, -1, 1, 1, 1], 4, 1, 0, 3),
        ([-1] * 6, 1, 0, 0, 1),
    ],
)
def test_group_metrics_of_fixed_labels_equal_counts(
    walk, labels, correct_count, false_grouping_rate, couple_recall, largest_size
):
    groups = cb.walking_groups(walk, clustering=lambda disparity: np.array(labels))
    assert evaluate.placed_correctly(groups) == correct_count / 6
    assert evaluate.placed_over_time(groups) == pytest.approx(correct_count / 6)
    assert evaluate.wrongly_grouped(groups) == false_grouping_rate
    assert evaluate.couples_found(groups) == couple_recall
    assert evaluate.largest_group(groups) == largest_size / 6


def test_window_roc_and_auc_equal_counts_over_pairs(walk):
    groups = cb.walking_groups(walk, method="roggen")
    pairs = groups.pairs.query("time >= 30")
    is_together = (pairs["a"] + pairs["b"]).isin(["S1S2", "S1S3", "S2S3", "S4S5"])
    positives = pairs["disparity"][is_together].to_numpy()
    negatives = pairs["disparity"][~is_together].to_numpy()
    sensitivity = (positives <= 0.25).mean()
    specificity = (negatives > 0.25).mean()
    roc = evaluate.window_roc(groups).set_index("threshold")
    assert roc.loc[0.25].tolist() == pytest.approx([sensitivity, specificity])
    assert evaluate.window_auc(groups) == pytest.approx(np.less.outer(positives, negatives).mean())


def test_cross_validate_selects_parameters_without_test_fold(walk):
    def score_groups(groups):
        """Give each of the two recordings a different optimal `min_link`."""
        optimal_min_link = 0.5 if groups.recording is walk else 0.7
        return float(groups.parameters["min_link"] == optimal_min_link)

    recordings = [walk, cb.Recording(walk.table)]
    grid = {"min_link": [0.5, 0.7]}
    folds = evaluate.cross_validate(recordings, grid, metric=score_groups, folds=2)
    expected = pd.DataFrame({"fold": [0, 1], "min_link": [0.7, 0.5], "score": 0.0})
    pd.testing.assert_frame_equal(folds, expected)


def test_placed_correctly_without_true_groups_raises_input_error(walk):
    groups = cb.walking_groups(cb.Recording(walk.table.drop(columns="group")))
    with pytest.raises(cb.InputError, match="no column 'group'"):
        evaluate.placed_correctly(groups)
