"""The labels and rendering options of the synthetic substitute for the database."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from crowdbench.core.errors import InputError
from crowdbench.core.options import validate_arguments


class SceneType(NamedTuple):
    """A motion of `render_clip`, and the range of the fraction of people who ignore it."""

    motion: str
    min_strays: float
    max_strays: float


LABEL_COLUMNS = ["clip", "scene", "level", "held_out"]
# The levels of consecutive scenes. They approximate the database's 52, 26 and 22 %.
LEVEL_CYCLE = [0, 1, 2, 0]

# Every value below is chosen. The scenes of a level cycle through its scene types.
SCENE_TYPES = {
    0: [
        SceneType("random", 1.0, 1.0),
        SceneType("counterflow", 0.55, 0.85),
        SceneType("lanes", 0.7, 0.9),
        SceneType("random", 1.0, 1.0),
        SceneType("crossing", 0.55, 0.85),
    ],
    1: [
        SceneType("counterflow", 0.0, 0.25),
        SceneType("lanes", 0.35, 0.6),
        SceneType("crossing", 0.0, 0.25),
        SceneType("bend", 0.35, 0.6),
        SceneType("counterflow", 0.0, 0.25),
    ],
    2: [
        SceneType("lanes", 0.0, 0.25),
        SceneType("u-turn", 0.0, 0.25),
        SceneType("bend", 0.0, 0.25),
        SceneType("ring", 0.0, 0.25),
        SceneType("lanes", 0.0, 0.25),
    ],
}
STRAYS_STANDARD_DEVIATION = 0.06  # between the clips of one scene, so that the levels overlap
HEIGHT_FRACTION_RANGE = (0.09, 0.22)  # a person's height over the image's; sampled log-uniformly
REFERENCE_HEIGHT_FRACTION = 0.13
PERSON_COUNT_RANGE = (70, 150)  # at the reference height
PERSON_COUNT_EXPONENT = 1.5  # a scene with smaller people contains more of them
SPEED_RANGE_M_PER_S = (1.1, 2.0)
DIRECTION_RANGE_DEGREES = (0, 360)
PERSPECTIVE_RANGE = (0.1, 0.4)
NOISE_RANGE_GREY_LEVELS = (1, 4)
SEED_STRIDE = 1000  # between consecutive clips of one scene
MAX_CLIP_COUNT = 100_000

ClipCount = Annotated[int, Field(gt=0, le=MAX_CLIP_COUNT)]


@validate_arguments
def stand_in_plan(*, scenes: ClipCount = 32, clips: ClipCount = 32) -> pd.DataFrame:
    """List the synthetic clips that `stand_in` renders, without rendering them.

    Clips are assigned to scenes round-robin, so a smaller plan is a subset of a larger one.

    Parameters
    ----------
    scenes
        The number of scenes.
    clips
        The total number of clips, from `scenes` to 100,000.

    Returns
    -------
    pandas.DataFrame
        ``clip, scene, level, held_out``, and the options for `crowdbench.simulate.render_clip`.
        Every second block of four scenes is ``held_out``: no method was designed on it.

    Examples
    --------
    >>> import crowdbench as cb
    >>> cb.datasets.stand_in_plan(scenes=3, clips=4)["clip"].tolist()
    ['scene00-0', 'scene00-1', 'scene01-0', 'scene02-0']
    """
    if clips < scenes:
        raise InputError(f"clips={clips} must be at least scenes={scenes}.")
    rows = [
        _sample_clip(scene_index, clip_index)
        for scene_index in range(scenes)
        for clip_index, _ in enumerate(range(scene_index, clips, scenes))
    ]
    return pd.DataFrame(rows)


def _sample_clip(scene_index: int, clip_index: int) -> dict[str, Any]:
    """Return the row of one clip. `clip_index` counts the clips within the scene."""
    cycle_index, index_in_cycle = divmod(scene_index, len(LEVEL_CYCLE))
    level = LEVEL_CYCLE[index_in_cycle]
    index_in_level = cycle_index * LEVEL_CYCLE.count(level)
    index_in_level += LEVEL_CYCLE[:index_in_cycle].count(level)
    scene_type = SCENE_TYPES[level][index_in_level % len(SCENE_TYPES[level])]

    scene_rng = np.random.default_rng(scene_index)
    height = np.exp(scene_rng.uniform(*np.log(HEIGHT_FRACTION_RANGE)))
    strays = scene_rng.uniform(scene_type.min_strays, scene_type.max_strays)
    if scene_type.motion != "random":
        clip_rng = np.random.default_rng([scene_index, clip_index + 1])
        strays += clip_rng.normal(0, STRAYS_STANDARD_DEVIATION)
    person_count_factor = (REFERENCE_HEIGHT_FRACTION / height) ** PERSON_COUNT_EXPONENT

    return {
        "clip": f"scene{scene_index:02}-{clip_index}",
        "scene": f"scene{scene_index:02}",
        "level": level,
        "held_out": cycle_index % 2 == 1,
        "motion": scene_type.motion,
        "seed": SEED_STRIDE * clip_index + scene_index,
        "strays": round(float(np.clip(strays, 0, 1)), 3),
        "people": round(scene_rng.uniform(*PERSON_COUNT_RANGE) * person_count_factor),
        "height": round(height, 3),
        "speed": round(scene_rng.uniform(*SPEED_RANGE_M_PER_S), 2),
        "direction": round(scene_rng.uniform(*DIRECTION_RANGE_DEGREES)),
        "perspective": round(scene_rng.uniform(*PERSPECTIVE_RANGE), 2),
        "noise": round(scene_rng.uniform(*NOISE_RANGE_GREY_LEVELS), 1),
    }
