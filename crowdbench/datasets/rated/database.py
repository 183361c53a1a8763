"""The Collective Motion Database: its public ratings, and the clips in a user's copy."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.options import validate_arguments
from crowdbench.datasets.store import fetch
from crowdbench.video.formats import VIDEO_SUFFIXES
from crowdbench.video.images import IMAGE_SUFFIXES

logger = logging.getLogger(__name__)

LEVELS = (0, 1, 2)
PIXEL_FORMS = ["frames", "video"]
FORMS = [*PIXEL_FORMS, "tracks"]  # in order of preference, because point selection needs pixels
MAX_LISTED_CLIPS = 5  # in the warning about missing clips; chosen


def collective_motion_ratings() -> pd.DataFrame:
    """Load the ratings and the published scores of the Collective Motion Database.

    Returns
    -------
    pandas.DataFrame
        One row for each of the 413 clips: ``clip``; ``scene``, its name without leading and
        trailing digits; ``level``, the majority vote with ties to the lower level; ``rating``, the
        sum of the votes; ``published_mcc``; ``published_order``; and the votes ``rater1`` to
        ``rater10``.

    References
    ----------
    Zhou et al. (2014), Measuring Crowd Collectiveness.
    """
    directory = fetch("collective-motion-ratings")
    ground_truth = loadmat(directory / "humanGT.mat", simplify_cells=True)
    published_scores = loadmat(directory / "collectivenessVideoResult.mat", simplify_cells=True)
    clip_names = pd.Series(ground_truth["GT_videoIndex"], dtype=str)
    votes = ground_truth["GT_human"].astype(int)  # (rater, clip)
    vote_counts = [(votes == level).sum(axis=0) for level in LEVELS]
    columns = {
        "clip": clip_names,
        "scene": clip_names.str.strip("0123456789"),
        "level": np.argmax(vote_counts, axis=0),
        "rating": votes.sum(axis=0),
        "published_mcc": clip_names.map(dict(published_scores["collectivenessData"].T)),
        "published_order": clip_names.map(dict(published_scores["velocityOrderData"].T)),
    }
    for rater_number, rater_votes in enumerate(votes, start=1):
        columns[f"rater{rater_number}"] = rater_votes
    return pd.DataFrame(columns)


@validate_arguments
def collective_motion(folder: str | Path | None = None, *, pixels: bool = False) -> pd.DataFrame:
    """List the clips in a copy of the Collective Motion Database, and log the missing ones.

    Parameters
    ----------
    folder
        A directory that contains, at any depth, ``<clip>/`` with frames, a video or ``klt_*.txt``,
        or the files ``<clip>.avi`` (or another video format) or ``<clip>.txt``. The default
        contains the one public clip.
    pixels
        Whether to exclude clips that exist only as tracks, on which points cannot be selected.

    Returns
    -------
    pandas.DataFrame
        ``clip, scene, level, rating, published_mcc, published_order``, the path ``input``, and
        its ``form``: frames, video or tracks.

    References
    ----------
    Zhou et al. (2014), Measuring Crowd Collectiveness.
    """
    directory = fetch("collective-motion") if folder is None else Path(folder)
    clips = _locate_clips(directory)
    is_usable = clips["form"].isin(PIXEL_FORMS if pixels else FORMS)
    if not is_usable.any():
        expected_content = "frames or video of a clip" if pixels else "clip"
        raise InputError(
            f"{directory} contains no {expected_content} of the Collective Motion Database, "
            "such as 1airport1/ or 1airport1.avi."
        )
    missing_names = _list_missing_names(clips)
    if folder is not None and missing_names:
        logger.warning(
            f"{folder} lacks {len(missing_names)} of the {len(clips)} clips: "
            f"{format_truncated_list(missing_names, MAX_LISTED_CLIPS)}. "
            "datasets.missing_clips lists them."
        )
    return clips[is_usable].reset_index(drop=True)


@validate_arguments
def missing_clips(folder: str | Path) -> list[str]:
    """List the clips of the Collective Motion Database that a copy lacks.

    Parameters
    ----------
    folder
        The directory of the copy, as for `collective_motion`.

    Returns
    -------
    list of str
        The names of the clips that are present in no form.
    """
    return _list_missing_names(_locate_clips(Path(folder)))


def _list_missing_names(clips: pd.DataFrame) -> list[str]:
    return list(clips.loc[clips["input"].isna(), "clip"])


def _locate_clips(directory: Path) -> pd.DataFrame:
    """Return every clip of the database, with its preferred ``input`` in `directory` or NaN."""
    directory = directory.expanduser().absolute()
    if not directory.is_dir():
        raise InputError(f"folder={str(directory)!r} is not a directory.")
    clips = collective_motion_ratings().filter(regex="^(?!rater)")
    clip_names = {name.lower(): name for name in clips["clip"]}

    candidates = set()
    for parent, _, file_names in directory.walk(follow_symlinks=True):
        for file_name in file_names:
            candidate = _classify_file(parent / file_name, clip_names)
            if candidate:
                candidates.add(candidate)

    ranked_candidates = sorted(candidates, key=lambda row: (FORMS.index(row[-1]), row))
    inputs = pd.DataFrame(ranked_candidates, columns=["clip", "input", "form"], dtype=str)
    return clips.merge(inputs.drop_duplicates("clip"), how="left", on="clip")


def _classify_file(path: Path, clip_names: dict[str, str]) -> tuple[str, str, str] | None:
    """Return the clip, input and form that `path` belongs to. `clip_names` has lowercase keys."""
    if path.name.startswith("."):
        return None
    directory_clip = clip_names.get(path.parent.name.lower())
    file_clip = clip_names.get(path.stem.lower())
    clip = file_clip or directory_clip
    if not clip:
        return None

    suffix = path.suffix.lower()
    is_background = not path.stem.strip("0")  # 000000.jpg is the background image, not a frame
    if suffix in IMAGE_SUFFIXES and directory_clip and not is_background:
        return directory_clip, str(path.parent), "frames"
    if suffix in VIDEO_SUFFIXES:
        return clip, str(path), "video"
    is_track_file = suffix == ".txt" and (file_clip or path.name.startswith("klt_"))
    if is_track_file and path.stat().st_size > 0:
        return clip, str(path), "tracks"
    return None
