"""Real pedestrian trajectories with group labels or a known regime."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

import networkx as nx
import pandas as pd

from crowdbench.core.errors import make_unknown_name_error
from crowdbench.core.labels import build_group_table
from crowdbench.core.options import validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.datasets.manifests import manifest
from crowdbench.datasets.store import fetch
from crowdbench.io.tracks.files import read_tracks

Scene = Literal["eth", "hotel", "zara01", "students03"]
ETH_UCY = get_args(Scene)
GVEII_FPS = 8  # from the data set's video_par.mat
# The sources' conventions. The corridor runs of the HERMES project have no header.
SINGLE_FILE_METADATA: dict[str, Any] = {"fps": 25, "unit": "m"}
CORRIDOR_METADATA: dict[str, Any] = {"fps": 16, "unit": "cm"}


@validate_arguments
def eth_ucy(scene: Scene) -> Tracks:
    """Load a scene of the ETH or UCY pedestrian data set, from OpenTraj's copy.

    Parameters
    ----------
    scene
        One of `ETH_UCY`: ``"eth"``, ``"hotel"``, ``"zara01"`` or ``"students03"``.

    Returns
    -------
    Tracks
        Positions in metres. The column ``group`` contains the labels that people assigned, with -1
        for a person who walks alone. Labelled groups that share a member are merged.

    References
    ----------
    Pellegrini et al. (2009) for ETH, and Lerner et al. (2007) for UCY.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.datasets.eth_ucy("hotel").unit  # doctest: +SKIP
    'm'
    """
    directory = fetch("eth-ucy", f"{scene}/*") / scene
    return _add_group_labels(read_tracks(directory / "obsmat.txt"), directory / "groups.txt")


def gveii() -> Tracks:
    """Load GVEII: five minutes of 630 people in the Vittorio Emanuele II gallery in Milan.

    Returns
    -------
    Tracks
        Positions at 8 fps, taken as metres, since the source states no unit. The column ``group``
        contains the data set's labels, with -1 for a person who walks alone.

    References
    ----------
    Bandini, Gorrini and Vizzari. Solera's copy does not name the labellers.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.datasets.gveii().fps  # doctest: +SKIP
    8.0
    """
    directory = fetch("gveii", "*.txt")
    table = _read_columns(directory / "trajectories.txt", frame=0, id=1, x=2, y=4)
    tracks = Tracks(table, fps=GVEII_FPS, unit="m")
    return _add_group_labels(tracks, directory / "clusters_original.txt")


@validate_arguments
def load_juelich_run(run: str) -> Tracks:
    """Load a laboratory run of the data set ``juelich-regimes``.

    Parameters
    ----------
    run
        The regime and the run's name, as in ``"one-way/uo-050-180-180"``: a file of the data
        set's `manifest`, without ``.txt``.

    Returns
    -------
    Tracks
        The positions of the heads on the ground plane. The people's heights are omitted.

    References
    ----------
    Forschungszentrum Jülich, the pedestrian dynamics data archive.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.datasets.load_juelich_run("one-way/uo-050-180-180").unit  # doctest: +SKIP
    'cm'
    """
    if run not in list_juelich_runs():
        raise make_unknown_name_error("run", run, list_juelich_runs())
    path = fetch("juelich-regimes", f"{run}.txt") / f"{run}.txt"
    metadata = SINGLE_FILE_METADATA if run.startswith("single-file/") else CORRIDOR_METADATA
    return Tracks(_read_columns(path, id=0, frame=1, x=2, y=3), **metadata)


def list_juelich_runs() -> list[str]:
    """Return the names that `load_juelich_run` accepts."""
    return [path.removesuffix(".txt") for path in manifest("juelich-regimes").files]


def _read_columns(path: Path, **column_indices: int) -> pd.DataFrame:
    """Read the named columns of a table that is delimited by whitespace and has no header."""
    table = pd.read_csv(path, sep=r"\s+", header=None, comment="#")
    return pd.DataFrame({name: table[index] for name, index in column_indices.items()})


def _add_group_labels(tracks: Tracks, groups_path: Path) -> Tracks:
    """Add the column ``group`` from a file with the ids of one group on each line."""
    membership_graph = nx.Graph()
    for line in groups_path.read_text("ascii").splitlines():
        member_ids = map(int, line.split())
        nx.add_path(membership_graph, member_ids)
    group_table = build_group_table(tracks, nx.connected_components(membership_graph))
    return replace(tracks, table=tracks.table.merge(group_table, on="id"))
