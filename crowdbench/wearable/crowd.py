"""What the pairwise and global steps know about each person."""

from typing import NamedTuple

import numpy as np

from crowdbench.core.recording import Recording
from crowdbench.wearable.activity import ACTIVITY_RATE, Activity
from crowdbench.wearable.individual import Behaviour


class Crowd(NamedTuple):
    """The results of the individual step, for all people or for some of them.

    Attributes
    ----------
    behaviour
        The method's features.
    activity
        The times that count as evidence.
    positions
        The result of `get_positions`, or None to compare all pairs.
    """

    behaviour: Behaviour
    activity: Activity
    positions: np.ndarray | None

    def select_people(self, indices: np.ndarray) -> Crowd:
        """Return a copy with only the people at `indices`."""
        return Crowd(
            self.behaviour._replace(values=self.behaviour.values[indices]),
            Activity(*(values[indices] for values in self.activity)),
            None if self.positions is None else self.positions[:, indices],
        )


def get_positions(recording: Recording, behaviour: Behaviour) -> np.ndarray | None:
    """Return frames by people of east + i·north in metres, if `recording` has positions.

    There are `ACTIVITY_RATE` frames in each second of `behaviour`.
    """
    if "east" not in recording.table:
        return None
    end_times = behaviour._replace(rate=ACTIVITY_RATE).time
    last_instants = np.nextafter(end_times, -np.inf)  # an end is exclusive
    east = recording.get_values_at("east", last_instants)
    north = recording.get_values_at("north", last_instants)
    return east + 1j * north
