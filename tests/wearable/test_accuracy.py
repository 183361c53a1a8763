"""The accuracy of both methods on simulated walks, and the realism of those walks."""

import numpy as np
import pandas as pd
import pytest

from crowdbench import evaluate, simulate, wearable
from tests.wearable.helpers import (
    AXES,
    TEST_SEEDS,
    average_metric,
    compute_feature,
    for_each_method,
)


@pytest.fixture(scope="module")
def situations():
    """The recordings of each of the paper's situations, for each of `TEST_SEEDS`."""
    return {
        name: [simulate.situation(name, seed=seed) for seed in TEST_SEEDS]
        for name in simulate.SITUATIONS
    }


@pytest.mark.parametrize(("name", "published"), [("one group", 0.51), ("two groups", 0.44)])
def test_situation_correlation_matches_published_value(situations, name, published):
    correlation = average_metric(evaluate.correlation_within, situations[name], method="roggen")
    assert correlation == pytest.approx(published, abs=0.1)


def test_walks_have_realistic_cadence_and_amplitude():
    walk = simulate.walks(sizes=[], alone=30, seconds=60, seed=1)
    cadence = wearable.compute_behaviour(walk, wearable.strides).values
    assert np.nanmedian(cadence) == pytest.approx(1.8, abs=0.15)
    level_walking = walk.table.query("activity == 'walk'")
    magnitude_g = pd.Series(np.linalg.norm(level_walking[AXES], axis=1), level_walking.index) / 9.81
    deviations_g = magnitude_g.groupby(level_walking["person"], observed=True).std()
    assert deviations_g.mean() == pytest.approx(0.56, abs=0.08)


def test_meet_and_part_has_dropouts_and_groups_of_figure_4():
    table = simulate.meet_and_part().table
    expected_people = [f"S{number}" for number in (1, 2, 3, 4, 5, 6, 9, 10)]
    assert table["person"][table["time"] == 125].tolist() == expected_people
    assert table["time"][table["person"] == "S6"].max() == 350
    assert table["group"][table["time"] == 200].tolist() == [0] * 5 + [1] * 5


def test_queue_starts_people_in_order_and_is_deterministic():
    walking = simulate.queue().table.query("activity == 'walk'")
    assert walking.groupby("person")["time"].min().is_monotonic_increasing
    pd.testing.assert_frame_equal(simulate.queue(seed=3).table, simulate.queue(seed=3).table)


def test_clogging_reduces_variance():
    variance = compute_feature(simulate.clogging(), wearable.variance, rate=4)
    assert variance[-1] < variance[4 * 19] / 4


def test_roggen_without_min_link_groups_all_independent_walkers(situations):
    recordings = situations["independent"][:3]
    assert average_metric(evaluate.largest_group, recordings, method="roggen", min_link=None) == 1


def test_roggen_with_defaults_has_documented_accuracy(situations):
    independent = situations["independent"]
    false_grouping_rate = average_metric(evaluate.wrongly_grouped, independent, method="roggen")
    assert round(200 * false_grouping_rate) == 20  # of 20 x 10 independent walkers
    accuracy = average_metric(evaluate.placed_correctly, situations["two groups"], method="roggen")
    assert accuracy >= 0.85


def test_multiscale_in_all_situations_assigns_people_correctly(situations):
    accuracies = {
        name: average_metric(evaluate.placed_correctly, recordings)
        for name, recordings in situations.items()
    }
    assert np.mean(list(accuracies.values())) >= 0.95
    assert accuracies["independent"] > 0.95


def test_multiscale_with_two_groups_halves_window_error(situations):
    recordings = situations["two groups"]
    multiscale_error = 1 - average_metric(evaluate.window_auc, recordings, method="multiscale")
    roggen_error = 1 - average_metric(evaluate.window_auc, recordings, method="roggen")
    assert multiscale_error <= roggen_error / 2


def test_multiscale_among_ten_people_detects_couples():
    recordings = (simulate.walks(sizes=[2, 2, 2], alone=4, seed=seed) for seed in TEST_SEEDS[:10])
    assert average_metric(evaluate.couples_found, recordings) >= 0.75


@for_each_method
def test_method_with_200_independent_walkers_rarely_groups(method):
    crowd = simulate.walks(sizes=[], alone=200, seconds=120, rate=25, seed=30_000)
    assert average_metric(evaluate.wrongly_grouped, [crowd], method=method) < 0.05
