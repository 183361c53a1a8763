"""The accuracy of `track_video`, and its options."""

from itertools import islice

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

import crowdbench as cb
from tests.clips import render_sprites, write_frames, write_video

MAX_MEDIAN_VELOCITY_ERROR_PX = 0.2  # per frame


def compute_velocity_errors(tracks, start_centres, true_velocities):
    """Return the distance of each tracked velocity from the velocity of the nearest sprite."""
    steps = tracks.steps.dropna(subset="vx")
    frame_indices = steps["frame"].to_numpy() - 1
    centres = start_centres + frame_indices[:, None, None] * true_velocities
    distances = np.linalg.norm(centres - steps[["x", "y"]].to_numpy()[:, None], axis=2)
    sprite_indices = distances.argmin(axis=1)
    assert len(set(sprite_indices)) == len(start_centres)
    return np.linalg.norm(steps[["vx", "vy"]].to_numpy() - true_velocities[sprite_indices], axis=1)


def has_camera_motion_note(notes):
    return any("camera moves" in note for note in notes)


@pytest.fixture(scope="module")
def short_clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("short") / "clip.mp4", render_sprites(6)[0])


@pytest.fixture
def marathon_clip(dataset):
    return dataset("ucf-crowds", "688*") / "688-10_l.mov"


@pytest.mark.parametrize("pan", [(0, 0), (0.15, 0.1), (-1.5, 0.7)])
def test_track_video_any_pan_recovers_velocities(tmp_path, pan):
    side = 32
    images, corners, velocities = render_sprites(spread=3, pan=pan, side=side)
    tracks = cb.track_video(write_video(tmp_path / "clip.mp4", images))
    errors = compute_velocity_errors(tracks, corners + side / 2, velocities)
    assert np.median(errors) < MAX_MEDIAN_VELOCITY_ERROR_PX
    assert has_camera_motion_note(tracks.notes) == any(pan)


def test_track_video_small_sprites_on_texture_recovers_velocities(tmp_path):
    side = 12
    images, corners, velocities = render_sprites(side=side)
    tracks = cb.track_video(write_video(tmp_path / "clip.mp4", images))
    errors = compute_velocity_errors(tracks, corners + side / 2, velocities)
    assert np.median(errors) < MAX_MEDIAN_VELOCITY_ERROR_PX


def test_track_video_rendered_people_recovers_velocities(tmp_path):
    truth = cb.simulate.render_clip(tmp_path / "clip.mp4", motion="random", people=25, frames=40)
    true_steps = truth.steps.dropna(subset="vx").groupby("frame")
    tracked_steps = cb.track_video(truth.video).steps.dropna(subset="vx").groupby("frame")
    axis_weights = [3, 1]  # a body is about three times as tall as it is wide
    column_names = ["x", "y", "vx", "vy"]
    errors = []
    for frame_number, points in tracked_steps:
        people = true_steps.get_group(frame_number)
        tree = KDTree(people[["x", "y"]] * axis_weights)
        _, person_indices = tree.query(points[["x", "y"]] * axis_weights)
        nearest_people = people.iloc[person_indices]
        differences = points[column_names].to_numpy() - nearest_people[column_names].to_numpy()
        dx, dy, dvx, dvy = differences.T
        # Limbs swing, so only the chest and the head have the velocity of the true track.
        is_chest_or_head = (abs(dx) < 0.11 * nearest_people["height"].to_numpy()) & (dy < 0)
        errors.extend(np.hypot(dvx, dvy)[is_chest_or_head])
    assert len(errors) > 500
    assert np.median(errors) < MAX_MEDIAN_VELOCITY_ERROR_PX


@pytest.mark.parametrize("name", ["clip.mp4", "clip.avi", "clip.mov"])
def test_track_video_rendered_clip_is_marked_simulated(tmp_path, short_clip, name):
    truth = cb.simulate.render_clip(tmp_path / name, size=(160, 120), frames=5)
    assert cb.track_video(truth.video).simulated
    assert not cb.track_video(short_clip).simulated


def test_track_video_pan_over_static_scene_finds_no_crowd(tmp_path):
    images, *_ = render_sprites(people=0, pan=(2, -1))
    path = write_video(tmp_path / "pan.mp4", images)
    assert np.isnan(cb.collectiveness(path).score)
    assert cb.collectiveness(cb.track_video(path, fixed_camera=True)).score > 0.9


def test_track_video_whole_pixels_returns_integer_positions(tmp_path):
    tracks = cb.track_video(write_frames(tmp_path, render_sprites(12)[0]), whole_pixels=True)
    assert len(tracks.table) > 200
    assert not (tracks.table[["x", "y"]] % 1).any(axis=None)


def test_track_video_time_range_and_region_select_rows(tmp_path):
    path = write_video(tmp_path / "clip.mp4", render_sprites(40)[0])
    table = cb.track_video(path, start=0.4, end=1.4, region=(0, 0, 160, 240)).table
    assert table["frame"].min() == 11
    assert table["frame"].max() == 35
    assert 100 < table["x"].max() <= 160
    with pytest.raises(cb.InputError, match="fewer than two"):
        cb.track_video(path, start=9)


@pytest.mark.parametrize("path", ["take:1.mp4", "run:1/clip.avi"])
def test_track_video_relative_path_with_colon_reads_rendered_clip(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    truth = cb.simulate.render_clip(path, size=(160, 120), frames=5)
    tracks = cb.track_video(path)
    assert tracks.video == truth.video == tmp_path / path
    assert "Tracked 5 frames of 160x120." in tracks.notes


@pytest.mark.parametrize(
    "options",
    [
        {"features": 0},
        {"features": "none"},
        {"fps": -1},
        {"min_side": 10**6, "max_side": None},
        {"max_side": 0},
        {"start": 1e300},
        {"end": 1e-300},
        {"whole_pixels": "maybe"},
    ],
    ids=str,
)
def test_track_video_invalid_option_is_named(short_clip, options):
    with pytest.raises(cb.InputError, match=f"{next(iter(options))}="):
        cb.track_video(short_clip, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"features": 1},
        {"features": 10**30},
        {"fps": 5e-324},
        {"fps": 1e308},
        {"min_side": "none"},
        {"min_side": 10**30, "max_side": 400},
        {"max_side": 1},
        {"max_side": 10**400},
    ],
    ids=lambda options: str(options)[:30],
)
def test_track_video_extreme_valid_option_tracks_all_frames(short_clip, options):
    assert "Tracked 6 frames of 320x240." in cb.track_video(short_clip, **options).notes


def test_track_video_whole_pixels_reproduces_published_mcc(dataset):
    tracks = cb.track_video(dataset("collective-motion") / "1shatian3", whole_pixels=True)
    assert cb.collectiveness(tracks, method="mcc").score == pytest.approx(0.092, abs=0.05)


def test_track_video_whole_pixels_matches_score_of_gklt_tracks(dataset):
    directory = dataset("traffic-crossing")
    result = cb.collectiveness(cb.track_video(directory, whole_pixels=True), method="mcc")
    gklt_frames = cb.collectiveness(directory / "klt_3000_10_trk.txt", method="mcc").frames
    common_frames = gklt_frames[gklt_frames["frame"].isin(result.frames["frame"])]
    assert "000000.jpg is a background, not a frame." in result.notes
    assert result.score == pytest.approx(common_frames["collectiveness"].mean(), abs=0.05)


def test_track_video_crowd_filling_image_detects_no_camera_motion(marathon_clip):
    result = cb.collectiveness(marathon_clip)
    assert not has_camera_motion_note(result.notes)
    assert result.score > 0.7


def test_collectiveness_downscaled_segmentation_approximates_full_size(marathon_clip):
    tracks = cb.track_video(marathon_clip, end=0.6)
    downscaled_score = cb.collectiveness(tracks, method="rts", segmentation="slic").score
    full_size_score = cb.collectiveness(tracks, method="rts", segmentation="full_size").score
    assert 0 < abs(downscaled_score - full_size_score) < 0.03


def test_track_video_drifting_camera_detects_camera_motion(dataset):
    tracks = cb.track_video(dataset("ucf-crowds", "637*") / "637-147_l.mov")
    assert has_camera_motion_note(tracks.notes)


def crop_with_pan(images, speed_px):
    """Crop `images` with a window that pans in a triangle wave, at `speed_px` per frame."""
    margin = np.array([32, 16])
    height, width = images[0].shape
    crop_size = (np.array([width, height]) - 2 * margin).tolist()
    triangle_wave = abs(np.arange(len(images)) % 120 - 60) - 30
    corners = np.outer(speed_px * triangle_wave, [1, 0.4]) + margin
    return [
        cv2.warpAffine(image, np.c_[np.eye(2), -corner], crop_size)
        for image, corner in zip(images, corners, strict=True)
    ]


@pytest.mark.parametrize("name", ["9019-13_l.mov", "662-5_l.mov"])
def test_collectiveness_pan_added_to_real_clip_preserves_score(dataset, tmp_path, name):
    images = list(islice(cb.video.Clip(dataset("ucf-crowds", name) / name).frames(grey=True), 120))
    fixed_clip = write_frames(tmp_path / "fixed", crop_with_pan(images, 0), "{}.pgm")
    panned_clip = write_frames(tmp_path / "panned", crop_with_pan(images, 1), "{}.pgm")
    expected_score = cb.collectiveness(fixed_clip).score
    assert cb.collectiveness(panned_clip).score == pytest.approx(expected_score, abs=0.1)
