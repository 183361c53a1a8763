"""Decoding of videos and of directories of frames."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import crowdbench as cb
from crowdbench.video.inputs import expand_input_path
from tests.clips import render_sprites, write_frames, write_video

IMAGES = render_sprites(30, spread=0.7)[0]
BLANK = np.zeros_like(IMAGES[0])
CLIP_VARIANTS = {
    "every frame duplicated": lambda: [image for image in IMAGES for _ in range(2)],
    "every fourth frame duplicated": lambda: [IMAGES[int(0.8 * index)] for index in range(37)],
    "blank frames": lambda: [BLANK, BLANK, *IMAGES[:15], BLANK + 255, *IMAGES[15:], BLANK],
    "odd size": lambda: [image[:237, :311] for image in IMAGES],
    "colour": lambda: [np.dstack([image // 2, image, image]) for image in IMAGES],
    "4K": lambda: [cv2.resize(image, (3840, 2880)) for image in IMAGES[:24]],
}


def compute_order_score(path):
    return cb.collectiveness(path, method="order").score


@pytest.fixture(scope="module")
def reference_clip(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("reference"), IMAGES, "{:03}.png")


def test_track_video_mixed_directory_reads_only_frames_in_numeric_order(reference_clip, tmp_path):
    write_frames(tmp_path, IMAGES, "{}.PNG")
    cv2.imwrite(str(tmp_path / "cover.png"), IMAGES[0].T)
    cv2.imwrite(str(tmp_path / "figure 1.jpg"), IMAGES[0].T)
    (tmp_path / "._1.PNG").write_text("macOS metadata")
    tracks = cb.track_video(tmp_path)
    assert tracks.table.equals(cb.track_video(reference_clip).table)
    assert "Ignored 3 other files in the directory." in tracks.notes


@pytest.mark.parametrize("variant", CLIP_VARIANTS)
def test_collectiveness_clip_variant_matches_reference(reference_clip, tmp_path, variant):
    directory = write_frames(tmp_path, CLIP_VARIANTS[variant](), "{}.bmp")
    expected_score = compute_order_score(reference_clip)
    assert compute_order_score(directory) == pytest.approx(expected_score, abs=0.08)


def test_track_video_variable_frame_rate_reads_every_frame(reference_clip, tmp_path):
    timestamps = np.cumsum(np.random.default_rng(0).choice([2, 4, 12], len(IMAGES)))
    path = write_video(tmp_path / "phone.mp4", IMAGES, timestamps=timestamps)
    assert cb.track_video(path).table["frame"].unique().tolist() == list(range(1, 31))
    assert compute_order_score(path) == pytest.approx(compute_order_score(reference_clip), abs=0.05)


@pytest.mark.parametrize("header_frame_count", [5, 900])
def test_track_video_wrong_header_frame_count_reads_every_frame(tmp_path, header_frame_count):
    path = write_video(tmp_path / "clip.avi", IMAGES)
    content = bytearray(path.read_bytes())
    for chunk_id, offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", content, content.index(chunk_id) + offset, header_frame_count)
    path.write_bytes(content)
    assert cb.track_video(path).table["frame"].max() == len(IMAGES)


def test_track_video_rotation_metadata_rotates_frames(tmp_path):
    path = write_video(tmp_path / "portrait.mp4", IMAGES)
    content = bytearray(path.read_bytes())
    quarter_turn_matrix = (0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)  # in fixed point
    struct.pack_into(">9i", content, content.index(b"tkhd") + 44, *quarter_turn_matrix)
    path.write_bytes(content)
    tracks = cb.track_video(path)
    assert "Tracked 30 frames of 240x320." in tracks.notes
    assert tracks.steps["vy"].median() > 0.4  # the rotation maps +x to +y


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.avi", {}), ("a.mkv", {})],
)
def test_track_video_truncated_file_reports_frames_read(tmp_path, name, options):
    path = write_video(tmp_path / name, IMAGES, **options)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(cb.InputError, match=rf"{name}.*read \d+"):
        cb.track_video(path)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"words\n" * 99, "not a video")]
)
def test_track_video_missing_or_invalid_file_reports_cause(tmp_path, content, cause):
    path = tmp_path / "clip.mp4"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(cb.InputError, match=f"clip.mp4.*{cause}"):
        cb.track_video(path)


def test_track_video_invalid_frame_names_the_frame(tmp_path):
    write_frames(tmp_path, [*IMAGES[:4], IMAGES[4].T])
    with pytest.raises(cb.InputError, match="frame 5 is 240x320"):
        cb.track_video(tmp_path)
    (tmp_path / "3.png").write_bytes(b"\x89PNG")
    with pytest.raises(cb.InputError, match=r"3\.png: this frame"):
        cb.track_video(tmp_path)


def test_track_video_oversized_frames_reports_limit(tmp_path):
    write_frames(tmp_path, [np.zeros((8200, 8200), np.uint8)] * 2)
    with pytest.raises(cb.InputError, match="the limit is 8192x8192"):
        cb.track_video(tmp_path)


@pytest.mark.parametrize(
    "images",
    [[BLANK] * 5, [IMAGES[0]] * 5, [image[:3, :5] for image in IMAGES]],
    ids=["blank", "static", "tiny"],
)
def test_collectiveness_no_detectable_motion_returns_nan(tmp_path, images):
    result = cb.collectiveness(write_frames(tmp_path, images))
    assert np.isnan(result.score)
    assert "nothing moves" in result.reason


@pytest.mark.parametrize("number", [0, -1, 31, 10**30, 1.5, "first", None])
def test_frame_invalid_number_reports_value(reference_clip, number):
    with pytest.raises(cb.InputError, match=f"(no frame |number='?){number}"):
        cb.video.Clip(reference_clip).frame(number)


def test_clip_invalid_path_type_reports_value():
    with pytest.raises(cb.InputError, match="path=None"):
        cb.video.Clip(None)


def assert_frames_equal(path, expected_images, tolerance=0):
    images = list(cb.video.Clip(path).frames(grey=True))
    np.testing.assert_allclose(np.array(images, int), expected_images, atol=tolerance)
    assert cb.video.Clip(path).frame(2).shape == (*expected_images[0].shape, 3)


@pytest.mark.parametrize(
    ("dtype", "scale"), [("uint8", 1), ("uint16", 4), ("uint16", 16), ("float32", 1 / 255)]
)
def test_clip_any_bit_depth_returns_the_8_bit_frames(tmp_path, dtype, scale):
    images = [image.astype(dtype) * scale for image in IMAGES[:5]]
    cv2.imwritemulti(str(tmp_path / "stack.tif"), images)
    assert_frames_equal(tmp_path / "stack.tif", IMAGES[:5])
    assert_frames_equal(write_frames(tmp_path, images, "{}.tif"), IMAGES[:5])


@pytest.mark.parametrize(
    "templates",
    [("cam1_{}.bmp", "cam2_{}.bmp"), ("{}_1.bmp", "{}_2.bmp"), ("left{}.bmp", "right{}.bmp")],
)
def test_clip_two_cameras_in_one_directory_are_two_clips(tmp_path, templates):
    write_frames(tmp_path, IMAGES[:12], templates[0])
    write_frames(tmp_path, IMAGES[12:24], templates[1])
    with pytest.raises(cb.InputError, match="2 image sequences"):
        cb.video.Clip(tmp_path)
    first_path, second_path = expand_input_path(tmp_path)
    assert_frames_equal(first_path, IMAGES[:12])
    assert_frames_equal(second_path, IMAGES[12:24])


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_iterate_time_range_variable_frame_rate_follows_timestamps(tmp_path, name):
    timestamps = np.r_[0:20, 20:100:8]
    clip = cb.video.Clip(write_video(tmp_path / name, IMAGES, timestamps=timestamps))
    with av.open(clip.path) as container:
        split_time = [frame.time for frame in container.decode(video=0)][20]
    assert [number for number, _ in clip.iterate_time_range(split_time, None)] == [*range(21, 31)]
    assert [number for number, _ in clip.iterate_time_range(None, split_time)] == [*range(1, 21)]
    assert clip.find_frame_range(1, 2, fps=7) == (7, 14)


def test_clip_non_square_pixels_are_stretched(tmp_path):
    with av.open(tmp_path / "wide.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=25, width=160, height=240, bit_rate=10**7)
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        for image in IMAGES[:3]:
            frame = av.VideoFrame.from_ndarray(cv2.resize(image, (160, 240)), format="gray")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    image = next(cb.video.Clip(tmp_path / "wide.mp4").frames(grey=True))
    assert np.corrcoef(image.ravel(), IMAGES[0].ravel())[0, 1] > 0.9
