"""One-vs-rest retrieval of each class of rated clips (Li et al. 2016, Figs. 12-16).

Clips without a score are excluded. A metric is NaN if a class that it needs is absent.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.labels import LEVELS
from crowdbench.evaluate.clips import HIGH, LOW, MEDIUM, Clips, select_scored_clips
from crowdbench.evaluate.retrieval import (
    compute_two_class_prf,
    list_distinct_thresholds,
    precision_recall,
)


def class_curve(clips: Clips, level: int) -> pd.DataFrame:
    """Compute the one-vs-rest precision-recall curve of a class.

    The paper does not state how it ranks three classes. Here the high class is ranked by the
    score, the low class by 1 - score, and the medium class by 1 - abs(score - m), where m is the
    median score of the medium clips of all other scenes.

    Parameters
    ----------
    clips
        ``collectiveness, level, scene`` of each clip.
    level
        The positive class: 0 (low), 1 (medium) or 2 (high).

    Returns
    -------
    pandas.DataFrame
        ``recall, precision`` at every distinct threshold, in order of increasing recall.
    """
    is_positive, class_scores = compute_class_scores(clips, level)
    thresholds = list_distinct_thresholds(class_scores)[::-1]
    curve = precision_recall(is_positive, class_scores, thresholds=thresholds)
    return curve[["recall", "precision"]].dropna()


def compute_class_curves(variants: Mapping[str, Clips]) -> pd.DataFrame:
    """Compute `class_curve` for every class and variant.

    Parameters
    ----------
    variants
        The table of clips of each variant, by name.

    Returns
    -------
    pandas.DataFrame
        ``variant, class, recall, precision``.
    """
    if not isinstance(variants, Mapping) or not variants:
        raise InputError(
            f"variants must be a non-empty mapping of tables, got {type(variants).__name__}."
        )
    curves = [
        class_curve(clips, level).assign(**{"variant": variant_name, "class": level_name})
        for level, level_name in enumerate(LEVELS)
        for variant_name, clips in variants.items()
    ]
    return pd.concat(curves)[["variant", "class", "recall", "precision"]]


def class_prf(clips: Clips, level: int) -> tuple[float, float, float]:
    """Compute the threshold-averaged precision, recall and F-measure of one class.

    Parameters
    ----------
    clips
        ``collectiveness, level, scene`` of each clip.
    level
        The positive class: 0 (low), 1 (medium) or 2 (high). It is ranked as in `class_curve`.

    Returns
    -------
    precision, recall, f_measure : float
        Each is the mean over the thresholds 0, 0.01, …, 1.
    """
    is_positive, class_scores = compute_class_scores(clips, level)
    return compute_two_class_prf(is_positive, class_scores)


def class_f(clips: Clips, level: int) -> float:
    """Compute the threshold-averaged F-measure of one class.

    Parameters
    ----------
    clips
        ``collectiveness, level, scene`` of each clip.
    level
        The positive class: 0 (low), 1 (medium) or 2 (high).

    Returns
    -------
    float
        The F-measure of `class_prf`.

    References
    ----------
    Li, Chen and Wang (2016), Figs. 12-16.
    """
    _, _, f_measure = class_prf(clips, level)
    return f_measure


def mean_f(clips: Clips) -> float:
    """Compute the macro-averaged F-measure.

    Parameters
    ----------
    clips
        ``collectiveness, level, scene`` of each clip.

    Returns
    -------
    float
        The mean of `class_f` over the three classes.
    """
    return float(np.mean([class_f(clips, level) for level in (LOW, MEDIUM, HIGH)]))


def compute_class_scores(clips: Clips, level: int) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each clip is of the class `level`, and its ranking score for that class."""
    if level not in (LOW, MEDIUM, HIGH):
        raise make_unknown_name_error("level", level, map(str, (LOW, MEDIUM, HIGH)))
    scores, levels, scenes = select_scored_clips(clips, "level", "scene")
    is_positive = levels == level
    if level == HIGH:
        return is_positive, scores
    if level == LOW:
        return is_positive, 1 - scores
    if len(set(scenes[is_positive])) < 2:  # the median over other scenes is undefined
        return np.empty(0, bool), np.empty(0)
    medians = _compute_other_scene_medians(scores, scenes, is_positive)
    return is_positive, 1 - abs(scores - medians)


def _compute_other_scene_medians(
    scores: np.ndarray, scenes: np.ndarray, is_medium: np.ndarray
) -> np.ndarray:
    """Return for each clip the median score of the medium clips of all other scenes."""
    order = np.argsort(scores[is_medium])
    sorted_scores = scores[is_medium][order]
    sorted_scenes = scenes[is_medium][order]
    is_other_scene = scenes[:, None] != sorted_scenes  # clips by medium clips
    cumulative_counts = is_other_scene.cumsum(axis=1)
    total_counts = is_other_scene.sum(axis=1, keepdims=True)
    lower_indices = (cumulative_counts > (total_counts - 1) // 2).argmax(axis=1)
    upper_indices = (cumulative_counts > total_counts // 2).argmax(axis=1)
    return (sorted_scores[lower_indices] + sorted_scores[upper_indices]) / 2
