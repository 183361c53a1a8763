"""The public real clips that have a collectiveness level."""

import pandas as pd

from crowdbench.core.options import Count, validate_arguments
from crowdbench.datasets.rated.database import collective_motion
from crowdbench.datasets.rated.excerpts import create_excerpt
from crowdbench.datasets.store import fetch

PUBLIC_DATABASE_CLIP = "1shatian3"
# Clips of the UCF crowd data set. Each level is model-labelled, from two frames.
UCF_COLUMNS = ["clip", "scene", "level", "held_out"]
UCF_CLIPS = [
    ("9019-13_l", "waiting hall", 0, False),
    ("637-147_l", "concourse", 0, True),
    ("sfw20110024_l", "station floor", 0, True),
    ("341-46_l", "crossing", 1, False),
    ("913-37_l", "escalators", 1, True),
    ("620-72_l", "junction", 1, True),
    ("688-10_l", "marathon", 2, False),
    ("1174-6_70", "fish", 2, False),
    ("662-5_l", "roundabout", 2, True),
    ("701-111_l", "motorway", 2, True),
]


@validate_arguments
def real_clips(*, frames: Count | None = None) -> pd.DataFrame:
    """List the eleven public clips with a level: ``1shatian3`` and ten of the UCF crowd data set.

    Parameters
    ----------
    frames
        The number of frames to keep from the start of each clip. The default is all.

    Returns
    -------
    pandas.DataFrame
        ``clip, scene, level``; ``held_out``, true if no method was designed on the clip; the path
        ``input``; and ``labelled_by``, which is "people" for ``1shatian3`` and "model" otherwise.

    References
    ----------
    Zhou et al. (2014) for ``1shatian3``, and Ali and Shah for the UCF crowd data set.
    """
    ucf_directory = fetch("ucf-crowds")
    ucf_clips = pd.DataFrame(UCF_CLIPS, columns=UCF_COLUMNS)
    ucf_clips["input"] = [str(ucf_directory / f"{name}.mov") for name in ucf_clips["clip"]]
    ucf_clips["labelled_by"] = "model"

    database_clips = collective_motion().assign(held_out=False, labelled_by="people")
    is_public = database_clips["clip"] == PUBLIC_DATABASE_CLIP
    public_clip = database_clips.loc[is_public, ucf_clips.columns]

    clips = pd.concat([public_clip, ucf_clips], ignore_index=True)
    if frames is not None:
        clips["input"] = [str(create_excerpt(path, frames=frames)) for path in clips["input"]]
    return clips
