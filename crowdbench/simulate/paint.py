"""The appearance of a rendered clip: the background, and the people's bodies and clothing.

All constants in this module are chosen for a plausible image.
"""

import cv2
import numpy as np

from crowdbench.simulate._rasterize import TEXTURE_SIDE_TEXELS, rasterize_capsules

# A body is six capsules, drawn in this order: two legs, an arm, the torso, an arm, the head.
# Lengths are fractions of the body's height, and vertical positions are measured from the ground.
PART_TOPS = np.array([0.50, 0.50, 0.78, 0.74, 0.78, 0.94])
PART_BOTTOMS = np.array([0.04, 0.04, 0.47, 0.54, 0.47, 0.91])
PART_RADII = np.array([0.05, 0.05, 0.035, 0.11, 0.035, 0.065])
PART_LATERAL_OFFSETS = np.array([-0.05, 0.05, -0.13, 0.0, 0.13, 0.0])
PART_SWING_AMPLITUDES = np.array([0.18, -0.18, -0.1, 0.0, 0.1, 0.0])
PART_MATERIAL_INDICES = [0, 0, 1, 1, 1, 2]
PROFILE_WIDTH_RATIO = 0.4  # a body's width from the side, relative to that from the front
TEXEL_HEIGHT_RATIO = 0.07  # a texel's size relative to the body's height
MIN_TEXEL_SIZE_PX = 1.5

# The materials are trousers, shirt and hair.
MATERIAL_MIN_BRIGHTNESS_GREY = [20, 30, 20]
MATERIAL_MAX_BRIGHTNESS_GREY = [130, 230, 110]
MATERIAL_TINT_STD_GREY = [[12], [40], [8]]
MATERIAL_CONTRAST_RANGE_GREY = (8, 40)

GROUND_NOISE_OCTAVES = [(4, 12), (24, 5), (120, 4)]  # grid side in cells, amplitude in grey levels
GROUND_BRIGHTNESS_RANGE_GREY = (100, 170)
GROUND_TINT_STD_GREY = 8
PAVING_LINE_COUNT_RANGE = (8, 20)
PAVING_LINE_BRIGHTNESS_RATIO = 0.8
PAVING_TOP_SCALE = 0.6  # the lines converge towards the top of the image
PAVING_BOTTOM_SCALE = 1.2
CLUTTER_COUNT_RANGE = (10, 30)
CLUTTER_SIDE_RANGE = (0.01, 0.1)  # as fractions of the image height
CLUTTER_ANGLE_RANGE_DEG = (0, 90)
CLUTTER_BRIGHTNESS_RANGE_GREY = (40, 220)
CLUTTER_TINT_STD_GREY = 20


def render_background(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Return a BGR image of `size` (width, height) of textured paving with static clutter."""
    shading = sum(
        amplitude * cv2.resize(rng.normal(size=(side, side)), size, interpolation=cv2.INTER_CUBIC)
        for side, amplitude in GROUND_NOISE_OCTAVES
    )
    colour = rng.uniform(*GROUND_BRIGHTNESS_RANGE_GREY) + rng.normal(0, GROUND_TINT_STD_GREY, 3)
    image = np.clip(np.atleast_3d(shading) + colour, 0, 255).astype(np.uint8)
    _draw_paving_lines(image, PAVING_LINE_BRIGHTNESS_RATIO * colour, rng)
    _draw_clutter(image, rng)
    return image


def sample_texture(rng: np.random.Generator) -> np.ndarray:
    """Return the white-noise texture that all clothing shares."""
    return rng.normal(size=(TEXTURE_SIDE_TEXELS, TEXTURE_SIDE_TEXELS))


def sample_clothing(person_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return ``blue, green, red, contrast, texture offset`` by person and body part."""
    shape = (person_count, len(MATERIAL_TINT_STD_GREY))
    brightness = rng.uniform(MATERIAL_MIN_BRIGHTNESS_GREY, MATERIAL_MAX_BRIGHTNESS_GREY, shape)
    colours = brightness[..., None] + rng.normal(0, MATERIAL_TINT_STD_GREY, (*shape, 3))
    contrasts = rng.uniform(*MATERIAL_CONTRAST_RANGE_GREY, (*shape, 1))
    part_materials = np.concatenate([colours, contrasts], axis=2)[:, PART_MATERIAL_INDICES]
    texture_offsets = rng.uniform(0, TEXTURE_SIDE_TEXELS**2, (*part_materials.shape[:2], 1))
    return np.concatenate([part_materials, texture_offsets], axis=2)


def draw_people(
    image: np.ndarray,
    *,
    foot_pixels: np.ndarray,
    heights_px: np.ndarray,
    directions: np.ndarray,
    gait_phases: np.ndarray,
    clothing: np.ndarray,
    texture: np.ndarray,
) -> None:
    """Draw people on `image` in order, so that later ones occlude earlier ones.

    `foot_pixels` and the walking `directions` are complex numbers x + iy in the image.
    `gait_phases` are in radians. `clothing` and `texture` come from `sample_clothing` and
    `sample_texture`.
    """
    feet = foot_pixels[:, None]
    heights = heights_px[:, None]
    frontal_fraction = np.sqrt(1 - np.minimum(directions[:, None].real ** 2, 1))
    width_ratio = PROFILE_WIDTH_RATIO + (1 - PROFILE_WIDTH_RATIO) * frontal_fraction
    lateral_offsets = PART_LATERAL_OFFSETS * width_ratio
    swing = PART_SWING_AMPLITUDES * np.sin(gait_phases[:, None]) * directions[:, None]
    tops = feet + heights * (lateral_offsets - 1j * PART_TOPS)
    bottoms = feet + heights * (lateral_offsets - 1j * PART_BOTTOMS + swing)
    radii = PART_RADII * heights
    texel_sizes = np.maximum(TEXEL_HEIGHT_RATIO * heights, MIN_TEXEL_SIZE_PX)
    columns = np.broadcast_arrays(
        tops.real, tops.imag, bottoms.real, bottoms.imag, radii, texel_sizes
    )
    capsules = np.stack(columns, axis=2).reshape(-1, len(columns))
    materials = clothing.reshape(-1, clothing.shape[2])
    rasterize_capsules(image, capsules, materials, texture)


def _draw_paving_lines(image: np.ndarray, colour: np.ndarray, rng: np.random.Generator) -> None:
    height, width = image.shape[:2]
    line_count = rng.integers(*PAVING_LINE_COUNT_RANGE)
    for offset in np.linspace(-width, width, line_count):
        top = (round(width / 2 + PAVING_TOP_SCALE * offset), 0)
        bottom = (round(width / 2 + PAVING_BOTTOM_SCALE * offset), height)
        cv2.line(image, top, bottom, colour.tolist(), 1, cv2.LINE_AA)


def _draw_clutter(image: np.ndarray, rng: np.random.Generator) -> None:
    height, width = image.shape[:2]
    for _ in range(rng.integers(*CLUTTER_COUNT_RANGE)):
        centre = rng.random(2) * (width, height)
        sides = rng.uniform(*CLUTTER_SIDE_RANGE, 2) * height
        angle_deg = rng.uniform(*CLUTTER_ANGLE_RANGE_DEG)
        vertices = cv2.boxPoints((centre.tolist(), sides.tolist(), angle_deg)).astype(np.int32)
        brightness = rng.uniform(*CLUTTER_BRIGHTNESS_RANGE_GREY)
        colour = brightness + rng.normal(0, CLUTTER_TINT_STD_GREY, 3)
        cv2.fillConvexPoly(image, vertices, colour.tolist(), cv2.LINE_AA)
