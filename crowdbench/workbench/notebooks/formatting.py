"""Numbers in the report, with no more digits than they support."""

from collections.abc import Mapping
from math import floor, isfinite, log10
from typing import Any

SIGNIFICANT_DIGITS = 3  # of a number without an interval; chosen
MAX_DECIMALS = 5  # claims.csv stores five significant digits


def format_number(value: float | str) -> str:
    """Return `value` with `SIGNIFICANT_DIGITS`, or as an integer if it has more integer digits."""
    number = float(value)
    if not isfinite(number):
        return "undefined"
    if abs(number) >= 10**SIGNIFICANT_DIGITS:
        return f"{number:.0f}"
    return f"{number:z.{SIGNIFICANT_DIGITS}g}"


def format_estimate(claim: Mapping[str, Any]) -> str:
    """Return the value and interval of `claim`, rounded to two digits of the interval's width."""
    value, low, high = (float(claim[name] or "nan") for name in ("our_value", "low", "high"))
    width = high - low
    if not (isfinite(width) and width > 0):
        return format_number(value)
    decimals = min(max(1 - floor(log10(width)), 0), MAX_DECIMALS)
    return f"{value:z.{decimals}f} [{low:z.{decimals}f}, {high:z.{decimals}f}]"
