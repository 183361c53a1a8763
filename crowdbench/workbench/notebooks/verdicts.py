"""The outcome and the verdict of a claim, from its estimate in each specification."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from crowdbench.evaluate.intervals import Estimate
from crowdbench.workbench.notebooks.claims import Rule

Basis = Literal["independent", "calibrated", "stand-in"]
ESTIMATE_COLUMNS = list(Estimate._fields)
MIN_SEED_COUNT = 20  # for a conclusive verdict on simulated data; chosen
MIN_AGREEING_SHARE = 0.95  # of the specifications, for an outcome other than "depends"; chosen
VERDICT_BY_OUTCOME = {
    "holds": "reproduced",
    "fails": "not reproduced",
    "depends": "specification-dependent",
    "undecided": "inconclusive",
}


def assess_claim(
    curve: pd.DataFrame, rule: Rule, basis: Basis, seed_count: int | None = None
) -> dict[str, Any]:
    """Return the columns of ``claims.csv`` that follow from a claim's specification `curve`.

    The reported estimate is that of the median specification. `seed_count` is None if the
    estimates do not come from seeded simulations.
    """
    outcomes = list_outcomes(curve, rule, seed_count)
    outcome = _combine_outcomes(outcomes, curve["value"] > rule.high)
    verdict = VERDICT_BY_OUTCOME[outcome]
    if basis == "stand-in" or (basis == "calibrated" and outcome == "holds"):
        verdict = basis
    median_rank = max(curve["value"].count() - 1, 0) // 2
    median = curve.sort_values("value").iloc[median_rank]
    return {
        "our_value": f"{median['value']:.5g}",
        "low": f"{median['low']:.5g}",
        "high": f"{median['high']:.5g}",
        "holds": rule.is_satisfied_by(median["value"]),
        "verdict": verdict,
        "outcome": outcome,
        "direction": _find_direction(curve["value"], rule),
        "specifications": len(curve),
        "holding": int((outcomes == "holds").sum()),
        "failing": int((outcomes == "fails").sum()),
        "min_value": f"{curve['value'].min():.5g}",
        "max_value": f"{curve['value'].max():.5g}",
        "decided_by": _find_deciding_choice(curve, rule) if outcome == "depends" else "",
    }


def list_outcomes(curve: pd.DataFrame, rule: Rule, seed_count: int | None = None) -> pd.Series:
    """Return "holds", "fails" or "undecided" for each row of `curve`, by its whole interval."""
    outcomes = pd.Series("undecided", curve.index)
    if seed_count is not None and seed_count < MIN_SEED_COUNT:
        return outcomes
    outcomes[(curve["low"] >= rule.low) & (curve["high"] <= rule.high)] = "holds"
    outcomes[(curve["high"] < rule.low) | (curve["low"] > rule.high)] = "fails"
    return outcomes.where(curve[ESTIMATE_COLUMNS].notna().all(axis=1), "undecided")


def _combine_outcomes(outcomes: pd.Series, is_too_high: pd.Series) -> str:
    """Return the outcome of nearly all specifications, or "depends".

    Failures on opposite sides of the accepted range do not agree: a setting between them may hold.
    """
    sides = is_too_high & (outcomes == "fails")
    shares = outcomes.groupby([outcomes, sides]).size() / len(outcomes)
    most_frequent_outcome, _ = shares.index[int(shares.argmax())]
    return most_frequent_outcome if shares.max() >= MIN_AGREEING_SHARE else "depends"


def _find_direction(values: pd.Series, rule: Rule) -> str:
    """Return "for" or "against" if nearly all the point estimates `values` agree, else "mixed"."""
    if values.between(rule.low, rule.high).mean() >= MIN_AGREEING_SHARE:
        return "for"
    share_on_one_side = max((values < rule.low).mean(), (values > rule.high).mean())
    return "against" if share_on_one_side >= MIN_AGREEING_SHARE else "mixed"


def _find_deciding_choice(curve: pd.DataFrame, rule: Rule) -> str:
    """Return the choice that best explains on which side of `rule` the intervals lie.

    That is the one with the least residual variance, which is corrected for its number of values.
    A sample may not separate two choices, so all that tie are named.
    """
    bounds = curve[["low", "high"]]
    sides = (bounds > rule.high).sum(axis=1) - (bounds < rule.low).sum(axis=1)
    residual_variances = {}
    for name in curve.columns.drop(ESTIMATE_COLUMNS):
        groups = sides.groupby(curve[name])
        if groups.ngroups > 1:
            squared_error = np.square(sides - groups.transform("mean")).sum()
            residual_variances[name] = squared_error / max(len(curve) - groups.ngroups, 1)
    minimum = min(residual_variances.values(), default=0)
    return " or ".join(name for name, v in residual_variances.items() if np.isclose(v, minimum))
