"""Real clips in which people annotated every pedestrian."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from crowdbench.core.errors import make_unknown_name_error
from crowdbench.core.options import validate_arguments
from crowdbench.core.tracks import Tracks
from crowdbench.datasets.store import fetch

IMAGE_COUNT = 100  # in each clip's directory
UCY_IMAGE_CENTRE_PX = (360, 288)  # the origin of the annotations in a 720x576 image


def _read_mot_boxes(path: Path) -> pd.DataFrame:
    """Read the box centres of a MOTChallenge file, whose frame 1 is image 1."""
    names = ["image", "id", "left", "top", "width", "height"]
    boxes = pd.read_csv(path, names=names, usecols=range(len(names)))
    return boxes[["image", "id"]].assign(
        x=boxes["left"] + boxes["width"] / 2, y=boxes["top"] + boxes["height"] / 2
    )


def _read_xml_boxes(path: Path) -> pd.DataFrame:
    """Read the box centres of Milan's XML, whose frame 0 is image 1."""
    rows = [
        (int(frame.attrib["number"]) + 1, person.attrib["id"], box.attrib["xc"], box.attrib["yc"])
        for frame in ElementTree.parse(path).iter("frame")
        for person in frame.iter("object")
        for box in person.iter("box")
    ]
    return pd.DataFrame(rows, columns=["image", "id", "x", "y"]).apply(pd.to_numeric)


def _read_splines(path: Path) -> pd.DataFrame:
    """Interpolate the control points of a UCY file linearly. Its frame 0 is image 1."""
    lines = (line.split() for line in path.read_text("ascii").splitlines())
    centre_x, centre_y = UCY_IMAGE_CENTRE_PX
    tables = []
    for person in range(int(next(lines)[0])):
        point_count = int(next(lines)[0])
        x, y, control_frames = np.array([next(lines)[:3] for _ in range(point_count)], float).T
        frames = np.arange(control_frames[0], control_frames[-1] + 1).astype(int)
        columns = {
            "image": frames + 1,
            "id": person,
            "x": centre_x + np.interp(frames, control_frames, x),
            "y": centre_y - np.interp(frames, control_frames, y),  # the file's y axis points up
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


class AnnotatedClip(NamedTuple):
    """A clip's annotation file and its reader, its frame rate, and its consecutive images."""

    file_name: str
    read_annotations: Callable[[Path], pd.DataFrame]
    fps: int
    image_numbers: range  # the last images of the directory


ANNOTATED_CLIPS = {
    "pets-s2l1": AnnotatedClip("PETS2009-S2L1.txt", _read_mot_boxes, 7, range(1, 101)),
    "pets-s2l2": AnnotatedClip("PETS2009-S2L2.xml", _read_xml_boxes, 7, range(1, 101)),
    # Its directory has the images 1, 10 to 18, and 100 to 189.
    "students003": AnnotatedClip("students003.vsp", _read_splines, 25, range(100, 190)),
}


@validate_arguments
def load_annotated_clip(name: str) -> Tracks:
    """Load the annotated people of a clip of the data set ``person-tracks``.

    Parameters
    ----------
    name
        ``"pets-s2l1"``, ``"pets-s2l2"`` or ``"students003"``.

    Returns
    -------
    Tracks
        One point for each person, in pixels. The attribute ``video`` is the directory of images,
        and frame n is its n-th image. ``students003`` starts at frame 11, because its first ten
        images are not consecutive with the others.

    References
    ----------
    Ferryman and Shahrokni (PETS 2009), with the annotations of Milan et al.; Lerner et al. (2007).

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.datasets.load_annotated_clip("pets-s2l1").fps  # doctest: +SKIP
    7.0
    """
    if name not in ANNOTATED_CLIPS:
        raise make_unknown_name_error("clip", name, ANNOTATED_CLIPS)
    clip = ANNOTATED_CLIPS[name]
    annotation_path = f"truth/{clip.file_name}"
    table = clip.read_annotations(fetch("person-tracks", annotation_path) / annotation_path)
    table = table[table["image"].isin(clip.image_numbers)]
    frames = table.pop("image") - clip.image_numbers[-1] + IMAGE_COUNT
    video = fetch("person-tracks", f"{name}/*") / name
    return Tracks(table.assign(frame=frames), fps=clip.fps, unit="px", video=video)
