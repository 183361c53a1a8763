"""Conversion of tracks to and from the data types of PedPy and trackpy."""

from typing import Any

import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_arguments
from crowdbench.core.tables import check_columns
from crowdbench.core.track_validation import REQUIRED_COLUMNS
from crowdbench.core.tracks import Tracks


@validate_arguments
def to_pedpy(tracks: Tracks) -> Any:
    """Convert tracks to PedPy's trajectory type. PedPy must be installed.

    Parameters
    ----------
    tracks
        Tracks with a frame rate and the unit m, cm or mm.

    Returns
    -------
    pedpy.TrajectoryData
        The positions in metres. Text ids are numbered from 0 in order of appearance.
    """
    table = tracks.convert_to_metres("PedPy")
    fps = tracks.require_fps("PedPy")
    try:
        import pedpy
    except ImportError:
        raise InputError("PedPy is not installed: pip install pedpy.") from None
    table = _convert_ids_to_integers(table)
    return pedpy.TrajectoryData(data=table[["id", "frame", "x", "y"]], frame_rate=fps)


def from_pedpy(trajectory: Any) -> Tracks:
    """Convert PedPy's trajectory type to tracks.

    Parameters
    ----------
    trajectory
        A ``pedpy.TrajectoryData``.

    Returns
    -------
    Tracks
        The positions in metres, with the frame rate of `trajectory`.
    """
    data = getattr(trajectory, "data", None)
    if not (isinstance(data, pd.DataFrame) and hasattr(trajectory, "frame_rate")):
        type_name = type(trajectory).__name__
        raise InputError(f"trajectory must be a pedpy.TrajectoryData, got {type_name}.")
    check_columns(data, REQUIRED_COLUMNS, "trajectory.data")
    table = pd.DataFrame(data[REQUIRED_COLUMNS])
    return Tracks(table, fps=trajectory.frame_rate, unit="m", notes=("Converted from PedPy.",))


@validate_arguments
def to_trackpy(tracks: Tracks) -> pd.DataFrame:
    """Convert tracks to the table that trackpy's functions accept.

    Parameters
    ----------
    tracks
        The tracks to convert.

    Returns
    -------
    pandas.DataFrame
        ``tracks.table``, with ``id`` renamed to ``particle``. Text ids are numbered from 0 in
        order of appearance.
    """
    return _convert_ids_to_integers(tracks.table).rename(columns={"id": "particle"})


def from_trackpy(linked: pd.DataFrame, *, fps: float | None = None, unit: str = "px") -> Tracks:
    """Convert trackpy's table of linked features to tracks.

    Parameters
    ----------
    linked
        The result of ``trackpy.link``, with ``frame, particle, x, y`` as columns or index levels.
    fps
        Frames per second, if known.
    unit
        The unit of x and y.

    Returns
    -------
    Tracks
        The features, with ``particle`` as the id.

    Examples
    --------
    >>> import pandas as pd
    >>> from_trackpy(pd.DataFrame({"frame": [0, 1], "particle": 0, "x": [3.0, 4.0], "y": 5.0}))
    Tracks(1 track in 2 frames, unit px, frame rate unknown)
    """
    if not isinstance(linked, pd.DataFrame):
        raise InputError(f"linked must be a DataFrame, got {type(linked).__name__}.")
    if "particle" not in linked.reset_index(allow_duplicates=True):
        raise InputError("linked has no column 'particle'. Link its features with trackpy.link.")
    table = linked.rename(columns={"particle": "id"}).rename_axis(index={"particle": "id"})
    return Tracks(table, fps=fps, unit=unit, notes=("Converted from trackpy.",))


def _convert_ids_to_integers(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of `table` with integer ids, which both libraries require."""
    if pd.api.types.is_integer_dtype(table["id"]):
        return table.copy()
    codes, _ = pd.factorize(table["id"])
    return table.assign(id=codes)
