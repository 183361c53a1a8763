"""Long videos, whose tracks and scores are stored on disk in segments."""

import gc
import pickle
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.core.segmented_table import SegmentedTable
from crowdbench.core.tracks import iterate_track_segments
from crowdbench.video import feature_tracking
from tests.clips import render_sprites, write_video


@pytest.fixture(scope="module", params=[(0, 0), (1, 0)], ids=["fixed camera", "pan"])
def clip(request, tmp_path_factory):
    images, *_ = render_sprites(30, people=6, pan=request.param)
    return write_video(tmp_path_factory.mktemp("long") / "clip.mp4", images)


@pytest.fixture
def short_segments(monkeypatch):
    monkeypatch.setattr(feature_tracking, "MAX_SEGMENT_ROWS", 2000)


@pytest.fixture
def tracks(clip, short_segments):
    tracks = cb.track_video(clip)
    assert len(list(iterate_track_segments(tracks))) > 1
    return tracks


def load_into_memory(tracks):
    return replace(tracks, table=tracks.table)


def test_track_video_segments_form_one_valid_table(tracks):
    validated_tracks = load_into_memory(tracks)
    pd.testing.assert_frame_equal(tracks.table, validated_tracks.table)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(tracks)).table, tracks.table)
    assert repr(tracks) == repr(validated_tracks)


@pytest.mark.parametrize(("method", "tolerance"), [("persistent", 0.02), ("mcc", 1e-9)])
def test_collectiveness_segments_score_like_the_whole_table(tracks, method, tolerance):
    result = cb.collectiveness(tracks, method=method)
    expected = cb.collectiveness(load_into_memory(tracks), method=method)
    assert result.score == pytest.approx(expected.score, abs=tolerance)
    pd.testing.assert_frame_equal(result.points[["frame", "id"]], expected.points[["frame", "id"]])


def test_reframe_segments_equal_the_whole_table(tracks):
    options = {"start": 0.2, "region": (0, 0, 200, 200), "homography": np.diag([0.1, 0.1, 1])}
    reframed = cb.reframe(tracks, **options)
    expected = cb.reframe(load_into_memory(tracks), **options)
    pd.testing.assert_frame_equal(reframed.table, expected.table)
    assert reframed.notes == expected.notes


def test_measure_all_never_loads_all_segments(clip, tracks, monkeypatch):
    monkeypatch.setattr(SegmentedTable, "concatenated", None)
    expected_score = cb.collectiveness(tracks).score
    table = cb.measure_all([clip], simulated=True, jobs=1)
    assert table["collectiveness"][0] == pytest.approx(expected_score)


def test_segment_files_are_deleted_with_their_result(clip, short_segments, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = cb.collectiveness(clip)
    assert list(tmp_path.iterdir())
    del result
    gc.collect()
    assert not list(tmp_path.iterdir())
