"""The inputs and outputs of the stages of a collectiveness method.

A stage also receives those parameters of its method that it names as keywords, so
``def my_stage(graph, previous, *, epsilon)`` receives the method's ε. Below, n is the number of
points in the frame. A label is an integer from 0 to n - 1, or -1 for no group.

===================  =================================  =========================================
Stage                Positional arguments               Returns
===================  =================================  =========================================
rts, persistent:
  ``neighbours``     frame                              The frame's `Graph`
rts:
  ``segmentation``   tracks                             The patch of each row of ``tracks.table``
  ``selection``      frame, each point's patch          (n,) mask of the points to keep
  ``similarity``     graph, its own previous output     The weighted `Graph`
  ``stability``      graph, the whole previous frame    (n,) mask of the steady points
  ``manifold``       graph, the same graph in unison    (n,) individual collectiveness
persistent:
  ``flow``           graph, reliability weights         (n, 2) unit directions of the local flow
  ``merging``        graph, local flow directions       (n,) flow labels
  ``parallel``       frame, point weights               (n,) weight of the aligned other points
  ``routes``         tracks, each row's velocity        Each row's route label, and its cosine
ct:
  ``filtering``      the graphs of consecutive frames   (n,) cluster labels of the first frame
  ``prior``          the seeds' paths, as x + iy        (3, 3) affine transition
===================  =================================  =========================================

A previous output or frame is None in the first frame. A row in no patch has the patch -1.

A `Method` takes tracks, and returns the scored rows of ``tracks.steps`` with a column
``collectiveness``. A frame's score is their mean, weighted by the column ``weight`` if present.
The clip's score is the mean of the frames, weighted by the column ``frame_weight`` if present.
A column ``fluctuation``, what a method's smoothing removed from a score, widens the interval.
A column ``group`` is drawn on the overlay, and ``attrs["notes"]`` may list messages for the user.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Concatenate, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from crowdbench.core.geometry import normalize_rows
from crowdbench.core.tracks import Tracks

MISSING_INDEX = -1  # of a point that is absent from a frame


@dataclass(frozen=True, eq=False)
class Frame:
    """The n points of one frame that have a velocity.

    ``len(frame)`` is n, and ``frame[mask]`` is the frame with the selected points only.

    Parameters
    ----------
    number
        The frame number.
    rows
        Each point's row index in ``Tracks.table``.
    ids
        Ascending integers that identify the points across frames.
    position, velocity
        Arrays of shape (n, 2).
    """

    number: int
    rows: np.ndarray
    ids: np.ndarray
    position: np.ndarray
    velocity: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, selector: np.ndarray | slice) -> Self:
        return type(self)(
            number=self.number,
            rows=self.rows[selector],
            ids=self.ids[selector],
            position=self.position[selector],
            velocity=self.velocity[selector],
        )

    @cached_property
    def direction(self) -> np.ndarray:
        """The unit velocities, of shape (n, 2). A zero velocity stays zero."""
        return normalize_rows(self.velocity)

    def places_in(self, other: Frame) -> np.ndarray:
        """Find the indices of this frame's points in another frame.

        Parameters
        ----------
        other
            The frame to search, by `ids`.

        Returns
        -------
        numpy.ndarray
            Each point's index in `other`, or -1 if it is absent.
        """
        indices = np.searchsorted(other.ids, self.ids).clip(max=len(other) - 1)
        is_present = other.ids[indices] == self.ids
        return np.where(is_present, indices, MISSING_INDEX)


@dataclass(frozen=True, eq=False)
class Graph:
    """The directed k-nearest-neighbour graph of a frame.

    Parameters
    ----------
    frame
        The n points.
    neighbours
        Shape (n, k): the indices of each point's neighbours, nearest first.
    distance, weight
        Shape (n, k): the length and the weight of each link.
    """

    frame: Frame
    neighbours: np.ndarray
    distance: np.ndarray
    weight: np.ndarray

    def with_weight(self, weight: np.ndarray) -> Self:
        """Replace the link weights.

        Parameters
        ----------
        weight
            The new weights, of shape (n, k).

        Returns
        -------
        Graph
            A new graph with the same links.
        """
        return replace(self, weight=weight)

    def restrict_to(self, is_kept: np.ndarray) -> Self:
        """Disconnect the points outside a mask.

        Parameters
        ----------
        is_kept
            Boolean mask of shape (n,).

        Returns
        -------
        Graph
            A new graph with weight 0 on every link from or to a point that is not kept.
        """
        is_link_kept = is_kept[:, None] & is_kept.take(self.neighbours)
        return self.with_weight(self.weight * is_link_kept)

    def to_sparse_matrix(self) -> csr_array:
        """Convert the graph to a sparse adjacency matrix.

        Returns
        -------
        scipy.sparse.csr_array
            Shape (n, n): entry (i, j) is the weight of the link from i to j.
        """
        point_count, neighbour_count = self.neighbours.shape
        row_starts = neighbour_count * np.arange(point_count + 1, dtype=self.neighbours.dtype)
        csr_arrays = (self.weight.flatten(), self.neighbours.flatten(), row_starts)
        return csr_array(csr_arrays, shape=(point_count, point_count))


Method = Callable[Concatenate[Tracks, ...], pd.DataFrame]
Neighbours = Callable[Concatenate[Frame, ...], Graph]

Segmentation = Callable[Concatenate[Tracks, ...], np.ndarray]
Selection = Callable[Concatenate[Frame, np.ndarray, ...], np.ndarray]
Similarity = Callable[Concatenate[Graph, Graph | None, ...], Graph]
Stability = Callable[Concatenate[Graph, Frame | None, ...], np.ndarray]
Manifold = Callable[Concatenate[Graph, Graph, ...], np.ndarray]

Flow = Callable[Concatenate[Graph, np.ndarray, ...], np.ndarray]
Merging = Callable[Concatenate[Graph, np.ndarray, ...], np.ndarray]
Parallel = Callable[Concatenate[Frame, np.ndarray, ...], np.ndarray]
Routes = Callable[Concatenate[Tracks, np.ndarray, ...], tuple[np.ndarray, np.ndarray]]

Filtering = Callable[Concatenate[Sequence[Graph], ...], np.ndarray]
Prior = Callable[Concatenate[np.ndarray, ...], np.ndarray]
