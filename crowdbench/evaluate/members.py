"""Conversion of a group metric's arguments, a result or two tables, to label arrays."""

from typing import NamedTuple, TypeIs

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.labels import (
    ALONE,
    MEMBER_COLUMNS,
    Grouping,
    extract_member_labels,
    relabel_sequential,
)


class AlignedLabels(NamedTuple):
    """The `true` and `predicted` label of each of `members`, as `relabel_sequential` numbers."""

    members: pd.Index
    true: np.ndarray
    predicted: np.ndarray


def align_labels(truth: Grouping | pd.DataFrame, predicted: pd.DataFrame | None) -> AlignedLabels:
    """Return both labels of each member of `truth`.

    Either `truth` is a result and `predicted` is None, or both are tables. Members that occur
    only in `predicted` are ignored.
    """
    if predicted is None:
        if not _is_grouping(truth):
            raise InputError(
                "A group metric needs a result of walking_groups or of a track_groups experiment, "
                f"or two tables (truth, predicted); got one {type(truth).__name__}."
            )
        return align_labels(truth.truth, truth.overall)
    true_labels = _index_labels_by_member(truth)
    predicted_labels = _index_labels_by_member(predicted)
    members = true_labels.index
    predicted_indices = predicted_labels.index.get_indexer(members)
    missing_members = members[predicted_indices < 0]
    if len(missing_members):
        raise InputError(
            f"The predicted groups lack {members.name} {missing_members[0]}. "
            f"A person in no group needs a row with group={ALONE}."
        )
    return AlignedLabels(
        members,
        true=_encode_labels(true_labels.to_numpy()),
        predicted=_encode_labels(predicted_labels.to_numpy()[predicted_indices]),
    )


def extract_predicted_labels(predicted: Grouping | pd.DataFrame) -> np.ndarray:
    """Return the label of each member of `predicted`, which is a result or a table."""
    table = predicted.overall if _is_grouping(predicted) else predicted
    return _encode_labels(_index_labels_by_member(table).to_numpy())


def _is_grouping(value: object) -> TypeIs[Grouping]:
    """Test for the attributes of `Grouping` without evaluating them, since they can raise."""
    return not isinstance(value, pd.DataFrame) and {"overall", "truth"} <= set(dir(value))


def _index_labels_by_member(table: pd.DataFrame) -> pd.Series:
    """Return one label for each member of `table`, sorted by member."""
    if not isinstance(table, pd.DataFrame):
        return extract_member_labels(table)  # raises the error that names the type
    member_column = next((name for name in MEMBER_COLUMNS if name in table), None)
    if member_column is not None and "group" in table:
        members = pd.Index(table[member_column])
        labels = table["group"].to_numpy()
        if labels.dtype.kind == "i" and members.is_unique and not members.hasnans:
            # Fast path for the tables of results, which need no aggregation.
            return pd.Series(labels, members).sort_index()
    return extract_member_labels(table)


def _encode_labels(labels: np.ndarray) -> np.ndarray:
    """Convert `labels` of any dtype to sequential integers. A singleton becomes `ALONE`."""
    codes, _ = pd.factorize(labels)
    return relabel_sequential(np.where(labels == ALONE, ALONE, codes))
