"""The preamble and the idle sleep mode of ActiGraph's CSV exports."""

import re

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.recording_validation import AXES
from crowdbench.io.sensors.clocks import Clock
from crowdbench.io.sensors.options import ReaderOptions
from crowdbench.io.sensors.timestamps import parse_timestamps

START_DATE_LINE_NUMBER = 4  # in ActiLife's preamble; for error messages
MIN_IDLE_SLEEP_S = 0.95  # chosen; idle sleep lasts for at least one second


def check_raw_export(head: str) -> None:
    """Raise `InputError` if `head`, the start of a file, declares a non-zero epoch period."""
    if re.search(r"Epoch Period \S+ [0:]*[1-9]", head, re.I):
        raise InputError(
            "the file contains ActiGraph counts per epoch, not raw acceleration. "
            "Export the raw data from ActiLife."
        )


def compute_times_from_preamble(
    preamble: str, row_count: int, options: ReaderOptions, is_day_first: bool | None
) -> tuple[np.ndarray, Clock]:
    """Return `row_count` times in seconds from the start time in `preamble`, and their clock.

    The rate and the time format of `options` override the preamble's. `is_day_first` is passed to
    `parse_timestamps`.
    """
    preamble_rate = int(_extract_field(preamble, "sample rate", r"at (\d+) Hz"))
    start_date = _extract_field(preamble, "start date", r"Start Date ([\d./-]+)")
    start_time = _extract_field(preamble, "start time", r"Start Time ([\d:]+)")
    time_format = None
    if options.time_format:  # only its date applies, because the start time has a fixed format
        time_format = options.time_format.partition("%H")[0].rstrip(" T") + " %H:%M:%S"
    timestamp = pd.Series([f"{start_date} {start_time}"], index=[START_DATE_LINE_NUMBER])
    start_seconds, clock = parse_timestamps(
        timestamp, time_format=time_format, is_day_first=is_day_first
    )
    rate = options.rate or max(1, preamble_rate)
    return start_seconds + np.arange(row_count) / rate, clock


def find_idle_sleep(table: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows of `table` that ActiLife filled with zeros or repeated values."""
    accelerations = table[AXES].to_numpy()
    times = table["time"].to_numpy()
    is_repeat = np.r_[False, (accelerations[1:] == accelerations[:-1]).all(axis=1)]
    run_starts = np.flatnonzero(~is_repeat)
    run_lengths = np.diff(run_starts, append=len(table))
    run_durations = times[run_starts + run_lengths - 1] - times[run_starts]
    is_in_long_run = np.repeat(run_durations >= MIN_IDLE_SLEEP_S, run_lengths)
    is_zero = ~accelerations.any(axis=1)
    return (is_repeat & is_in_long_run) | is_zero


def _extract_field(preamble: str, field_name: str, pattern: str) -> str:
    match = re.search(pattern, preamble, re.I)
    if match is None:
        raise InputError(f"the ActiGraph header has no {field_name}.")
    return match[1]
