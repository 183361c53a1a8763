"""Rules, verdicts and the options of `Findings`."""

import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.workbench.notebooks.formatting import format_estimate, format_number
from crowdbench.workbench.notebooks.verdicts import assess_claim

TABLE_OPTIONS = {"caption": "A table.", "data": "real"}


@pytest.mark.parametrize(
    ("low", "high", "basis", "seed_count", "expected"),
    [
        (0.1, 0.3, "independent", 20, "reproduced"),
        (0.1, 0.3, "independent", 19, "inconclusive"),
        (0.1, 0.3, "calibrated", 20, "calibrated"),
        (0.1, 0.3, "stand-in", 20, "stand-in"),
        (-0.1, 0.3, "independent", 20, "inconclusive"),
        (-0.3, 0, "independent", 20, "not reproduced"),
        (-0.3, -0.1, "calibrated", 20, "not reproduced"),
        (float("nan"), 0.3, "independent", None, "inconclusive"),
    ],
)
def test_assess_claim_uses_whole_interval(low, high, basis, seed_count, expected):
    curve = pd.DataFrame({"value": [(low + high) / 2], "low": low, "high": high})
    assert assess_claim(curve, cb.Rule.above(0), basis, seed_count)["verdict"] == expected


def make_curve(values, half_width=0.1, **choices):
    curve = pd.DataFrame({**choices, "value": values})
    return curve.assign(low=curve["value"] - half_width, high=curve["value"] + half_width)


@pytest.mark.parametrize(
    ("values", "expected_verdict", "expected_direction"),
    [
        ([1] * 19 + [-1], "reproduced", "for"),
        ([1] * 18 + [-1] * 2, "specification-dependent", "mixed"),
        ([-1] * 19 + [1], "not reproduced", "against"),
        ([-1, -0.05], "specification-dependent", "against"),
        ([0.05, -0.05], "inconclusive", "mixed"),
        ([1, float("nan")], "specification-dependent", "mixed"),
    ],
)
def test_assess_claim_needs_nearly_all_specifications(values, expected_verdict, expected_direction):
    curve = make_curve(values, size=list(map(str, range(len(values)))))
    row = assess_claim(curve, cb.Rule.above(0), "independent")
    assert (row["verdict"], row["direction"]) == (expected_verdict, expected_direction)


def test_assess_claim_failures_on_both_sides_are_specification_dependent():
    row = assess_claim(
        make_curve([0, 2], size=["7", "16"]), cb.Rule.within(0.2, of=1), "calibrated"
    )
    assert (row["verdict"], row["decided_by"]) == ("specification-dependent", "size")


def test_assess_claim_reports_median_and_choice_that_changes_outcome():
    """`scale` explains most of the values' variance, but only `sign` changes the outcome."""
    curve = make_curve([1, 50, 99, -1, -1, -1], scale=list("abcabc"), sign=list("pppnnn"))
    row = assess_claim(curve.iloc[:-1], cb.Rule.above(0), "stand-in")
    assert (row["verdict"], row["outcome"], row["decided_by"]) == ("stand-in", "depends", "sign")
    assert (row["our_value"], row["holding"], row["failing"]) == ("1", 3, 2)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0.92998, 0.88483, 0.97187), "0.930 [0.885, 0.972]"),
        ((35.2, 23.4, 53.1), "35 [23, 53]"),
        ((-0.001, -0.2, 0.2), "0.00 [-0.20, 0.20]"),
        ((0.59083, 0.59083, 0.59083), "0.591"),
        (("nan", "nan", "nan"), "undefined"),
    ],
)
def test_format_estimate_rounds_to_interval_width(values, expected):
    assert format_estimate(dict(zip(["our_value", "low", "high"], values, strict=True))) == expected


def test_format_number_large_value_has_no_exponent():
    assert format_number(12345.6) == "12346"


def claim_table(table, **options):
    cb.Findings("a").claim(1, "b", ours=table, rule=cb.Rule.above(0), data="real", **options)


@pytest.mark.parametrize(
    ("call", "expected_message"),
    [
        (lambda: cb.Rule.above("none"), "bound='none'"),
        (lambda: cb.Rule.within(-1, of=0), "tolerance=-1"),
        (lambda: cb.Findings("a", seeds=range(20)), "seeds=range"),
        (lambda: cb.Findings("a").table("b", [1], **TABLE_OPTIONS), r"table=\[1\]"),
        (lambda: cb.Findings("../a").table("b", pd.DataFrame(), **TABLE_OPTIONS), "paper='../a'"),
        (lambda: cb.Findings("a").claim(1, "b", ours=1, rule=0.5, data="real"), "rule=0.5"),
        (
            lambda: cb.Findings("a").claim(1, "b", ours=[1], rule=cb.Rule.above(0), data="real"),
            r"ours=\[1\]",
        ),
        (lambda: claim_table(make_curve([])), "at least one specification"),
        (lambda: claim_table(pd.DataFrame({"value": [1]})), "low"),
        (lambda: claim_table(make_curve([1]), origin="mine"), "origin='mine'"),
        (lambda: cb.Findings("a").plot_specifications(1, ["b"], source="", **TABLE_OPTIONS), "'b'"),
    ],
)
def test_rule_and_findings_invalid_option_raises(call, expected_message):
    with pytest.raises(cb.InputError, match=expected_message):
        call()
