"""Superpixels of an image and of tracks."""

from dataclasses import replace

import numpy as np
import pytest

import crowdbench as cb

IMAGE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@pytest.fixture(scope="module")
def tracks(tmp_path_factory):
    path = tmp_path_factory.mktemp("rendered") / "clip.mp4"
    return cb.simulate.render_clip(path, frames=3, size=(64, 48))


def test_assign_superpixels_full_size_matches_slic(tracks):
    labels = cb.video.assign_superpixels(tracks, patches=20, patch_side=None)
    table = tracks.table.assign(label=labels).query("frame == 2 and x < 63 and y < 47")
    label_image = cb.video.slic(cb.video.Clip(tracks.video).frame(2), patches=20, patch_side=None)
    x, y = table[["x", "y"]].round().to_numpy(int).T
    np.testing.assert_array_equal(table["label"], label_image[y, x])


def test_assign_superpixels_missing_frames_raises_input_error(tracks):
    with pytest.raises(cb.InputError, match="no video"):
        cb.video.assign_superpixels(replace(tracks, video=None))
    delayed_table = tracks.table.assign(frame=tracks.table["frame"] + 1)
    with pytest.raises(cb.InputError, match="frames 1 to 3, but the tracks have a frame 4"):
        cb.video.assign_superpixels(replace(tracks, table=delayed_table))


@pytest.mark.parametrize("name", ["patches", "patch_side"])
@pytest.mark.parametrize("value", [0, -1, 10**30, 0.5, "many"])
def test_superpixel_functions_invalid_option_is_named(tracks, name, value):
    with pytest.raises(cb.InputError, match=f"{name}="):
        cb.video.slic(IMAGE, **{name: value})
    with pytest.raises(cb.InputError, match=f"{name}="):
        cb.video.assign_superpixels(tracks, **{name: value})


@pytest.mark.parametrize(
    "options", [{"patches": 1}, {"patches": 10**7}, {"patches": 1, "patch_side": 1}], ids=str
)
def test_slic_extreme_valid_option_labels_every_pixel(options):
    assert cb.video.slic(IMAGE, **options).shape == IMAGE.shape[:2]


@pytest.mark.parametrize(
    "image",
    [IMAGE[..., 0], IMAGE[:0], IMAGE.astype(np.int64), IMAGE * np.nan, "a.png"],
    ids=["grey", "empty", "int64", "NaN", "path"],
)
def test_slic_invalid_image_raises_input_error(image):
    with pytest.raises(cb.InputError, match="image"):
        cb.video.slic(image)
