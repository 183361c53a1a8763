"""Tracks in a NumPy ``.npy`` file."""

import io

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.track_validation import check_row_count
from crowdbench.io.tracks.parsed import ParsedTracks


def parse_numpy_array(content: bytes) -> ParsedTracks:
    """Return the tracks in `content`, an array of frames x individuals x 2, numbered from 0."""
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy raises many exception types
        is_pickled = "pickle" in str(error)
        cause = "contains pickled objects, which are never loaded" if is_pickled else "is corrupt"
        raise InputError(f"the array {cause}. Save a numeric array.") from None
    if array.ndim != 3 or array.shape[2] != 2 or array.dtype.kind not in "fiu":
        raise InputError(
            "expected a numeric array of frames x individuals x 2, "
            f"got dtype {array.dtype} and shape {array.shape}."
        )
    frame_count, individual_count, _ = array.shape
    check_row_count(frame_count * individual_count)
    frames, ids = np.indices((frame_count, individual_count)).reshape(2, -1)
    x, y = array.reshape(-1, 2).astype(float).T
    table = pd.DataFrame({"frame": frames, "id": ids, "x": x, "y": y})
    return ParsedTracks(table, "an array of frames x individuals x 2", first_frame=0)
