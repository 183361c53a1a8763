"""Real recordings with known groups."""

from itertools import batched

import pandas as pd

from crowdbench.datasets.walkers import DAILY_SPORTS_PERSON_COUNT, daily_sports

PEOPLE_PER_RECORDING = 2  # the fewest with a pair of strangers, which gives the most recordings


def list_body_recordings() -> pd.DataFrame:
    """Split `daily_sports` into three independent recordings, of two participants each.

    Returns
    -------
    pandas.DataFrame
        The participants as ``input``, and their `Recording` as ``data``.
    """
    participants = range(1, DAILY_SPORTS_PERSON_COUNT + 1)
    return pd.DataFrame(
        {"input": " and ".join(f"P{n}" for n in people), "data": daily_sports(people=people)}
        for people in batched(participants, PEOPLE_PER_RECORDING, strict=True)
    )
