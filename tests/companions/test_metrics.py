"""The metrics of `crowdbench.evaluate`, applied to tables as `track_groups` returns them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import pair_confusion_matrix

import crowdbench as cb
from crowdbench import evaluate
from tests.companions.helpers import make_label_table

LABELS = st.integers(-1, 3)
LABEL_PAIRS = st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=12)


def make_singletons_distinct(table):
    """Return the labels of `table`, with a distinct negative label for each person who is alone."""
    return table["group"].where(table["group"] >= 0, -1 - table["id"])


def make_augmented_partition(table):
    """Return sets with a dummy for each person, which is linked to them only if they are alone."""
    labels = make_singletons_distinct(table)
    partition = []
    for members in labels.groupby(labels).groups.values():
        dummies = [f"dummy {member}" for member in members]
        if len(members) == 1:
            partition.append({*members, *dummies})
        else:
            partition += [set(members), *({dummy} for dummy in dummies)]
    return partition


def compute_mitre_recall(key, response):
    """Return the link recall of the partition `response` against `key` (Vilain et al. 1995)."""
    recalled_count = 0
    for group in key:
        fragment_count = sum(bool(group & part) for part in response)
        recalled_count += len(group) - fragment_count
    return recalled_count / sum(len(group) - 1 for group in key)


@given(LABEL_PAIRS)
def test_pairwise_f1_of_random_labels_equals_scikit_learn(label_pairs):
    truth, predicted = map(make_label_table, zip(*label_pairs, strict=True))
    confusion = pair_confusion_matrix(*map(make_singletons_distinct, (truth, predicted)))
    _, false_positives, false_negatives, true_positives = confusion.ravel()
    denominator = 2 * true_positives + false_positives + false_negatives
    expected = 2 * true_positives / denominator if denominator else np.nan
    assert evaluate.pairwise_f1(truth, predicted) == pytest.approx(expected, nan_ok=True)


@given(LABEL_PAIRS)
def test_group_mitre_of_random_labels_equals_definition(label_pairs):
    truth, predicted = map(make_label_table, zip(*label_pairs, strict=True))
    true_partition = make_augmented_partition(truth)
    predicted_partition = make_augmented_partition(predicted)
    recall = compute_mitre_recall(true_partition, predicted_partition)
    precision = compute_mitre_recall(predicted_partition, true_partition)
    expected = 2 * precision * recall / (precision + recall or 1)
    assert evaluate.group_mitre(truth, predicted) == pytest.approx(expected)


def test_pairwise_f1_with_missing_id_raises_input_error():
    with pytest.raises(cb.InputError, match="lack id 2"):
        evaluate.pairwise_f1(make_label_table([0, 0, -1]), make_label_table([0, 0]))
