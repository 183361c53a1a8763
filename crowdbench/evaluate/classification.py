"""Classification of rated clips by two thresholds, with leave-one-scene-out cross-validation."""

import numpy as np

from crowdbench.evaluate.clips import HIGH, LOW, MEDIUM, Clips, get_column, get_scores
from crowdbench.evaluate.retrieval import list_distinct_thresholds

UNCLASSIFIED = -1


def classify(clips: Clips) -> np.ndarray:
    """Predict each clip's level with the two thresholds that minimise errors on the other scenes.

    Parameters
    ----------
    clips
        ``collectiveness, level, scene`` of each clip.

    Returns
    -------
    numpy.ndarray
        0 (low), 1 (medium) or 2 (high) for each clip. It is -1 if the clip has no score, or if no
        other scene has one.
    """
    scores = get_scores(clips)
    levels = get_column(clips, "level")
    scenes = get_column(clips, "scene")
    has_score = ~np.isnan(scores)
    predicted_levels = np.full(len(scores), UNCLASSIFIED)
    for scene in set(scenes):
        is_held_out = has_score & (scenes == scene)
        is_training = has_score & (scenes != scene)
        if is_training.any():
            thresholds = _fit_thresholds(scores[is_training], levels[is_training])
            predicted_levels[is_held_out] = np.searchsorted(thresholds, scores[is_held_out])
    return predicted_levels


def misclassified(clips: Clips) -> float:
    """Compute the error rate of `classify`.

    Parameters
    ----------
    clips
        ``collectiveness, level, scene`` of each clip.

    Returns
    -------
    float
        The fraction of clips with a wrong prediction. A clip without a score counts as an error.
    """
    return float(np.mean(classify(clips) != get_column(clips, "level")))


def _fit_thresholds(scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return the lower and upper threshold with the fewest errors; among ties, the middle pair."""
    candidates = list_distinct_thresholds(scores)
    low_counts = _count_at_or_below(scores[levels == LOW], candidates)
    medium_counts = _count_at_or_below(scores[levels == MEDIUM], candidates)
    high_counts = _count_at_or_below(scores[levels == HIGH], candidates)

    # The number of correct predictions, minus the constant number of high clips.
    lower_indices, upper_indices = np.triu_indices(len(candidates))
    lower_gains = low_counts - medium_counts
    upper_gains = medium_counts - high_counts
    correct_counts = lower_gains[lower_indices] + upper_gains[upper_indices]

    is_optimal = correct_counts == correct_counts.max()
    middle_rank = is_optimal.sum() // 2
    lower_index = np.sort(lower_indices[is_optimal])[middle_rank]
    upper_index = np.sort(upper_indices[is_optimal])[middle_rank]
    return candidates[[lower_index, upper_index]]


def _count_at_or_below(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return (scores <= thresholds[:, None]).sum(axis=1)
