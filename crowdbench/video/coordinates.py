"""Conversion of features from working frames to the columns and pixels of `Tracks`."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from crowdbench.core.geometry import project_points
from crowdbench.video.camera import CameraEstimator
from crowdbench.video.preprocessing import Preprocessor

MAX_SPURIOUS_FEATURES = 4  # empirical; with a moving camera, this many drift along static edges


def convert_segments(
    segments: Iterable[pd.DataFrame], preprocessor: Preprocessor, camera: CameraEstimator | None
) -> Iterator[pd.DataFrame]:
    """Yield the public columns of `segments`, in the clip's pixels and with ids from 1.

    With a moving `camera`, motion is relative to the background.
    """
    camera_offsets = _compute_camera_offsets(camera, preprocessor.working_size) if camera else None
    first_id = 1
    for features in segments:
        if camera:
            feature_counts = features.groupby("frame")["id"].transform("size")
            features = features[feature_counts > MAX_SPURIOUS_FEATURES]
        id_ranks, unique_ids = pd.factorize(features["id"], sort=True)
        x, y = preprocessor.convert_to_clip_pixels(features[["x", "y"]].to_numpy()).T
        table = features[["frame"]].assign(id=first_id + id_ranks, x=x, y=y)
        first_id += len(unique_ids)
        if camera_offsets is not None:
            offsets = camera_offsets.loc[table["frame"]].to_numpy()
            table[["x", "y"]] -= offsets * preprocessor.pixel_size
            table[["vx", "vy"]] = _compute_scene_velocity(features) * preprocessor.pixel_size
            table = table.assign(pixel_x=x, pixel_y=y)
        yield table.assign(**features[["individual_fraction", "mobility"]])


def _compute_camera_offsets(camera: CameraEstimator, image_size: tuple[int, int]) -> pd.DataFrame:
    """Return, by frame, the total shift of the background at the centre of the image."""
    homographies = np.array(list(camera.homography_by_frame.values()))
    step_homographies = homographies[1:] @ np.linalg.inv(homographies[:-1])
    centre = np.divide([image_size], 2)
    centre_steps = project_points(centre, step_homographies)[:, 0] - centre
    offsets = np.vstack([[0, 0], np.cumsum(centre_steps, axis=0)])
    return pd.DataFrame(offsets, index=list(camera.homography_by_frame))


def _compute_scene_velocity(features: pd.DataFrame) -> np.ndarray:
    differences = features.groupby("id")[["displacement_x", "displacement_y", "frame"]].diff(-1)
    steps = differences[["displacement_x", "displacement_y"]].to_numpy()
    return steps / differences[["frame"]].to_numpy()
