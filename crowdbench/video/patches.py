"""Superpixel segmentation (Li 2016, Section 3.2). The paper calls a superpixel a patch.

The functions import the image libraries themselves, since measuring a track file needs none.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_arguments
from crowdbench.core.progress import iterate_with_progress
from crowdbench.core.tracks import Tracks, get_pixel_positions
from crowdbench.video.formats import MAX_FRAME_AREA_PX, MAX_FRAME_SIDE_PX

DEFAULT_PATCH_COUNT = 200  # Li 2016
DEFAULT_PATCH_SIDE_PX = 8  # chosen for speed
FULL_SIZE_ITERATIONS = 10  # scikit-image's default
DOWNSCALED_ITERATIONS = 4  # chosen for speed
IMAGE_DTYPES = ("uint8", "uint16", "int16", "float32", "float64")  # those that OpenCV resizes

PatchCount = Annotated[int, Field(gt=0, le=MAX_FRAME_AREA_PX)]
PatchSide = Annotated[int, Field(gt=0, le=MAX_FRAME_SIDE_PX)]


@validate_arguments
def assign_superpixels(
    tracks: Tracks,
    *,
    patches: PatchCount = DEFAULT_PATCH_COUNT,
    patch_side: PatchSide | None = DEFAULT_PATCH_SIDE_PX,
) -> np.ndarray:
    """Find the superpixel of each tracked point, by running `slic` on every frame.

    Parameters
    ----------
    tracks
        Tracks that have a video.
    patches
        The approximate number of superpixels in a frame.
    patch_side
        The side of a superpixel after downscaling, in pixels. See `slic`.

    Returns
    -------
    numpy.ndarray
        The superpixel label of each row of ``tracks.table``. Frames are labelled independently.

    References
    ----------
    Li 2016, Section 3.2.
    """
    import cv2
    from joblib import Parallel, delayed

    if tracks.video is None:
        raise InputError("These tracks have no video to segment: tracks.video is None.")
    positions = get_pixel_positions(tracks.table)

    def label_rows(row_indices: np.ndarray, bgr_image: np.ndarray) -> np.ndarray:
        labels = _segment_image(bgr_image[..., ::-1], patches, patch_side)
        image_size = bgr_image.shape[1::-1]
        label_size = np.array(labels.shape[::-1])
        label_positions = (positions[row_indices] + 0.5) * label_size / image_size
        x, y = label_positions.clip(0, label_size - 1).astype(int).T
        return labels[y, x]

    frames = iterate_with_progress(
        _iterate_rows_and_images(tracks, tracks.video),
        "Segmenting",
        total=tracks.table["frame"].nunique(),
    )
    parallel = Parallel(cv2.getNumThreads(), require="sharedmem")
    frame_labels = parallel(delayed(label_rows)(rows, image) for rows, image in frames)
    return np.concatenate([np.empty(0, int), *frame_labels])


@validate_arguments
def slic(
    image: np.ndarray,
    *,
    patches: PatchCount = DEFAULT_PATCH_COUNT,
    patch_side: PatchSide | None = DEFAULT_PATCH_SIDE_PX,
    full_size: bool = True,
) -> np.ndarray:
    """Segment an image into superpixels by simple linear iterative clustering (SLIC).

    Parameters
    ----------
    image
        An RGB image of shape ``(height, width, 3)``.
    patches
        The approximate number of superpixels.
    patch_side
        For speed, the image is downscaled until a superpixel has this side in pixels, and SLIC
        runs four iterations instead of ten. None disables both approximations.
    full_size
        Whether to upscale the labels to the size of `image`.

    Returns
    -------
    numpy.ndarray
        The superpixel label of each pixel, starting at 0.

    References
    ----------
    Achanta et al. 2012.

    Examples
    --------
    >>> import numpy as np
    >>> import crowdbench as cb
    >>> labels = cb.video.slic(np.zeros((60, 60, 3), np.uint8), patches=4)
    >>> labels.shape, np.unique(labels).tolist()
    ((60, 60), [0, 1, 2, 3])
    """
    import cv2

    _check_colour_image(image)
    labels = _segment_image(image, patches, patch_side)
    if not full_size:
        return labels
    height, width = image.shape[:2]
    return cv2.resize(labels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def _check_colour_image(image: np.ndarray) -> None:
    if image.ndim != 3 or image.shape[2] < 3 or not image.size:
        raise InputError(f"image must have the shape (height, width, 3), got {image.shape}.")
    if image.dtype.name not in IMAGE_DTYPES:
        raise InputError(f"image has dtype {image.dtype}. Valid: {', '.join(IMAGE_DTYPES)}.")
    if not np.isfinite(image).all():
        raise InputError("image contains NaN or infinite values.")


def _segment_image(image: np.ndarray, patch_count: int, patch_side_px: int | None) -> np.ndarray:
    """Return the SLIC labels of the RGB `image`, at the resolution given by `patch_side_px`."""
    from skimage import segmentation

    from crowdbench.video.clip import downscale_image

    iteration_count = FULL_SIZE_ITERATIONS
    if patch_side_px is not None:
        height, width = image.shape[:2]
        image = downscale_image(image, patch_side_px * np.sqrt(patch_count / (height * width)))
        iteration_count = DOWNSCALED_ITERATIONS
    labels = segmentation.slic(image, patch_count, max_num_iter=iteration_count, start_label=0)
    return labels.astype(np.int32)


def _iterate_rows_and_images(
    tracks: Tracks, video_path: Path
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the row indices and the BGR image of each frame of `tracks`."""
    from crowdbench.video.clip import Clip

    numbered_images = enumerate(Clip(video_path).frames(), start=1)
    image_number = 0
    for frame_number, row_indices in tracks.table.groupby("frame").indices.items():
        for image_number, image in numbered_images:
            if image_number == frame_number:
                yield row_indices, image
                break
        else:
            raise InputError(
                f"{video_path} has the frames 1 to {image_number}, "
                f"but the tracks have a frame {frame_number}."
            )
