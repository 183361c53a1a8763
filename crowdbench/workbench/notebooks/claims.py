"""Acceptance rules for a paper's claims."""

from dataclasses import dataclass
from math import inf, nextafter
from typing import Annotated, Self

from pydantic import Field

from crowdbench.core.options import validate_value


@dataclass(frozen=True)
class Rule:
    """An acceptance criterion: the closed interval in which a value must lie for a claim to hold.

    Parameters
    ----------
    text
        The description in the column ``rule`` of ``claims.csv``.
    low, high
        The inclusive bounds.

    Examples
    --------
    >>> import crowdbench as cb
    >>> rule = cb.Rule.above(0.5)
    >>> rule.text, rule.is_satisfied_by(0.5), rule.is_satisfied_by(0.6)
    ('above 0.5', False, True)
    """

    text: str
    low: float = -inf
    high: float = inf

    @classmethod
    def above(cls, bound: float) -> Self:
        """Create the rule ``value > bound``.

        Parameters
        ----------
        bound
            The exclusive lower bound.

        Returns
        -------
        Rule
        """
        bound = validate_value("bound", bound, float)
        return cls(f"above {bound:g}", low=nextafter(bound, inf))

    @classmethod
    def below(cls, bound: float) -> Self:
        """Create the rule ``value < bound``.

        Parameters
        ----------
        bound
            The exclusive upper bound.

        Returns
        -------
        Rule
        """
        bound = validate_value("bound", bound, float)
        return cls(f"below {bound:g}", high=nextafter(bound, -inf))

    @classmethod
    def at_least(cls, bound: float) -> Self:
        """Create the rule ``value >= bound``.

        Parameters
        ----------
        bound
            The inclusive lower bound.

        Returns
        -------
        Rule
        """
        bound = validate_value("bound", bound, float)
        return cls(f"at least {bound:g}", low=bound)

    @classmethod
    def at_most(cls, bound: float) -> Self:
        """Create the rule ``value <= bound``.

        Parameters
        ----------
        bound
            The inclusive upper bound.

        Returns
        -------
        Rule
        """
        bound = validate_value("bound", bound, float)
        return cls(f"at most {bound:g}", high=bound)

    @classmethod
    def within(cls, tolerance: float, *, of: float) -> Self:
        """Create the rule ``abs(value - of) <= tolerance``.

        Parameters
        ----------
        tolerance
            The maximum absolute difference.
        of
            The target value.

        Returns
        -------
        Rule
        """
        tolerance = validate_value("tolerance", tolerance, Annotated[float, Field(ge=0)])
        target = validate_value("of", of, float)
        text = f"within {tolerance:g} of {target:g}"
        return cls(text, low=target - tolerance, high=target + tolerance)

    def is_satisfied_by(self, value: float) -> bool:
        """Test whether a value satisfies the rule.

        Parameters
        ----------
        value
            The measured value.

        Returns
        -------
        bool
            True if ``low <= value <= high``, and false for NaN.
        """
        return bool(self.low <= value <= self.high)
