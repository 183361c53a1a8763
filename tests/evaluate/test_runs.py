from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import somersd

import crowdbench as cb
from crowdbench import evaluate

SCORES = st.lists(st.floats(-2, 2), min_size=6, max_size=6)


def make_runs(scores, **columns):
    """Return three pairs of a candidate and its reference, with two runs at each level."""
    defaults = {"pair": [7, 7, 3, 3, 5, 5], "is_reference": [False, True] * 3}
    return pd.DataFrame({"collectiveness": scores, "level": [0, 1, 2] * 2} | defaults | columns)


def test_compute_ranking_accuracy_complete_scores_equals_somers_d():
    rng = np.random.default_rng(0)
    levels = rng.integers(3, size=30)
    scores = (levels + rng.normal(size=30)).round()  # with ties
    accuracy = evaluate.compute_ranking_accuracy({"collectiveness": scores, "level": levels})
    assert accuracy == pytest.approx((somersd(levels, scores).statistic + 1) / 2)


def test_compute_ranking_accuracy_unlabelled_run_is_excluded():
    runs = {"collectiveness": [0.1, 0.9, np.nan], "level": [0, 1, np.nan]}
    assert evaluate.compute_ranking_accuracy(runs) == 1


@given(SCORES, st.integers(0, 5))
def test_metrics_missing_score_never_improves_the_figure(scores, missing_index):
    runs = make_runs(scores)
    incomplete_runs = make_runs(np.where(np.arange(6) == missing_index, np.nan, scores))
    for metric, sign in [
        (evaluate.compute_ranking_accuracy, 1),
        (evaluate.compute_paired_error, -1),
        (lambda table: evaluate.compute_imputed_mean(table, missing=-2), 1),
    ]:
        assert sign * metric(incomplete_runs) <= sign * metric(runs) + 1e-12


def test_compute_paired_error_any_row_order_matches_by_pair():
    runs = make_runs([0.1, 0.2, 0.9, 0.6, np.nan, 0.5]).sample(frac=1, random_state=0)
    assert evaluate.compute_paired_error(runs) == pytest.approx((0.1 + 0.3 + 1) / 3)
    measurable_runs = runs.assign(is_measurable=runs["collectiveness"].notna())
    assert evaluate.compute_paired_error(measurable_runs) == pytest.approx(0.2)


def test_compute_refusal_rate_counts_only_deliberate_refusal_with_scored_reference():
    runs = make_runs(
        [np.nan, 0.5, np.nan, 0.5, np.nan, np.nan],
        is_measurable=[False, True] * 3,
        is_failed=[False, False, True, False, False, False],
    )
    assert evaluate.compute_refusal_rate(runs) == pytest.approx(1 / 3)
    assert evaluate.compute_refusal_rate(runs.fillna(0.9)) == 0


def test_compute_paired_error_missing_column_raises_input_error():
    with pytest.raises(cb.InputError, match="Unknown column 'pair'"):
        evaluate.compute_paired_error(make_runs([0] * 6).drop(columns="pair"))


def test_compute_strict_accuracy_undetermined_people_count_as_errors():
    truth = pd.DataFrame({"person": list("abcdef"), "group": [0, 0, 1, 1, -1, -1]})
    statuses = ["grouped", "grouped", "undetermined", "alone", "undetermined", "alone"]
    overall = truth.assign(group=[0, 0, -1, -1, -1, -1], status=statuses)
    result = SimpleNamespace(truth=truth, overall=overall)
    assert evaluate.compute_strict_accuracy(result) == pytest.approx(3 / 6)
    assert evaluate.compute_determined_share(result) == pytest.approx(4 / 6)
    result.overall = overall.drop(columns="status")
    assert evaluate.compute_strict_accuracy(result) == pytest.approx(4 / 6)
    assert evaluate.compute_determined_share(result) == 1
