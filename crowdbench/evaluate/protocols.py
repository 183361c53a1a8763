"""Averaged precision, recall and F under each protocol that Li et al. (2016) may have used."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crowdbench.core.errors import InputError
from crowdbench.core.labels import LEVELS
from crowdbench.core.options import validate_value
from crowdbench.core.tables import check_columns
from crowdbench.evaluate.intervals import INTERVAL_QUANTILES, ResampleCount
from crowdbench.evaluate.one_vs_rest import compute_class_scores
from crowdbench.evaluate.ratings import PAIRS
from crowdbench.evaluate.retrieval import DEFAULT_THRESHOLDS
from crowdbench.evaluate.validation import convert_to_floats

Thresholds = Literal["fixed", "range", "ranks"]
Classes = Literal["one against the rest", "pairs"]
METRICS = ["precision", "recall", "f"]


def rescale_scores(scores: ArrayLike, thresholds: Thresholds) -> np.ndarray:
    """Map scores so that the thresholds 0, 0.01, …, 1 divide them in one of three ways.

    Parameters
    ----------
    scores
        The scores of one method.
    thresholds
        ``"fixed"`` keeps the scores, ``"range"`` maps their minimum to 0 and their maximum to 1,
        and ``"ranks"`` replaces each by its quantile.

    Returns
    -------
    numpy.ndarray
        The scores, in the same order.

    Examples
    --------
    >>> rescale_scores([0.2, 0.3, 0.6], "range").round(2).tolist()
    [0.0, 0.25, 1.0]
    """
    values = pd.Series(convert_to_floats("scores", scores))
    match validate_value("thresholds", thresholds, Thresholds):
        case "range":
            values = (values - values.min()) / (values.max() - values.min() or 1)
        case "ranks":
            values = (values.rank() - 0.5) / values.count()
    return values.to_numpy()


def estimate_prf(
    clips: pd.DataFrame,
    *,
    minus: pd.DataFrame | None = None,
    classes: Classes = "one against the rest",
    thresholds: Thresholds = "fixed",
    resamples: ResampleCount = 1000,
) -> pd.DataFrame:
    """Estimate `class_prf` or `pair_prf` of every class, with a cluster bootstrap over scenes.

    The rescaling and the medium class's median are computed once, not in each resample.

    Parameters
    ----------
    clips
        ``collectiveness, level, scene`` of each clip. Clips without a score are excluded.
    minus
        Another method's table for the same scenes. The estimates are then paired differences.
    classes
        Whether each class is ranked against the rest, or the classes are compared in pairs.
    thresholds
        See `rescale_scores`.
    resamples
        The number of resamples.

    Returns
    -------
    pandas.DataFrame
        ``value, low, high``, indexed by ``class`` and ``metric``. The last class is their "mean".
    """
    classes = validate_value("classes", classes, Classes)
    resamples = validate_value("resamples", resamples, ResampleCount)
    tables = {"clips": clips} if minus is None else {"clips": clips, "minus": minus}
    for name, table in tables.items():
        check_columns(table, ["collectiveness", "level", "scene"], name)
        if table.empty or set(table["scene"]) != set(clips["scene"]):
            raise InputError(f"{name} must have at least one scene, and the same scenes as clips.")
    scenes = pd.Index(clips["scene"].unique())
    probabilities = np.full(len(scenes), 1 / len(scenes))
    resampled_counts = np.random.default_rng(0).multinomial(len(scenes), probabilities, resamples)
    scene_counts = pd.DataFrame(np.vstack([np.ones(len(scenes)), resampled_counts]), columns=scenes)

    replicates = _compute_replicates(clips, scene_counts, classes, thresholds)
    if minus is not None:
        replicates -= _compute_replicates(minus, scene_counts, classes, thresholds)
    low, high = replicates.iloc[1:].quantile(list(INTERVAL_QUANTILES)).to_numpy()
    return pd.DataFrame({"value": replicates.iloc[0], "low": low, "high": high})


def _compute_replicates(
    clips: pd.DataFrame, scene_counts: pd.DataFrame, classes: Classes, thresholds: Thresholds
) -> pd.DataFrame:
    """Return each class's metrics for each row of `scene_counts`, which weights the scenes."""
    clips = clips.dropna(subset="collectiveness")
    scores = rescale_scores(clips["collectiveness"], thresholds)
    levels = clips["level"].to_numpy()
    weights = scene_counts[clips["scene"]].to_numpy()
    prf_by_class = {}
    if classes == "pairs":
        for higher, lower in PAIRS:
            pair_weights = weights * np.isin(levels, (higher, lower))
            name = f"{LEVELS[higher]}-{LEVELS[lower]}"
            prf_by_class[name] = _compute_weighted_prf(levels == higher, scores, pair_weights)
    else:
        rescaled_clips = clips.assign(collectiveness=scores)
        for level, name in enumerate(LEVELS):
            is_positive, class_scores = compute_class_scores(rescaled_clips, level)
            class_weights = weights[:, : len(class_scores)]  # empty if the class has no scores
            prf_by_class[name] = _compute_weighted_prf(is_positive, class_scores, class_weights)
    prf_by_class["mean"] = np.mean(list(prf_by_class.values()), axis=0)
    columns = pd.MultiIndex.from_product([list(prf_by_class), METRICS], names=["class", "metric"])
    return pd.DataFrame(np.hstack(list(prf_by_class.values())), columns=columns)


def _compute_weighted_prf(
    is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return `compute_two_class_prf` for each row of `weights`, which repeats the items."""
    is_predicted = scores[:, None] > DEFAULT_THRESHOLDS  # items by thresholds
    predicted_counts = weights @ is_predicted
    true_positive_counts = (weights * is_positive) @ is_predicted
    positive_counts = (weights @ is_positive)[:, None]
    has_both_classes = (positive_counts > 0) & (positive_counts < weights.sum(axis=1)[:, None])
    is_valid = (predicted_counts > 0) & has_both_classes
    denominators = [predicted_counts, positive_counts, (predicted_counts + positive_counts) / 2]
    with np.errstate(invalid="ignore"):  # 0 / 0 is NaN, as intended without a valid threshold
        sums = [(true_positive_counts / d).sum(axis=1, where=is_valid) for d in denominators]
        return np.column_stack(sums) / is_valid.sum(axis=1)[:, None]
