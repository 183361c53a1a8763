"""Alignment of tracks with their video: its first frame, and the size of its images."""

from pathlib import Path
from typing import NamedTuple

from crowdbench.core.errors import InputError
from crowdbench.core.tracks import METRES_PER_UNIT, Tracks, get_pixel_positions
from crowdbench.io.archives import list_entries
from crowdbench.io.tracks.parsed import ParsedTracks

# Chosen. People can be partly outside the image, and metres span under 1/20 of its pixels.
MIN_INSIDE_SHARE = 0.5
MAX_NON_PIXEL_EXTENT = 0.05


class VideoProperties(NamedTuple):
    """The size of a video's frames in square pixels, and its frame rate, each or None."""

    size: tuple[float, float] | None = None
    fps: float | None = None


def read_video_properties(video: str | Path) -> VideoProperties:
    """Return the properties of a video, or of the last image in a directory of frames."""
    import cv2  # slow to import

    path = Path(video).absolute()
    if path.is_dir():
        images = (cv2.imread(str(entry)) for entry in reversed(list_entries(path)))
        image = next((image for image in images if image is not None), None)
        return VideoProperties(None if image is None else (image.shape[1], image.shape[0]))
    if not path.is_file() or not (capture := cv2.VideoCapture(str(path))).isOpened():
        return VideoProperties()
    pixel_aspect = capture.get(cv2.CAP_PROP_SAR_NUM) / (capture.get(cv2.CAP_PROP_SAR_DEN) or 1)
    width = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * (pixel_aspect if pixel_aspect > 0 else 1)
    size = (width, capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return VideoProperties(size, capture.get(cv2.CAP_PROP_FPS) or None)


def check_video_matches(tracks: Tracks, video: str | Path) -> None:
    """Raise `InputError` if the positions of `tracks` cannot be pixels of `video`."""
    remedy = "Omit video, or specify the video of these tracks."
    if not Path(video).exists():
        raise InputError(f"the video {video} does not exist. {remedy}")
    if tracks.unit in METRES_PER_UNIT and "pixel_x" not in tracks.table:
        raise InputError(f"the positions are in {tracks.unit}, not in pixels of {video}. {remedy}")
    size = read_video_properties(video).size
    if size is None or tracks.table.empty:
        return
    fractions = get_pixel_positions(tracks.table) / size
    image = f"the {size[0]:.0f}x{size[1]:.0f} image of {video}"
    inside_share = ((fractions >= 0) & (fractions <= 1)).all(axis=1).mean()
    if inside_share < MIN_INSIDE_SHARE:
        raise InputError(f"{1 - inside_share:.0%} of the positions are outside {image}. {remedy}")
    if tracks.unit is None and fractions.max() < MAX_NON_PIXEL_EXTENT:
        raise InputError(
            f"all positions are in a corner of {image}. Omit video, or specify the unit px."
        )


def scale_to_pixels(parsed: ParsedTracks, image_size: tuple[float, float] | None) -> ParsedTracks:
    """Multiply positions that are fractions of the image by `image_size`."""
    if image_size is None:
        raise InputError(
            "the positions are fractions of the image, whose aspect ratio affects directions. "
            "Specify the video with --video or video=, or its size with --image-size 1600 900 or "
            "image_size=(1600, 900)."
        )
    width, height = image_size
    table = parsed.table.assign(x=parsed.table["x"] * width, y=parsed.table["y"] * height)
    return parsed._replace(table=table, unit="px")


def align_first_frame(parsed: ParsedTracks, first_frame: int | None) -> ParsedTracks:
    """Renumber the frames so that `first_frame` becomes 1, the number of a video's first image.

    By default it is the format's, or else 0 if the table has a frame 0.
    """
    frames = parsed.table["frame"]
    if frames.dtype.kind not in "iuf":
        return parsed  # `Tracks` reports the invalid value
    if first_frame is None:
        first_frame = 0 if frames.min() == 0 or parsed.first_frame == 0 else 1
    if first_frame == 1:
        return parsed
    parsed = parsed._replace(table=parsed.table.assign(frame=frames + (1 - first_frame)))
    return parsed.add_note(
        f"Frame {first_frame} of the file is now frame 1, the video's first image (first_frame)."
    )
