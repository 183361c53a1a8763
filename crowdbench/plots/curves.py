"""Curves that summarise repeated runs."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from crowdbench.core.tables import check_columns

BAND_QUANTILES = (0.05, 0.95)  # chosen: the central 90 %


def band(ax: Axes, table: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """Plot the mean of `y` at each `x`, with a band from its 5th to its 95th percentile.

    Parameters
    ----------
    ax
        The axes to draw on.
    table
        A row for each observation.
    x, y
        The names of two columns of `table`.
    **style
        Passed to `matplotlib.axes.Axes.plot`.
    """
    check_columns(table, [x, y], "band")
    values_by_x = table.groupby(x)[y]
    (mean_line,) = ax.plot(values_by_x.mean(), **style)
    lower = values_by_x.quantile(BAND_QUANTILES[0])
    upper = values_by_x.quantile(BAND_QUANTILES[1])
    ax.fill_between(lower.index, lower, upper, color=mean_line.get_color(), alpha=0.18, linewidth=0)
