"""Encoding of the overlay video, which shows a collectiveness result on its clip."""

import tempfile
from base64 import b64encode
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import av
import numpy as np

from crowdbench.core.errors import InputError
from crowdbench.core.options import Count, validate_value
from crowdbench.core.progress import iterate_with_progress
from crowdbench.core.tracks import DEFAULT_FPS, Tracks
from crowdbench.io.output import OutputDirectory
from crowdbench.plots.overlay_frames import render_frames
from crowdbench.plots.protocols import CollectivenessLike
from crowdbench.video.clip import prefetch_frames

if TYPE_CHECKING:
    from IPython.display import HTML

# VP8's threads busy-wait for each other, so one thread is several times faster under load.
ENCODER_OPTIONS = {"deadline": "realtime", "cpu-used": "-8", "b": "2500k", "threads": "1"}
MIN_FPS = 1  # chosen
MAX_RATE_DENOMINATOR = 1001  # of NTSC rates, such as 30000/1001


def write_overlay(result: CollectivenessLike, path: str | Path) -> None:
    """Write a WebM video, which browsers play, of each individual's direction and score.

    If the method detects coherent flows, each is tinted in its own colour. Tracks without a video
    are drawn on a grey background.

    Parameters
    ----------
    result
        The result of `crowdbench.collectiveness`.
    path
        The output file, with the suffix ``.webm``. An existing file is replaced only if
        crowdbench wrote it.
    """
    output_path = validate_value("path", path, Path)
    if output_path.suffix != ".webm":
        raise InputError(f"{output_path}: an overlay's name must end in .webm.")
    _encode_overlay(result, np.unique(result.tracks.table["frame"]), output_path)


def play_overlay(result: CollectivenessLike, *, max_frames: Count = 250) -> "HTML":
    """Return the start of the overlay video as a player, which is saved with the notebook.

    Parameters
    ----------
    result
        The result of `crowdbench.collectiveness`.
    max_frames
        The maximum number of frames, which limits the size of the notebook.

    Returns
    -------
    IPython.display.HTML
        The player, and a caption if the video is truncated. `write_overlay` writes all frames.
    """
    from IPython.display import HTML  # slow to import, and not needed outside a notebook

    max_frames = validate_value("max_frames", max_frames, Count)
    frame_numbers = np.unique(result.tracks.table["frame"])
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "overlay.webm")
        _encode_overlay(result, frame_numbers[:max_frames], path)
        source = f"data:video/webm;base64,{b64encode(path.read_bytes()).decode()}"
    style = "max-width: 100%; max-height: 70vh"
    html = f'<video controls autoplay muted loop style="{style}" src="{source}"></video>'
    if len(frame_numbers) > max_frames:
        html += f"<p>The first {max_frames:,} of {len(frame_numbers):,} frames.</p>"
    return HTML(html)


def _encode_overlay(
    result: CollectivenessLike, frame_numbers: np.ndarray, output_path: Path
) -> None:
    if len(frame_numbers) == 0:
        raise InputError("Cannot write an overlay: the tracks contain no points.")
    frame_rate = _compute_frame_rate(result.tracks, frame_numbers)
    output_directory = OutputDirectory(output_path.parent)
    with (
        output_directory.replace_file(output_path.name) as temporary_path,
        av.open(temporary_path, "w") as container,
    ):
        stream = container.add_stream("vp8", frame_rate, options=ENCODER_OPTIONS)
        images = prefetch_frames(render_frames(result, frame_numbers))
        progress = iterate_with_progress(images, "Overlay", total=len(frame_numbers))
        for image_index, image in enumerate(progress):
            if image_index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())  # flush the encoder


def _compute_frame_rate(tracks: Tracks, frame_numbers: np.ndarray) -> Fraction:
    """Return the rate for real-time playback. Without a video, only `frame_numbers` are drawn."""
    if not tracks.fps:
        return Fraction(DEFAULT_FPS)
    frame_step = 1.0
    if tracks.video is None and len(frame_numbers) > 1:
        frame_step = float(np.median(np.diff(frame_numbers)))
    frame_rate = max(tracks.fps / frame_step, MIN_FPS)
    return Fraction(frame_rate).limit_denominator(MAX_RATE_DENOMINATOR)
