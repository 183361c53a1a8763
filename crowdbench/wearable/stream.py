"""Online computation of the disparities (Roggen et al. 2011, Section 3.2)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.recording import Recording
from crowdbench.wearable.individual import REST_DEVIATION_M_S2, REST_WINDOW_S, iterate_signals
from crowdbench.wearable.methods import DEFAULT_METHOD, METHODS, run_method
from crowdbench.wearable.pairwise import build_pair_table
from crowdbench.wearable.preprocessing import MAX_LOOKAHEAD_S
from crowdbench.wearable.signal import GRID_RATE_HZ

# Buffered beyond a method's history, for rest detection and imputation.
BUFFER_MARGIN_S = 2 * REST_WINDOW_S + MAX_LOOKAHEAD_S
# Buffered per person from before the cutoff time, so that a gap that spans it is still detected.
CONTEXT_SAMPLE_COUNT = 3


class Stream:
    """An online version of `Groups.pairs`, for a recording that is still in progress.

    It runs the method on a buffer of recent samples, so its memory and its time per step do not
    grow with the recording. A step is returned 2 s after its window ends, or 12 s while somebody is
    motionless or missing, since that may be the start of a rest. The start of the signal is
    mirrored, so nothing is returned until the first windows are full.

    Parameters
    ----------
    method
        As for `walking_groups`.
    **options
        The method's parameters and stages.

    Examples
    --------
    >>> import crowdbench as cb
    >>> stream = Stream(method="roggen")
    >>> rows = stream.push(cb.simulate.walks(sizes=[2], seconds=20).table)
    >>> rows["time"].tolist()
    [15.0, 16.0, 17.0]
    >>> stream.close()["time"].tolist()
    [18.0, 19.0, 20.0]
    """

    def __init__(
        self, *, method: str | Callable[..., Any] = DEFAULT_METHOD, **options: Any
    ) -> None:
        self._method, self._options = METHODS.resolve_method(method, options)
        self._buffer: list[pd.DataFrame] = []
        self._last_step_time = -np.inf

    def push(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Add the next samples of all people.

        Parameters
        ----------
        samples
            Rows with the columns of a `Recording`, all later than the last step returned.

        Returns
        -------
        pandas.DataFrame
            ``time, a, b, disparity`` of the steps that these samples complete.
        """
        if not isinstance(samples, pd.DataFrame):
            raise InputError(f"samples must be a DataFrame, got {type(samples).__name__}.")
        if samples.empty:
            return _build_empty_table()
        table = Recording(samples).table
        first_time = table["time"].min()
        if first_time <= self._last_step_time:
            raise InputError(
                f"The sample at {first_time:.3f} s is not later than the last step returned, at "
                f"{self._last_step_time:.0f} s. Push the samples of all people in order of time."
            )
        self._buffer.append(table)
        return self._compute_new_steps(np.floor(table["time"].max()) - MAX_LOOKAHEAD_S)

    def close(self) -> pd.DataFrame:
        """Flush the stream after the last samples.

        Returns
        -------
        pandas.DataFrame
            ``time, a, b, disparity`` of the remaining steps.
        """
        return self._compute_new_steps(np.inf)

    def _compute_new_steps(self, max_step_time: float) -> pd.DataFrame:
        """Return the steps after the last one returned, up to `max_step_time`."""
        if max_step_time <= self._last_step_time or not self._buffer:
            return _build_empty_table()
        recording = Recording(pd.concat(self._buffer))
        self._buffer = [recording.table]
        if np.isfinite(max_step_time) and not self._is_everybody_moving(recording, max_step_time):
            max_step_time -= REST_WINDOW_S

        comparison = run_method(self._method, recording, self._options)
        step_times = comparison.time
        is_new = (step_times > self._last_step_time) & (step_times <= max_step_time)
        first_full_window_time = recording.start + comparison.history - comparison.w2
        if not is_new.any() or max_step_time < first_full_window_time:
            return _build_empty_table()

        self._last_step_time = step_times[is_new][-1]
        cutoff_time = self._last_step_time - comparison.history - BUFFER_MARGIN_S
        self._buffer = [_drop_old_samples(recording.table, cutoff_time)]
        disparities = np.vstack(list(comparison.iterate_disparities()))
        return build_pair_table(step_times[is_new], recording.people, disparities[is_new])

    def _is_everybody_moving(self, recording: Recording, start_time: float) -> bool:
        """Return whether the second from `start_time` cannot be part of any person's rest."""
        # With more variance than this in one second, a whole rest window exceeds `still`.
        max_rest_variance = REST_WINDOW_S * self._options.get("still", REST_DEVIATION_M_S2) ** 2
        for signal in iterate_signals(recording, rate=1):
            variances = signal.variance(signal.magnitude, 1)
            is_selected = signal.grid[::GRID_RATE_HZ] == start_time
            if not (variances[is_selected] > max_rest_variance).any():
                return False
        return True


def _drop_old_samples(table: pd.DataFrame, cutoff_time: float) -> pd.DataFrame:
    """Drop the rows before `cutoff_time`, except each person's last `CONTEXT_SAMPLE_COUNT`."""
    later_times = table.groupby("person", observed=True)["time"].shift(-CONTEXT_SAMPLE_COUNT)
    is_old = later_times < cutoff_time
    return table[~is_old]


def _build_empty_table() -> pd.DataFrame:
    return build_pair_table(np.empty(0), pd.Index([]), np.empty((0, 0)))
