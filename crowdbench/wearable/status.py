"""Whether a person without a group walked alone, or the recording cannot tell."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from crowdbench.core.labels import ALONE
from crowdbench.core.recording import Recording
from crowdbench.wearable.activity import ACTIVITY_RATE
from crowdbench.wearable.subcrowds import Subcrowd

MIN_SAMPLE_RATE_HZ = 6  # twice the highest step frequency
MIN_COMMON_MOVING_S = 75  # chosen: half of the real pairs that are shorter are missed
MIN_EFFORT_DEVIATION = 0.12  # chosen: 6 % of the amplitude, about that between consecutive steps
INCONCLUSIVE_P_VALUE = 0.05  # times the number of others with whom the person was compared


def find_undetermined_reasons(recording: Recording, subcrowd: Subcrowd) -> pd.Series:
    """Return why the lack of a group is not evidence that a person in `subcrowd` walked alone.

    The result is indexed by person, and omits those who are grouped or alone.
    """
    detector = subcrowd.detector
    people = recording.people[subcrowd.people]
    activity = detector.activity
    is_moving = activity.is_moving
    is_compared = squareform(detector.links.seconds > 0)
    moving_indicators = is_moving.astype(np.float32)
    common_seconds = moving_indicators @ moving_indicators.T / ACTIVITY_RATE
    np.fill_diagonal(common_seconds, 0)
    effort_deviations = activity.compute_effort_deviations(is_moving & ~activity.is_paused)
    p_values = np.where(is_compared, squareform(detector.links.p_values), 1)
    corrected_p_values = p_values.min(axis=1) * is_compared.sum(axis=1)

    # The first reason that applies is reported.
    conditions = {
        f"the sample rate is below {MIN_SAMPLE_RATE_HZ} Hz": (
            recording.spans["rate"].to_numpy()[subcrowd.people] < MIN_SAMPLE_RATE_HZ
        ),
        "no window had valid movement data": ~is_moving.any(axis=1),
        "they have no position by which to find their neighbours": subcrowd.is_unlocated,
        f"they moved for less than {MIN_COMMON_MOVING_S} s at the same time as another person": (
            common_seconds.max(axis=1) < MIN_COMMON_MOVING_S
        ),
        "their pace did not change": effort_deviations < MIN_EFFORT_DEVIATION,
        "no window could be compared with another person's": ~is_compared.any(axis=1),
        "their strongest link is inconclusive": corrected_p_values < INCONCLUSIVE_P_VALUE,
    }
    reasons = np.select(list(conditions.values()), list(conditions), "").astype(object)
    for (person, other), offset in detector.find_offsets().items():
        reasons[person] = (
            f"they match {people[other]} only with {offset:+g} s added to their clock "
            "(a wrong clock, or the same route at another time)"
        )
    is_undetermined = (detector.labels == ALONE) & (reasons != "")
    return pd.Series(reasons, people, name="reason")[is_undetermined]
