"""Assignment of tracked points to the true people of a rendered clip."""

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.core.tables import check_columns
from crowdbench.core.tracks import Tracks
from crowdbench.evaluate.validation import check_type

BOX_HALF_WIDTH_PER_HEIGHT = 0.2  # chosen, for the bounding box of a rendered person


def points_per_person(points: pd.DataFrame, truth: Tracks) -> pd.DataFrame:
    """Count the tracked points on each person, in the frames that have points.

    A point inside several bounding boxes is assigned to the person nearest to the camera.

    Parameters
    ----------
    points
        ``frame, x, y``, such as a result's ``points``.
    truth
        The true tracks that `crowdbench.simulate.render_clip` returned.

    Returns
    -------
    pandas.DataFrame
        ``frame, id, height, points``, with 0 points for a person who is occluded or not tracked.
    """
    check_type("points", points, pd.DataFrame, "Collectiveness.points")
    check_columns(points, ["frame", "x", "y"], "points")
    check_type("truth", truth, Tracks, "simulate.render_clip")
    if "height" not in truth.table:
        raise InputError("truth needs a column 'height', as simulate.render_clip returns.")

    people = truth.table[truth.table["frame"].isin(points["frame"])].assign(points=0)
    for frame, frame_points in points.groupby("frame"):
        frame_people = people[people["frame"] == frame]
        if frame_people.empty:
            continue
        person_indices = _assign_points(frame_points, frame_people)
        point_counts = frame_people.index[person_indices].value_counts()
        people.loc[point_counts.index, "points"] = point_counts
    return people[["frame", "id", "height", "points"]].reset_index(drop=True)


def _assign_points(points: pd.DataFrame, people: pd.DataFrame) -> np.ndarray:
    """Return the row index in `people` for each of `points` that is inside a bounding box."""
    heights = people["height"].to_numpy()
    x_distances = abs(points[["x"]].to_numpy() - people["x"].to_numpy())
    y_distances = abs(points[["y"]].to_numpy() - people["y"].to_numpy())
    is_inside = (x_distances < BOX_HALF_WIDTH_PER_HEIGHT * heights) & (y_distances < heights / 2)
    box_bottoms = people["y"].to_numpy() + heights / 2  # lower in the image is nearer the camera
    nearest_indices = np.where(is_inside, box_bottoms, 0).argmax(axis=1)
    return nearest_indices[is_inside.any(axis=1)]
