"""The default score of real footage under camera work, and footage that has no score."""

from itertools import islice

import cv2
import numpy as np
import pytest

import crowdbench as cb
from tests.clips import render_sprites, write_frames

FRAME_COUNT = 50


def transform_images(images, *, zoom=1.0, roll_deg=0.0, pan_px=0.0):
    """Crop `images` by a fifth, and zoom, roll and pan by the given amounts per frame."""
    height, width = images[0].shape
    results = []
    for index, image in enumerate(images, start=-len(images) // 2):
        matrix = cv2.getRotationMatrix2D(
            (width / 2, height / 2), roll_deg * index, 1.25 * zoom**index
        )
        matrix[0, 2] += pan_px * index
        results.append(cv2.warpAffine(image, matrix, (width, height), flags=cv2.INTER_CUBIC))
    return results


def add_ticker(images):
    text_image = np.full((36, 1000), 30, np.uint8)
    cv2.putText(text_image, "Trains are delayed, markets rally " * 3, (0, 25), 0, 0.7, 255, 2)
    width = images[0].shape[1]
    return [
        np.vstack([image[:-36], text_image[:, 3 * index : 3 * index + width]])
        for index, image in enumerate(transform_images(images))
    ]


def change_light(images, gains, noise=0):
    rng = np.random.default_rng(0)
    return [
        (gain * image + rng.normal(0, noise, image.shape)).clip(0, 255).astype(np.uint8)
        for image, gain in zip(transform_images(images), np.resize(gains, len(images)), strict=True)
    ]


DEGRADATIONS = {
    "zoom": lambda images: transform_images(images, zoom=1.004),
    "roll": lambda images: transform_images(images, roll_deg=0.15),
    "pan between bars": lambda images: [
        np.pad(image, [(0, 0), (240, 240)]) for image in transform_images(images, pan_px=1)
    ],
    "ticker": add_ticker,
    "flicker": lambda images: change_light(images, [1, 1.12, 0.88]),
    "dim": lambda images: change_light(images, [0.3], noise=5),
    "double size": lambda images: [cv2.pyrUp(image) for image in transform_images(images)],
}


def measure_images(directory, images, fps=25):
    return cb.collectiveness(cb.track_video(write_frames(directory, images, "{}.pgm"), fps=fps))


@pytest.fixture(scope="module")
def read_real_images(dataset):
    def read_images(name, frame_count=FRAME_COUNT):
        clip = cb.video.Clip(dataset("ucf-crowds", name) / name)
        return list(islice(clip.frames(grey=True), frame_count))

    return read_images


@pytest.fixture(scope="module")
def concourse(read_real_images, tmp_path_factory):
    """The images of a station concourse, and their score in the cropped view."""
    images = read_real_images("637-147_l.mov")
    return images, measure_images(tmp_path_factory.mktemp("fixed"), transform_images(images)).score


@pytest.mark.parametrize("name", DEGRADATIONS)
def test_degradation_hardly_changes_the_score(concourse, tmp_path, name):
    images, expected = concourse
    assert measure_images(tmp_path, DEGRADATIONS[name](images)).score == pytest.approx(
        expected, abs=0.1
    )


def test_zoomed_photograph_has_no_score(concourse, tmp_path):
    photographs = concourse[0][:1] * FRAME_COUNT
    assert np.isnan(measure_images(tmp_path, transform_images(photographs, zoom=1.004)).score)


def test_low_frame_rate_keeps_the_score_or_gives_the_reason(read_real_images, tmp_path):
    images = read_real_images("688-10_l.mov", 100)
    assert measure_images(tmp_path / "8", images[:60:3], fps=25 / 3).score > 0.85
    assert "frame rate is too low" in measure_images(tmp_path / "2", images[::12], fps=2).reason


def test_time_lapse_has_no_score(read_real_images, tmp_path):
    assert "time-lapse" in measure_images(tmp_path, read_real_images("621-3_l.mov")).reason


def test_three_walkers_have_no_score(tmp_path):
    result = measure_images(tmp_path, render_sprites(people=3, spread=0)[0])
    assert "separate objects move" in result.reason


def test_crowd_that_barely_moves_scores_below_two_opposed_streams(
    dataset, read_real_images, tmp_path
):
    crowd_score = measure_images(tmp_path, read_real_images("965-126_l.mov", 100)).score
    assert crowd_score < cb.collectiveness(dataset("traffic-crossing")).score


def test_circling_fish_score_high(dataset):
    assert cb.collectiveness(dataset("ucf-crowds", "2181*") / "2181-2_70.mov").score > 0.7


def test_camera_note_does_not_claim_removal_without_a_background(read_real_images, tmp_path):
    notes = " ".join(measure_images(tmp_path, read_real_images("688-10_l.mov", 12)).notes)
    assert "assumed to be fixed" in notes
    assert "removed" not in notes
