"""The sentence that summarizes a description."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crowdbench.motion.patterns import UNDETERMINED

PATTERN_PHRASES = {
    "one_way": "one-way flow",
    "counterflow": "counterflow",
    "crossing": "crossing flows",
    "circulation": "circulation",
    "congested": "congestion",
    "disordered": "disordered motion",
    "stationary": "a stationary crowd",
}
MIN_STABLE_AGREEMENT = 0.8  # chosen
MIN_PHASE_SHARE = 0.15  # chosen; of the individuals x seconds, for a second pattern to be named


def compute_pattern_shares(timeline: pd.DataFrame) -> pd.Series:
    """Return each pattern's share of the individuals x seconds of `timeline`, largest first."""
    weights = timeline["count"] * (timeline["end"] - timeline["time"])
    shares = weights.groupby(timeline["pattern"]).sum() / weights.sum()
    return shares.sort_values(ascending=False, kind="stable")


def format_sentence(
    pattern: str, values: Mapping[str, float], timeline: pd.DataFrame, units: Mapping[str, str]
) -> str:
    """Return a sentence on a determined `pattern`, its `values`, and a second pattern if any."""
    subject = PATTERN_PHRASES[pattern].capitalize()
    if pattern == "counterflow" and not np.isnan(values["flow_agreement"]):
        is_stable = values["flow_agreement"] >= MIN_STABLE_AGREEMENT
        subject += " in stable lanes" if is_stable else " without stable lanes"
    clauses = {
        "speed": f"a mean speed of {values['speed']:.3g} {units['speed']}",
        "density": f"a local density of {values['density']:.2g} per m²",
        "collectiveness": f"a collectiveness of {values['collectiveness']:.2f}",
    }
    *leading, last = (text for name, text in clauses.items() if not np.isnan(values[name]))
    sentence = f"{subject}, with " + (f"{', '.join(leading)} and {last}" if leading else last)

    other_shares = compute_pattern_shares(timeline).drop([pattern, UNDETERMINED], errors="ignore")
    if len(other_shares) and other_shares.iloc[0] >= MIN_PHASE_SHARE:
        other_pattern = other_shares.index[0]
        phase = timeline[timeline["pattern"] == other_pattern]
        duration = (phase["end"] - phase["time"]).sum()
        unit = "s" if units["time"] == "s" else "frames"
        sentence += (
            f"; {PATTERN_PHRASES[other_pattern]} for {duration:.0f} {unit}, first after "
            f"{phase['time'].iloc[0]:.0f} {unit}"
        )
    return sentence + "."
