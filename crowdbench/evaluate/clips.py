"""Column access for tables of rated clips.

Such a table has a row for each clip, and the columns ``collectiveness``, ``level`` and ``scene``.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.evaluate.validation import convert_to_floats

LOW, MEDIUM, HIGH = range(3)  # the values of the column level: indices of core.labels.LEVELS

type Clips = pd.DataFrame | Mapping[str, np.ndarray]  # over_scenes passes a dict, for speed


def get_column(clips: Clips, name: str) -> np.ndarray:
    """Return the column `name` of `clips`, or raise `InputError`."""
    if not isinstance(clips, pd.DataFrame | Mapping):
        raise InputError(
            f"clips must be a table with a row for each rated clip, got {type(clips).__name__}. "
            "In an experiment, list this metric under 'across'."
        )
    if name not in clips:
        raise make_unknown_name_error("column", name, map(str, clips))
    return np.asarray(clips[name])


def get_scores(clips: Clips) -> np.ndarray:
    """Return the column ``collectiveness`` of `clips`, with NaN for a clip without a score."""
    return convert_to_floats("The column 'collectiveness'", get_column(clips, "collectiveness"))


def select_scored_clips(clips: Clips, *names: str) -> list[np.ndarray]:
    """Return the scores, followed by the columns `names`, of those `clips` that have a score."""
    scores = get_scores(clips)
    has_score = ~np.isnan(scores)
    return [scores[has_score], *(get_column(clips, name)[has_score] for name in names)]
