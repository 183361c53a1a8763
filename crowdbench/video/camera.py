"""Estimation of camera motion: pan, zoom, roll and shake.

A crowd may fill the image and move uniformly, so the dominant motion need not be the camera's.
Only the background is rigid: over a segment of 0.4 s, one homography per frame predicts the
positions of its corners to a fraction of a pixel.

Trajectories are arrays of shape ``(image_count, point_count, 2)``.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, islice, pairwise

import cv2
import numpy as np
import pandas as pd

from crowdbench.core.geometry import project_points
from crowdbench.video.corners import CornerSettings, detect_corners
from crowdbench.video.optical_flow import Pyramid, track_points
from crowdbench.video.preprocessing import VideoFrame

# All values are empirical.
MAX_PYRAMID_LEVEL = 3
LEVEL_0_RANGE_PX = 3  # the step that Lucas-Kanade finds reliably without a pyramid
MIN_SEGMENT_IMAGES = 3
MAX_CORNERS = 2500
CORNER_SETTINGS = CornerSettings(min_distance_px=6, min_quality=1e-4)
CORNERS_PER_CELL = (1, 6)  # the first is faster, and suffices unless a crowd hides the background
INLIER_TOLERANCE_PX = 0.6
REFIT_COUNT = 3
MIN_FIT_POINTS = 4
CLEARLY_FIXED_SHIFT_PX = 0.25  # many points that move less skip the fit
MIN_SEGMENT_SHIFT_PX = 0.4  # a camera that moves less in a segment is fixed

# Support is counted in occupied grid cells, so that a caption with many corners has little weight.
GRID_SIDE_CELLS = 14
MIN_SUPPORT_CELLS = 12
MIN_RETRY_SUPPORT_CELLS = 6  # more corners per cell about double the support
CONCLUSIVE_SUPPORT_CELLS = 40
MIN_HOMOGRAPHY_SUPPORT_CELLS = 60  # with less, the model is a similarity
MIN_STATIONARY_SEED_CELLS = 25
STATIONARY_SEED_RATIO = 0.7  # stationary points with this share of the best support are preferred
MIN_MOTION_TO_STATIONARY_RATIO = 2  # of the supports of a moving and of a fixed camera

UNIFORM_TOLERANCE_GREY = 4
UNIFORM_AREA_FRACTION = 0.55
MAX_TRANSLATION_DISTORTION = 0.004  # the zoom or roll in a segment, below which it is a pan


@dataclass
class CameraEstimator:
    """Attaches camera motion to a stream of frames, in segments of `segment_length` steps."""

    segment_length: int
    segment_count: int = 0
    undetermined_count: int = 0  # of the segments with too little visible background
    homography_by_frame: dict[int, np.ndarray] = field(default_factory=dict)

    def attach_homographies(self, frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
        """Yield `frames`, each with the homography from the first frame's background."""
        frames = iter(frames)
        recent_frames = deque(islice(frames, 1), maxlen=self.segment_length + 1)
        yield from map(self._record_frame, list(recent_frames))
        for new_frames in batched(frames, self.segment_length, strict=False):
            last_homography = self.homography_by_frame[recent_frames[-1].number]
            recent_frames.extend(new_frames)  # a short last segment overlaps the previous one
            homographies = estimate_homographies([frame.image for frame in recent_frames])
            self.segment_count += 1
            if homographies is None:
                self.undetermined_count += 1
                homographies = _make_identities(len(recent_frames))
            to_segment_start = np.linalg.inv(homographies[-len(new_frames) - 1]) @ last_homography
            for frame, homography in zip(new_frames, homographies[-len(new_frames) :], strict=True):
                yield self._record_frame(frame._replace(homography=homography @ to_segment_start))

    def _record_frame(self, frame: VideoFrame) -> VideoFrame:
        self.homography_by_frame[frame.number] = frame.homography
        return frame


def estimate_homographies(images: Sequence[np.ndarray]) -> np.ndarray | None:
    """Return the homographies from the background of the first of `images` to that of each.

    They are identities for a fixed camera. The result is None if too little background is visible.
    """
    if len(images) < MIN_SEGMENT_IMAGES:
        return None
    shape = images[0].shape
    corners = detect_corners(images[0], CORNER_SETTINGS, MAX_CORNERS)
    corner_cells = pd.Series(_compute_cell_indices(corners, shape))
    ranks_in_cell = corner_cells.groupby(corner_cells).cumcount().to_numpy()
    identities = _make_identities(len(images))
    pyramids = [Pyramid(image) for image in images]
    if _is_clearly_fixed(pyramids, corners[ranks_in_cell == 0]):
        return identities
    max_level = MAX_PYRAMID_LEVEL
    for corner_count in CORNERS_PER_CELL:
        points = corners[ranks_in_cell < corner_count]
        trajectories = _compute_trajectories(pyramids, points, max_level)
        cells = _compute_cell_indices(trajectories[0], shape)
        is_stationary = _is_within_tolerance(trajectories, trajectories[0])
        is_inlier, homographies = _fit_rigid_motion(trajectories, cells, is_stationary)
        support = _count_cells(cells, is_inlier)
        stationary_support = _count_cells(cells, is_stationary)
        max_support = max(support, stationary_support)
        if not MIN_RETRY_SUPPORT_CELLS <= max_support < CONCLUSIVE_SUPPORT_CELLS:
            break
        max_level = _select_pyramid_level(trajectories[:, is_inlier | is_stationary])

    contrary_support = _count_cells(cells, is_stationary & ~is_inlier)
    if support < max(MIN_SUPPORT_CELLS, MIN_MOTION_TO_STATIONARY_RATIO * contrary_support):
        return identities if stationary_support >= MIN_SUPPORT_CELLS else None
    if compute_max_shift(homographies, trajectories[0][is_inlier]) < MIN_SEGMENT_SHIFT_PX:
        return identities
    is_translation = abs(homographies[-1][:2, :2] - np.eye(2)).max() < MAX_TRANSLATION_DISTORTION
    if is_translation and _has_uniform_background(images[0]):
        return None  # the rigid points may be a flock against the sky
    return homographies


def compute_max_shift(homographies: np.ndarray, points: np.ndarray) -> float:
    """Return the largest distance along an axis by which any of `homographies` moves `points`."""
    return float(np.abs(project_points(points, homographies) - points).max())


def _make_identities(count: int) -> np.ndarray:
    return np.tile(np.eye(3), (count, 1, 1))


def _is_clearly_fixed(images: Sequence[Pyramid], points: np.ndarray) -> bool:
    """Return whether many `points`, one per cell, are unmoved in the middle and last `images`."""
    key_images = [images[0], images[len(images) // 2], images[-1]]
    trajectories = _compute_trajectories(key_images, points, MAX_PYRAMID_LEVEL)
    shifts = np.abs(trajectories - trajectories[0]).max(axis=(0, 2))
    return bool((shifts < CLEARLY_FIXED_SHIFT_PX).sum() >= CONCLUSIVE_SUPPORT_CELLS)


def _has_uniform_background(image: np.ndarray) -> bool:
    block_means = cv2.blur(image, (5, 5))[::5, ::5].astype(int)
    is_near_median = np.abs(block_means - np.median(block_means)) <= UNIFORM_TOLERANCE_GREY
    return bool(is_near_median.mean() > UNIFORM_AREA_FRACTION)


def _compute_cell_indices(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the flat index of the grid cell of each of `points`, in an image of `shape`."""
    columns, rows = (points * GRID_SIDE_CELLS // shape[::-1]).T
    return rows * GRID_SIDE_CELLS + columns


def _count_cells(cells: np.ndarray, mask: np.ndarray) -> int:
    return len(set(cells[mask].tolist()))


def _select_pyramid_level(trajectories: np.ndarray) -> int:
    """Return the lowest pyramid level that finds steps as large as those of `trajectories`."""
    max_step = np.abs(np.diff(trajectories, axis=0)).max()
    return int(np.clip(np.ceil(np.log2(max_step / LEVEL_0_RANGE_PX + 1e-9)), 0, MAX_PYRAMID_LEVEL))


def _compute_trajectories(
    images: Sequence[Pyramid], points: np.ndarray, max_level: int
) -> np.ndarray:
    """Return the trajectories of the `points` that can be tracked through all `images`."""
    trajectories = np.empty((len(images), len(points), 2))
    trajectories[0] = points
    indices = np.arange(len(points))
    for step, pair in enumerate(pairwise(images)):
        positions, residuals = track_points(*pair, trajectories[step, indices], max_level)
        trajectories[step + 1, indices] = positions
        indices = indices[np.isfinite(residuals)]
    return trajectories[:, indices]


def _is_within_tolerance(trajectories: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return np.abs(predictions - trajectories).max(axis=(0, 2)) < INLIER_TOLERANCE_PX


def _fit_rigid_motion(
    trajectories: np.ndarray, cells: np.ndarray, is_stationary: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of the largest rigid set of points, and its homographies from the first image.

    RANSAC finds the initial inliers. Fitting and inlier selection then alternate.
    """
    homographies = _make_identities(len(trajectories))
    if len(cells) < MIN_FIT_POINTS:
        return is_stationary, homographies
    start_positions = trajectories[0].copy()
    median_shifts = np.median(np.abs(trajectories - start_positions).max(axis=2), axis=1)
    farthest_positions = trajectories[1 + median_shifts[1:].argmax()].copy()
    _, inlier_flags = cv2.estimateAffinePartial2D(
        start_positions, farthest_positions, ransacReprojThreshold=INLIER_TOLERANCE_PX
    )
    is_inlier = inlier_flags.ravel() > 0
    min_seed_cells = STATIONARY_SEED_RATIO * _count_cells(cells, is_inlier)
    if _count_cells(cells, is_stationary) >= max(min_seed_cells, MIN_STATIONARY_SEED_CELLS):
        is_inlier = is_stationary
    for _ in range(REFIT_COUNT):
        if is_inlier.sum() < MIN_FIT_POINTS:
            break
        support = _count_cells(cells, is_inlier)
        inliers = trajectories[:, is_inlier]
        homographies = np.array([_fit_transform(inliers[0], end, support) for end in inliers])
        is_inlier = _is_within_tolerance(
            trajectories, project_points(start_positions, homographies)
        )
    return is_inlier, homographies


def _fit_transform(source: np.ndarray, target: np.ndarray, support_cells: int) -> np.ndarray:
    """Fit a homography, or with few `support_cells` a similarity, from `source` to `target`."""
    if support_cells >= MIN_HOMOGRAPHY_SUPPORT_CELLS:
        homography, _ = cv2.findHomography(source, target)
        if homography is not None:
            return homography
    # In complex numbers x + iy, a similarity is target = rotation * source + translation.
    complex_source = source @ [1, 1j]
    complex_target = target @ [1, 1j]
    centred_source = complex_source - complex_source.mean()
    rotation = np.vdot(centred_source, complex_target) / np.vdot(centred_source, centred_source)
    translation = complex_target.mean() - rotation * complex_source.mean()
    return np.array(
        [
            [rotation.real, -rotation.imag, translation.real],
            [rotation.imag, rotation.real, translation.imag],
            [0, 0, 1],
        ]
    )
