"""The limit on the size of a simulation."""

from math import prod

from crowdbench.core.errors import InputError

MAX_ROW_COUNT = 10**9  # chosen: such a table needs tens of gigabytes


def check_row_count(*factors: float, **options: object) -> None:
    """Raise an `InputError` that names `options` if the product of `factors` is too many rows."""
    is_any_factor_too_large = max(factors) > MAX_ROW_COUNT  # the product could overflow a float
    if is_any_factor_too_large or prod(factors) > MAX_ROW_COUNT:
        values = ", ".join(f"{name}={value}" for name, value in options.items())
        raise InputError(f"{values}: the simulation exceeds the limit of {MAX_ROW_COUNT:,} rows.")
