"""Agreement of clips' scores with their ratings, and its confidence interval over scenes.

Clips without a score are excluded. A metric is NaN if a class that it needs is absent.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.options import validate_value
from crowdbench.evaluate.clips import HIGH, LOW, MEDIUM, Clips, get_column, select_scored_clips
from crowdbench.evaluate.intervals import Estimate, ResampleCount, bootstrap
from crowdbench.evaluate.retrieval import compute_two_class_prf, list_distinct_thresholds
from crowdbench.evaluate.validation import (
    check_callable,
    convert_metric_value,
    convert_to_floats,
)

PAIRS = ((HIGH, LOW), (HIGH, MEDIUM), (MEDIUM, LOW))  # the valid (higher, lower) classes


def pair_prf(clips: Clips, higher: int, lower: int) -> tuple[float, float, float]:
    """Compute the threshold-averaged precision, recall and F-measure on two classes.

    Parameters
    ----------
    clips
        ``collectiveness, level`` of each clip.
    higher, lower
        The levels of the positive and the negative class: one of `PAIRS`.

    Returns
    -------
    precision, recall, f_measure : float
        Each is the mean over the thresholds 0, 0.01, …, 1.
    """
    is_higher, scores = _select_class_pair(clips, higher, lower)
    return compute_two_class_prf(is_higher, scores)


def pair_auc(clips: Clips, higher: int, lower: int) -> float:
    """Compute the area under the ROC curve on two classes.

    Parameters
    ----------
    clips
        ``collectiveness, level`` of each clip.
    higher, lower
        The levels of the positive and the negative class: one of `PAIRS`.

    Returns
    -------
    float
        The probability that a clip of the higher class has the higher score. A tie counts as 1/2.
    """
    is_higher, scores = _select_class_pair(clips, higher, lower)
    difference_signs = np.sign(scores[is_higher, None] - scores[~is_higher])
    return float(difference_signs.mean() + 1) / 2 if difference_signs.size else np.nan


def mean_auc(clips: Clips) -> float:
    """Compute the one-vs-one mean AUC, which depends only on the order of the scores.

    Parameters
    ----------
    clips
        ``collectiveness, level`` of each clip.

    Returns
    -------
    float
        The mean of `pair_auc` over the three `PAIRS`.

    Examples
    --------
    >>> import pandas as pd
    >>> mean_auc(pd.DataFrame({"collectiveness": [0.1, 0.4, 0.5], "level": [0, 1, 2]}))
    1.0
    """
    return float(np.mean([pair_auc(clips, higher, lower) for higher, lower in PAIRS]))


def best_accuracy(clips: Clips, higher: int, lower: int) -> float:
    """Compute the maximum accuracy over all thresholds on two classes.

    Parameters
    ----------
    clips
        ``collectiveness, level`` of each clip.
    higher, lower
        The levels of the positive and the negative class: one of `PAIRS`.

    Returns
    -------
    float
        An optimistic estimate, since the threshold is fitted on the same clips.
    """
    is_higher, scores = _select_class_pair(clips, higher, lower)
    if is_higher.all() or not is_higher.any():
        return np.nan
    is_predicted_higher = scores > list_distinct_thresholds(scores)[:, None]
    accuracies = (is_predicted_higher == is_higher).mean(axis=1)
    return float(accuracies.max())


def rating_correlation(clips: Clips, column: str = "rating") -> float:
    """Compute Pearson's r between the scores and a column of ratings.

    Parameters
    ----------
    clips
        ``collectiveness`` and `column` of each clip. Clips without a rating are excluded.
    column
        The name of the column of ratings.

    Returns
    -------
    float
        NaN if the scores or the ratings are constant.
    """
    scores, ratings = select_scored_clips(clips, validate_value("column", column, str))
    has_rating = ~pd.isna(ratings)
    scores = scores[has_rating]
    ratings = convert_to_floats(f"The column {column!r}", ratings[has_rating])
    if len(set(scores)) < 2 or len(set(ratings)) < 2:
        return np.nan
    return float(np.corrcoef(scores, ratings)[0, 1])


def over_scenes(
    metric: Callable[[Clips], float],
    clips: pd.DataFrame,
    *,
    minus: pd.DataFrame | None = None,
    resamples: ResampleCount = 1000,
    seed: int = 0,
) -> Estimate:
    """Estimate a metric with a cluster bootstrap, whose clusters are the scenes.

    The clips of one scene are correlated, so resampling clips would give too narrow an interval.

    Parameters
    ----------
    metric
        A function of a table of clips. It receives each resample as a dict of the numeric and
        boolean columns, with ``scene`` as integer codes.
    clips
        A table with a column ``scene``, and the columns that `metric` needs.
    minus
        Another method's table for the same scenes. The estimate is then the paired difference
        ``metric(clips) - metric(minus)``.
    resamples
        The number of resamples.
    seed
        The seed of the resampling.

    Returns
    -------
    Estimate
        The value and its 95 % percentile interval.

    Examples
    --------
    >>> import pandas as pd
    >>> clips = pd.DataFrame({"scene": ["a", "a", "b", "b"], "collectiveness": [0, 0, 1, 1]})
    >>> over_scenes(lambda table: table["collectiveness"].mean(), clips)
    Estimate(value=0.5, low=0.0, high=1.0)
    """
    check_callable("metric", metric)
    scenes = _list_scenes("clips", clips)
    columns = _encode_columns(clips, scenes)
    baseline_columns = None
    if minus is not None:
        unpaired_scenes = set(scenes) ^ set(_list_scenes("minus", minus))
        if unpaired_scenes:
            raise InputError(
                "clips and minus must have the same scenes; only one of them has "
                f"{format_truncated_list(sorted(unpaired_scenes, key=str))}."
            )
        baseline_columns = _encode_columns(minus, scenes)

    def compute_statistic(scene_indices: np.ndarray) -> float:
        scene_counts = np.bincount(scene_indices, minlength=len(scenes))
        value = convert_metric_value("metric", metric(_repeat_scenes(columns, scene_counts)))
        if baseline_columns is None:
            return value
        return value - metric(_repeat_scenes(baseline_columns, scene_counts))

    return bootstrap(
        np.arange(len(scenes)), statistic=compute_statistic, resamples=resamples, seed=seed
    )


def _select_class_pair(clips: Clips, higher: int, lower: int) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each clip of the two classes is of the class `higher`, and its score."""
    if (higher, lower) not in PAIRS:
        raise make_unknown_name_error("pair of classes", (higher, lower), map(str, PAIRS))
    scores, levels = select_scored_clips(clips, "level")
    is_selected = (levels == higher) | (levels == lower)
    return levels[is_selected] == higher, scores[is_selected]


def _list_scenes(name: str, clips: pd.DataFrame) -> pd.Index:
    """Return the distinct scenes of the argument `name`, in order of first occurrence."""
    if not isinstance(clips, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame, got {type(clips).__name__}.")
    return pd.Index(get_column(clips, "scene")).unique()


def _encode_columns(clips: pd.DataFrame, scenes: pd.Index) -> dict[str, np.ndarray]:
    """Return the numeric and boolean columns of `clips`, and ``scene`` as indices of `scenes`."""
    columns = {name: clips[name].to_numpy() for name in clips.select_dtypes(["number", "bool"])}
    columns["scene"] = scenes.get_indexer(clips["scene"])
    return columns


def _repeat_scenes(
    columns: dict[str, np.ndarray], scene_counts: np.ndarray
) -> dict[str, np.ndarray]:
    """Return `columns` with each row repeated as often as its scene was drawn."""
    row_counts = scene_counts[columns["scene"]]
    row_indices = np.repeat(np.arange(len(row_counts)), row_counts)
    return {name: column[row_indices] for name, column in columns.items()}
