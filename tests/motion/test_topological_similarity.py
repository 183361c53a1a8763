import numpy as np
import pytest

import crowdbench as cb
from tests.motion import dense_reference


def make_staggered_table(seed, particle_count=50):
    """Tracks with different first and last frames. A third of them move at random."""
    table = cb.simulate.mixed_sdp(
        particle_count,
        outliers=particle_count // 2,
        outlier_motion="random",
        noise=0.2,
        frames=6,
        seed=seed,
    ).table
    first_frames = table["id"] % 3 + 1
    last_frames = 6 - table["id"] % 2
    return table[table["frame"].between(first_frames, last_frames)]


def compute_score_by_point(table, **options):
    points = cb.collectiveness(cb.Tracks(table), method="rts", **options).points
    return points.set_index(["frame", "id"])["collectiveness"].to_dict()


@pytest.mark.parametrize("manifold", ["printed", "iterated", "weighted"])
@pytest.mark.parametrize("options", [{}, {"k": 4, "omega": 0.5, "epsilon": 1.0, "alpha": 0.8}])
def test_rts_each_manifold_equals_dense_reference(manifold, options):
    table = make_staggered_table(seed=len(options))
    actual = compute_score_by_point(table, manifold=manifold, **options)
    expected = dense_reference.compute_rts(table, manifold, **options)
    assert actual == pytest.approx(expected, abs=1e-6)
    assert 0 < np.mean([score == 0 for score in actual.values()]) < 0.7


def test_rts_custom_segmentation_equals_dense_point_selection():
    table = make_staggered_table(seed=2, particle_count=80)
    table = table.assign(patch=(table["x"] // 2 * 4 + table["y"] // 2).astype(int))
    actual = compute_score_by_point(
        table, segmentation=lambda tracks: tracks.table["patch"].to_numpy()
    )
    assert len(actual) < 0.9 * len(table)
    assert actual == pytest.approx(dense_reference.compute_rts(table, "weighted"), abs=1e-6)


def test_rts_noiseless_sdp_rises_from_disorder_to_one():
    runs = [cb.simulate.sdp(300, seed=seed) for seed in range(5)]
    results = [cb.collectiveness(tracks, method="rts") for tracks in runs]
    curves = np.array([result.frames["collectiveness"] for result in results])
    assert curves[:, 0].mean() == pytest.approx(0.27, abs=0.08)
    assert np.median(curves[:, -1]) > 0.995


def test_rts_custom_stability_receives_epsilon_and_replaces_default():
    received_values = set()

    def mark_all_unsteady(graph, previous, *, epsilon):
        received_values.add(epsilon)
        return np.zeros(len(graph.frame), bool)

    tracks = cb.Tracks(make_staggered_table(seed=0))
    result = cb.collectiveness(tracks, method="rts", stability=mark_all_unsteady, epsilon=0.7)
    assert result.score == 0
    assert received_values == {0.7}


def test_rts_without_stability_equals_threshold_below_range():
    table = make_staggered_table(seed=0)
    expected = compute_score_by_point(table, epsilon=-3)
    assert compute_score_by_point(table, stability=None) == expected


def test_rts_without_video_notes_skipped_selection():
    result = cb.collectiveness(cb.Tracks(make_staggered_table(seed=0)), method="rts")
    assert "taken as individuals" in repr(result)


@pytest.mark.parametrize(("name", "value"), [("selection", None), ("patches", 100), ("eta", 0.5)])
def test_rts_selection_option_without_video_raises_input_error(name, value):
    with pytest.raises(cb.InputError, match=f"{name}={value}.*no video"):
        compute_score_by_point(make_staggered_table(seed=0), **{name: value})
