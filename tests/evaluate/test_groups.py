"""The group metrics against textbook versions on sets, for tables and for both result types."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdbench as cb
from crowdbench import evaluate
from crowdbench.companions.api import TrackGrouping

LABEL_PAIRS = st.lists(st.tuples(st.integers(-1, 2), st.integers(-1, 2)), min_size=1, max_size=9)


def make_table(labels, member_column="id"):
    return pd.DataFrame({member_column: range(len(labels)), "group": labels})


def make_partition(labels):
    """Return a set of member indices for each group and each singleton."""
    parts = {}
    for index, label in enumerate(labels):
        parts.setdefault(f"singleton {index}" if label == -1 else label, set()).add(index)
    return list(parts.values())


def divide_or_nan(numerator, denominator):
    return numerator / denominator if denominator else np.nan


def compute_textbook_pairwise_f1(true_parts, predicted_parts):
    true_pairs = {pair for part in true_parts for pair in combinations(sorted(part), 2)}
    predicted_pairs = {pair for part in predicted_parts for pair in combinations(sorted(part), 2)}
    correct_count = len(true_pairs & predicted_pairs)
    return divide_or_nan(2 * correct_count, len(true_pairs) + len(predicted_pairs))


def add_dummy_partners(parts):
    linked_parts = [part if len(part) > 1 else part | {f"dummy {min(part)}"} for part in parts]
    unlinked_dummies = [{f"dummy {index}"} for part in parts if len(part) > 1 for index in part]
    return linked_parts + unlinked_dummies


def compute_mitre_recall(key_parts, response_parts):
    """Vilain et al. (1995)."""
    piece_count = sum(bool(key & response) for key in key_parts for response in response_parts)
    member_count = sum(map(len, key_parts))
    return (member_count - piece_count) / (member_count - len(key_parts))


def compute_textbook_group_mitre(true_parts, predicted_parts):
    true_parts = add_dummy_partners(true_parts)
    predicted_parts = add_dummy_partners(predicted_parts)
    recall = compute_mitre_recall(true_parts, predicted_parts)
    precision = compute_mitre_recall(predicted_parts, true_parts)
    return 2 * precision * recall / (precision + recall or 1)


def compute_textbook_accuracy(true_parts, predicted_parts):
    true_groups = [part for part in true_parts if len(part) > 1]
    predicted_groups = [part for part in predicted_parts if len(part) > 1]
    candidates = predicted_groups + [set()] * len(true_groups)
    matched_count = max(
        sum(len(true & predicted) for true, predicted in zip(true_groups, matches, strict=True))
        for matches in permutations(candidates, len(true_groups))
    )
    singleton_count = sum(len(part) == 1 and part in predicted_parts for part in true_parts)
    return (matched_count + singleton_count) / sum(map(len, true_parts))


def compute_textbook_false_grouping_rate(true_parts, predicted_parts):
    singletons = [part for part in true_parts if len(part) == 1]
    return divide_or_nan(sum(part not in predicted_parts for part in singletons), len(singletons))


def compute_textbook_couple_recall(true_parts, predicted_parts):
    couples = [part for part in true_parts if len(part) == 2]
    return divide_or_nan(sum(part in predicted_parts for part in couples), len(couples))


TEXTBOOK_METRICS = {
    evaluate.pairwise_f1: compute_textbook_pairwise_f1,
    evaluate.group_mitre: compute_textbook_group_mitre,
    evaluate.placed_correctly: compute_textbook_accuracy,
    evaluate.wrongly_grouped: compute_textbook_false_grouping_rate,
    evaluate.couples_found: compute_textbook_couple_recall,
}
parametrize_metrics = pytest.mark.parametrize("metric", TEXTBOOK_METRICS)


def compute_expected(metric, true_labels, predicted_labels):
    value = TEXTBOOK_METRICS[metric](make_partition(true_labels), make_partition(predicted_labels))
    return pytest.approx(value, nan_ok=True)


@pytest.fixture(scope="module")
def recording():
    return cb.simulate.walks(sizes=[3, 2, 2], alone=2, seconds=60, seed=0)


@pytest.fixture(scope="module")
def tracks():
    tracks = cb.simulate.plaza(20, seed=0)
    first_ids = tracks.table["id"].drop_duplicates().nsmallest(9)
    return cb.Tracks(tracks.table[tracks.table["id"].isin(first_ids)])


PREDICTED_LABELS = np.array([0, 0, -1, 1, 1, 2, 2, 2, -1])


@parametrize_metrics
@given(label_pairs=LABEL_PAIRS, member_column=st.sampled_from(["id", "person"]))
def test_group_metric_two_tables_equals_textbook(metric, label_pairs, member_column):
    true_labels, predicted_labels = zip(*label_pairs, strict=True)
    truth = make_table(true_labels, member_column)
    reversed_prediction = make_table(predicted_labels, member_column)[::-1]
    expected = compute_expected(metric, true_labels, predicted_labels)
    assert metric(truth, reversed_prediction) == expected


@parametrize_metrics
def test_group_metric_walking_groups_equals_textbook(metric, recording):
    groups = cb.walking_groups(recording, clustering=lambda disparity: PREDICTED_LABELS)
    expected = compute_expected(metric, [0, 0, 0, 1, 1, 2, 2, -1, -1], PREDICTED_LABELS)
    assert metric(groups) == expected
    assert metric(recording.table, groups.overall) == expected


@parametrize_metrics
def test_group_metric_track_grouping_equals_textbook(metric, tracks):
    true_labels = tracks.table.groupby("id")["group"].first()
    predicted = pd.DataFrame({"id": true_labels.index, "group": PREDICTED_LABELS})
    expected = compute_expected(metric, true_labels, PREDICTED_LABELS)
    assert metric(TrackGrouping(tracks, predicted)) == expected
    assert metric(tracks.table, predicted) == expected


@parametrize_metrics
@pytest.mark.parametrize(
    "truth",
    [
        make_table([0, 0, 1, 1, -1]).set_index("id"),
        make_table(["a", "a", "b", "b", None]),
        make_table([0.0, 0.0, 1.0, 1.0, np.nan]),
        pd.concat([make_table([9, 0, 1, 1, 1]), *[make_table([0, 0, 1, 1, -1])] * 2]),
    ],
    ids=["indexed", "text", "float", "repeated"],
)
def test_group_metric_equivalent_truth_table_gives_same_value(metric, truth):
    predicted = make_table([0, 0, 0, -1, 1, 1])  # id 5 is not in the truth
    assert metric(truth, predicted) == compute_expected(metric, [0, 0, 1, 1, -1], [0, 0, 0, -1, -1])


@parametrize_metrics
def test_group_metric_empty_tables_is_nan(metric):
    assert np.isnan(metric(make_table([]), make_table([])))


@parametrize_metrics
def test_group_metric_missing_person_raises_input_error(metric):
    with pytest.raises(cb.InputError, match="lack person 2"):
        metric(make_table([0, 0, -1], "person"), make_table([0, 0], "person"))


@given(st.lists(st.integers(-1, 2), min_size=1, max_size=9))
def test_largest_group_table_equals_textbook(labels):
    expected = max(map(len, make_partition(labels))) / len(labels)
    assert evaluate.largest_group(make_table(labels)) == expected


def test_largest_group_results_without_truth_gives_relative_size(recording, tracks):
    unlabelled_recording = cb.Recording(recording.table.drop(columns="group"))
    groups = cb.walking_groups(unlabelled_recording, clustering=lambda disparity: PREDICTED_LABELS)
    assert evaluate.largest_group(groups) == 3 / 9
    unlabelled_tracks = cb.Tracks(tracks.table.drop(columns="group"))
    grouping = TrackGrouping(unlabelled_tracks, make_table(PREDICTED_LABELS))
    assert evaluate.largest_group(grouping) == 3 / 9


@pytest.mark.parametrize(
    ("count_links", "metric"),
    [
        (evaluate.count_pair_links, evaluate.pairwise_f1),
        (evaluate.count_mitre_links, evaluate.group_mitre),
    ],
)
def test_count_links_summed_over_people_gives_metric(count_links, metric):
    truth = make_table([0, 0, 0, 1, 1, 2, 2, -1, -1])
    predicted = make_table(PREDICTED_LABELS)
    links = count_links(truth, predicted)
    assert list(links.index) == list(truth["id"])
    assert evaluate.compute_link_f1(links.sum()) == pytest.approx(metric(truth, predicted))
