"""The loaders and the degraded clips of the benchmark."""

import cv2
import numpy as np
import pytest

import crowdbench as cb
from crowdbench.datasets.rated.degradations import DEGRADATIONS
from crowdbench.io.transforms import compute_frame_range

FRAME_COUNT = 25


@pytest.fixture(scope="module")
def still_clip(tmp_path_factory):
    """A directory of identical textured frames, so that any change is the degradation's."""
    directory = tmp_path_factory.mktemp("still")
    texture = np.random.default_rng(0).integers(60, 200, (30, 40), np.uint8)
    image = cv2.resize(texture, (240, 180), interpolation=cv2.INTER_CUBIC)
    for number in range(1, FRAME_COUNT + 1):
        cv2.imwrite(directory / f"{number}.png", image)
    return directory


def open_degraded_clip(path, degradation, **options):
    options = {"frames": FRAME_COUNT} | options
    return cb.video.Clip(cb.datasets.create_degraded_clip(path, degradation, **options))


def read_degraded_frames(path, degradation, **options):
    return np.array(list(open_degraded_clip(path, degradation, **options).frames(grey=True)))


def compute_median_speed(tracks):
    steps = tracks.steps
    return np.hypot(steps["vx"], steps["vy"]).median() * tracks.fps


@pytest.mark.parametrize(
    ("degradation", "expected_scale", "expected_degrees"),
    [("zoom", 1.004**10, 0), ("zoomed photo", 1.004**10, 0), ("roll", 1, 1.5)],
)
def test_create_degraded_clip_camera_motion_has_documented_rate(
    still_clip, degradation, expected_scale, expected_degrees
):
    frames = read_degraded_frames(still_clip, degradation)
    _, matrix = cv2.findTransformECC(frames[0], frames[10], np.eye(2, 3, dtype=np.float32))
    assert np.hypot(*matrix[0, :2]) == pytest.approx(expected_scale, abs=0.002)
    assert np.degrees(np.arctan2(*matrix[0, 1::-1])) == pytest.approx(expected_degrees, abs=0.1)


@pytest.mark.parametrize("degradation", ["zoom", "roll", "pan", "ticker"])
def test_create_degraded_clip_reference_is_the_fixed_middle_view(still_clip, degradation):
    degraded = read_degraded_frames(still_clip, degradation).astype(float)
    reference = read_degraded_frames(still_clip, degradation, reference=True)
    differences = np.abs(degraded - reference[-1]).mean(axis=(1, 2))
    assert differences.argmin() == FRAME_COUNT // 2
    assert np.abs(reference[0].astype(float) - reference[-1]).mean() < differences[0] / 2


def test_create_degraded_clip_lighting_bars_and_rate_match_documented_values(still_clip):
    brightness = read_degraded_frames(still_clip, "flicker", reference=True).mean()
    gains = read_degraded_frames(still_clip, "flicker").mean(axis=(1, 2)) / brightness
    assert gains.max() == pytest.approx(1.12, abs=0.01)
    dim_frames = read_degraded_frames(still_clip, "dim")
    assert dim_frames.mean() / brightness == pytest.approx(0.3, abs=0.02)
    assert dim_frames.std(axis=0).mean() > 3
    assert read_degraded_frames(still_clip, "pan")[:, :, np.r_[:24, -24:0]].max() < 5
    clip = open_degraded_clip(still_clip, "2 fps")
    assert (clip.frame_count, clip.fps) == (3, pytest.approx(25 / 12, abs=0.01))


@pytest.mark.parametrize(
    ("degradation", "frame_count", "message"),
    [("zom", 25, "Did you mean 'zoom'"), ("zoom", 26, "has only 25"), ("pan", 1, "frames=1")],
)
def test_create_degraded_clip_invalid_option_raises(still_clip, degradation, frame_count, message):
    with pytest.raises(cb.InputError, match=message):
        open_degraded_clip(still_clip, degradation, frames=frame_count)


def test_list_degraded_clips_pairs_each_degradation_with_one_reference():
    table = cb.datasets.list_degraded_clips(["lanes"], frames=13, rendered=True)
    assert list(table["dataset"].unique()) == list(DEGRADATIONS)
    assert (table.groupby("pair")["is_reference"].sum() == 1).all()
    assert (table.groupby("pair")["data"].nunique() == 2).all()
    assert list(table["input"][~table["is_measurable"]]) == ["lanes, zoomed photo"]


def test_list_annotated_windows_video_and_tracks_have_the_same_frames(dataset):
    dataset("person-tracks")
    table = cb.datasets.list_annotated_windows(["pets-s2l1", "students003"])
    first_frames = []
    for _, pair in table.groupby("pair"):
        start_index, stop_index = compute_frame_range(**pair["read"].iloc[0])
        frames = pair["data"].iloc[1].table["frame"].unique()
        assert list(frames) == list(range(start_index + 1, stop_index + 1))
        first_frames.append(frames[0])
    assert first_frames == [1, 26, 51, 11, 31, 51]


@pytest.mark.parametrize("name", ["pets-s2l1", "pets-s2l2", "students003"])
def test_load_annotated_clip_velocities_match_the_tracked_features(dataset, name):
    dataset("person-tracks")
    truth = cb.datasets.load_annotated_clip(name)
    features = cb.track_video(truth.video, fps=truth.fps, start=80 / truth.fps).steps.dropna()
    pairs = truth.steps.dropna().merge(features, on="frame", suffixes=("", "_feature"))
    distances = np.hypot(pairs["x"] - pairs["x_feature"], pairs["y"] - pairs["y_feature"])
    matches = pairs[distances < 10]
    assert len(matches) > 50
    assert matches["vx"].corr(matches["vx_feature"]) > 0.6


def test_list_labelled_clips_has_ratings_and_frame_ranges(dataset):
    for name in ["collective-motion", "collective-motion-ratings", "ucf-crowds"]:
        dataset(name)
    for name in ["traffic-crossing", "grand-central", "festival-walk"]:
        dataset(name)
    clips = cb.datasets.list_labelled_clips().set_index("input")
    assert list(clips["rating"][clips["labelled_by"] == "people"]) == [0, 19, 19, 10, 2]
    assert list(clips.index[clips["is_likely_match"]]) == ["china1", "mecahole1"]
    assert compute_frame_range(**clips["read"]["runningstraight2"]) == (100, 144)
    assert compute_frame_range(**clips["read"]["9019-13_l"]) == (0, 100)
    assert {path.name for path in clips["data"]} >= set(cb.datasets.manifest("ucf-crowds").files)


def test_list_regime_runs_middle_thirds_have_walking_speeds(dataset):
    dataset("juelich-regimes")
    runs = cb.datasets.list_regime_runs().set_index("input")
    assert len(runs) == 13
    frames = cb.datasets.load_juelich_run("one-way/uo-050-180-180").table["frame"]
    tracks = runs["data"]["one-way/uo-050-180-180"]
    shares = (tracks.table["frame"].agg(["min", "max"]) - frames.min()) / np.ptp(frames)
    assert list(shares) == pytest.approx([1 / 3, 2 / 3], abs=0.01)
    assert 120 < compute_median_speed(tracks) < 160  # free walking, in cm/s
    assert 0.8 < compute_median_speed(runs["data"]["single-file/croma_female_08_1"]) < 1.5


def test_gveii_group_members_walk_within_arms_reach(dataset):
    dataset("gveii")
    tracks = cb.datasets.gveii()
    assert (tracks.table["id"].nunique(), tracks.fps, tracks.unit) == (630, 8, "m")
    groups = tracks.table.query("group >= 0").groupby(["frame", "group"])[["x", "y"]]
    assert 0.2 < np.hypot(*groups.std().median()) < 1
