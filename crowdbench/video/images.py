"""Still images as frames: the sequences in a directory, TIFF stacks, and conversion to 8 bits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from natsort import natsorted

from crowdbench.core.errors import InputError

STACK_SUFFIXES = {".tif", ".tiff"}
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".webp", *STACK_SUFFIXES}
CAMERA_NUMBER_PATTERN = re.compile(r"(?<![a-z])(?:c|cam|camera|view|ch|channel)[ _-]?(\d+)")

# All are chosen.
MIN_SEQUENCE_FRACTION = 0.5  # of the longest sequence; a shorter one is not a clip
MAX_CAMERA_COUNT = 8  # where only the numbers in the file names distinguish cameras
MIN_SHARED_FRAME_COUNT = 10  # the frame numbers that such cameras must have in common
MAX_NORMALIZED_VALUE = 1.5  # a float image below it has the range 0 to 1
MIN_CONTRAST_LEVELS = 64  # of 256; a narrower range of values is stretched


class IntensityRange(NamedTuple):
    """The values of an image of more than 8 bits that become 0 and 255."""

    black: float
    white: float


def list_image_sequences(directory: Path) -> list[list[Path]]:
    """Return the image sequences in `directory`, one per camera and each in numeric order.

    The file names of a sequence differ only in their digits. Much shorter sequences are omitted.
    """
    image_paths = filter(_is_numbered_image, directory.iterdir())
    paths_by_template = defaultdict(list)
    for path in natsorted(image_paths, key=lambda path: path.name.lower()):
        paths_by_template[re.sub(r"\d+", "0", path.name.lower())].append(path)
    sequences = [part for paths in paths_by_template.values() for part in _split_by_camera(paths)]
    max_length = max(map(len, sequences), default=0)
    min_length = max(MIN_SEQUENCE_FRACTION * max_length, min(max_length, 2))
    return [paths for paths in sequences if len(paths) >= min_length]


def count_pages(path: Path) -> int:
    """Return the page count of the TIFF file at `path`, or 0 if it is not a valid one."""
    if path.suffix.lower() not in STACK_SUFFIXES:
        return 0
    try:
        with _open_stack(path) as stack:
            return stack.n_frames
    except InputError:
        return 0


def iterate_pages(path: Path) -> Iterator[np.ndarray]:
    """Yield the pages of the TIFF stack at `path`: grey at their own bit depth, or BGR."""
    import cv2  # slow to import
    from PIL import ImageSequence

    with _open_stack(path) as stack:
        for page in ImageSequence.Iterator(stack):
            if page.mode.startswith(("L", "I", "F")) and len(page.getbands()) == 1:
                image = np.asarray(page)
                yield image.astype(image.dtype.newbyteorder("="))
            else:
                yield cv2.cvtColor(np.asarray(page.convert("RGB")), cv2.COLOR_RGB2BGR)


def estimate_intensity_range(images: Iterable[np.ndarray]) -> IntensityRange:
    """Return the range of the smallest bit depth that holds `images`, ignoring hot pixels.

    Cameras store 10 to 14 bits in 16-bit files, which do not record the true depth.
    """
    import cv2  # slow to import

    filtered_images = (cv2.medianBlur(_convert_to_finite(image), 3) for image in images)
    extremes = np.array([(image.min(), image.max()) for image in filtered_images], float)
    minimum = extremes.min()
    maximum = extremes.max()
    white = 1.0
    if maximum > MAX_NORMALIZED_VALUE:
        bit_depth = max(int(maximum).bit_length(), 8)
        white = 255 * 2.0 ** (bit_depth - 8)
    has_low_contrast = 0 < (maximum - minimum) / white * 255 < MIN_CONTRAST_LEVELS
    if minimum < min(0, maximum) or has_low_contrast:
        return IntensityRange(minimum, maximum)
    return IntensityRange(0, white)


def convert_to_8_bits(image: np.ndarray, intensity_range: IntensityRange) -> np.ndarray:
    """Map `intensity_range` of `image` linearly to the values 0 to 255."""
    black, white = intensity_range
    levels = (_convert_to_finite(image).clip(black, white) - black) * (255 / (white - black))
    return levels.round().astype(np.uint8)


def _convert_to_finite(image: np.ndarray) -> np.ndarray:
    return np.nan_to_num(image.astype(np.float32), posinf=0, neginf=0)


@contextmanager
def _open_stack(path: Path) -> Iterator[Any]:
    from PIL import Image  # slow to import

    try:
        with Image.open(path, formats=["TIFF"]) as stack:
            yield stack
    except Exception as error:  # Pillow raises many exception types
        raise InputError(f"{path}: the TIFF stack is truncated or corrupt ({error}).") from None


def _split_by_camera(paths: list[Path]) -> list[list[Path]]:
    """Split `paths`, which share a name template, by the number that identifies a camera."""
    numbers = np.array([re.findall(r"\d+", path.stem) for path in paths])
    varying_fields = [field for field in numbers.T if len(set(field)) > 1]
    if len(varying_fields) < 2:
        return [paths]
    cameras: Iterable = [tuple(CAMERA_NUMBER_PATTERN.findall(p.stem.lower())) for p in paths]
    if len(set(cameras)) == 1 and len(varying_fields) == 2:
        camera_field, frame_field = sorted(varying_fields, key=lambda field: len(set(field)))
        camera_count = len(set(camera_field))
        _, repeat_counts = np.unique(frame_field, return_counts=True)
        shared_count = np.count_nonzero(repeat_counts == camera_count)
        if camera_count <= MAX_CAMERA_COUNT and shared_count >= MIN_SHARED_FRAME_COUNT:
            cameras = camera_field
    paths_by_camera = defaultdict(list)
    for camera, path in zip(cameras, paths, strict=True):
        paths_by_camera[camera].append(path)
    return list(paths_by_camera.values())


def _is_numbered_image(path: Path) -> bool:
    is_hidden = path.name.startswith(".")
    has_digit = re.search(r"\d", path.stem) is not None
    return has_digit and not is_hidden and path.suffix.lower() in IMAGE_SUFFIXES
