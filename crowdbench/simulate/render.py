"""Synthetic crowd videos with ground-truth tracks."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from crowdbench.core.errors import InputError
from crowdbench.core.options import Share, validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.io.output import OutputDirectory
from crowdbench.simulate.camera import TYPICAL_BODY_HEIGHT_M, PinholeCamera
from crowdbench.simulate.crowds import CrowdState, Motion, simulate_crowd
from crowdbench.simulate.paint import (
    draw_people,
    render_background,
    sample_clothing,
    sample_texture,
)
from crowdbench.video.clip import MAX_FRAME_COUNT
from crowdbench.video.containers import SIMULATED_MARKER

# All values are chosen.
STRIDE_LENGTH_M = 1.4  # two steps
BODY_HEIGHT_RATIO_RANGE = (0.75, 1.15)  # relative to `TYPICAL_BODY_HEIGHT_M`
VERTICAL_OSCILLATION_RATIO = 0.008  # the amplitude at each step, relative to the body's height
MAX_PEOPLE = 100_000
MAX_SPEED_M_PER_S = 1000

OUTPUT_SUFFIXES = (".mp4", ".avi", ".mov")
COLUMN_NAMES = ["frame", "id", "x", "y", "height", "stream"]

ImageSide = Annotated[int, Field(ge=32, le=4096, multiple_of=2)]


@validate_arguments
def render_clip(
    path: str | Path,
    *,
    motion: Motion = "counterflow",
    seed: NonNegativeInt = 0,
    frames: Annotated[int, Field(gt=0, le=MAX_FRAME_COUNT)] = 100,
    size: tuple[ImageSide, ImageSide] = (480, 360),
    fps: Annotated[float, Field(ge=1, le=240)] = 25.0,
    people: Annotated[int, Field(gt=0, le=MAX_PEOPLE)] = 100,
    strays: Share = 0.0,
    speed: Annotated[float, Field(gt=0, le=MAX_SPEED_M_PER_S)] = 1.4,
    direction: Annotated[float, Field(allow_inf_nan=False)] = 20.0,
    height: Annotated[float, Field(ge=0.01, le=1)] = 0.13,
    perspective: Annotated[float, Field(ge=0, le=0.5)] = 0.25,
    noise: Annotated[float, Field(ge=0, le=255)] = 2.0,
) -> Tracks:
    """Render a video of a walking crowd, and return its ground-truth tracks.

    People differ in height, clothing and speed. They swing their limbs, avoid collisions and
    occlude one another. The camera is fixed, and the video is compressed as MPEG-4.

    Parameters
    ----------
    path
        The ``.mp4``, ``.avi`` or ``.mov`` file to write. An existing file is replaced only if
        crowdbench wrote it.
    motion
        One stream (``"lanes"``, ``"bend"``, ``"u-turn"``, ``"ring"``), two streams
        (``"crossing"``, ``"counterflow"``) or none (``"random"``). ``"congested"`` is a corridor
        with a jam, and in ``"stationary"`` people barely move.
    seed
        The seed of the random number generator.
    frames
        The number of frames.
    size
        The width and height in pixels, both even. At a constant aspect ratio, they do not affect
        the motion.
    fps
        The frame rate.
    people
        The number of people visible in the first frame.
    strays
        The fraction of people who ignore the flow and walk in random directions.
    speed
        The median walking speed, in metres per second.
    direction
        The anticlockwise rotation of the flow, in degrees.
    height
        A typical person's height at the image centre, as a fraction of the image height.
    perspective
        The fraction by which people are larger at the bottom edge, and smaller at the top edge.
    noise
        The standard deviation of the sensor noise, in grey levels.

    Returns
    -------
    Tracks
        The centre of each body that is inside the image, even if occluded, with its ``height`` in
        pixels and its ``stream`` (-1 for a stray). The first image is frame 1.

    Examples
    --------
    >>> import tempfile
    >>> import crowdbench as cb
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     truth = cb.simulate.render_clip(f"{directory}/a.mp4", frames=3, size=(64, 48))
    >>> list(truth.table)
    ['frame', 'id', 'x', 'y', 'height', 'stream']
    """
    path = Path(path)
    motion_rng, appearance_rng, sensor_rng = np.random.default_rng(seed).spawn(3)
    camera = PinholeCamera(
        size,
        pixels_per_metre=height * size[1] / TYPICAL_BODY_HEIGHT_M,
        perspective=perspective,
        rotation=np.exp(1j * np.radians(direction)),
    )
    states = simulate_crowd(
        motion,
        camera,
        motion_rng,
        visible_count=people,
        stray_fraction=strays,
        speed_m_per_s=speed,
        time_step_s=1 / fps,
    )
    row_blocks = []
    with open_video_writer(path, "mp4v", size, fps, simulated=True) as writer:
        first_state = next(states)
        renderer = _CrowdRenderer(camera, len(first_state.ids), fps, appearance_rng)
        sensor_noise = _generate_sensor_noise(size, noise, sensor_rng)
        for frame_number, state in enumerate(islice(chain([first_state], states), frames), start=1):
            image, centres, heights_px = renderer.render_frame(state)
            writer.write(cv2.add(image, next(sensor_noise), dtype=cv2.CV_8U))
            frame_numbers = np.full(len(state.ids), frame_number)
            rows = np.column_stack(
                [frame_numbers, state.ids, centres.real, centres.imag, heights_px, state.streams]
            )
            row_blocks.append(rows[camera.is_in_image(centres)])
    table = pd.DataFrame(np.vstack(row_blocks), columns=COLUMN_NAMES)
    return Tracks(table.astype({"stream": int}), fps=fps, unit="px", video=path, simulated=True)


@contextmanager
def open_video_writer(
    path: Path, codec: str, size: tuple[int, int], fps: float, *, simulated: bool
) -> Iterator[cv2.VideoWriter]:
    """Yield a writer whose video replaces `path` atomically if the block raises no exception.

    `codec` is a FourCC, and `size` is the width and height. If `simulated` is true, the file is
    marked as a simulation.
    """
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise InputError(f"{path}: the file name must end in {', '.join(OUTPUT_SUFFIXES)}.")
    with OutputDirectory(path.parent).replace_file(path.name) as temporary_path:
        writer = cv2.VideoWriter(str(temporary_path), cv2.VideoWriter.fourcc(*codec), fps, size)
        if not writer.isOpened():
            raise InputError(f"{path} cannot be written.")
        try:
            yield writer
        finally:
            writer.release()
        if simulated:
            with temporary_path.open("ab") as file:
                file.write(SIMULATED_MARKER)


class _CrowdRenderer:
    """The appearance of a scene and of its people, whose gait advances with each frame."""

    def __init__(
        self, camera: PinholeCamera, person_count: int, fps: float, rng: np.random.Generator
    ) -> None:
        self._camera = camera
        self._fps = fps
        self._background = render_background(camera.size, rng)
        self._texture = sample_texture(rng)
        self._clothing = sample_clothing(person_count, rng)
        height_ratios = rng.uniform(*BODY_HEIGHT_RATIO_RANGE, person_count)
        self._heights_m = TYPICAL_BODY_HEIGHT_M * height_ratios
        self._gait_phases = rng.uniform(0, 2 * np.pi, person_count)

    def render_frame(self, state: CrowdState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the BGR image of `state`, and each body's centre and height in pixels."""
        self._gait_phases += 2 * np.pi * abs(state.velocities) / (STRIDE_LENGTH_M * self._fps)
        ground_pixels, scales = self._camera.project_positions(state.positions)
        heights_px = self._heights_m * scales
        oscillation = VERTICAL_OSCILLATION_RATIO * heights_px * np.cos(2 * self._gait_phases)
        foot_pixels = ground_pixels + 1j * oscillation
        centres = foot_pixels - 0.5j * heights_px

        indices = np.flatnonzero(self._camera.is_in_image(centres, margin_px=heights_px))
        indices = indices[self._camera.sort_far_to_near(state.positions[indices])]
        image = self._background.copy()
        draw_people(
            image,
            foot_pixels=foot_pixels[indices],
            heights_px=heights_px[indices],
            directions=self._camera.project_directions(np.sign(state.velocities[indices])),
            gait_phases=self._gait_phases[indices],
            clothing=self._clothing[indices],
            texture=self._texture,
        )
        return image, centres, heights_px


def _generate_sensor_noise(
    size: tuple[int, int], std_grey: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield Gaussian noise images. For speed, each is a random slice of one buffer."""
    width, height = size
    value_count = height * width * 3
    buffer = rng.normal(0, std_grey, 2 * value_count).round().astype(np.int16)
    while True:
        offset = rng.integers(value_count)
        yield buffer[offset : offset + value_count].reshape(height, width, 3)
