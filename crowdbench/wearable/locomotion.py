"""Classification of the mode of locomotion (Roggen et al. 2011, Section 3.1 and Table 1)."""

from typing import Any, Self

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.options import Share, validate_value
from crowdbench.core.recording import Recording
from crowdbench.wearable.individual import iterate_signals
from crowdbench.wearable.locomotion_features import extract_window_features
from crowdbench.wearable.options import Window
from crowdbench.wearable.signal import GRID_RATE_HZ, Signal

NULL_CLASS = "null"  # Roggen et al. 2011, Section 3.1
DEFAULT_TREE_COUNT = 60  # chosen


class Locomotion:
    """A supervised classifier of the mode of locomotion, with null-class rejection (Section 3.1).

    Parameters
    ----------
    classifier
        A scikit-learn classifier with ``predict_proba``. The default is extremely randomised trees.
    window
        The length of each classified window, in seconds.
    confidence
        A prediction with a lower probability is rejected as the class ``"null"``.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.walks(sizes=[2], seconds=40)
    >>> model = Locomotion().fit(recording)
    >>> list(model.predict(recording))
    ['time', 'person', 'activity', 'mode', 'probability']
    """

    def __init__(self, classifier: Any = None, *, window: Window = 4, confidence: Share = 0.3):
        self.classifier = _create_classifier(classifier)
        self.window = validate_value("window", window, Window)
        self.confidence = validate_value("confidence", confidence, Share)

    def extract_examples(self, recording: Recording) -> tuple[pd.DataFrame, np.ndarray]:
        """Extract a feature vector from each window without a gap, once per second.

        Parameters
        ----------
        recording
            The signals.

        Returns
        -------
        table : pandas.DataFrame
            ``time, person`` of each window, and its central ``activity`` if the recording has one.
        features : numpy.ndarray
            Windows by features.
        """
        person_features = []
        for signal in iterate_signals(recording, rate=1):
            person_features.append(extract_window_features(signal, window=self.window))
        features = np.vstack(person_features)

        end_times = signal.grid[::GRID_RATE_HZ] + 1
        person_tables = [
            pd.DataFrame({"time": end_times, "person": person}) for person in recording.people
        ]
        table = pd.concat(person_tables, ignore_index=True)
        if "activity" in recording.table:
            centre_times = end_times - self.window / 2
            table["activity"] = recording.get_values_at("activity", centre_times).T.ravel()
        is_complete = np.isfinite(features).all(axis=1)
        return table[is_complete].reset_index(drop=True), features[is_complete]

    def fit(self, recording: Recording) -> Self:
        """Train the classifier.

        Parameters
        ----------
        recording
            Signals whose column ``activity`` holds the true modes.

        Returns
        -------
        Locomotion
            This instance.
        """
        table, features = self.extract_examples(recording)
        if "activity" not in table or table["activity"].isna().all():
            raise InputError(
                "Fitting needs a recording with an 'activity' for at least one window of "
                f"window={self.window:g} s without a gap."
            )
        is_labelled = table["activity"].notna()
        self.classifier.fit(features[is_labelled], table["activity"][is_labelled].astype(str))
        return self

    def classify(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Classify feature vectors: X → b, p in Section 3.1.

        Parameters
        ----------
        features
            Windows by features, as from `examples`.

        Returns
        -------
        modes : numpy.ndarray
            The most probable mode of each window, or ``"null"``.
        probabilities : numpy.ndarray
            The probability of that mode.
        """
        if getattr(self.classifier, "n_features_in_", None) != features.shape[1]:
            raise InputError(
                "Fit the classifier first, on a recording with the same sensors as this one."
            )
        if not len(features):
            return np.array([], str), np.array([])
        class_probabilities = self.classifier.predict_proba(features)
        modes = self.classifier.classes_[class_probabilities.argmax(axis=1)]
        probabilities = class_probabilities.max(axis=1)
        return np.where(probabilities >= self.confidence, modes, NULL_CLASS), probabilities

    def predict(self, recording: Recording) -> pd.DataFrame:
        """Predict each person's mode at each second.

        Parameters
        ----------
        recording
            Signals of the same sensors as in `fit`.

        Returns
        -------
        pandas.DataFrame
            ``time, person, mode, probability``, and the true ``activity`` if the recording has one.
        """
        table, features = self.extract_examples(recording)
        modes, probabilities = self.classify(features)
        return table.assign(mode=modes, probability=probabilities)

    def behaviour(self, signal: Signal, *, w1: Window = 15) -> np.ndarray:
        """Compute the fraction of time in each mode. Pass this method as a ``feature``.

        Parameters
        ----------
        signal
            One person's signal.
        w1
            The window of the fractions, in seconds.

        Returns
        -------
        numpy.ndarray
            Modes by frames. A rejected prediction counts as missing.
        """
        features = extract_window_features(signal, window=self.window)
        is_complete = np.isfinite(features).all(axis=1)
        modes, _ = self.classify(features[is_complete])
        is_predicted = self.classifier.classes_[:, None] == modes
        one_hot = np.full((len(is_predicted), len(features)), np.nan)
        one_hot[:, is_complete] = np.where(modes == NULL_CLASS, np.nan, is_predicted)
        return signal.mean(one_hot, w1)


def _create_classifier(prototype: Any) -> Any:
    """Return an unfitted copy of `prototype`, or the default classifier if it is None."""
    from sklearn.base import clone  # slow to import
    from sklearn.ensemble import ExtraTreesClassifier

    if prototype is None:
        return ExtraTreesClassifier(DEFAULT_TREE_COUNT, class_weight="balanced", random_state=0)
    has_methods = hasattr(prototype, "get_params") and hasattr(prototype, "predict_proba")
    if isinstance(prototype, type) or not has_methods:
        raise InputError(
            f"classifier={prototype!r}: Input should be an instance of a scikit-learn classifier "
            "with predict_proba."
        )
    return clone(prototype)
