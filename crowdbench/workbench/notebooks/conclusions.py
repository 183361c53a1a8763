"""A paper's main conclusions, computed from the claims that support each."""

from collections import defaultdict
from typing import Any

from crowdbench.workbench.notebooks.formatting import format_estimate

CONCLUSION_COLUMNS = [
    "paper",
    "conclusion",
    "verdict",
    "direction",
    "figures",
    "evidence",
    "summary",
]
# A conclusion needs all its claims, so it takes the first of these that any claim has.
DIRECTION_PRECEDENCE = ["against", "mixed", "for"]
VERDICT_PRECEDENCE = [
    "not reproduced",
    "specification-dependent",
    "inconclusive",
    "stand-in",
    "calibrated",
    "reproduced",
]

type Row = dict[str, Any]


def build_conclusions(claims: list[Row]) -> list[Row]:
    """Return a row of ``conclusions.csv``, with its ``claims``, for each conclusion in `claims`."""
    claims_by_conclusion = defaultdict(list)
    for claim in claims:
        if claim["conclusion"]:
            claims_by_conclusion[claim["paper"], claim["conclusion"]].append(claim)
    return [
        {
            "paper": paper,
            "conclusion": conclusion,
            "verdict": min((row["verdict"] for row in rows), key=VERDICT_PRECEDENCE.index),
            "direction": min((row["direction"] for row in rows), key=DIRECTION_PRECEDENCE.index),
            "figures": "; ".join(dict.fromkeys(row["figure"] for row in rows)),
            "evidence": "; ".join(map(_describe_evidence, rows)),
            "summary": _summarize_claims(rows),
            "claims": rows,
        }
        for (paper, conclusion), rows in claims_by_conclusion.items()
    ]


def _describe_evidence(claim: Row) -> str:
    evidence = f"{claim['claim']}: {format_estimate(claim)}"
    if claim["specifications"] == 1:
        return evidence
    return f"{evidence}, holds in {claim['holding']} of {claim['specifications']} specifications"


def _summarize_claims(claims: list[Row]) -> str:
    """Return one sentence that states the outcome of each of `claims`."""
    is_stand_in = any(claim["verdict"] == "stand-in" for claim in claims)
    data = " and ".join(sorted({claim["data"] for claim in claims}))
    clauses = []
    for claim in claims:
        statement = claim["claim"].partition(" (")[0]  # the parentheses name the measure
        clauses.append(f"“{statement}” {_describe_outcome(claim)}")
    return f"On {data}{' stand-in' if is_stand_in else ''} data, {'; '.join(clauses)}."


def _describe_outcome(claim: Row) -> str:
    count = claim["specifications"]
    scope = {1: "", 2: " in both specifications"}.get(count, f" in all {count} specifications")
    if claim["direction"] == "mixed":
        if claim["outcome"] == "undecided":
            return f"is undecided{scope}"
        tally = f"holds in {claim['holding']} and fails in {claim['failing']} of {count}"
        return f"{tally} specifications, depending most on the {claim['decided_by']}"

    is_supported = claim["direction"] == "for"
    verb = "holds" if is_supported else "fails"
    conclusive_count = claim["holding" if is_supported else "failing"]
    remark = ", but only as calibrated" if claim["verdict"] == "calibrated" else ""
    if conclusive_count == count:
        return f"{verb}{scope}{remark}"
    if conclusive_count == 0:
        return f"{verb} by its estimate{scope}, but within the uncertainty"
    tally = f"{verb} in {conclusive_count} of {count} specifications"
    if claim["outcome"] == "depends":
        return f"{tally}, and leans that way in the rest"
    return f"{tally}{remark}"
