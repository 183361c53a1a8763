"""Real trajectories with a known regime or with labelled groups."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crowdbench.datasets.pedestrians import (
    ETH_UCY,
    eth_ucy,
    gveii,
    list_juelich_runs,
    load_juelich_run,
)

# The raters of the Collective Motion Database call one stream high, even round a bend, and two
# opposed streams medium. A congested stream has no level, because they call a standing crowd low.
REGIME_LEVELS = {"one-way": 2, "single-file": 2, "counterflow-bo": 1, "counterflow-bot": 1}


def list_regime_runs() -> pd.DataFrame:
    """List the middle third of each Jülich run, when the regime is established.

    Returns
    -------
    pandas.DataFrame
        The run's name ``input``, its `Tracks` as ``data``, and its regime as ``dataset``. ``level``
        is 2 for one free stream, 1 for counterflow, and NaN for the narrow exit.

    References
    ----------
    Forschungszentrum Jülich, the pedestrian dynamics data archive.
    """
    rows = []
    for run in list_juelich_runs():
        tracks = load_juelich_run(run)
        table = tracks.table
        _, start, end, _ = np.linspace(table["frame"].min(), table["frame"].max(), 4)
        middle_third = replace(tracks, table=table[table["frame"].between(start, end)])
        regime = run.partition("/")[0]
        rows.append([run, middle_third, regime, REGIME_LEVELS.get(regime, np.nan)])
    return pd.DataFrame(rows, columns=["input", "data", "dataset", "level"])


def list_group_scenes() -> pd.DataFrame:
    """List the five scenes with labelled groups: those of `eth_ucy`, and `gveii`.

    Returns
    -------
    pandas.DataFrame
        The scene's name as ``input`` and as ``dataset``, and its `Tracks` as ``data``.
    """
    scenes = {scene: eth_ucy(scene) for scene in ETH_UCY} | {"gveii": gveii()}
    return pd.DataFrame(
        {"input": name, "data": tracks, "dataset": name} for name, tracks in scenes.items()
    )
