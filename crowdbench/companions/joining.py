"""Agglomeration of pairwise links into groups."""

from typing import Annotated

import pandas as pd
from pydantic import Field
from scipy.cluster.hierarchy import DisjointSet

from crowdbench.companions.validation import check_table
from crowdbench.core.options import Share, validate_value

LINK_COLUMNS = ["a", "b", "probability"]
MAX_SIZE_EXPONENT = 30  # chosen: the power of any group size stays within float64

SizeExponent = Annotated[float, Field(ge=0, le=MAX_SIZE_EXPONENT)]


def join(links: pd.DataFrame, threshold: Share, *, caution: SizeExponent = 2.0) -> list[set]:
    """Cluster by single linkage with a size penalty, in order of descending probability.

    A link merges two groups if its odds are at least the odds of `threshold`, times the size of the
    smaller group to the power `caution`. The penalty prevents chaining in a dense stream.

    Parameters
    ----------
    links
        ``a, b, probability``, as from `link_probability`.
    threshold
        The minimum probability of a link.
    caution
        The exponent of the size penalty. 0 gives the connected components.

    Returns
    -------
    list of set
        The ids of each group.

    Examples
    --------
    >>> import pandas as pd
    >>> links = pd.DataFrame({"a": [1, 3, 2], "b": [2, 4, 3], "probability": [0.9, 0.9, 0.5]})
    >>> join(links, 0.4)
    [{1, 2}, {3, 4}]
    """
    check_table("links", links, LINK_COLUMNS)
    threshold = validate_value("threshold", threshold, Share)
    caution = validate_value("caution", caution, SizeExponent)
    strong_links = links.loc[links["probability"] >= threshold, LINK_COLUMNS]
    strong_links = strong_links.sort_values("probability", ascending=False, kind="stable")
    groups = DisjointSet([*strong_links["a"], *strong_links["b"]])
    for a, b, probability in strong_links.itertuples(index=False):
        size_penalty = min(groups.subset_size(a), groups.subset_size(b)) ** caution
        # The odds are cross-multiplied, so that a probability of 1 causes no division by zero.
        if probability * (1 - threshold) >= threshold * (1 - probability) * size_penalty:
            groups.merge(a, b)
    return groups.subsets()
