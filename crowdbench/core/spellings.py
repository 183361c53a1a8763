"""Merging of names that differ only in letter case."""

from collections.abc import Callable

import numpy as np
import pandas as pd

MIN_INTERVAL_RATIO = 0.5  # chosen; of the intervals at a change of spelling to all intervals


def merge_case_variants(
    codes: np.ndarray, names: pd.Index, get_times: Callable[[], np.ndarray]
) -> np.ndarray:
    """Return `codes`, which index `names`, with each name's variants replaced by the most common.

    Variants stay distinct if their rows are simultaneous, as for two individuals "a" and "A".
    `get_times` returns the time or frame of every row, and is only called if there are variants.
    """
    if names.inferred_type != "string":
        return codes
    folded_codes, folded_names = pd.factorize(names.str.casefold())
    if len(folded_names) == len(names):
        return codes
    rows = pd.DataFrame({"code": codes, "time": get_times()})
    rows = rows[np.isin(codes, np.flatnonzero(np.bincount(folded_codes)[folded_codes] > 1))]
    new_codes = np.r_[np.arange(len(names)), -1]  # a missing value keeps the code -1
    for _, variant_rows in rows.sort_values("time").groupby(lambda row: folded_codes[codes[row]]):
        intervals = variant_rows["time"].diff()
        change_intervals = intervals[variant_rows["code"].diff() != 0]
        if not change_intervals.quantile(0.25) < MIN_INTERVAL_RATIO * intervals.quantile(0.75):
            new_codes[variant_rows["code"].unique()] = variant_rows["code"].mode()[0]
    return new_codes[codes]
