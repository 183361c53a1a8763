"""`persistent` on tracks with the defects of real data, and on real single files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.simulate import ideal_crowd
from tests.motion.helpers import compute_score


def make_unison_table(fps, *, duration_s=3, person_count=40, seed=0):
    frames, ids = np.indices((round(duration_s * fps), person_count)).reshape(2, -1)
    x, y = np.random.default_rng(seed).uniform(0, 10, (2, person_count))[:, ids]
    return pd.DataFrame({"frame": frames, "id": ids, "x": x + 1.3 * frames / fps, "y": y})


def make_single_file(person_count, *, directions=(1,)):
    """Simulate people 4 m or more apart, who walk around a circle of 5 m radius at 1.3 m/s."""
    frames, ids = np.indices((750, person_count)).reshape(2, -1)
    direction = np.resize(directions, person_count)[ids]
    angle = 2 * np.pi * ids / person_count + direction * 1.3 / 5 * frames / 25
    table = pd.DataFrame({"frame": frames, "id": ids, "x": np.cos(angle), "y": np.sin(angle)})
    return cb.Tracks(table.assign(x=5 * table["x"], y=5 * table["y"]), fps=25)


@pytest.mark.parametrize("fps", [2.5, 25, 120, 500])
def test_persistent_unison_with_jitter_scores_high_at_any_rate(fps):
    table = make_unison_table(fps)
    table[["x", "y"]] += np.random.default_rng(1).normal(0, 0.02, (len(table), 2))
    assert compute_score(cb.Tracks(table, fps=fps)) > 0.95


@pytest.mark.parametrize("fps", [5, 25])
def test_persistent_unison_in_an_undeclared_periodic_box_scores_high(fps):
    table = make_unison_table(fps, duration_s=10)
    assert compute_score(cb.Tracks(table.assign(x=table["x"] % 3), fps=fps)) > 0.95


@pytest.mark.parametrize("switched_frames", [range(30, 75), range(30, 31)], ids=["lasting", "once"])
def test_persistent_unison_with_switched_ids_scores_high(switched_frames):
    table = make_unison_table(25)
    table.loc[table["frame"].isin(switched_frames), "id"] ^= 1
    assert compute_score(cb.Tracks(table, fps=25)) > 0.95


def test_persistent_frames_with_two_people_hardly_change_the_score():
    crowd = ideal_crowd("independent", frames=25)
    couple = make_unison_table(25, duration_s=4, person_count=2)
    table = pd.concat([crowd.table, couple.assign(frame=couple["frame"] + 30, id=couple["id"] - 2)])
    result = cb.collectiveness(replace(crowd, table=table))
    assert result.frames["collectiveness"].mean() > 0.7
    assert result.score == pytest.approx(compute_score(crowd), abs=0.05)


@pytest.mark.parametrize(
    ("motion", "min_score", "max_score"),
    [("independent", 0, 0.1), ("counterflow", 0.3, 0.5), ("unison", 0.99, 1)],
)
def test_persistent_without_merging_and_parallel_measures_local_order(motion, min_score, max_score):
    score = compute_score(ideal_crowd(motion), merging=None, parallel=None)
    assert min_score <= score <= max_score


def test_persistent_single_file_scores_high_only_with_routes():
    assert compute_score(make_single_file(8)) > 0.9
    assert compute_score(make_single_file(8), routes=None) < 0.1


def test_persistent_opposed_single_files_are_not_one_route():
    assert compute_score(make_single_file(8, directions=(1, -1))) < 0.5


def test_persistent_points_on_one_person_are_not_a_route():
    assert compute_score(ideal_crowd("independent", people=25, points=12, frames=75)) < 0.25


@pytest.mark.parametrize("name", ["croma_female_08_1.txt", "croma_female_24_1.txt"])
def test_persistent_real_single_file_scores_high(dataset, name):
    path = dataset("juelich-regimes", f"single-file/{name}") / "single-file" / name
    assert compute_score(cb.read_tracks(path, fps=25, start=40, end=50)) > 0.8


def test_persistent_features_count_as_fractions_of_individuals():
    """Twelve points on each of six independent people inflate the score unless weighted."""
    errors = []
    for seed in range(10):
        table = ideal_crowd("independent", people=6, points=12, frames=5, seed=seed).table
        person_score = compute_score(cb.Tracks(table[table["id"] % 12 == 0]))
        tables = [table, table.assign(individual_fraction=1 / 12)]
        errors.append([compute_score(cb.Tracks(each)) - person_score for each in tables])
    unweighted_error, weighted_error = np.mean(errors, axis=0)
    assert abs(weighted_error) < unweighted_error / 2
