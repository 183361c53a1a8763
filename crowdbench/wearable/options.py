"""The valid ranges of the options that the methods share with their stages."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

MAX_WINDOW_S = 300  # chosen
MAX_FACTOR = 1e6  # chosen: far beyond any useful value, and safe from overflow in float32

Window = Annotated[float, Field(gt=0, le=MAX_WINDOW_S)]
Offset = Annotated[float, Field(ge=0, le=MAX_WINDOW_S)]
Rate = Annotated[Literal[1, 2, 4, 8, 16, 32, 64], BeforeValidator(float)]  # divisors of 64 Hz
SignificanceLevel = Annotated[float, Field(gt=0, le=1)]
Spread = Annotated[float, Field(ge=1 / MAX_FACTOR, le=MAX_FACTOR)]
Weight = Annotated[float, Field(ge=1 / MAX_FACTOR, le=MAX_FACTOR)]
LagCost = Annotated[float, Field(ge=0, le=MAX_FACTOR)]
Deviation = Annotated[float, Field(ge=0, le=MAX_FACTOR)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]  # the range of numpy.random.RandomState
