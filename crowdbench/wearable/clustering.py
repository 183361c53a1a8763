"""Graph clustering of the disparities (Roggen et al. 2011, Sections 3.3.2 and 4.5).

Disparities have one value per pair, in SciPy's condensed order. The strength of a link is
1 - disparity. Labels are integers, one per person.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage
from scipy.spatial.distance import is_valid_y, num_obs_y, squareform

from crowdbench.core.errors import InputError
from crowdbench.core.labels import ALONE
from crowdbench.core.options import Share, validate_value
from crowdbench.wearable.pairwise import get_pair_indices


def f_groups(disparity: np.ndarray, *, min_link: Share | None = None) -> np.ndarray:
    """Cluster by weak transitivity of triads: Freeman's F-groups (Section 4.5).

    A link at or below `min_link` is absent. A level s is lowered from the strongest link until
    some x-y and y-z above s have x-z absent. The groups are the connected components of the links
    above s. This is UCINET's definition, except that groups of two are kept.

    Parameters
    ----------
    disparity
        The disparity of each pair, as a condensed distance matrix.
    min_link
        The strength, 1 - disparity, that a link must exceed. None means 0.

    Returns
    -------
    numpy.ndarray
        A label for each person. A person who is alone has a unique label.

    Examples
    --------
    >>> import numpy as np
    >>> f_groups(np.array([0.1, 0.5, 0.5]), min_link=0.64)
    array([0, 0, 2])
    """
    min_link = validate_value("min_link", min_link, Share | None)
    if not (np.size(disparity) and is_valid_y(disparity)):
        raise InputError(
            "disparity must be a condensed distance matrix with one value per pair, got the shape "
            f"{np.shape(disparity)}."
        )
    person_count = num_obs_y(disparity)
    strengths = 1 - np.asarray(disparity)
    is_present = strengths > (min_link or 0)
    present_pairs = np.flatnonzero(is_present)
    sorted_pairs = present_pairs[np.argsort(-strengths[present_pairs])]
    level = _find_intransitive_level(strengths, is_present, sorted_pairs)

    strong_pairs = sorted_pairs[strengths[sorted_pairs] > level]
    first, second = get_pair_indices(person_count)
    components = DisjointSet(range(person_count))
    for x, y in zip(first[strong_pairs].tolist(), second[strong_pairs].tolist(), strict=True):
        components.merge(x, y)
    return np.array([components[person] for person in range(person_count)])


def cluster_by_average_linkage(
    disparity: np.ndarray, *, min_link: Share | None = None
) -> np.ndarray:
    """Return labels from merging clusters while their mean link is at least `min_link`."""
    max_disparity = 1 - (min_link or 0)
    return fcluster(linkage(disparity, "average"), max_disparity, "distance")


def join_clusters(labels: np.ndarray, disparity: np.ndarray, *, min_link: Share) -> np.ndarray:
    """Return the result of `cluster_by_average_linkage`, started from the clusters in `labels`.

    This repairs F-groups, in which one link below `min_link` can fragment a group.
    """
    merged_disparity = np.where(find_within_group_pairs(labels), 0, disparity)
    return cluster_by_average_linkage(merged_disparity, min_link=min_link)


def find_within_group_pairs(labels: np.ndarray) -> np.ndarray:
    """Return a mask of the pairs whose two people are in the same group of `labels`."""
    first, second = get_pair_indices(len(labels))
    first_labels = labels[first]
    return (first_labels == labels[second]) & (first_labels != ALONE)


def _find_intransitive_level(
    strengths: np.ndarray, is_present: np.ndarray, sorted_pairs: np.ndarray
) -> float:
    """Return the strength of the first of `sorted_pairs` that forms an intransitive triad.

    The result is -inf if there is none. Sets of people are bit masks in Python integers, so one
    AND tests all the triads of a link.
    """
    absent_rows = np.packbits(squareform(~is_present), axis=1, bitorder="little")
    absent_masks = [int.from_bytes(row.tobytes(), "little") for row in absent_rows]
    strong_masks = [0] * len(absent_masks)
    first, second = get_pair_indices(len(absent_masks))
    for pair, x, y in zip(sorted_pairs, first[sorted_pairs], second[sorted_pairs], strict=True):
        if strong_masks[x] & absent_masks[y] or strong_masks[y] & absent_masks[x]:
            return strengths[pair]
        strong_masks[x] |= 1 << int(y)
        strong_masks[y] |= 1 << int(x)
    return -np.inf
