"""Tracks whose pattern is known, each with the true pattern in the column ``pattern``."""

from dataclasses import replace

import pandas as pd
from pydantic import NonNegativeInt

from crowdbench.core.options import validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.datasets.pedestrians import list_juelich_runs, load_juelich_run
from crowdbench.datasets.store import fetch
from crowdbench.io.tracks.files import read_tracks
from crowdbench.simulate.ideal import IdealMotion, ideal_crowd

REGIME_PATTERNS = {
    "one-way": "one_way",
    "counterflow-bo": "counterflow",
    "counterflow-bot": "counterflow",
    "narrow-exit": "congested",
    "bottleneck": "congested",
    "two-way": "counterflow",
    "single-file": "circulation",
}
# The regime and the unit of each run of the data set ``juelich``.
PEDPY_RUNS = {
    "traj_UNI_CORR_500_01": ("one-way", "m"),
    "bi_corr_400_b_03": ("two-way", "cm"),
    "040_c_56_h-": ("bottleneck", "m"),
}
# The rules of `describe_crowd` were designed on these. The others were set aside beforehand.
DESIGN_RUNS = {
    "one-way/uo-100-180-180",
    "narrow-exit/uo-180-180-070",
    "counterflow-bo/bo-360-090-090",
    "counterflow-bot/bot-360-090-090",
    "single-file/croma_female_24_1",
}
IDEAL_PATTERNS: dict[IdealMotion, str] = {
    "unison": "one_way",
    "counterflow": "counterflow",
    "crossing": "crossing",
    "ring": "circulation",
    "congested": "congested",
    "independent": "disordered",
    "stationary": "stationary",
}


def list_pattern_runs() -> pd.DataFrame:
    """List the 16 whole runs of the data sets ``juelich-regimes`` and ``juelich``.

    Returns
    -------
    pandas.DataFrame
        The run's name ``input``, its `Tracks` as ``data``, its ``regime``, and the ``pattern`` that
        this implies. ``dataset`` is ``design`` or ``held-out``, for `crowdbench.describe_crowd`.

    References
    ----------
    Forschungszentrum Jülich, the pedestrian dynamics data archive.
    """
    runs = {run: load_juelich_run(run) for run in list_juelich_runs()}
    for name, (regime, unit) in PEDPY_RUNS.items():
        path = fetch("juelich", f"{name}.txt") / f"{name}.txt"
        runs[f"{regime}/{name}"] = read_tracks(path, unit=unit)
    rows = []
    for run, tracks in runs.items():
        regime = run.partition("/")[0]
        dataset = "design" if run in DESIGN_RUNS else "held-out"
        rows.append(_build_row(run, tracks, dataset, REGIME_PATTERNS[regime]) | {"regime": regime})
    return pd.DataFrame(rows)


@validate_arguments
def list_pattern_simulations(*, seed: NonNegativeInt = 0) -> pd.DataFrame:
    """List an ideal crowd of each pattern.

    Parameters
    ----------
    seed
        The seed of `crowdbench.simulate.ideal_crowd`.

    Returns
    -------
    pandas.DataFrame
        The motion as ``input``, its `Tracks` as ``data``, and its ``pattern``, also as ``dataset``.
    """
    return pd.DataFrame(
        _build_row(motion, ideal_crowd(motion, seed=seed), pattern, pattern)
        for motion, pattern in IDEAL_PATTERNS.items()
    )


def _build_row(name: str, tracks: Tracks, dataset: str, pattern: str) -> dict[str, object]:
    labelled_tracks = replace(tracks, table=tracks.table.assign(pattern=pattern))
    return {"input": name, "data": labelled_tracks, "dataset": dataset, "pattern": pattern}
