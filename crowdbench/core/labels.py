"""Group labels, which all three method families share: 0, 1, … for groups and -1 for no group."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.tracks import Tracks

ALONE = -1
LEVELS = ("low", "medium", "high")  # the classes 0, 1 and 2 of rated clips
MEMBER_COLUMNS = ("id", "person")  # of tracks and of recordings


class Grouping(Protocol):
    """A result that assigns each person to a group. Every group metric accepts one."""

    @property
    def overall(self) -> pd.DataFrame:
        """The predicted ``group`` of each ``id`` or ``person``."""

    @property
    def truth(self) -> pd.DataFrame:
        """The true groups, in the same form."""


def relabel_sequential(labels: np.ndarray) -> np.ndarray:
    """Number the groups from 0 in order of their first members. A singleton becomes `ALONE`."""
    values, first_indices, inverse_indices, sizes = np.unique_all(labels)
    group_indices = np.flatnonzero((sizes > 1) & (values != ALONE))
    ordered_indices = group_indices[np.argsort(first_indices[group_indices])]
    new_labels = np.full(len(values), ALONE)
    new_labels[ordered_indices] = np.arange(len(group_indices))
    return new_labels[inverse_indices]


def build_status(labels: np.ndarray, is_undetermined: np.ndarray) -> np.ndarray:
    """Return "grouped", "alone" or "undetermined" for each of `labels`."""
    return np.select([is_undetermined, labels == ALONE], ["undetermined", "alone"], "grouped")


def match_labels(
    first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Match the groups of two labellings one to one, maximising the members in common.

    Returns the matched labels of `first`, those of `second`, and each match's member count.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    is_grouped = (first != ALONE) & (second != ALONE)
    first_labels, first_indices = np.unique_inverse(first[is_grouped])
    second_labels, second_indices = np.unique_inverse(second[is_grouped])
    contingency = np.zeros((len(first_labels), len(second_labels)), int)
    np.add.at(contingency, (first_indices, second_indices), 1)
    rows, columns = linear_sum_assignment(contingency, maximize=True)
    counts = contingency[rows, columns]
    is_match = counts > 0
    return first_labels[rows[is_match]], second_labels[columns[is_match]], counts[is_match]


def build_group_table(tracks: Tracks, groups: Iterable[set]) -> pd.DataFrame:
    """Convert sets of ids to a table of labels.

    Parameters
    ----------
    tracks
        The tracks that define all ids.
    groups
        The ids of each group.

    Returns
    -------
    pandas.DataFrame
        ``id, group`` for each person, with -1 for a person in no group of two or more.
    """
    ids = tracks.table["id"].drop_duplicates().sort_values(ignore_index=True)
    label_by_id = {
        member: label for label, group in enumerate(groups) if len(group) > 1 for member in group
    }
    return pd.DataFrame({"id": ids, "group": pd.factorize(ids.map(label_by_id))[0]})


def extract_member_labels(table: pd.DataFrame) -> pd.Series:
    """Return each member's most frequent ``group`` in `table`, indexed by ``id`` or ``person``."""
    if isinstance(table, pd.DataFrame) and table.index.name in MEMBER_COLUMNS:
        table = table.reset_index(drop=table.index.name in table)
    column_names = list(getattr(table, "columns", ()))
    member_column = next((name for name in MEMBER_COLUMNS if name in column_names), None)
    if member_column is None or "group" not in column_names:
        raise InputError(
            "Group labels need a table with the columns 'id' or 'person', and 'group'; got "
            f"{type(table).__name__} with the columns {column_names}."
        )
    labels = table["group"].astype(object).fillna(ALONE).infer_objects()
    counts = labels.groupby([table[member_column], labels], observed=True).size()
    modes = counts.groupby(level=0, observed=True).idxmax()
    return pd.Series([label for _, label in modes], modes.index, name="group")
