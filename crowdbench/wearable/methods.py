"""The methods of `walking_groups`. Each is a composition of stages."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from crowdbench.core.errors import InputError
from crowdbench.core.options import Count, NonNegative, Positive, Share, serialize_option
from crowdbench.core.recording import Recording
from crowdbench.core.stages import FunctionRegistry, bind_stage_parameters, call_plugin
from crowdbench.wearable import scales, stages
from crowdbench.wearable.assignment import assign_groups
from crowdbench.wearable.clustering import f_groups, join_clusters
from crowdbench.wearable.correlation import (
    compute_cross_correlation,
    compute_mean_correlation,
    convert_to_disparity,
)
from crowdbench.wearable.crowd import get_positions
from crowdbench.wearable.detection import Detector, create_mean_detector
from crowdbench.wearable.features import variance
from crowdbench.wearable.gait import compute_cadence
from crowdbench.wearable.individual import REST_DEVIATION_M_S2, Behaviour, compute_behaviour
from crowdbench.wearable.options import (
    Deviation,
    LagCost,
    Offset,
    Rate,
    SignificanceLevel,
    Spread,
    Weight,
    Window,
)
from crowdbench.wearable.pairwise import iterate_disparities
from crowdbench.wearable.partition import should_partition
from crowdbench.wearable.preprocessing import impute_linear, remove_outliers
from crowdbench.wearable.scan import create_scan_detector
from crowdbench.wearable.significance import (
    cluster_by_significance,
    compute_pair_z_scores,
    reject_insignificant_groups,
)
from crowdbench.wearable.stages import Comparison
from crowdbench.wearable.subcrowds import create_subcrowds

# The null distribution of `multiscale` on simulated walks, for a user who fixes one parameter.
FIXED_NULL_MEAN = 0.45
FIXED_NULL_SPREAD = 0.53


class _StepOptions(NamedTuple):
    """The values that every method passes to its pairwise and global steps."""

    w2: float
    history: float
    tf: int
    radius: float | None
    still: float
    max_lag: float


@bind_stage_parameters
def roggen(
    recording: Recording,
    *,
    w1: Window = 15,
    w2: Window = 15,
    lag: NonNegative = 1,
    tf: Count = 120,
    min_link: Share | None = 0.64,
    chance: Share = 0.435,
    spread: Spread = 1.05,
    alpha: SignificanceLevel = 0.05,
    rate: Rate = 4,
    still: Deviation = REST_DEVIATION_M_S2,
    radius: Positive | None = None,
    outliers: stages.Outliers = remove_outliers,
    imputation: stages.Imputation = impute_linear,
    feature: stages.Feature = variance,
    similarity: stages.Similarity = compute_cross_correlation,
    to_disparity: stages.ToDisparity = convert_to_disparity,
    clustering: stages.Clustering = f_groups,
    joining: stages.Joining = join_clusters,
    rejection: stages.Rejection = reject_insignificant_groups,
) -> Comparison:
    """Run the crowd behaviour recognition chain of Roggen et al. (2011), Section 4.

    A stage is a function, a registered name or ``"module:function"``. It also receives each of
    the other parameters that it names.

    Parameters
    ----------
    recording
        The signals.
    w1
        The window of the feature, in seconds. The default is from Section 4.3.
    w2
        The window of the correlation, in seconds. The default is from Section 4.4.
    lag
        The maximum lag of the correlation, in seconds. The default is from Section 4.4.
    tf
        T_F of Section 4.4: the seconds over which the timeline averages disparities.
    min_link
        The minimum link strength, 1 - disparity, that Section 4.5 asks for. The default is
        cross-validated on simulated walks. None also disables `joining` and `rejection`, which
        leaves the paper's clustering.
    chance
        The null mean: the mean disparity of independent walkers.
    spread
        The null standard deviation of a mean disparity over t seconds is `spread` / √t.
    alpha
        The significance level of `rejection`.
    rate
        Frames of behaviour per second: 1, 2, 4, … 64. The paper has 64.
    still
        The standard deviation of the magnitude, in m/s², below which a person is at rest.
    radius
        If the recording has positions, people further apart than this, in metres, are not compared.
        Over 500 people are then divided into subcrowds, so that the time grows linearly.
    outliers
        The stage that removes invalid samples, or None.
    imputation
        The stage that fills the 64 Hz grid between samples.
    feature
        The stage that maps a `Signal` to a behaviour B.
    similarity
        The stage Corr, which maps windows of behaviour to a similarity for each pair.
    to_disparity
        The stage g, which maps similarities to disparities.
    clustering
        The stage that maps each pair's mean disparity to each person's label.
    joining
        The stage that merges fragments of groups, or None.
    rejection
        The stage that removes groups that are not significant, or None.

    Returns
    -------
    Comparison
        The behaviours, and the remaining steps.

    References
    ----------
    D. Roggen, M. Wirz, G. Tröster and D. Helbing, "Recognition of crowd behavior from mobile
    sensors with pattern analysis and graph clustering methods", 2011.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.walks(sizes=[2], seconds=20)
    >>> roggen(recording, w2=18).time
    array([18., 19., 20.])
    """
    behaviour = compute_behaviour(
        recording, feature, rate=rate, outliers=outliers, imputation=imputation, still=still
    )
    if min_link is None:
        joining = None
        rejection = None
    assign = partial(
        assign_groups, chance=chance, clustering=clustering, joining=joining, rejection=rejection
    )
    history = w1 + w2
    create_detector = partial(
        create_mean_detector,
        assign_groups=assign,
        compute_z_scores=partial(compute_pair_z_scores, w2=0, chance=chance, spread=spread),
        history=history,
    )
    options = _StepOptions(w2, history, tf, radius, still, max_lag=lag)
    return _bind_steps(recording, behaviour, similarity, to_disparity, create_detector, options)


@bind_stage_parameters
def multiscale(
    recording: Recording,
    *,
    w1: Window = 4,
    w2: Window = 26,
    lag: NonNegative = 3,
    slow_lag: NonNegative = 1.5,
    unison_lag: NonNegative = 0,
    unison_weight: Weight = 0.5,
    lag_cost: LagCost = 0.1,
    tf: Count = 60,
    max_offset: Offset = 4,
    min_link: Share | None = 0.53,
    chance: Share | None = None,
    spread: Spread | None = None,
    alpha: SignificanceLevel = 0.05,
    rate: Rate = 2,
    still: Deviation = REST_DEVIATION_M_S2,
    radius: Positive | None = 30,
    outliers: stages.Outliers = remove_outliers,
    imputation: stages.Imputation = impute_linear,
    slow: stages.Scale = scales.effort,
    fast: stages.Scale = scales.changes,
    unison: stages.Scale = scales.sway,
    cadence: stages.Scale = compute_cadence,
    tilt: stages.Scale = scales.compute_tilt,
    load: stages.Scale = scales.compute_load,
    turn: stages.Scale = scales.compute_turn_rate,
    to_disparity: stages.ToDisparity = convert_to_disparity,
    clustering: stages.Clustering = cluster_by_significance,
) -> Comparison:
    """Run the chain of `roggen` on seven features, with a null distribution from the recording.

    This method is not in the paper, and its defaults are empirical. As in `roggen`, a disparity
    depends on 30 s of signal, and a stage receives each of the other parameters that it names.
    The groups come from a test of each pair's features at one constant lag.

    Parameters
    ----------
    recording
        The signals.
    w1
        The window of a feature, in seconds. Of the default features only `slow` uses it.
    w2
        The window of the correlations, in seconds.
    lag, slow_lag, unison_lag
        The maximum lags of `fast`, `slow` and `unison`, in seconds. A follower reaches a door
        seconds after the leader. The other features use `slow_lag`.
    unison_weight
        The weight of `unison` in the mean correlation. The other features have the weight 1.
    lag_cost
        The penalty that is subtracted from a correlation per second of lag, since a maximum over
        more lags is higher for independent walkers too.
    tf
        The shortest window, in seconds, in which a temporary group is searched for.
    max_offset
        The maximum lag of the test, in seconds: a clock's error plus a follower's delay.
    min_link
        The minimum mean link strength, 1 - disparity, between two merged clusters. None means 0.
    chance, spread
        Either one replaces the test by a fixed null distribution of the mean disparity over t
        seconds: the mean `chance` (0.45), and the standard deviation `spread` (0.53) over
        √(t + 1.35 `w2`). The timeline then averages over `tf`, as in `roggen`.
    alpha
        The significance level of a merge, which is corrected for multiple comparisons.
    rate, still, radius, outliers, imputation
        As in `roggen`.
    slow, fast, unison, cadence, tilt, load, turn
        The single-channel feature of each scale, or None to omit the scale.
    to_disparity, clustering
        As in `roggen`.

    Returns
    -------
    Comparison
        The behaviours, with one channel per scale, and the remaining steps.

    Examples
    --------
    >>> import crowdbench as cb
    >>> recording = cb.simulate.walks(sizes=[2], seconds=30)
    >>> multiscale(recording, unison=None).behaviour.values.shape  # people, scales, frames
    (2, 6, 60)
    """
    all_features = {
        "slow": slow,
        "fast": fast,
        "unison": unison,
        "cadence": cadence,
        "tilt": tilt,
        "load": load,
        "turn": turn,
    }
    features = {name: stage for name, stage in all_features.items() if stage is not None}
    if not features:
        raise InputError(
            f"{', '.join(all_features)} are all None. Keep at least one of the scales."
        )
    lags = [{"fast": lag, "unison": unison_lag}.get(name, slow_lag) for name in features]
    weights = [unison_weight if name == "unison" else 1 for name in features]

    feature = partial(scales.stack_features, features=features)
    behaviour = compute_behaviour(
        recording, feature, rate=rate, outliers=outliers, imputation=imputation, still=still
    )
    similarity = partial(
        compute_mean_correlation, lags=lags, weights=weights, lag_cost=lag_cost, rate=rate
    )
    history = max(w1, scales.MAX_FIXED_HISTORY_S) + w2
    if chance is None and spread is None:
        create_detector = partial(
            create_scan_detector,
            weights=weights,
            to_disparity=to_disparity,
            clustering=clustering,
            max_offset=max_offset,
            radius=radius,
        )
    else:
        chance = FIXED_NULL_MEAN if chance is None else chance
        spread = spread or FIXED_NULL_SPREAD
        clustering = partial(clustering, chance=chance, spread=spread)
        create_detector = partial(
            create_mean_detector,
            assign_groups=partial(assign_groups, chance=chance, clustering=clustering),
            compute_z_scores=partial(compute_pair_z_scores, w2=w2, chance=chance, spread=spread),
            history=history,
        )
    options = _StepOptions(w2, history, tf, radius, still, max_lag=max_offset)
    return _bind_steps(recording, behaviour, similarity, to_disparity, create_detector, options)


METHODS = FunctionRegistry(multiscale=multiscale, roggen=roggen)
DEFAULT_METHOD = "multiscale"


def run_method(
    method: Callable[..., Any], recording: Recording, options: Mapping[str, Any]
) -> Comparison:
    """Return the result of `method` for `recording` and `options`, which must be a `Comparison`."""
    comparison = call_plugin(method, recording, **options)
    if not isinstance(comparison, Comparison):
        raise InputError(
            f"method={serialize_option(method)!r} must return a wearable.Comparison, as "
            f"wearable.roggen does, got {type(comparison).__name__}."
        )
    return comparison


def _bind_steps(
    recording: Recording,
    behaviour: Behaviour,
    similarity: stages.Stage,
    to_disparity: stages.Stage,
    create_detector: Callable[..., Detector],
    options: _StepOptions,
) -> Comparison:
    """Bind the pairwise and global steps to `behaviour`, with the positions if `radius` applies."""
    w2, history, tf, radius, still, max_lag = options
    positions = None if radius is None else get_positions(recording, behaviour)
    pairwise_step = partial(
        iterate_disparities, w2=w2, similarity=similarity, to_disparity=to_disparity, radius=radius
    )
    global_step = partial(
        create_subcrowds,
        recording=recording,
        behaviour=behaviour,
        positions=positions,
        iterate_disparities=pairwise_step,
        create_detector=partial(create_detector, w2=w2, tf=tf),
        radius=radius,
        still=still,
        max_lag=max_lag,
    )
    get_blocks = partial(pairwise_step, behaviour, positions)
    return Comparison(
        behaviour, w2, history, tf, get_blocks, global_step, should_partition(positions)
    )
