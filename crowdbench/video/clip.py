"""Sequential decoding of a video or of a directory of frames."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.options import validate_value
from crowdbench.io.transforms import compute_frame_range
from crowdbench.video.containers import has_simulated_marker, is_truncated
from crowdbench.video.formats import MAX_FRAME_AREA_PX, MAX_FRAME_SIDE_PX
from crowdbench.video.images import (
    IMAGE_SUFFIXES,
    IntensityRange,
    convert_to_8_bits,
    count_pages,
    estimate_intensity_range,
    iterate_pages,
    list_image_sequences,
)

# Limits on the input, all chosen.
MAX_FRAME_COUNT = 2_000_000
MIN_FRAME_COUNT = 2
MAX_HEADER_FPS = 1000  # a header's frame rate from this value upwards is treated as unknown

# The test for a background image at the start of a directory. All values are empirical.
BACKGROUND_TEST_MIN_IMAGES = 4
BACKGROUND_TEST_MAX_IMAGES = 6
BACKGROUND_TEST_SIZE_PX = (160, 120)
BACKGROUND_DIFFERENCE_RATIO = 2

INTENSITY_SAMPLE_COUNT = 8  # chosen; the frames from which the bit depth is estimated
PIXEL_ASPECT_TOLERANCE = 0.02  # chosen; such pixels change a direction by at most 0.6 degrees
MAX_PIXEL_ASPECT = 4  # chosen; a header's value beyond it or its inverse is ignored
TIMESTAMP_TOLERANCE_S = 0.0006  # Matroska rounds timestamps to milliseconds

FFMPEG_QUIET_LOG_LEVEL = "-8"  # FFmpeg's AV_LOG_QUIET


class Clip:
    """A reader for a video file, a TIFF stack or a sequence of numbered images.

    Parameters
    ----------
    path
        A video that FFmpeg decodes, a multi-page TIFF, or a directory with at least two numbered
        images. Where a directory holds several cameras' frames, one image of the sequence.

    Attributes
    ----------
    path : pathlib.Path
        The video or directory.
    images : list of pathlib.Path
        The frame files of a directory in numeric order. Empty for a video.
    fps : float or None
        The frame rate in the video's header.
    length : int or None
        The frame count. That of a video comes from its header, which may be wrong.
    simulated : bool
        Whether crowdbench rendered the video.
    notes : list of str
        Sentences on the files that were ignored.

    Examples
    --------
    >>> import tempfile
    >>> import crowdbench as cb
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     truth = cb.simulate.render_clip(f"{directory}/a.mp4", frames=3, size=(64, 48))
    ...     clip = cb.video.Clip(truth.video)
    ...     clip.frame_count, clip.frame(1).shape
    (3, (48, 64, 3))
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(validate_value("path", path, str | Path))
        self.image_paths: list[Path] = []
        self.notes: list[str] = []
        self.fps: float | None = None
        self.frame_count: int | None = None
        self.simulated = False
        self._is_stack = (page_count := count_pages(self.path)) > 1
        if self._is_stack:
            self.frame_count = page_count
        elif self.path.is_dir():
            self._scan_directory(self.path)
        elif self.path.suffix.lower() in IMAGE_SUFFIXES and self.path.is_file():
            self._scan_directory(self.path.parent)
        else:
            self._read_header()
        if self.frame_count is not None and self.frame_count > MAX_FRAME_COUNT:
            raise self._make_error(
                f"it has {self.frame_count:,} frames; the limit is {MAX_FRAME_COUNT:,}."
            )

    def frames(self, *, grey: bool = False) -> Iterator[np.ndarray]:
        """Iterate over the frames in order.

        Parameters
        ----------
        grey
            Whether to convert the frames to greyscale.

        Yields
        ------
        numpy.ndarray
            An 8-bit image: ``(height, width, 3)`` in OpenCV's BGR order, or ``(height, width)``.
        """
        images: Iterator[np.ndarray]
        if self.image_paths:
            images = (self._decode_image(path, is_grey=grey) for path in self.image_paths)
        elif self._is_stack:
            images = (self._convert_image(page, is_grey=grey) for page in iterate_pages(self.path))
        else:
            images = self._decode_video(is_grey=grey)
        expected_size = None
        for frame_number, image in enumerate(images, start=1):
            size = f"{image.shape[1]}x{image.shape[0]}"
            expected_size = expected_size or size
            if size != expected_size:
                raise self._make_error(
                    f"frame {frame_number} is {size}, but the previous frames are {expected_size}."
                )
            yield image

    def iterate_time_range(
        self,
        start: float | None,
        end: float | None,
        *,
        fps: float | None = None,
        grey: bool = False,
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Iterate over the frames of a time range.

        Parameters
        ----------
        start, end, fps
            As for `find_frame_range`.
        grey
            Whether to convert the frames to greyscale.

        Returns
        -------
        iterator of tuple of int and numpy.ndarray
            Each frame's number in the clip, starting at 1, and its image as in `frames`.
        """
        numbered_images = enumerate(self.frames(grey=grey), start=1)
        return islice(numbered_images, *self.find_frame_range(start, end, fps=fps))

    def find_frame_range(
        self, start: float | None, end: float | None, *, fps: float | None = None
    ) -> tuple[int, int | None]:
        """Find the frames of a time range by their timestamps, which may be unevenly spaced.

        Parameters
        ----------
        start, end
            Seconds after the first frame, or None for no limit. `end` is exclusive.
        fps
            A constant frame rate that replaces the timestamps, unless it equals the header's.

        Returns
        -------
        tuple
            The index from 0 of the first frame, and the exclusive stop index or None.
        """
        if not (start or end):
            return 0, None
        constant_rate_range = compute_frame_range(start, end, fps or self.fps)
        if not self.fps or fps not in (None, self.fps):
            return constant_rate_range
        times = self._read_timestamps(end or start or 0)
        if not times.any():  # a raw stream has no timestamps
            return constant_rate_range
        limits = np.array([start or 0, end or 0]) - TIMESTAMP_TOLERANCE_S
        start_index, stop_index = np.searchsorted(times, limits).tolist()
        return start_index, stop_index if end else None

    def frame(self, number: int) -> np.ndarray:
        """Decode one frame for plotting.

        Parameters
        ----------
        number
            The frame number, starting at 1. All previous frames are decoded too.

        Returns
        -------
        numpy.ndarray
            An 8-bit image of shape ``(height, width, 3)`` in RGB order.
        """
        number = validate_value("number", number, int)
        if number >= 1:
            for frame_number, image in enumerate(self.frames(), start=1):
                if frame_number == number:
                    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        raise self._make_error(f"it has no frame {number}.")

    def _make_error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def _read_timestamps(self, end: float) -> np.ndarray:
        """Return the seconds of each frame after the first one, at least up to `end`."""
        capture = self._open_capture()
        times: list[float] = []
        while (not times or times[-1] - times[0] < end) and capture.grab():
            times.append(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        return np.maximum.accumulate(np.subtract(times, times[:1]))

    def _scan_directory(self, directory: Path) -> None:
        sequences = list_image_sequences(directory)
        if directory != self.path:
            sequences = [paths for paths in sequences if self.path in paths]
        if len(sequences) > 1 and len(sequences[0]) >= MIN_FRAME_COUNT:
            first_names = format_truncated_list(paths[0].name for paths in sequences)
            raise self._make_error(
                f"it holds {len(sequences)} image sequences, which start at {first_names}. "
                "Pass the path of one of these images to select its sequence."
            )
        self.image_paths = sequences[0] if sequences else []
        if self.image_paths and count_pages(self.image_paths[0]) > 1:
            raise self._make_error("it holds TIFF stacks, each of which is a clip. Pass one.")
        if len(self.image_paths) < MIN_FRAME_COUNT:
            raise self._make_error(
                f"found {len(self.image_paths)} numbered images; the minimum is {MIN_FRAME_COUNT}."
            )
        ignored_count = len(list(directory.iterdir())) - len(self.image_paths)
        if ignored_count:
            self.notes.append(f"Ignored {ignored_count} other files in the directory.")
        if self._has_background_image():
            background_path = self.image_paths.pop(0)
            self.notes.append(f"{background_path.name} is a background, not a frame.")
        self.frame_count = len(self.image_paths)

    def _has_background_image(self) -> bool:
        """Return whether the first image has number 0 and differs strongly from the next ones.

        gKLT stores its background as image 0, but other tools number ordinary frames from 0.
        """
        is_numbered_zero = not self.image_paths[0].stem.strip("0")
        if len(self.image_paths) < BACKGROUND_TEST_MIN_IMAGES or not is_numbered_zero:
            return False
        thumbnails = [
            cv2.resize(self._decode_image(path, is_grey=True), BACKGROUND_TEST_SIZE_PX)
            for path in self.image_paths[:BACKGROUND_TEST_MAX_IMAGES]
        ]
        differences = [cv2.norm(*pair, cv2.NORM_L1) for pair in pairwise(thumbnails)]
        return differences[0] > BACKGROUND_DIFFERENCE_RATIO * max(differences[1:])

    def _decode_image(self, path: Path, *, is_grey: bool) -> np.ndarray:
        return self._convert_image(_read_image(path, is_grey=is_grey), is_grey=is_grey)

    def _convert_image(self, image: np.ndarray, *, is_grey: bool) -> np.ndarray:
        """Return `image` in 8 bits, as grey or BGR."""
        self._check_frame_size(width=image.shape[1], height=image.shape[0])
        if image.dtype != np.uint8:
            image = convert_to_8_bits(image, self._intensity_range)
        if is_grey == (image.ndim == 2):
            return image
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY if is_grey else cv2.COLOR_GRAY2BGR)

    @cached_property
    def _intensity_range(self) -> IntensityRange:
        """One range for the entire clip, so that the conversion to 8 bits adds no flicker."""
        stride = max((self.frame_count or len(self.image_paths)) // INTENSITY_SAMPLE_COUNT, 1)
        if self._is_stack:
            return estimate_intensity_range(islice(iterate_pages(self.path), 0, None, stride))
        sampled_paths = self.image_paths[::stride]
        return estimate_intensity_range(_read_image(path, is_grey=False) for path in sampled_paths)

    def _check_frame_size(self, *, width: float, height: float) -> None:
        if width * height > MAX_FRAME_AREA_PX:
            raise self._make_error(
                f"its frames are {width:.0f}x{height:.0f}; "
                f"the limit is {MAX_FRAME_SIDE_PX}x{MAX_FRAME_SIDE_PX}."
            )

    def _open_capture(self) -> cv2.VideoCapture:
        if not self.path.is_file():
            raise self._make_error("No such file or directory.")
        if not self.path.stat().st_size:
            raise self._make_error("the file is empty.")
        _disable_opencv_logging()
        # The path is absolute, because FFmpeg reads a relative "a:b" as a protocol.
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        is_text = self.path.suffix.lower() == ".txt"  # FFmpeg decodes text as a terminal animation
        if is_text or not capture.isOpened():
            raise self._make_error("read 0 frames: it is not a video, or is truncated or corrupt.")
        return capture

    def _read_header(self) -> None:
        capture = self._open_capture()
        self._check_frame_size(
            width=capture.get(cv2.CAP_PROP_FRAME_WIDTH),
            height=capture.get(cv2.CAP_PROP_FRAME_HEIGHT),
        )
        fps = capture.get(cv2.CAP_PROP_FPS)
        if 0 < fps < MAX_HEADER_FPS:
            self.fps = fps
        frame_count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        if 0 < frame_count <= self.path.stat().st_size:  # a frame takes at least one byte
            self.frame_count = int(frame_count)
        self.simulated = has_simulated_marker(self.path)

    def _decode_video(self, *, is_grey: bool) -> Iterator[np.ndarray]:
        capture = self._open_capture()
        stretch_x, stretch_y = _get_pixel_stretch(capture)
        frame_count = 0
        while True:
            _, image = capture.read()
            if image is None:
                break
            frame_count += 1
            if stretch_x != stretch_y:
                image = cv2.resize(image, None, fx=stretch_x, fy=stretch_y)
            yield cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if is_grey else image
        is_complete = self.frame_count and frame_count >= self.frame_count
        if not is_complete and is_truncated(self.path):
            raise self._make_error(
                f"the file is truncated: read {frame_count} of {self.frame_count or 'its'} frames."
            )
        if frame_count < MIN_FRAME_COUNT:
            raise self._make_error(f"read {frame_count} frames; the minimum is {MIN_FRAME_COUNT}.")


def prefetch_frames[T](images: Iterator[T], count: int = 2) -> Iterator[T]:
    """Yield `images`, while a background thread produces up to `count` of the next ones."""
    executor = ThreadPoolExecutor(max_workers=1)
    try:
        futures = deque(executor.submit(next, images, None) for _ in range(count))
        while (image := futures.popleft().result()) is not None:
            futures.append(executor.submit(next, images, None))
            yield image
    finally:
        executor.shutdown(cancel_futures=True)


def downscale_image(image: np.ndarray, scale: float) -> np.ndarray:
    """Return `image` resized by the factor `scale`, or unchanged if `scale` is at least 1."""
    if scale >= 1:
        return image
    height = max(round(image.shape[0] * scale), 1)
    width = max(round(image.shape[1] * scale), 1)
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:  # halving is fastest
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, (width, height))


def _read_image(path: Path, *, is_grey: bool) -> np.ndarray:
    """Decode the image at `path` at its own bit depth."""
    content = np.fromfile(path, np.uint8)
    _disable_opencv_logging()
    image = None
    if content.size:
        mode = cv2.IMREAD_GRAYSCALE if is_grey else cv2.IMREAD_ANYCOLOR
        image = cv2.imdecode(content, mode | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise InputError(f"{path}: this frame is empty, truncated or not an image.")
    return image


def _get_pixel_stretch(capture: cv2.VideoCapture) -> tuple[float, float]:
    """Return the factors for the width and height of a decoded frame that make pixels square."""
    aspect = capture.get(cv2.CAP_PROP_SAR_NUM) / (capture.get(cv2.CAP_PROP_SAR_DEN) or 1)
    is_valid = 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT
    if not is_valid or abs(aspect - 1) <= PIXEL_ASPECT_TOLERANCE:
        return 1, 1
    is_transposed = capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    return (1, aspect) if is_transposed else (aspect, 1)


def _disable_opencv_logging() -> None:
    """Suppress the decoders' messages on standard error, which the `InputError` replaces."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", FFMPEG_QUIET_LOG_LEVEL)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
