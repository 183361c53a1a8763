from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from tests.motion import dense_reference
from tests.motion.helpers import compute_point_scores

REFERENCE_TABLE = pd.read_csv(Path(__file__).with_name("mcc_reference.csv"), comment="#")


@pytest.fixture(params=REFERENCE_TABLE["clip"].unique().tolist())
def clip_name(request):
    return request.param


@pytest.fixture
def klt_tracks(dataset, clip_name):
    return cb.read_tracks(dataset(clip_name, "klt*") / "klt_3000_10_trk.txt")


@pytest.fixture
def expected(clip_name):
    """The output of the authors' program, by frame."""
    return REFERENCE_TABLE[REFERENCE_TABLE["clip"] == clip_name].set_index("frame")


@pytest.mark.parametrize("method", ["mcc", "order"])
def test_baseline_real_tracks_equals_authors_program(klt_tracks, expected, method):
    frames = cb.collectiveness(klt_tracks, method=method).frames
    actual = frames.set_index("frame").loc[expected.index]
    assert actual["points"].tolist() == expected["points"].tolist()
    np.testing.assert_allclose(actual["collectiveness"], expected[method], atol=1e-9, rtol=0)


def test_collective_merging_real_tracks_equals_authors_program(klt_tracks, expected):
    frames = cb.motion.iterate_frames(klt_tracks, min_track_length=3)
    frame_by_number = {frame.number: frame for frame in frames}
    for number in expected.index:
        labels = cb.motion.collective_merging(frame_by_number[number])
        assert labels.max() + 1 == expected.loc[number, "clusters"]
        assert (labels >= 0).sum() == expected.loc[number, "clustered_points"]


@pytest.mark.parametrize("seed", range(3))
def test_mcc_tied_coincident_and_stationary_points_equals_dense_inverse(seed):
    rng = np.random.default_rng(seed)
    position = rng.integers(0, 14, (120, 2)).astype(float)
    velocity = rng.integers(-1, 3, (120, 2)).astype(float)
    table = pd.DataFrame(np.c_[position, velocity], columns=["x", "y", "vx", "vy"])
    scores = compute_point_scores(cb.Tracks(table.assign(frame=1, id=range(120))), method="mcc")
    np.testing.assert_allclose(scores, dense_reference.compute_mcc(position, velocity), atol=1e-9)
