"""The attributes of results that the plots read.

Results import `crowdbench.plots` to draw themselves, so the plots type them structurally.
"""

from typing import Protocol

import numpy as np
import pandas as pd

from crowdbench.core.recording import Recording
from crowdbench.core.tracks import Tracks


class CollectivenessLike(Protocol):
    """A result such as `crowdbench.Collectiveness`."""

    @property
    def tracks(self) -> Tracks:
        """The input."""

    @property
    def method(self) -> str:
        """The name of the method."""

    @property
    def points(self) -> pd.DataFrame:
        """``frame, id, x, y, vx, vy, collectiveness`` of each individual, and maybe ``group``."""

    @property
    def frames(self) -> pd.DataFrame:
        """``frame, collectiveness`` of each scored frame."""

    @property
    def score(self) -> float:
        """The mean over the scored frames."""

    @property
    def reason(self) -> str | None:
        """Why `score` is NaN, or None."""

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was read and dropped."""


class DescriptionLike(Protocol):
    """A result such as `crowdbench.Description`."""

    @property
    def result(self) -> CollectivenessLike:
        """The measurement that is described."""

    @property
    def timeline(self) -> pd.DataFrame:
        """``time, end, pattern, collectiveness, speed, density`` of each time slot."""

    @property
    def flows(self) -> pd.DataFrame:
        """The lasting flows."""

    @property
    def units(self) -> dict[str, str]:
        """The units of ``length``, ``time`` and ``speed``."""

    @property
    def summary(self) -> str:
        """One sentence."""

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was read, and on what could not be determined."""

    def compute_map(self, *, cell_size: float | None = None) -> pd.DataFrame:
        """Return ``x, y, collectiveness, vx, vy, cell_size`` of each occupied cell."""


class BehaviourLike(Protocol):
    """The output of the individual chain, such as `crowdbench.wearable.Behaviour`."""

    @property
    def seconds(self) -> np.ndarray:
        """The start time of each second of the recording, excluding long pauses."""


class ComparisonLike(Protocol):
    """The output of a method, such as `crowdbench.wearable.Comparison`."""

    @property
    def behaviour(self) -> BehaviourLike:
        """The output of the individual chain."""

    @property
    def time(self) -> np.ndarray:
        """The end time of each window, in seconds."""


class GroupsLike(Protocol):
    """A result such as `crowdbench.Groups`."""

    @property
    def recording(self) -> Recording:
        """The input."""

    @property
    def method(self) -> str:
        """The name of the method."""

    @property
    def comparison(self) -> ComparisonLike:
        """The output of the method."""

    @property
    def overall(self) -> pd.DataFrame:
        """``person, group, status`` over the whole recording."""

    @property
    def membership(self) -> pd.DataFrame:
        """``time, person, group``, sorted by time and person."""

    @property
    def disparities(self) -> np.ndarray:
        """Steps by pairs."""

    @property
    def is_partitioned(self) -> bool:
        """Whether the crowd is too large to compare all pairs."""

    @property
    def matrix(self) -> pd.DataFrame:
        """The mean disparity of each pair of people."""

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was read and dropped."""
