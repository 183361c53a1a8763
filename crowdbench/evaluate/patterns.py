"""The accuracy of a crowd's description."""

from typing import TYPE_CHECKING

import numpy as np

from crowdbench.core.tables import check_columns
from crowdbench.evaluate.validation import check_type

if TYPE_CHECKING:
    from crowdbench.motion.api.measurement import Collectiveness


def compute_pattern_accuracy(result: "Collectiveness") -> float:
    """Compare the pattern that `crowdbench.describe_crowd` names with the true one.

    Parameters
    ----------
    result
        A result for tracks whose column ``pattern`` holds the truth, such as those of
        `crowdbench.datasets.list_pattern_runs`.

    Returns
    -------
    float
        1 if it is the most frequent true pattern, 0 if it is another, and NaN if undetermined.
    """
    from crowdbench.motion.api.description import describe_crowd  # slow to import
    from crowdbench.motion.api.measurement import Collectiveness

    check_type("The metric's argument", result, Collectiveness, "collectiveness")
    table = result.tracks.table
    check_columns(table, ["pattern"], "compute_pattern_accuracy")
    description = describe_crowd(result)
    return (
        np.nan if description.reason else float(description.pattern == table["pattern"].mode()[0])
    )
