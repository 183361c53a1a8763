"""The notes of a result: how much data was read, and which data could not be compared."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdbench.core.messages import format_truncated_list
from crowdbench.core.recording import Recording
from crowdbench.wearable.activity import ACTIVITY_RATE
from crowdbench.wearable.individual import Behaviour
from crowdbench.wearable.subcrowds import Subcrowd

MIN_REPORTED_FRACTION = 0.02  # chosen: a smaller excluded part of a person's span is not reported


def build_notes(
    recording: Recording, behaviour: Behaviour, subcrowds: Sequence[Subcrowd], reasons: pd.Series
) -> tuple[str, ...]:
    """Return sentences on `recording`, the NaN in `behaviour` and the exclusions in `subcrowds`.

    `reasons` holds, by person, why their status is undetermined.
    """
    notes = [*recording.notes, _format_size(recording)]
    if len(subcrowds) > 1:
        notes.append(f"Divided into {len(subcrowds)} subcrowds of neighbours who move alike.")

    is_valid = np.isfinite(behaviour.values).any(axis=1)
    span_seconds = recording.spans["end"] - recording.spans["start"]
    invalid_seconds = span_seconds - is_valid.sum(axis=1) / behaviour.rate
    inactive_counts = np.zeros(len(is_valid))
    for people, detector, _ in subcrowds:
        activity = detector.activity
        inactive_counts[people] = (activity.is_excluded & np.isfinite(activity.effort)).sum(axis=1)
    seconds_by_cause = {
        "missing or at rest": invalid_seconds,
        "a stop, a ride in a vehicle or handling of the phone": inactive_counts / ACTIVITY_RATE,
    }
    for cause, seconds in seconds_by_cause.items():
        fractions = (seconds / span_seconds).clip(upper=1)
        exclusions = [
            f"{person} {fraction:.0%}"
            for person, fraction in zip(recording.people, fractions, strict=True)
            if fraction >= MIN_REPORTED_FRACTION
        ]
        if exclusions:
            notes.append(f"Time excluded as {cause}: {format_truncated_list(exclusions)}.")

    for reason, people in reasons.groupby(reasons, sort=False).groups.items():
        notes.append(f"Undetermined because {reason}: {format_truncated_list(people)}.")
    return tuple(notes)


def _format_size(recording: Recording) -> str:
    spans = recording.spans
    min_rate = f"{spans['rate'].min():.3g}"
    max_rate = f"{spans['rate'].max():.3g}"
    rate_range = min_rate if min_rate == max_rate else f"{min_rate} to {max_rate}"
    return f"{len(spans)} people, {spans['samples'].sum():,} samples at {rate_range} Hz."
