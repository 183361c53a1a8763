"""Properties that hold for several methods, and for the particles that they are tested on."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdbench as cb
from tests.motion import dense_reference
from tests.motion.helpers import SEEDS, compute_point_scores

FRAMEWISE_METHODS = ["rts", "mcc", "order"]


def make_drifting_table(seed, point_count, *, is_rounded):
    """Random walks with a common drift. Rounding creates ties, duplicates and zero velocities."""
    rng = np.random.default_rng(seed)
    start = rng.uniform(0, 12, (point_count, 2))
    drift = rng.normal(0, 1, 2)
    position = start + np.cumsum(rng.normal(drift, 0.8, (5, point_count, 2)), axis=0)
    frame_numbers, ids = np.indices((5, point_count)).reshape(2, -1)
    x, y = (position.round() if is_rounded else position).reshape(-1, 2).T
    return pd.DataFrame({"frame": frame_numbers, "id": ids, "x": x, "y": y})


@given(SEEDS, st.integers(2, 70), st.booleans())
def test_rts_random_crowd_scores_between_zero_and_one(seed, point_count, is_rounded):
    table = make_drifting_table(seed, point_count, is_rounded=is_rounded)
    scores = compute_point_scores(cb.Tracks(table), method="rts")
    assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize("method", FRAMEWISE_METHODS)
@given(SEEDS, st.integers(2, 70), st.booleans(), st.floats(-3, 3), st.floats(0, 7), st.booleans())
def test_method_similarity_transform_keeps_scores(
    method, seed, point_count, is_rounded, log_scale, angle, is_mirrored
):
    table = make_drifting_table(seed, point_count, is_rounded=is_rounded)
    position = (table["x"] + 1j * table["y"]).to_numpy()
    if is_mirrored:
        position = position.conj()
    position = (position * np.exp(1j * angle) + 300 - 40j) * 10**log_scale
    shuffled_table = table.assign(x=position.real, y=position.imag).sample(frac=1, random_state=0)

    expected = compute_point_scores(cb.Tracks(table), method=method)
    actual = compute_point_scores(cb.Tracks(shuffled_table), method=method)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("method", [*FRAMEWISE_METHODS, "ct", "persistent"])
@pytest.mark.parametrize(
    ("rows", "expected_reason"),
    [
        ([(frame, i, i, 0) for frame in range(30) for i in range(5)], "nothing moves"),
        ([(frame, 1, frame, 0) for frame in range(30)], "no frame has two points"),
        ([(1, i, i, 0) for i in range(5)], "none has a velocity"),
    ],
)
def test_method_unscorable_tracks_returns_nan_with_reason(method, rows, expected_reason):
    tracks = cb.Tracks(pd.DataFrame(rows, columns=["frame", "id", "x", "y"]))
    result = cb.collectiveness(tracks, method=method)
    assert np.isnan(result.score)
    assert expected_reason in result.reason
    assert expected_reason in result.plot().axes[0].get_title()


@pytest.mark.parametrize("method", FRAMEWISE_METHODS)
@pytest.mark.parametrize("point_count", [2, 7, 60])
def test_method_equal_velocities_scores_one(method, point_count):
    table = make_drifting_table(0, point_count, is_rounded=False).query("frame == 0")
    scores = compute_point_scores(cb.Tracks(table.assign(vx=2.0, vy=-1.0)), method=method)
    np.testing.assert_allclose(scores, 1, atol=1e-7)


@pytest.mark.parametrize("size", [2.5, 7.0])
def test_sdp_with_outliers_equals_vicsek_update(size):
    table = cb.simulate.sdp(80, outliers=30, frames=2, size=size, seed=3).table
    first_frame, second_frame = (rows for _, rows in table.groupby("frame"))
    position = first_frame[["x", "y"]].to_numpy()
    velocity = first_frame[["vx", "vy"]].to_numpy()
    expected_headings = dense_reference.compute_vicsek_headings(position, velocity, size, radius=1)
    expected_headings[80:] = np.arctan2(velocity[80:, 1], velocity[80:, 0])  # constant outliers

    headings = np.arctan2(second_frame["vy"], second_frame["vx"])
    np.testing.assert_allclose(headings, expected_headings, atol=1e-9)
    np.testing.assert_allclose(second_frame[["x", "y"]], (position + velocity) % size)
    assert first_frame["outlier"].tolist() == [False] * 80 + [True] * 30


def test_mixed_sdp_seed_determines_tracks():
    def simulate_table(seed):
        return cb.simulate.mixed_sdp(20, noise=0.3, frames=4, seed=seed).table

    assert simulate_table(1).equals(simulate_table(1))
    assert not simulate_table(1).equals(simulate_table(2))
