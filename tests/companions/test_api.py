"""`track_groups` and its command, from the tracks to the table."""

from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import crowdbench as cb
from crowdbench import evaluate
from tests.companions.helpers import make_street, make_tracks

for_each_method = pytest.mark.parametrize("method", ["learnt", "proximity"])


@for_each_method
@pytest.mark.parametrize("fps", [1, 2.5, 29.97])
def test_track_groups_among_other_people_detects_couple(method, fps):
    groups = cb.track_groups(make_street(fps), method=method)
    assert list(groups) == ["id", "group", "status"]
    assert groups["status"].tolist() == ["grouped"] * 2 + ["alone"] * 4
    assert dict(groups[["id", "group"]].to_numpy()) == {"ann": 0, "bob": 0} | dict.fromkeys(
        groups["id"][2:], -1
    )


def test_track_groups_with_stationary_neighbours_returns_alone():
    tracks = make_tracks(a=lambda t: 0 * t, b=lambda t: 0 * t + 0.9)
    assert list(cb.track_groups(tracks)["group"]) == [-1, -1]


@for_each_method
def test_track_groups_without_common_time_returns_alone(method):
    single = make_tracks(a=lambda t: t)
    later_table = single.table.assign(id="b", frame=single.table["frame"] + 10**9)
    disjoint = replace(single, table=pd.concat([single.table, later_table]))
    assert list(cb.track_groups(single, method=method)["group"]) == [-1]
    assert list(cb.track_groups(disjoint, method=method)["group"]) == [-1, -1]


def test_track_groups_is_invariant_to_units_axes_order_and_other_columns():
    tracks = cb.simulate.plaza(60, flow=1)
    rows = tracks.table.sample(frac=1, random_state=0)
    rows = rows.assign(x=100 * rows["y"] + 5e7, y=100 * rows["x"], frame=10 * rows["frame"] + 3)
    transformed = cb.Tracks(rows.assign(group=0, vx=9, vy=9), fps=25, unit="cm")
    assert_frame_equal(cb.track_groups(transformed), cb.track_groups(tracks))


def test_track_groups_on_simulated_crowds_has_high_f1():
    crowds = [cb.simulate.plaza(seed=seed, fps=10, noise=0.1) for seed in range(5)]
    scores = [evaluate.pairwise_f1(tracks.table, cb.track_groups(tracks)) for tracks in crowds]
    assert np.mean(scores) > 0.85


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"unit": None}, "unit is unknown"),
        ({"unit": "px"}, "homography"),
        ({"fps": None}, "frame rate"),
        ({"fps": 25}, "median speed of 12 m/s"),
        ({"fps": 0.04}, "interval of 25 s"),
        ({"fps": 1000}, "tracks that last"),
    ],
)
def test_track_groups_with_missing_or_implausible_scale_raises_input_error(fields, message):
    with pytest.raises(cb.InputError, match=message):
        cb.track_groups(replace(make_street(), **fields))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "learned"}, "Did you mean 'learnt'"),
        ({"treshold": 0.5}, "Did you mean 'threshold'"),
        ({"threshold": 2}, "threshold=2"),
        ({"weights": {"neer": 1}}, "Did you mean 'near'"),
        ({"weights": {"near": np.nan}}, "weights="),
        ({"weights": {"near": 1e308}}, "weights="),
        ({"weights": "none"}, "weights='none'"),
        ({"rescale": 5}, "rescale=5"),
        ({"method": "proximity", "distance": 0}, "distance=0"),
        ({"method": "proximity", "distance": 1e308}, "distance=1e"),
        ({"method": "proximity", "velocity": -1}, "velocity=-1"),
        ({"method": "proximity", "share": "none"}, "share='none'"),
    ],
)
def test_track_groups_with_invalid_option_raises_input_error(options, message):
    with pytest.raises(cb.InputError, match=message):
        cb.track_groups(make_street(), **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("options", "expected_grouped_count"),
    [
        ({"threshold": 1}, 0),
        ({"weights": {"constant": -1e100}}, 0),
        ({"method": "proximity", "distance": 1e-320}, 0),
        ({"method": "proximity", "distance": 1e6, "velocity": 1e308, "share": 0}, 6),
    ],
)
def test_track_groups_with_extreme_option_groups_all_or_none(options, expected_grouped_count):
    labels = cb.track_groups(make_street(), **options)["group"]
    assert (labels >= 0).sum() == expected_grouped_count


def test_track_groups_with_generator_method_returns_its_groups():
    def generate_groups(tracks):
        yield frozenset({"bob", "parallel"})
        yield {"ann"}

    groups = cb.track_groups(make_street(), method=generate_groups)
    assert list(groups.query("group >= 0")["id"]) == ["bob", "parallel"]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (None, "got NoneType"),
        ("", "got str"),
        ({"ann": 0}, "got dict"),
        (pd.DataFrame({"id": ["ann"], "group": [0]}), "got DataFrame"),
        (np.array(0), "got ndarray"),
        ([0, 0, 1], "item of type int"),
        ({"ann", "bob"}, "item of type str"),
        ([{"ann", 7}], "not in the tracks: 7"),
    ],
)
def test_track_groups_with_invalid_method_result_raises_input_error(output, message):
    with pytest.raises(cb.InputError, match=f"iterable of sets of ids.*{message}"):
        cb.track_groups(make_street(), method=lambda tracks: output)


@for_each_method
@pytest.mark.parametrize("fault", ["feature points", "metres as centimetres"])
def test_track_groups_with_overlapping_tracks_raises_input_error(method, fault):
    tracks = cb.simulate.plaza(30)
    table = tracks.table
    if fault == "feature points":
        copies = [table.assign(id=4 * table["id"] + k, x=table["x"] + k / 8) for k in range(4)]
        tracks = replace(tracks, table=pd.concat(copies))
    else:
        tracks = replace(tracks, unit="cm")
    with pytest.raises(cb.InputError, match=r"one track per person.*Check the unit"):
        cb.track_groups(tracks, method=method)


def test_track_groups_with_output_of_tracker_raises_input_error(dataset):
    tracks = cb.track_video(dataset("grand-central"), fps=25, end=0.4)
    with pytest.raises(cb.InputError, match="feature points of track_video"):
        cb.track_groups(replace(tracks, unit="m", video=None))


def test_track_groups_in_dense_stream_returns_undetermined():
    rng = np.random.default_rng(0)
    paths = {
        f"p{index}": lambda t, start=0.5 * index, y=y: np.where(
            abs(t - start - 6) < 6, 1.2 * (t - start) + 1j * y, np.nan
        )
        for index, y in enumerate(rng.uniform(0, 1.5, 120))
    }
    statuses = cb.track_groups(make_tracks(seconds=75, **paths))["status"]
    assert "grouped" not in set(statuses)
    assert statuses.eq("undetermined").mean() > 0.8


@pytest.mark.parametrize("run", ["one-way/uo-145-240-240", "counterflow-bo/bo-360-090-090"])
def test_track_groups_in_real_corridor_groups_nobody(dataset, run):
    dataset("juelich-regimes")
    assert cb.track_groups(cb.datasets.load_juelich_run(run))["group"].eq(-1).all()


def test_command_passes_time_and_image_options_to_the_reader(command):
    rows = make_street().table[["frame", "id", "x", "y"]]
    expected = cb.track_groups(cb.Tracks(rows, fps=2.5, unit="m"))["group"].tolist()
    seconds = rows["frame"] / 2.5
    dates = pd.Timestamp("2024-02-01") + pd.to_timedelta(seconds, "s")
    time_format = "%d/%m/%Y %H:%M:%S.%f"
    positions = rows[["id", "x", "y"]]
    fractions = rows.assign(x=rows["x"] / 1000 + 0.5, y=rows["y"] / 1000 + 0.5)
    np.savetxt("H.txt", np.eye(3))
    image_options = "--image-size 1000 1000 --first-frame 1 --fps 2.5 --homography H.txt"
    for table, options in [
        (positions.assign(time=seconds / 60), ["--unit", "m", "--time-unit", "min"]),
        (
            positions.assign(time=dates.dt.strftime(time_format)),
            ["--unit", "m", "--time-format", time_format],
        ),
        (fractions, image_options.split()),
    ]:
        table.to_csv("a.csv", index=False)
        process = command("track-groups", "a.csv", *options)
        assert process.returncode == 0, process.stderr
        assert pd.read_csv(StringIO(process.stdout))["group"].tolist() == expected


def test_command_with_pixels_requires_homography(tmp_path, cli):
    rows = make_street().table.replace({"id": {"ann": "=ann"}})
    rows.assign(**50 * rows[["x", "y"]]).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "H.txt").write_text("0.02 0 0\n0 0.02 0\n0 0 1")

    process = cli("track-groups", "a.csv", "--fps", 2.5, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (1, "")
    assert "homography" in process.stderr

    process = cli("track-groups", "a.csv", "--fps", 2.5, "--homography", "H.txt", cwd=tmp_path)
    groups = pd.read_csv(StringIO(process.stdout))
    assert list(groups.query("group == 0")["id"]) == ["'=ann", "bob"]
