"""The rasterisation of textured capsules, which are line segments with a radius."""

import numpy as np

from crowdbench.core.compilation import compile_kernel

TEXTURE_SIDE_TEXELS = 64  # chosen


@compile_kernel()
def rasterize_capsules(
    image: np.ndarray, capsules: np.ndarray, materials: np.ndarray, texture: np.ndarray
) -> None:
    """Draw `capsules` on `image` in order, with antialiasing and sub-pixel positions.

    A row of `capsules` is ``x0, y0, x1, y1, radius, texel size``, in pixels. A row of `materials`
    is ``blue, green, red, contrast, texture offset``, where the offset is a flat index into the
    square, periodic `texture`.
    """
    for index in range(len(capsules)):
        x0, y0, x1, y1, radius, texel_size = capsules[index]
        contrast = materials[index, 3]
        offset_v, offset_u = divmod(materials[index, 4], TEXTURE_SIDE_TEXELS)
        dx = x1 - x0
        dy = y1 - y0
        margin = radius + 1
        left = max(int(min(x0, x1) - margin), 0)
        right = min(int(max(x0, x1) + margin) + 1, image.shape[1])
        top = max(int(min(y0, y1) - margin), 0)
        bottom = min(int(max(y0, y1) + margin) + 1, image.shape[0])
        for y in range(top, bottom):
            for x in range(left, right):
                projection = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)
                axis_fraction = min(max(projection, 0.0), 1.0)  # of the segment's nearest point
                radial_x = x - x0 - axis_fraction * dx
                radial_y = y - y0 - axis_fraction * dy
                distance = np.sqrt(radial_x * radial_x + radial_y * radial_y)
                coverage = min(radius + 0.5 - distance, 1.0)
                if coverage <= 0:
                    continue
                # Adding one period keeps the texture coordinates positive.
                u = TEXTURE_SIDE_TEXELS + offset_u + radial_x / texel_size
                v = TEXTURE_SIDE_TEXELS + offset_v + (y - y0) / texel_size
                shade = contrast * _interpolate_texture(texture, u, v)
                for channel in range(3):
                    colour = min(max(materials[index, channel] + shade, 0.0), 255.0)
                    blend = coverage * colour + (1 - coverage) * image[y, x, channel]
                    image[y, x, channel] = blend + 0.5  # the conversion to 8 bits truncates


@compile_kernel(inline="always")
def _interpolate_texture(texture: np.ndarray, u: float, v: float) -> float:
    """Interpolate the periodic `texture` bilinearly at column `u` and row `v`."""
    row = int(v) % TEXTURE_SIDE_TEXELS
    column = int(u) % TEXTURE_SIDE_TEXELS
    next_row = (row + 1) % TEXTURE_SIDE_TEXELS
    next_column = (column + 1) % TEXTURE_SIDE_TEXELS
    weight_u = u - int(u)
    weight_v = v - int(v)
    upper = (1 - weight_u) * texture[row, column] + weight_u * texture[row, next_column]
    lower = (1 - weight_u) * texture[next_row, column] + weight_u * texture[next_row, next_column]
    return (1 - weight_v) * upper + weight_v * lower
