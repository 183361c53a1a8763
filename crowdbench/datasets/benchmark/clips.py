"""Every public clip that has a human rating or a model label."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from crowdbench.core.tracks import DEFAULT_FPS
from crowdbench.datasets.rated.database import collective_motion_ratings
from crowdbench.datasets.rated.real import PUBLIC_DATABASE_CLIP, UCF_CLIPS
from crowdbench.datasets.store import fetch
from crowdbench.video.clip import Clip

FIRST_FRAMES = range(1, 101)  # the length of a clip in the Collective Motion Database
FRAME_DIRECTORIES = ("traffic-crossing", "grand-central", "festival-walk")  # a data set each


class RatedFootage(NamedTuple):
    """The public clip, its scene and the frames that show a rated clip of the database."""

    clip: str
    scene: str
    frames: range = FIRST_FRAMES
    is_likely_match: bool = False


# Matched by name, or by the published MCC and order scores. A likely match differs by up to 0.03.
RATED_FOOTAGE = {
    PUBLIC_DATABASE_CLIP: RatedFootage(PUBLIC_DATABASE_CLIP, "mall atrium"),
    "runningstraight1": RatedFootage("688-10_l", "marathon"),
    "runningstraight2": RatedFootage("688-10_l", "marathon", range(101, 145)),
    "china1": RatedFootage("traffic-crossing", "traffic crossing", is_likely_match=True),
    "mecahole1": RatedFootage("965-126_l", "pilgrims", is_likely_match=True),
}
# The clip, its scene and its level. Each level is model-labelled, from at most three frames.
MODEL_LABELS = [
    *((clip, scene, level) for clip, scene, level, _ in UCF_CLIPS if clip != "688-10_l"),
    ("2181-2_70", "circling fish", 2),
    ("621-3_l", "interchange", 2),
    ("grand-central", "station hall", 0),
    ("festival-walk", "mall corridor", 1),
]


def list_labelled_clips() -> pd.DataFrame:
    """List the five public clips that people rated, and the thirteen model-labelled ones.

    Returns
    -------
    pandas.DataFrame
        The name ``input``, the path ``data``, and in ``read`` the time range of the labelled
        frames. ``scene``; ``level``; ``rating``, the sum of the votes or NaN; ``labelled_by``,
        "people" or "model"; ``dataset``, which names the same split; and ``is_likely_match``, true
        if the footage is probably, but not certainly, that which people rated.

    References
    ----------
    Zhou et al. (2014) for the ratings, and Ali and Shah for the UCF crowd data set.
    """
    ratings = collective_motion_ratings().set_index("clip")
    rated_rows = [
        _describe_frames(name, footage.clip, footage.frames)
        | ratings.loc[name, ["level", "rating"]].to_dict()
        | {"scene": footage.scene, "is_likely_match": footage.is_likely_match}
        | {"dataset": "human-rated", "labelled_by": "people"}
        for name, footage in RATED_FOOTAGE.items()
    ]
    labelled_rows = [
        _describe_frames(clip, clip, FIRST_FRAMES)
        | {"level": level, "scene": scene, "is_likely_match": False}
        | {"dataset": "model-labelled", "labelled_by": "model"}
        for clip, scene, level in MODEL_LABELS
    ]
    return pd.DataFrame(rated_rows + labelled_rows)


def fetch_clip(clip: str) -> Path:
    """Return the video or the directory of frames of the public `clip`."""
    if clip == PUBLIC_DATABASE_CLIP:
        return fetch("collective-motion") / clip
    if clip in FRAME_DIRECTORIES:
        return fetch(clip, "*.jpg")
    return fetch("ucf-crowds", f"{clip}.mov") / f"{clip}.mov"


def make_read_options(frames: range, fps: float) -> dict[str, float]:
    """Return the options of `track_video` that select the frame numbers `frames`."""
    return {"start": (frames.start - 1) / fps, "end": (frames.stop - 1) / fps, "fps": fps}


def _describe_frames(name: str, clip: str, frames: range) -> dict:
    path = fetch_clip(clip)
    read_options = make_read_options(frames, Clip(path).fps or DEFAULT_FPS)
    return {"input": name, "data": path, "read": read_options}
