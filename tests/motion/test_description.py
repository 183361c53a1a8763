"""`describe_crowd` and ``crowdbench describe``."""

import io
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.motion.api.measurement import DESCRIPTION_FILES

IDEAL_PATTERNS = {
    "unison": "one_way",
    "counterflow": "counterflow",
    "crossing": "crossing",
    "ring": "circulation",
    "congested": "congested",
    "independent": "disordered",
    "stationary": "stationary",
}


def describe(tracks):
    return cb.describe_crowd(cb.collectiveness(tracks, method="order"))


def make_tracks(positions, fps=5, unit="m"):
    """Convert complex positions, people by frames, to tracks."""
    ids, frames = np.indices(positions.shape).reshape(2, -1)
    columns = {"frame": frames, "id": ids, "x": positions.real.ravel(), "y": positions.imag.ravel()}
    return cb.Tracks(pd.DataFrame(columns), fps=fps, unit=unit, simulated=True)


def make_grid(spacing, side=8):
    return spacing * (np.arange(side) + 1j * np.arange(side)[:, None]).reshape(-1, 1)


def make_lanes(is_separated):
    rng = np.random.default_rng(0)
    signs = np.resize([1, -1], (60, 1))
    offsets = rng.uniform(0.5, 2.5, (60, 1)) * (signs if is_separated else 1)
    starts = rng.uniform(-15, 15, (60, 1)) + 1j * offsets
    return make_tracks(starts + signs * 0.26 * np.arange(-25, 25))


@pytest.mark.parametrize(("motion", "expected"), IDEAL_PATTERNS.items())
def test_describe_crowd_ideal_crowd_has_its_pattern_in_any_unit(motion, expected):
    tracks = cb.simulate.ideal_crowd(motion, seed=100)
    table = tracks.table
    assert describe(tracks).pattern == expected
    rescaled = replace(tracks, table=table.assign(x=-37 * table["x"], y=37 * table["y"]), unit=None)
    if motion != "congested":  # nobody leaves this jam within a second, so it has no free speed
        assert describe(rescaled).pattern == expected


@pytest.mark.parametrize(
    ("motion", "expected"), [("u-turn", "one_way"), ("congested", "congested")]
)
def test_describe_crowd_rendered_video_has_its_pattern(tmp_path, motion, expected):
    path = tmp_path / "clip.mp4"
    cb.simulate.render_clip(path, motion=motion, seed=100, frames=40, size=(320, 240))
    description = cb.describe_crowd(path)
    assert description.pattern == expected
    assert description.units["speed"] == "px/s"
    assert np.isnan(description.density)


def test_describe_crowd_lanes_differ_from_mixed_counterflow_in_flow_agreement():
    separated = describe(make_lanes(is_separated=True))
    mixed = describe(make_lanes(is_separated=False))
    assert separated.pattern == mixed.pattern == "counterflow"
    assert separated.flow_agreement > 0.8
    assert mixed.flow_agreement < 0.4
    assert "in stable lanes" in separated.summary
    expected_flows = [[0, 10, 30, 0, 1.3], [0, 10, 30, 180, 1.3]]
    flows = separated.flows.drop(columns="flow").abs().sort_values("direction")
    np.testing.assert_allclose(flows, expected_flows, rtol=0.03, atol=1e-6)


def test_describe_crowd_timeline_follows_a_change_of_pattern():
    headings = np.exp(2j * np.pi * np.random.default_rng(0).random((64, 1)))
    steps = 0.26 * np.where(np.arange(100) < 60, 1, headings)
    description = describe(make_tracks(make_grid(1.5) + steps.cumsum(axis=1)))
    assert list(description.timeline["time"]) == list(range(0, 20, 2))
    assert list(description.timeline["pattern"]) == 6 * ["one_way"] + 4 * ["disordered"]
    assert description.flows[["start", "end"]].to_numpy().tolist() == [[0, 12]]
    assert description.summary.endswith("; disordered motion for 8 s, first after 12 s.")


@pytest.mark.parametrize(
    ("spacing", "speed", "expected"),
    [
        (0.6, 0.3, "congested"),
        (0.6, 0.04, "congested"),
        (0.6, 0, "stationary"),
        (0.6, 1.3, "one_way"),
        (2, 0.3, "one_way"),
        (0.01, 0.02, "one_way"),  # insects
    ],
)
def test_describe_crowd_congestion_needs_density_and_slow_progress(spacing, speed, expected):
    positions = make_grid(spacing, side=12) + speed / 5 * np.arange(10)
    description = describe(make_tracks(100 * positions, unit="cm"))
    assert description.pattern == expected
    assert description.speed == pytest.approx(speed)
    assert description.density == pytest.approx(spacing**-2, rel=0.3)


def test_describe_crowd_without_frame_rate_reports_frames_and_ignores_velocity_columns():
    tracks = make_tracks(make_grid(10) + 2 * np.arange(100), fps=None, unit="px")
    description = describe(replace(tracks, table=tracks.table.assign(vx=50.0, vy=0.0)))
    assert list(description.timeline["time"]) == [0, 50]
    assert (description.speed, description.units["speed"]) == (pytest.approx(2), "px/frame")


@pytest.mark.parametrize(("heading_count", "expected"), [(200, "disordered"), (2, "counterflow")])
def test_describe_crowd_low_camera_does_not_turn_disorder_into_counterflow(heading_count, expected):
    rng = np.random.default_rng(0)
    headings = np.exp(2j * np.pi * rng.integers(heading_count, size=(400, 1)) / heading_count)
    ground = make_grid(40, side=20) + 8 * headings * np.arange(10)
    assert describe(make_tracks(ground.real + 0.25j * ground.imag, unit="px")).pattern == expected


def test_describe_crowd_time_lapse_is_not_stationary():
    tracks = make_tracks(make_grid(20) + 3 * np.arange(12), fps=1 / 600, unit="µm")
    assert describe(tracks).pattern == "one_way"


@pytest.mark.parametrize(("people", "frames"), [(3, 25), (50, 1)])
def test_describe_crowd_too_little_data_is_undetermined(people, frames):
    description = cb.describe_crowd(cb.simulate.ideal_crowd("unison", people=people, frames=frames))
    assert description.pattern == "undetermined"
    assert description.reason in description.summary


def test_describe_crowd_unmeasurable_clip_is_undetermined_with_its_reason(tmp_path):
    table = pd.DataFrame(columns=["frame", "id", "x", "y"], dtype=float)
    tracks = cb.Tracks(table, video=tmp_path / "clip.mp4", notes=("No score: it shows noise.",))
    description = cb.describe_crowd(tracks)
    assert (description.pattern, description.reason) == ("undetermined", "it shows noise.")
    assert np.isnan([description.flow_agreement, description.speed, description.density]).all()
    assert description.compute_map().empty
    description.save(tmp_path / "out")


def test_compute_map_shows_each_lane():
    cells = describe(make_lanes(is_separated=True)).compute_map(cell_size=3)
    np.testing.assert_allclose(cells["vx"], 1.3 * np.sign(cells["y"]))
    assert cells["count"].sum() == pytest.approx(60)


def test_measure_regions_counts_each_frame_in_metres():
    tracks = make_tracks(100 * (make_grid(1) + 0.25 * np.arange(40)), unit="cm")
    corners = [(-0.6, -0.5), (1.4, -0.5), (1.4, 3.5), (-0.6, 3.5)]
    area = SimpleNamespace(polygon=SimpleNamespace(exterior=SimpleNamespace(coords=corners)))
    table = describe(tracks).measure_regions({"box": (-0.6, -0.5, 1.4, 3.5), "area": area})
    for _, rows in table.groupby("region"):
        first, last = rows.iloc[0], rows.iloc[-1]
        assert list(first[["frame", "count", "density", "speed"]]) == [0, 8, 1, 1.25]
        assert list(last[["frame", "time", "density"]]) == [39, 7.8, 0]
        assert last[["speed", "collectiveness"]].isna().all()


@pytest.mark.parametrize(
    ("regions", "message"),
    [
        ({"a": (500, 500, 600, 600)}, "outside the tracks"),
        ({"a": (1, 1, 1, 2)}, "has no area"),
        ({"a": None}, "regions"),
        ((0, 0, 1, 1), "must map names"),
    ],
)
def test_measure_regions_invalid_region_raises_input_error(regions, message):
    with pytest.raises(cb.InputError, match=message):
        describe(cb.simulate.ideal_crowd(frames=3)).measure_regions(regions)


def test_description_displays_its_sentence_provenance_and_seconds():
    description = describe(make_lanes(is_separated=True))
    figure = description.plot()
    assert figure.get_supxlabel() == "Simulated data"
    assert "Time (s)" in [ax.get_xlabel() for ax in figure.axes]
    assert description.summary in description._repr_html_()


def test_describe_command_indexes_a_directory_and_continues_after_a_failure(command):
    Path("runs").mkdir()
    for motion in ("crossing", "ring"):
        cb.save_tracks(cb.simulate.ideal_crowd(motion, frames=5), f"runs/{motion}.parquet")
    process = command("describe", "absent.csv", "runs")
    assert process.returncode == 1
    assert process.stdout.startswith("input,pattern,collectiveness,")
    assert list(pd.read_csv(io.StringIO(process.stdout))["pattern"]) == ["crossing", "circulation"]

    assert command("describe", "runs/ring.parquet", "--out", "out").returncode == 0
    paths = [Path("out/ring-persistent", name) for name in DESCRIPTION_FILES]
    assert all(map(Path.exists, paths))
    command("measure", "runs/ring.parquet", "--out", "out", "-p", "k=5")
    assert not any(map(Path.exists, paths))


def test_measure_regions_density_equals_pedpys_classic_density():
    pedpy = pytest.importorskip("pedpy")
    tracks = make_lanes(is_separated=True)
    area = pedpy.MeasurementArea([(0, 0), (4, 0), (4, 3), (0, 3)])
    expected = pedpy.compute_classic_density(traj_data=cb.to_pedpy(tracks), measurement_area=area)
    joined = describe(tracks).measure_regions({"door": area}).merge(expected, on="frame")
    assert len(joined) == 50
    np.testing.assert_allclose(joined["density_x"], joined["density_y"])
