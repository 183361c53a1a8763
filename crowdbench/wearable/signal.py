"""Resampling and sliding-window segmentation (Roggen et al. 2011, Sections 3.1 and 4.3)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from crowdbench.core.errors import InputError
from crowdbench.core.recording import Samples
from crowdbench.wearable.preprocessing import compute_magnitude, find_gaps, impute_linear
from crowdbench.wearable.validation import validate_stage_output

GRID_RATE_HZ = 64  # Roggen et al. 2011, Section 4.1
MIN_VALID_FRACTION = 0.5  # chosen: a window with no more valid data than this is NaN


@dataclass(frozen=True, eq=False)
class Signal:
    """One person's sensors on a 64 Hz grid, with statistics of trailing windows.

    This is the input of every feature. Missing data is NaN. A *frame* is one position of the
    sliding window, and a feature has one value per frame.

    Parameters
    ----------
    samples
        The recorded samples.
    grid
        The times that the samples are resampled to. They cover whole seconds.
    rate
        Frames per second.
    imputation
        The stage that fills the grid between samples. A gap of more than 0.25 s stays NaN, unless
        that is the sensor's usual interval.
    """

    samples: Samples
    grid: np.ndarray
    rate: int = 4
    imputation: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] = impute_linear

    @property
    def frame_count(self) -> int:
        """The number of frames."""
        return len(self.grid) * self.rate // GRID_RATE_HZ

    @property
    def at_grid_rate(self) -> Self:
        """The same signal with one frame per grid point."""
        return replace(self, rate=GRID_RATE_HZ)

    @cached_property
    def magnitude(self) -> np.ndarray:
        """The magnitude of the acceleration at each grid point, in m/s²."""
        return self.resample_values(compute_magnitude(self.samples.sensors["acceleration"]))

    @cached_property
    def acceleration(self) -> np.ndarray:
        """The acceleration in m/s², as axes by grid points."""
        return self.resample_sensor("acceleration")

    @cached_property
    def _gaps(self) -> list[slice]:
        return find_gaps(self.grid, self.samples.time)

    def resample_sensor(self, name: str) -> np.ndarray:
        """Resample each axis of a sensor to the grid.

        Parameters
        ----------
        name
            ``"acceleration"``, ``"gyroscope"`` or ``"position"``.

        Returns
        -------
        numpy.ndarray
            Axes by grid points.
        """
        if name not in self.samples.sensors:
            raise InputError(
                f"The feature needs the sensor {name!r}, and the recording has only "
                f"{list(self.samples.sensors)}."
            )
        return np.array([self.resample_values(axis) for axis in self.samples.sensors[name]])

    def resample_values(self, values: np.ndarray) -> np.ndarray:
        """Resample a series to the grid.

        Parameters
        ----------
        values
            One value for each of `samples`. Non-finite values count as missing.

        Returns
        -------
        numpy.ndarray
            One value per grid point, with NaN in gaps.
        """
        time = self.samples.time
        is_valid = np.isfinite(values)
        is_complete = is_valid.all()
        if not is_complete:
            time = time[is_valid]
            values = values[is_valid]
        if not len(time):
            return np.full(len(self.grid), np.nan)
        output = self.imputation(self.grid, time, values)
        resampled = validate_stage_output("imputation", output, self.grid.shape, "grid points")
        resampled = np.require(resampled, requirements="W")
        for gap in self._gaps if is_complete else find_gaps(self.grid, time):
            resampled[gap] = np.nan
        return resampled

    def mean(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """Compute the moving average over the window that ends at each frame.

        The start of the series is mirrored, as in Fig. 5 of Roggen et al. (2011).

        Parameters
        ----------
        values
            An array whose last axis has one entry per grid point, or one per frame.
        seconds
            The length of the window. It is rounded to whole frames, and is at least one.

        Returns
        -------
        numpy.ndarray
            The last axis has one entry per frame. NaN where half of the window or more is missing.
        """
        if not values.ndim or values.shape[-1] % self.frame_count:
            raise InputError(
                f"The last axis of values must have {len(self.grid)} grid points or "
                f"{self.frame_count} frames, got the shape {values.shape}."
            )
        frames = values.reshape(*values.shape[:-1], self.frame_count, -1)
        frame_length = frames.shape[-1]
        frame_sums = frames @ np.ones(frame_length)
        window_frames = count_frames(seconds, self.rate)
        has_gap = np.isnan(frame_sums)
        if not has_gap.any():
            return _compute_moving_sum(frame_sums, window_frames) / (window_frames * frame_length)

        valid_counts = np.full(frame_sums.shape, frame_length)
        valid_counts[has_gap] = (~np.isnan(frames[has_gap])).sum(axis=-1)
        frame_sums[has_gap] = np.nansum(frames[has_gap], axis=-1)
        window_sums = _compute_moving_sum(frame_sums, window_frames)
        window_counts = _compute_moving_sum(valid_counts, window_frames)
        is_valid = window_counts > MIN_VALID_FRACTION * window_frames * frame_length
        return window_sums / np.where(is_valid, window_counts, np.nan)

    def variance(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """Compute the moving variance over the same windows as `mean`.

        Parameters
        ----------
        values
            An array whose last axis has one entry per grid point, or one per frame.
        seconds
            The length of the window.

        Returns
        -------
        numpy.ndarray
            The last axis has one entry per frame.
        """
        mean_square = self.mean(values**2, seconds)
        return (mean_square - self.mean(values, seconds) ** 2).clip(0)

    def compute_tapered_mean(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """Compute the moving average with Hann weights over the same windows as `mean`.

        An unweighted mean oscillates at the stride frequency, as footsteps enter and leave it.

        Parameters
        ----------
        values
            An array whose last axis has one entry per grid point.
        seconds
            The length of the window.

        Returns
        -------
        numpy.ndarray
            The last axis has one entry per frame. NaN where half of the weight or more is missing.
        """
        is_missing = np.isnan(values)
        has_gap = is_missing.any()
        windows = self.extract_windows(
            np.where(is_missing, 0, values) if has_gap else values, seconds
        )
        weights = _get_hann_weights(windows.shape[-1])
        weighted_sum = np.vecdot(windows, weights)
        if not has_gap:
            return weighted_sum
        valid_weight = np.vecdot(self.extract_windows(1.0 - is_missing, seconds), weights)
        return weighted_sum / np.where(valid_weight > MIN_VALID_FRACTION, valid_weight, np.nan)

    def extract_windows(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """Segment a series into the same windows as `mean`: W in Section 3.1.

        Parameters
        ----------
        values
            An array whose last axis has one entry per grid point.
        seconds
            The length of the window.

        Returns
        -------
        numpy.ndarray
            A read-only view whose last two axes are frames and grid points.
        """
        hop_length = GRID_RATE_HZ // self.rate
        window_length = hop_length * count_frames(seconds, self.rate)
        padded = _mirror_start(values, window_length - hop_length)
        return sliding_window_view(padded, window_length, axis=-1)[..., ::hop_length, :]


def count_frames(seconds: float, rate: int) -> int:
    """Return the length in frames, at least 1, of a window of `seconds` at `rate` per second."""
    return max(1, round(seconds * rate))


def _compute_moving_sum(values: np.ndarray, window_length: int) -> np.ndarray:
    """Sum the `window_length` entries that end at each entry of the last axis."""
    cumulative = _mirror_start(values, window_length).cumsum(axis=-1)
    return cumulative[..., window_length:] - cumulative[..., :-window_length]


def _mirror_start(values: np.ndarray, pad_length: int) -> np.ndarray:
    """Prepend `pad_length` reflected entries to the last axis, reflecting repeatedly if needed."""
    source_indices = _get_mirror_indices(values.shape[-1], pad_length)
    return np.concatenate([values.take(source_indices, axis=-1), values], axis=-1)


@lru_cache(maxsize=64)
def _get_mirror_indices(length: int, pad_length: int) -> np.ndarray:
    period = 2 * length
    phases = np.arange(pad_length)[::-1] % period
    return np.minimum(phases, period - 1 - phases)


@lru_cache(maxsize=16)
def _get_hann_weights(length: int) -> np.ndarray:
    weights = np.hanning(length + 2)[1:-1]  # without the two zero weights
    return weights / weights.sum()
