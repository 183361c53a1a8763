"""The Collective Motion Database, the real clips, the rendered clips and excerpts."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import crowdbench as cb
from crowdbench.io.cache import get_temporary_directory

SMALL_OPTIONS = {"scenes": 3, "clips": 4, "frames": 4}


@pytest.fixture
def ratings(dataset):
    dataset("collective-motion-ratings")
    return cb.datasets.collective_motion_ratings()


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("x")


def test_collective_motion_ratings_match_published_values(ratings):
    clip = ratings.set_index("clip").loc["1shatian3"]
    assert (clip.scene, clip.level, clip.rating) == ("shatian", 0, 0)
    assert (clip.published_mcc, clip.published_order) == pytest.approx((0.0924, 0.1038), abs=5e-5)
    assert len(ratings) == 413
    assert ratings.scene.nunique() == 55
    assert (ratings.filter(like="rater").sum(axis=1) == ratings.rating).all()


def test_collective_motion_every_layout_finds_preferred_form(ratings, tmp_path, caplog):
    create_files(
        tmp_path,
        "1airport1/000000.jpg",
        "1airport1/000001.jpg",
        "1airport1/klt_3000_10_trk.txt",
        "two/levels/1AIRPORT2/1.JPG",
        "1airport3.avi",
        "china1/video.mp4",
        "china2/000000.jpg",
        "china2/klt_3000_10_trk.txt",
        "china3.txt",
        "chorus1/readme.txt",
        "chorus2/._1.jpg",
        "unrelated/1.jpg",
    )
    (tmp_path / "chorus1/klt_3000_10_trk.txt").touch()
    clips = cb.datasets.collective_motion(tmp_path)
    relative_paths = [Path(path).relative_to(tmp_path).as_posix() for path in clips.input]
    assert list(zip(relative_paths, clips.form, strict=True)) == [
        ("1airport1", "frames"),
        ("two/levels/1AIRPORT2", "frames"),
        ("1airport3.avi", "video"),
        ("china1/video.mp4", "video"),
        ("china2/klt_3000_10_trk.txt", "tracks"),
        ("china3.txt", "tracks"),
    ]
    assert list(clips.rating) == list(ratings.set_index("clip").rating[clips["clip"]])
    assert "lacks 407 of the 413 clips: 1bjtraffic10" in caplog.text
    assert set(cb.datasets.missing_clips(tmp_path)) == set(ratings["clip"]) - set(clips["clip"])
    assert len(cb.datasets.collective_motion(tmp_path, pixels=True)) == 4


def test_collective_motion_empty_or_absent_directory_raises(ratings, tmp_path):
    with pytest.raises(cb.InputError, match="contains no clip"):
        cb.datasets.collective_motion(tmp_path)
    with pytest.raises(cb.InputError, match="not a directory"):
        cb.datasets.collective_motion(tmp_path / "absent")


def test_real_clips_default_names_source_of_labels(ratings, dataset):
    dataset("ucf-crowds")
    dataset("collective-motion")
    clips = cb.datasets.real_clips()
    assert list(clips.query("labelled_by == 'people'")["clip"]) == ["1shatian3"]
    assert list(np.bincount(clips.level)) == [4, 3, 4]
    assert all(Path(path).exists() for path in clips.input)


def test_stand_in_plan_full_size_matches_database_proportions():
    plan = cb.datasets.stand_in_plan(scenes=62, clips=413)
    assert plan[["clip", "seed", "scene"]].nunique().tolist() == [413, 413, 62]
    assert (plan.groupby("scene")[["level", "motion", "held_out"]].nunique() == 1).all(axis=None)
    assert np.bincount(plan.level) == pytest.approx([216, 107, 90], abs=15)
    assert (plan.groupby("held_out").motion.nunique() == 7).all()
    strays_by_level = plan.query("motion == 'lanes'").groupby("level").strays
    assert strays_by_level.median().is_monotonic_decreasing
    assert len(cb.datasets.stand_in_plan().merge(plan)) == 32


def test_stand_in_repeated_call_reuses_only_intact_clips():
    clips = cb.datasets.stand_in(**SMALL_OPTIONS)
    assert list(clips.level) == [0, 0, 1, 2]
    video_path = Path(clips.input[0])
    modified_time_ns = video_path.stat().st_mtime_ns
    content = video_path.read_bytes()

    assert list(cb.datasets.stand_in(**SMALL_OPTIONS).input) == list(clips.input)
    assert video_path.stat().st_mtime_ns == modified_time_ns
    longer_clips = cb.datasets.stand_in(**SMALL_OPTIONS | {"frames": 5})
    assert set(longer_clips.input).isdisjoint(clips.input)

    shutil.copy(clips.input[1], video_path)
    cb.datasets.stand_in(**SMALL_OPTIONS)
    assert video_path.read_bytes() == content


def test_stand_in_read_only_cache_renders_in_this_process(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CROWDBENCH_CACHE", str(tmp_path / "file/cache"))
    clips = cb.datasets.stand_in(scenes=2, frames=2, jobs=2)
    for path in [*map(Path, clips.input), cb.datasets.create_excerpt(clips.input[0])]:
        assert path.is_file()
        assert path.is_relative_to(get_temporary_directory())


def test_rendered_clip_options_or_path_returns_ground_truth(tmp_path):
    options = {"motion": "ring", "frames": 3, "fps": 10}
    cached_tracks = cb.datasets.rendered_clip(**options)
    expected_tracks = cb.simulate.render_clip(tmp_path / "a.mp4", **options)
    np.testing.assert_allclose(cached_tracks.table, expected_tracks.table, atol=1e-3)
    assert cached_tracks.fps == 10
    assert cached_tracks.simulated

    video_path = cb.datasets.stand_in(**SMALL_OPTIONS).input[2]
    assert cb.datasets.rendered_clip(video_path).table.frame.max() == 4
    with pytest.raises(cb.InputError, match="not a clip of stand_in"):
        cb.datasets.rendered_clip(expected_tracks.video)


def test_create_excerpt_changed_source_gives_new_lossless_copy(tmp_path):
    video_path = tmp_path / "a.mp4"
    for seed in (0, 1):
        cb.simulate.render_clip(video_path, frames=9, size=(96, 64), seed=seed)
        excerpt = cb.video.Clip(cb.datasets.create_excerpt(video_path, frames=6, every=2))
        expected_frames = list(cb.video.Clip(video_path).frames())[:6:2]
        np.testing.assert_array_equal(list(excerpt.frames()), expected_frames)
    assert excerpt.fps == 12.5
    downscaled = cb.video.Clip(cb.datasets.create_excerpt(video_path, scale=0.5))
    assert downscaled.frame(9).shape == (32, 48, 3)


def test_create_excerpt_equal_content_keeps_each_file_name(tmp_path):
    video_path = cb.datasets.rendered_clip(frames=2, size=(96, 64)).video
    for stem in ("first", "second"):
        copy_path = shutil.copy(video_path, tmp_path / f"{stem}.mp4")
        excerpt_path = cb.datasets.create_excerpt(copy_path)
        assert excerpt_path.name == f"{stem}.avi"
        assert excerpt_path.is_file()


def test_create_excerpt_huge_stride_raises():
    video_path = cb.datasets.rendered_clip(frames=2, size=(96, 64)).video
    with pytest.raises(cb.InputError, match="every=1000000000"):
        cb.datasets.create_excerpt(video_path, every=10**9)
