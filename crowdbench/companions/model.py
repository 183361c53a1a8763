"""A logistic regression of whether two people are adjacent members of one group."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import expit

from crowdbench.companions.cues import CUES
from crowdbench.companions.validation import check_table
from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.labels import ALONE, extract_member_labels
from crowdbench.core.options import validate_value

#: The result of `fit_weights` on ETH, UCY and GVEII. The notebook track-groups refits it.
WEIGHTS = {
    "constant": -6.925,
    "walked": 1.686,
    "shared": 2.498,
    "near": 10.220,
    "apart": -0.502,
    "variation": 1.767,
}

MAX_WEIGHT = 1e100  # chosen: the log-odds stay finite
SOLVER_TOLERANCE = 1e-8  # chosen

Weights = Mapping[str, Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]]
CueNames = Annotated[list[str], Field(min_length=1)]


def link_probability(pairs: pd.DataFrame, weights: Weights = WEIGHTS) -> pd.DataFrame:
    """Predict the probability that each two people are adjacent members of one group.

    Parameters
    ----------
    pairs
        The result of `pair_cues`.
    weights
        The coefficient of each cue, and the intercept ``"constant"``. Other cues are ignored.

    Returns
    -------
    pandas.DataFrame
        ``a, b, probability`` for each row of `pairs`.
    """
    check_table("pairs", pairs, ["a", "b"])
    weights = validate_value("weights", weights, Weights)
    predictors = pairs.drop(columns=["a", "b"]).assign(constant=1.0)
    for name in weights:
        if name not in predictors:
            raise make_unknown_name_error("cue", name, predictors)
    log_odds = predictors[list(weights)].to_numpy(float) @ list(weights.values())
    return pairs[["a", "b"]].assign(probability=expit(log_odds))


def examples(pairs: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Build the training set of `fit_weights`.

    The two ends of a large group resemble unrelated people. Within a group, only the pairs of a
    maximum spanning tree on the cue ``near`` are therefore kept.

    Parameters
    ----------
    pairs
        The result of `pair_cues`.
    truth
        ``id, group``. People who are not in it are omitted.

    Returns
    -------
    pandas.DataFrame
        Rows of `pairs`, with a boolean column ``linked``.
    """
    check_table("pairs", pairs, ["a", "b", "near"])
    label_by_id = extract_member_labels(truth)
    is_labelled = pairs["a"].isin(label_by_id.index) & pairs["b"].isin(label_by_id.index)
    pairs = pairs[is_labelled].sort_values("near", ascending=False, kind="stable")
    first_labels = label_by_id[pairs["a"]].to_numpy()
    second_labels = label_by_id[pairs["b"]].to_numpy()
    is_linked = (first_labels == second_labels) & (first_labels != ALONE)

    # Kruskal's algorithm: `merge` returns False for a pair that is already connected.
    components = DisjointSet(label_by_id.index)
    linked_ids = pairs.loc[is_linked, ["a", "b"]].to_numpy()
    is_kept = ~is_linked
    is_kept[is_linked] = [components.merge(a, b) for a, b in linked_ids]
    return pairs.assign(linked=is_linked)[is_kept]


def fit_weights(table: pd.DataFrame, *, cues: Sequence[str] = tuple(CUES)) -> dict[str, float]:
    """Fit the weights by ridge logistic regression on cues scaled to unit variance.

    Parameters
    ----------
    table
        The result of `examples`, or several of them concatenated.
    cues
        The columns to use as predictors.

    Returns
    -------
    dict
        The intercept ``"constant"``, and the coefficient of each cue in its original scale.

    Examples
    --------
    >>> import crowdbench as cb
    >>> tracks = cb.simulate.plaza(30)
    >>> table = examples(cb.companions.pair_cues(tracks), tracks.table)
    >>> list(fit_weights(table, cues=["near"]))
    ['constant', 'near']
    """
    from sklearn.linear_model import LogisticRegression  # slow to import

    cue_names = validate_value("cues", cues, CueNames)
    check_table("table", table, ["linked", *cue_names])
    if table["linked"].nunique() < 2:
        raise InputError(
            "Fitting needs pairs with linked=True and pairs with linked=False, got only "
            f"{table['linked'].unique().tolist()}."
        )
    predictors = table[cue_names].to_numpy()
    deviations = predictors.std(axis=0)
    scales = np.where(deviations > 0, deviations, 1)
    model = LogisticRegression(solver="newton-cholesky", tol=SOLVER_TOLERANCE)
    model.fit(predictors / scales, table["linked"])
    coefficients = (model.coef_[0] / scales).tolist()
    return {"constant": model.intercept_.item()} | dict(zip(cue_names, coefficients, strict=True))
