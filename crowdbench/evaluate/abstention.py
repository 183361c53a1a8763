"""Metrics of a grouping in which some people have the status ``undetermined``."""

import numpy as np
import pandas as pd

from crowdbench.core.labels import ALONE, MEMBER_COLUMNS, Grouping
from crowdbench.evaluate.groups import placed_correctly
from crowdbench.evaluate.members import align_labels


def compute_determined_share(result: Grouping) -> float:
    """Compute the share of people for whom a method gave an answer.

    Parameters
    ----------
    result
        A result with the tables ``truth`` and ``overall``, such as that of `walking_groups`.

    Returns
    -------
    float
        1 if no ``status`` in ``result.overall`` is "undetermined".
    """
    members = align_labels(result, None).members
    return float(1 - _find_undetermined(result.overall, members).mean())


def compute_strict_accuracy(result: Grouping) -> float:
    """Compute the group assignment accuracy, with every undetermined person counted as an error.

    Parameters
    ----------
    result
        As in `compute_determined_share`.

    Returns
    -------
    float
        `placed_correctly` if nobody is undetermined, and 0 if everybody is.
    """
    labels = align_labels(result, None)
    is_undetermined = _find_undetermined(result.overall, labels.members)
    is_undetermined_singleton = is_undetermined & (labels.true == ALONE)
    accuracy = placed_correctly(result.truth, result.overall.filter([*MEMBER_COLUMNS, "group"]))
    return float(accuracy - is_undetermined_singleton.mean())


def _find_undetermined(overall: pd.DataFrame, members: pd.Index) -> np.ndarray:
    if "status" not in overall:
        return np.zeros(len(members), bool)
    return members.isin(overall.loc[overall["status"] == "undetermined", members.name])
