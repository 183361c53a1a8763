"""Cross-validation of the walking-group parameters and of the locomotion classifier."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.options import Count, validate_value
from crowdbench.core.recording import Recording
from crowdbench.evaluate.groups import placed_correctly
from crowdbench.evaluate.validation import check_callable, check_type, convert_metric_value
from crowdbench.wearable.api import Groups, walking_groups

if TYPE_CHECKING:
    from crowdbench.wearable.locomotion import Locomotion

MIN_FOLD_COUNT = 2


def cross_validate(
    recordings: Sequence[Recording],
    grid: Mapping[str, Sequence[Any]],
    *,
    metric: Callable[[Groups], float] = placed_correctly,
    folds: Count = 5,
    **options: Any,
) -> pd.DataFrame:
    """Select parameters of `walking_groups` by grid search, and score them on held-out folds.

    Parameters
    ----------
    recordings
        Recordings with a column ``group``. They are split into consecutive folds, unshuffled.
    grid
        The candidate values of each parameter, as in ``{"min_link": [0.6, 0.65, 0.7]}``.
    metric
        The function of one result whose mean is maximised.
    folds
        The number of folds.
    **options
        Fixed options of `walking_groups`.

    Returns
    -------
    pandas.DataFrame
        A row for each recording: its ``fold``, the values selected on the other folds, and its
        ``score`` with those values.

    References
    ----------
    Roggen et al. (2011), Section 3.4.
    """
    recordings = validate_value("recordings", recordings, list[Any])
    check_callable("metric", metric)
    fold_indices = _assign_folds(len(recordings), folds, "recordings")
    candidates = _expand_grid(grid)

    scores = np.empty((len(recordings), len(candidates)))
    for recording_index, recording in enumerate(recordings):
        for candidate_index, candidate in enumerate(candidates):
            groups = walking_groups(recording, **options | candidate)
            score = convert_metric_value("metric", metric(groups))
            scores[recording_index, candidate_index] = score

    rows = []
    for fold in np.unique(fold_indices):
        is_held_out = fold_indices == fold
        best_index = np.nanmean(scores[~is_held_out], axis=0).argmax()
        for score in scores[is_held_out, best_index]:
            rows.append({"fold": fold, **candidates[best_index], "score": score})
    return pd.DataFrame(rows)


def locomotion_accuracy(
    recording: Recording, model: "Locomotion", *, folds: Count = 4
) -> pd.DataFrame:
    """Cross-validate a locomotion classifier, with folds that are disjoint in people.

    Parameters
    ----------
    recording
        A recording with a column ``activity``.
    model
        A `crowdbench.wearable.Locomotion`. A copy is fitted, so it is not modified.
    folds
        The number of folds.

    Returns
    -------
    pandas.DataFrame
        ``person, accuracy, rejected``: the fractions of the person's windows that are classified
        correctly, and that are rejected as the null class. A rejection counts as an error.
    """
    from crowdbench.wearable.locomotion import Locomotion  # imports scikit-learn, which is slow

    check_type("recording", recording, Recording, "read_recording")
    check_type("model", model, Locomotion, "wearable.Locomotion()")
    if "activity" not in recording.table:
        raise InputError("The recording has no column 'activity' with the true modes.")
    fold_by_person = _assign_folds(len(recording.people), folds, "people")

    model = deepcopy(model)
    windows, features = model.extract_examples(recording)
    true_modes = windows["activity"].astype(str)
    fold_indices = fold_by_person[recording.people.get_indexer(windows["person"])]
    for fold in np.unique(fold_indices):
        is_held_out = fold_indices == fold
        model.classifier.fit(features[~is_held_out], true_modes[~is_held_out])
        predicted_modes, _ = model.classify(features[is_held_out])
        windows.loc[is_held_out, "mode"] = predicted_modes

    windows["accuracy"] = windows["mode"] == true_modes
    windows["rejected"] = windows["mode"] == "null"
    return windows.groupby("person", sort=False)[["accuracy", "rejected"]].mean().reset_index()


def _assign_folds(item_count: int, folds: int, item_noun: str) -> np.ndarray:
    """Return the fold index of each of `item_count` items, in consecutive blocks."""
    folds = validate_value("folds", folds, int)
    if not MIN_FOLD_COUNT <= folds <= item_count:
        raise InputError(
            f"folds={folds} must be between {MIN_FOLD_COUNT} and the number of {item_noun}, "
            f"{item_count}."
        )
    return np.arange(item_count) * folds // item_count


def _expand_grid(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Return every combination of the values in `grid`."""
    grid = validate_value("grid", grid, dict[str, list[Any]])
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    if not candidates:
        raise InputError(f"grid={grid!r}: Each parameter needs at least one value.")
    return candidates
