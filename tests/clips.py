"""Small synthetic clips with known motion."""

from fractions import Fraction

import av
import cv2
import numpy as np

IMAGE_SIZE_PX = (320, 240)
BACKGROUND_MARGIN_PX = 200  # outside the image on each side, for panning
GRID_COLUMN_COUNT = 4  # sprites start on a grid
GRID_ORIGIN_PX = 25
GRID_SPACING_PX = 70
SPRITE_SPEED_RANGE_PX = (0.5, 0.9)  # per frame
SPRITE_PADDING_PX = 3  # exceeds the reach of cubic interpolation
FPS = 25
TIME_BASE_HZ = 100
BIT_RATE_PER_PIXEL = 40  # bits per second


def _sample_texture(rng, height, width):
    noise = cv2.GaussianBlur(rng.normal(size=(height, width)), (0, 0), 2)
    return (128 + 45 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def _translate_image(image, offset):
    return cv2.warpAffine(image, np.c_[np.eye(2), offset], IMAGE_SIZE_PX, flags=cv2.INTER_CUBIC)


def _draw_sprite(image, texture, position):
    coverage = _translate_image(np.ones(texture.shape), position).clip(0, 1)
    padded_texture = np.pad(texture, SPRITE_PADDING_PX, "edge")
    sprite = _translate_image(padded_texture, position - SPRITE_PADDING_PX)
    return (coverage * sprite + (1 - coverage) * image).astype(np.uint8)


def render_sprites(frames=30, *, spread=0.3, pan=(0, 0), people=12, side=32, seed=0):
    """Render `people` textured squares of `side` pixels that translate over a textured background.

    `spread` is the standard deviation of their headings in radians, and `pan` is the background's
    motion in pixels per frame. Returns the grey images, and the squares' initial top-left corners
    and velocities.
    """
    rng = np.random.default_rng(seed)
    width, height = IMAGE_SIZE_PX
    margins = 2 * BACKGROUND_MARGIN_PX
    background = _sample_texture(rng, height + margins, width + margins)
    rows, columns = np.divmod(np.arange(people), GRID_COLUMN_COUNT)
    start_positions = GRID_ORIGIN_PX + GRID_SPACING_PX * np.c_[columns, rows]
    headings = rng.normal(0, spread, people)
    speeds = rng.uniform(*SPRITE_SPEED_RANGE_PX, people)
    velocities = np.c_[speeds * np.cos(headings), speeds * np.sin(headings)]
    textures = [_sample_texture(rng, side, side) for _ in range(people)]
    images = []
    for frame_index in range(frames):
        camera_offset = frame_index * np.array(pan, float)
        image = _translate_image(background, camera_offset - BACKGROUND_MARGIN_PX)
        positions = start_positions + frame_index * velocities + camera_offset
        for texture, position in zip(textures, positions, strict=True):
            image = _draw_sprite(image, texture, position)
        images.append(image)
    return images, start_positions, velocities


def write_frames(directory, images, name="{}.png"):
    """Write `images` to `directory` and return it. `name` is formatted with the frame number."""
    directory.mkdir(parents=True, exist_ok=True)
    for frame_number, image in enumerate(images, start=1):
        cv2.imwrite(str(directory / name.format(frame_number)), image)
    return directory


def write_video(path, images, *, timestamps=None, codec="mpeg4", **options):
    """Encode the grey `images` to `path` and return it.

    `timestamps` are timestamps in units of ``1 / TIME_BASE_HZ`` seconds. `options` go to the muxer.
    """
    if timestamps is None:
        timestamps = np.arange(len(images)) * TIME_BASE_HZ // FPS
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, FPS, bit_rate=BIT_RATE_PER_PIXEL * images[0].size)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, TIME_BASE_HZ)
        for image, timestamp in zip(images, timestamps, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "gray")
            frame.pts = int(timestamp)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
