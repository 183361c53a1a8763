from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdbench as cb
from crowdbench.simulate import ideal_crowd
from tests.motion.helpers import SEEDS, compute_point_scores, compute_score, make_flock

OVERLAY_CAPTION_HEIGHT_PX = 44


def drop_frames_until(tracks, last_frame):
    return replace(tracks, table=tracks.table[tracks.table["frame"] > last_frame])


@pytest.mark.parametrize(
    ("crowd_options", "min_score", "max_score"),
    [
        ({"motion": "independent", "people": 30}, 0, 0.1),
        ({"motion": "independent", "people": 1000}, 0, 0.1),
        ({"motion": "independent", "people": 25, "points": 12}, 0, 0.25),
        ({"motion": "independent", "people": 100, "points": 12}, 0, 0.25),
        ({"motion": "counterflow"}, 0.4, 0.55),
        ({"motion": "ring", "people": 100}, 0.9, 1),
        ({"motion": "ring", "people": 1000}, 0.9, 1),
        ({"motion": "unison", "people": 2}, 0.999, 1),
        ({"motion": "unison", "people": 1000}, 0.999, 1),
    ],
)
def test_persistent_ideal_crowd_scores_in_expected_range(crowd_options, min_score, max_score):
    crowds = [ideal_crowd(**crowd_options, frames=4, seed=seed) for seed in range(500, 510)]
    assert min_score <= np.mean([compute_score(tracks) for tracks in crowds]) <= max_score


def test_persistent_increasing_noise_decreases_score():
    runs = [cb.simulate.sdp(200, noise=noise, size=4, frames=80) for noise in np.arange(6) / 6]
    scores = [compute_score(drop_frames_until(tracks, 50)) for tracks in runs]
    assert (np.diff(scores) < -0.02).all()


@pytest.mark.parametrize("outlier_motion", ["constant", "random"])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_persistent_mixed_sdp_halves_separation_error_of_baselines(outlier_motion, noise):
    runs = [
        cb.simulate.mixed_sdp(outlier_motion=outlier_motion, noise=noise, seed=seed)
        for seed in range(500, 506)
    ]

    def compute_mean_error(inputs, method):
        results = [cb.collectiveness(tracks, method=method) for tracks in inputs]
        return np.mean([1 - cb.evaluate.separation(result) for result in results])

    final_frames = [drop_frames_until(tracks, 115) for tracks in runs]
    baseline_error = min(compute_mean_error(final_frames, method) for method in ("mcc", "rts"))
    assert compute_mean_error(runs, "persistent") <= baseline_error / 2


@given(SEEDS, st.integers(2, 400), st.floats(-3, 3), st.floats(0, 7), st.booleans())
def test_persistent_similarity_transform_and_reversed_ids_keep_scores(
    seed, point_count, log_scale, angle, is_mirrored
):
    def transform_vectors(vectors):
        return (vectors.conj() if is_mirrored else vectors) * np.exp(1j * angle) * 10**log_scale

    table = make_flock(seed, point_count, frame_count=3).table
    position = transform_vectors(table[["x", "y"]].to_numpy() @ [1, 1j] + 30)
    velocity = transform_vectors(table[["vx", "vy"]].to_numpy() @ [1, 1j])
    transformed_table = table.assign(
        x=position.real, y=position.imag, vx=velocity.real, vy=velocity.imag, id=-table["id"]
    )

    expected = compute_point_scores(cb.Tracks(table)).reshape(3, point_count)
    actual = compute_point_scores(cb.Tracks(transformed_table)).reshape(3, point_count)
    assert ((expected >= 0) & (expected <= 1)).all()
    np.testing.assert_allclose(actual[:, ::-1], expected, atol=1e-6)


def test_persistent_renumbered_frames_measures_windows_in_seconds():
    table = make_flock(0, 60, frame_count=60).table
    expected = compute_point_scores(cb.Tracks(table, fps=25))

    def compute_renumbered_scores(fps):
        return compute_point_scores(cb.Tracks(table.assign(frame=4 * table["frame"]), fps=fps))

    np.testing.assert_allclose(compute_renumbered_scores(100), expected, atol=1e-9)
    np.testing.assert_allclose(compute_renumbered_scores(None), expected, atol=1e-9)
    assert abs(compute_renumbered_scores(25) - expected).max() > 0.05


@pytest.mark.parametrize("position_noise", [0, 0.02])
def test_persistent_half_stationary_crowd_halves_walkers_scores(position_noise):
    table = ideal_crowd("unison", frames=50).table
    start_position = table.groupby("id")[["x", "y"]].transform("first")
    noise = np.random.default_rng(0).normal(0, position_noise, start_position.shape)
    table.loc[table["id"] >= 50, ["x", "y"]] = start_position + noise

    points = cb.collectiveness(cb.Tracks(table, fps=25)).points
    assert points.query("id < 50")["collectiveness"].mean() == pytest.approx(0.5, abs=0.08)
    assert points.query("id >= 50")["collectiveness"].mean() < 0.1


def test_persistent_counterflow_keeps_one_label_per_stream():
    points = cb.collectiveness(ideal_crowd("counterflow", people=200)).points
    grouped_points = points.assign(stream=points["id"] % 2).query("group >= 0")
    assert len(grouped_points) > 0.9 * len(points)
    assert grouped_points["group"].nunique() == 2
    assert len(grouped_points[["group", "stream"]].drop_duplicates()) == 2


def test_persistent_ring_without_merging_scores_near_zero():
    assert compute_score(ideal_crowd("ring", frames=3), merging=None) < 0.1


def test_save_two_flows_draws_distinct_overlay_hues(tmp_path):
    grid = np.mgrid[:12, :4].reshape(2, -1).T * [1.0, 1.5]
    start = pd.DataFrame(np.r_[grid, grid + np.array([0, 7])], columns=["x", "y"])
    x_velocity = np.repeat([0.01, -0.01], len(grid))
    table = pd.concat(
        start.assign(frame=frame, id=start.index, x=start["x"] + frame * x_velocity)
        for frame in range(6)
    )
    cb.collectiveness(cb.Tracks(table)).save(tmp_path)

    images = list(cb.video.Clip(tmp_path / "overlay.webm").frames())
    assert len(images) == 6
    hsv_image = cv2.cvtColor(images[2][:-OVERLAY_CAPTION_HEIGHT_PX], cv2.COLOR_BGR2HSV)
    hues = []
    for image_half in np.array_split(hsv_image, 2):
        saturated_pixels = image_half[image_half[..., 1] > 60]
        assert len(saturated_pixels) > 250 * len(grid)
        hues.append(np.median(saturated_pixels[:, 0]))
    assert abs(hues[0] - hues[1]) > 30


def test_persistent_real_low_and_high_clips_score_at_ends_of_scale(dataset):
    assert compute_score(dataset("collective-motion") / "1shatian3") <= 0.25
    assert compute_score(dataset("ucf-crowds", "688*") / "688-10_l.mov") >= 0.75


@pytest.mark.parametrize("file_name", ["9019-13_l.mov", "688-10_l.mov"])
def test_persistent_halved_resolution_or_frame_rate_keeps_real_score(dataset, file_name):
    def compute_excerpt_score(**options):
        video_path = dataset("ucf-crowds", file_name) / file_name
        return compute_score(cb.datasets.create_excerpt(video_path, frames=50, **options))

    expected = pytest.approx(compute_excerpt_score(), abs=0.1)
    assert compute_excerpt_score(scale=0.5) == expected
    assert compute_excerpt_score(every=2) == expected
