"""Rendered clips and their ground truth."""

import cv2
import numpy as np
import pytest

import crowdbench as cb
from tests.clips import render_sprites, write_video


def render_small_clip(path, **overrides):
    options = {"size": (160, 120), "frames": 12, "people": 40} | overrides
    return cb.simulate.render_clip(path, **options)


def read_grey_images(path):
    """Decode `path` with OpenCV directly, independently of `Clip`."""
    capture = cv2.VideoCapture(str(path))
    images = []
    while capture.grab():
        _, image = capture.retrieve()
        images.append(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    return images


def compute_order_parameter(tracks):
    steps = tracks.steps.dropna()
    return abs(np.sign(steps["vx"] + 1j * steps["vy"]).mean())


def test_render_clip_optical_flow_matches_ground_truth(tmp_path):
    truth = cb.simulate.render_clip(tmp_path / "a.mp4", motion="random", frames=9, people=25)
    images = read_grey_images(truth.video)
    assert len(images) == 9
    assert images[0].shape == (360, 480)
    assert truth.simulated is True
    assert truth.fps == 25
    assert truth.table["frame"].min() == 1

    start_rows = truth.table.query("frame == 3")
    pairs = start_rows.merge(truth.table.query("frame == 7"), on="id", suffixes=("", "_end"))
    chests = np.c_[pairs["x"], pairs["y"] - 0.15 * pairs["height"]].astype(np.float32)
    tracked, *_ = cv2.calcOpticalFlowPyrLK(images[2], images[6], chests, None, winSize=(9, 9))
    true_displacements = pairs[["x_end", "y_end"]].to_numpy() - pairs[["x", "y"]].to_numpy()
    errors = np.linalg.norm(tracked - chests - true_displacements, axis=1)
    assert np.median(np.linalg.norm(true_displacements, axis=1)) > 4
    assert np.median(errors) < 0.8  # 0.2 pixels per frame


def test_render_clip_seed_determines_file_content(tmp_path):
    content = render_small_clip(tmp_path / "a.avi").video.read_bytes()
    assert render_small_clip(tmp_path / "b.avi").video.read_bytes() == content
    assert render_small_clip(tmp_path / "c.avi", seed=1).video.read_bytes() != content


def test_render_clip_double_size_doubles_positions(tmp_path):
    small_table = render_small_clip(tmp_path / "a.avi").table
    large_table = render_small_clip(tmp_path / "b.avi", size=(320, 240)).table
    pairs = small_table.merge(large_table, on=["frame", "id"], suffixes=("", "_large"))
    assert len(pairs) == len(small_table)
    np.testing.assert_allclose(2 * pairs[["x", "y"]], pairs[["x_large", "y_large"]])


@pytest.mark.parametrize(
    ("motion", "expected_streams", "min_order", "max_order"),
    [
        ("lanes", {0}, 0.95, 1),
        ("bend", {0}, 0.6, 0.97),
        ("u-turn", {0}, 0, 0.6),
        ("ring", {0}, 0, 0.3),
        ("crossing", {0, 1}, 0.55, 0.9),
        ("counterflow", {0, 1}, 0, 0.3),
        ("random", {-1}, 0, 0.3),
    ],
)
def test_render_clip_motion_has_expected_streams_and_order(
    tmp_path, motion, expected_streams, min_order, max_order
):
    truth = render_small_clip(tmp_path / "a.mp4", motion=motion, people=150)
    assert set(truth.table["stream"]) == expected_streams
    assert min_order < compute_order_parameter(truth) < max_order


def test_render_clip_first_frame_has_requested_people_strays_and_perspective(tmp_path):
    truth = render_small_clip(tmp_path / "a.mp4", strays=0.3, people=200)
    first_frame = truth.table.query("frame == 1")
    assert len(first_frame) == pytest.approx(200, abs=8)
    assert (first_frame["stream"] == -1).mean() == pytest.approx(0.3, abs=0.03)
    assert first_frame["y"].corr(first_frame["height"]) > 0.5


@pytest.mark.parametrize("motion", ["counterflow", "u-turn", "bend", "random"])
def test_render_clip_long_duration_keeps_density_and_continuous_tracks(tmp_path, motion):
    truth = cb.simulate.render_clip(
        tmp_path / "a.mp4", motion=motion, size=(64, 48), fps=5, frames=200
    )
    assert truth.table.groupby("frame").size().min() > 50
    assert np.hypot(truth.steps["vx"], truth.steps["vy"]).max() < 5


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("motion", "conga"),
        ("frames", 0),
        ("frames", 10**30),
        ("size", (101, 100)),
        ("strays", 2),
        ("seed", -1),
        ("people", 10**9),
        ("speed", 1e300),
        ("noise", 1e300),
        ("height", "none"),
    ],
)
def test_render_clip_invalid_option_is_named(tmp_path, name, value):
    with pytest.raises(cb.InputError, match=f"{name}="):
        cb.simulate.render_clip(tmp_path / "a.mp4", **{name: value})


def test_render_clip_existing_file_is_replaced_only_if_owned(tmp_path):
    (tmp_path / "user.mp4").write_text("user data")
    with pytest.raises(cb.InputError, match="not written by crowdbench"):
        render_small_clip(tmp_path / "user.mp4")
    path = tmp_path / "new" / "a.mp4"
    render_small_clip(path, frames=3)
    render_small_clip(path, frames=5)
    assert len(read_grey_images(path)) == 5


def test_render_clip_unsupported_suffix_raises_input_error(tmp_path):
    with pytest.raises(cb.InputError, match="must end in"):
        render_small_clip(tmp_path / "a.webm")


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mov"])
def test_render_clip_video_and_excerpt_are_marked_simulated(tmp_path, suffix):
    path = cb.simulate.render_clip(tmp_path / f"clip{suffix}", frames=5, size=(64, 48)).video
    assert cb.video.Clip(path).simulated
    assert cb.video.Clip(cb.datasets.create_excerpt(path, frames=3)).simulated
    assert len(list(cb.video.Clip(path).frames())) == 5
    unmarked_path = write_video(tmp_path / "unmarked.mp4", render_sprites(3)[0])
    assert not cb.video.Clip(unmarked_path).simulated
    assert not cb.video.Clip(cb.datasets.create_excerpt(unmarked_path)).simulated
