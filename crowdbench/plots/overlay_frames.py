"""Rendering of the overlay's frames with OpenCV. Colours are in blue-green-red order."""

from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import cv2
import matplotlib as mpl
import numpy as np
import pandas as pd

from crowdbench.core.labels import ALONE
from crowdbench.core.tracks import Tracks, get_pixel_positions
from crowdbench.plots.protocols import CollectivenessLike
from crowdbench.plots.style import GROUP_COLOURS, SCORE_COLOUR_MAP, get_provenance
from crowdbench.plots.text import escape_characters
from crowdbench.plots.tracks import compute_image_directions, has_image_coordinates
from crowdbench.video.clip import Clip, downscale_image

# All chosen for legibility.
MAX_SIDE_PX = 720
MARGIN_PX = 20
BACKGROUND_GREY = 110  # of 255
BACKGROUND_GAIN = 0.8
FLOW_RADIUS_PX = 11
FLOW_OPACITY = 0.45
DIRECTION_LENGTH_PX = 9
DOT_DIAMETER_PX = 4
DENSE_POINT_COUNT = 100  # in a frame; with fewer, the three sizes above are magnified
MAX_MAGNIFICATION = 2.5
SUBPIXEL_BITS = 4  # of OpenCV's fixed-point coordinates
SCORE_LEVEL_COUNT = 16

# The legend's layout, also chosen. Offsets are from its top left corner.
LEGEND_HEIGHT_PX = 44
LEGEND_MIN_WIDTH_PX = 360
LEGEND_PADDING_PX = 6
CAPTION_BASELINE_PX = 17
COLOUR_BAR_BASELINE_PX = 37
COLOUR_BAR_ROWS = slice(26, 38)
COLOUR_BAR_LEFT_PX = 130
COLOUR_BAR_LEVEL_WIDTH_PX = 6
FONT_SCALE = 0.45

WHITE = (255, 255, 255)
BGR_CHANNELS = [2, 1, 0]  # of an RGBA colour
SCORE_LEVELS = np.linspace(0, 1, SCORE_LEVEL_COUNT)
SCORE_COLOURS = mpl.colormaps[SCORE_COLOUR_MAP](SCORE_LEVELS, bytes=True)[:, BGR_CHANNELS]
FLOW_COLOURS = 255 * mpl.colors.to_rgba_array(GROUP_COLOURS)[:, BGR_CHANNELS]


class Backgrounds(NamedTuple):
    """Each frame's number and image. A position's pixel is ``(position - origin) * scale``."""

    frames: Iterator[tuple[int, np.ndarray]]
    origin: np.ndarray
    scale: np.ndarray


def render_frames(result: CollectivenessLike, frame_numbers: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the overlay of `result` from the first to the last of the sorted `frame_numbers`."""
    tracks = result.tracks
    if tracks.video is None:
        backgrounds = _create_plain_backgrounds(tracks, frame_numbers)
    else:
        backgrounds = _read_video_backgrounds(tracks.video, frame_numbers)
    points = result.points
    positions = (get_pixel_positions(points) - backgrounds.origin) * backgrounds.scale
    scaled_scores = points["collectiveness"].to_numpy() * SCORE_LEVEL_COUNT
    score_levels = scaled_scores.clip(0, SCORE_LEVEL_COUNT - 1).astype(int)
    flow_labels = _extract_flow_labels(points)
    has_flows = flow_labels.max(initial=ALONE) >= 0
    rows_by_frame = points.groupby("frame").indices
    mean_point_count = max(len(points), 1) / max(len(rows_by_frame), 1)
    magnification = np.clip(np.sqrt(DENSE_POINT_COUNT / mean_point_count), 1, MAX_MAGNIFICATION)
    score_by_frame = result.frames.set_index("frame")["collectiveness"]
    method_name = escape_characters(result.method, str.isascii)  # OpenCV has no fallback fonts
    provenance = get_provenance(tracks.simulated)

    for frame_number, background in backgrounds.frames:
        image = cv2.convertScaleAbs(background, alpha=BACKGROUND_GAIN)
        if frame_number in rows_by_frame:
            rows = rows_by_frame[frame_number]
            directions = compute_image_directions(points.iloc[rows]) * np.sign(backgrounds.scale)
            image = _tint_flows(image, positions[rows], flow_labels[rows], magnification)
            _draw_points(image, positions[rows], directions, score_levels[rows], magnification)
        score = f"{score_by_frame[frame_number]:.2f}" if frame_number in score_by_frame else "-"
        caption = f"frame {frame_number}   {method_name} {score}   {provenance} data"
        yield _append_legend(image, caption, has_flows)


def _read_video_backgrounds(video: Path, frame_numbers: np.ndarray) -> Backgrounds:
    clip = Clip(video)
    scale = min(MAX_SIDE_PX / max(clip.frame(1).shape), 1)
    first_index = max(frame_numbers[0] - 1, 0)
    numbered_images = islice(enumerate(clip.frames(), start=1), first_index, frame_numbers[-1])
    frames = ((number, downscale_image(image, scale)) for number, image in numbered_images)
    return Backgrounds(frames, origin=np.zeros(2), scale=np.full(2, scale))


def _create_plain_backgrounds(tracks: Tracks, frame_numbers: np.ndarray) -> Backgrounds:
    positions = get_pixel_positions(tracks.table)
    lower_corner = positions.min(axis=0)
    upper_corner = positions.max(axis=0)
    extent = upper_corner - lower_corner
    pixels_per_unit = (MAX_SIDE_PX - 2 * MARGIN_PX) / (extent.max() or 1)
    width, height = (extent * pixels_per_unit).astype(int) + 2 * MARGIN_PX
    y_sign = 1 if has_image_coordinates(tracks) else -1
    scale = pixels_per_unit * np.array([1, y_sign])
    origin = np.where(scale > 0, lower_corner, upper_corner) - MARGIN_PX / scale
    image = np.full((height, width, 3), BACKGROUND_GREY, np.uint8)
    return Backgrounds(zip(frame_numbers, repeat(image)), origin, scale)


def _extract_flow_labels(points: pd.DataFrame) -> np.ndarray:
    """Return the column ``group`` as integers, with -1 where it is missing or not a number."""
    if "group" not in points:
        return np.full(len(points), ALONE)
    return pd.to_numeric(points["group"], errors="coerce").fillna(ALONE).to_numpy(int)


def _tint_flows(
    image: np.ndarray, positions: np.ndarray, flow_labels: np.ndarray, magnification: float
) -> np.ndarray:
    """Blend a disc in its flow's colour into `image` at each point that is in a flow."""
    is_in_flow = flow_labels >= 0
    if not is_in_flow.any():
        return image
    centres = positions[is_in_flow].astype(int)
    colours = FLOW_COLOURS[flow_labels[is_in_flow] % len(FLOW_COLOURS)]
    tinted_image = image.copy()
    for centre, colour in zip(centres.tolist(), colours.tolist(), strict=True):
        cv2.circle(tinted_image, centre, round(magnification * FLOW_RADIUS_PX), colour, cv2.FILLED)
    return cv2.addWeighted(image, 1 - FLOW_OPACITY, tinted_image, FLOW_OPACITY, 0)


def _draw_points(
    image: np.ndarray,
    positions: np.ndarray,
    directions: np.ndarray,
    score_levels: np.ndarray,
    magnification: float,
) -> None:
    """Draw each point in place, as a dot in its score's colour and a line in its direction."""
    line_ends = positions + magnification * DIRECTION_LENGTH_PX * directions
    dot_diameter = round(magnification * DOT_DIAMETER_PX)
    lines = np.stack([positions, line_ends], axis=1)
    fixed_point_lines = (2**SUBPIXEL_BITS * lines).astype(np.int32, order="C")
    cv2.polylines(image, list(fixed_point_lines), False, WHITE, thickness=1, shift=SUBPIXEL_BITS)
    for level in np.unique(score_levels):
        # A dot is a thick line of length 0, so that one call draws all dots of a colour.
        dots = fixed_point_lines[score_levels == level, :1].repeat(2, axis=1)
        colour = SCORE_COLOURS[level].tolist()
        cv2.polylines(image, list(dots), False, colour, dot_diameter, shift=SUBPIXEL_BITS)


def _append_legend(image: np.ndarray, caption: str, has_flows: bool) -> np.ndarray:
    """Return `image` with a legend below it, padded to the even size that the codec requires."""
    height, width = image.shape[:2]
    bottom_padding = LEGEND_HEIGHT_PX + height % 2
    right_padding = max(LEGEND_MIN_WIDTH_PX - width, width % 2)
    padded_image = cv2.copyMakeBorder(
        image, 0, bottom_padding, 0, right_padding, cv2.BORDER_CONSTANT
    )
    legend = padded_image[height:]
    colour_bar = SCORE_COLOURS.repeat(COLOUR_BAR_LEVEL_WIDTH_PX, axis=0)
    colour_bar_right = COLOUR_BAR_LEFT_PX + len(colour_bar)
    legend[COLOUR_BAR_ROWS, COLOUR_BAR_LEFT_PX:colour_bar_right] = colour_bar
    upper_label = "1   tints: flows" if has_flows else "1"
    _draw_text(legend, caption, LEGEND_PADDING_PX, CAPTION_BASELINE_PX)
    _draw_text(legend, "collectiveness  0", LEGEND_PADDING_PX, COLOUR_BAR_BASELINE_PX)
    _draw_text(legend, upper_label, colour_bar_right + LEGEND_PADDING_PX, COLOUR_BAR_BASELINE_PX)
    return padded_image


def _draw_text(image: np.ndarray, text: str, x: int, y: int) -> None:
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, FONT_SCALE, WHITE, 1, cv2.LINE_AA)
