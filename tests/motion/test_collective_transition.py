from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat
from sklearn.metrics import adjusted_rand_score

import crowdbench as cb
from tests.motion.helpers import compute_score

TIME = np.arange(16)


def make_tracks(paths, **metadata):
    """Convert an array of x + iy, with one row for each point, to tracks."""
    ids, frame_indices = np.indices(paths.shape).reshape(2, -1)
    positions = paths.ravel()
    columns = {"frame": frame_indices + 1, "id": ids, "x": positions.real, "y": positions.imag}
    return cb.Tracks(pd.DataFrame(columns), **metadata)


def make_two_flows(noise=0.0):
    """Thirty paths translate along x, through thirty that rotate about the origin."""
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 80, (60, 1)) + 1j * rng.uniform(0, 80, (60, 1)) + 400
    translating_paths = starts[:30] + 2 * TIME
    rotating_paths = starts[30:] * np.exp(0.005j * TIME)
    paths = np.r_[translating_paths, rotating_paths]
    return paths + noise * (rng.normal(size=(*paths.shape, 2)) @ [1, 1j])


def test_ct_festival_walk_matches_authors_groups(dataset):
    directory = dataset("festival-walk", "*.mat")
    records = loadmat(directory / "trks_1_smooth.mat", simplify_cells=True)["trks"]
    table = pd.concat(
        pd.DataFrame({"frame": record["t"], "id": index, "x": record["x"], "y": record["y"]})
        for index, record in enumerate(records)
    )
    expected_labels = loadmat(directory / "trkClusterTimeLine_1.mat")["trkClusterTimeLine"]

    points = cb.collectiveness(cb.Tracks(table, unit="px"), method="ct").points
    points = points.assign(expected=expected_labels[points["id"], points["frame"] - 1])
    common_points = points.query("expected > 0")
    rand_indices = [
        adjusted_rand_score(rows["expected"], rows["group"])
        for _, rows in common_points.groupby("frame")
    ]
    assert len(common_points) > 0.8 * np.count_nonzero(expected_labels)
    assert np.mean(rand_indices) > 0.8


def test_ct_two_affine_flows_are_separated_and_fit_exactly():
    result = cb.collectiveness(make_tracks(make_two_flows(), unit="px"), method="ct")
    points = result.points.assign(flow=result.points["id"] // 30)
    assert (points.groupby(["frame", "group"])["flow"].nunique() == 1).all()
    assert result.frames["frame"].tolist() == [1, 2, 3, 4, 5, 6]
    assert result.frames["points"].min() > 50
    assert result.score == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("noise", [0.05, 0.2])
def test_ct_position_noise_lowers_score_by_rmse(noise):
    expected_rmse = 2 * noise  # two coordinates, at the first and at the predicted position
    score = compute_score(make_tracks(make_two_flows(noise), unit="px"), method="ct")
    assert score == pytest.approx(1 / (1 + expected_rmse), abs=0.04)


def test_ct_faster_point_in_cluster_is_excluded_by_tolerance():
    paths = make_two_flows()[:30]
    paths[0] = paths[0, 0] + 7 * TIME * np.exp(0.3j)
    tracks = make_tracks(paths, unit="px")
    assert 0 not in set(cb.collectiveness(tracks, method="ct").points["id"])
    assert 0 in set(cb.collectiveness(tracks, method="ct", tolerance=50).points["id"])


def test_ct_unknown_unit_is_scale_invariant():
    paths = make_two_flows(0.1)
    score = compute_score(make_tracks(paths), method="ct")
    scaled_score = compute_score(make_tracks(paths * 0.01), method="ct")
    assert scaled_score == pytest.approx(score, abs=1e-4)


def test_ct_periodic_boundary_is_unwrapped():
    tracks = make_tracks(make_two_flows()[:30], unit="px")
    wrapped_table = tracks.table.assign(x=tracks.table["x"] % 80)
    wrapped_tracks = replace(tracks, table=wrapped_table, box=(80, 80))
    assert compute_score(wrapped_tracks, method="ct") == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("subset", [np.s_[:2], np.s_[:, :2], np.s_[:, :1]])
def test_ct_too_few_points_or_frames_returns_nan_with_reason(subset):
    result = cb.collectiveness(make_tracks(make_two_flows()[subset]), method="ct")
    assert np.isnan(result.score)
    assert result.reason
