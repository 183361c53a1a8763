"""A test of whether two people's features co-vary at one constant lag. It is not in the paper.

The statistic is the sum of products of the standardised features, at the best lag. Its null
distribution is that of the same two signals shifted in time, which follows from their
autocovariances by Bartlett's formula. It therefore needs no calibration on other recordings.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import log_ndtr, ndtri_exp

from crowdbench.wearable.activity import ACTIVITY_RATE
from crowdbench.wearable.individual import Behaviour
from crowdbench.wearable.pairwise import extract_triangles

STANDARDISATION_WINDOW_S = 20  # empirical. Slower trends are removed, since they have few samples
MAX_STANDARD_SCORE = 2  # chosen: limits the weight of a single event
AUTOCOVARIANCE_LAG_S = 30  # of the Hann lag window. With less, strangers exceed the nominal level
MIN_COMMON_S = 15  # chosen: over less, the statistic is not normal
MIN_VARIANCE = 1e-12  # a feature with less is constant
MAX_P_VALUE = 0.999  # keeps a z-score finite


class Alignment(NamedTuple):
    """The result of the test for each pair, in condensed order.

    Attributes
    ----------
    z_scores
        The standard normal quantile of 1 - p, allowing for the choice of lag. 0 if not compared.
    standard_errors
        The null standard deviation of the correlation.
    seconds
        The time for which both people have valid features. 0 if not compared.
    lags
        The seconds by which the first person's features follow the second's.
    """

    z_scores: np.ndarray
    standard_errors: np.ndarray
    seconds: np.ndarray
    lags: np.ndarray

    @property
    def correlations(self) -> np.ndarray:
        """The correlations that have `z_scores`. Unlike a maximum over lags, they are unbiased."""
        return (self.z_scores * self.standard_errors).clip(-1, 1)


@dataclass(frozen=True)
class StandardisedFeatures:
    """Each person's features, with zero mean and unit variance in every 20 s.

    Parameters
    ----------
    values
        People by frames by channels, at `ACTIVITY_RATE`. 0 where a value is not valid.
    is_valid
        People by frames.
    null_variances
        The variance of each pair's mean product over n frames, times n, under the null hypothesis.
    lag_angles
        The arccosine of the null correlation between each pair's statistics at adjacent lags.
    """

    values: np.ndarray
    is_valid: np.ndarray
    null_variances: np.ndarray
    lag_angles: np.ndarray

    @classmethod
    def from_behaviour(
        cls, behaviour: Behaviour, weights: np.ndarray, is_usable: np.ndarray
    ) -> Self:
        """Standardise the frames `is_usable` of `behaviour`, and give the channels `weights`."""
        values = standardise_behaviour(behaviour, weights, is_usable)
        is_valid = values.any(axis=2)
        return cls(values, is_valid, *_estimate_null(values, is_valid))

    def align(self, frames: slice, *, max_lag: float, lag_penalty: float) -> Alignment:
        """Test each pair over `frames`.

        Lags are searched up to `max_lag` seconds, and a z-score loses `lag_penalty` per second.
        """
        values = self.values[:, frames]
        is_valid = self.is_valid[:, frames, None].astype(np.float32)
        max_lag_frames = min(round(max_lag * ACTIVITY_RATE), values.shape[1] - 1)
        lags = np.arange(max_lag_frames + 1) / ACTIVITY_RATE

        max_scores = np.full(len(self.null_variances), -np.inf, np.float32)
        best_lags = np.zeros_like(max_scores)
        best_counts = np.zeros_like(max_scores)
        for lag_frames, lag in enumerate(lags):
            sums = _sum_lagged_products(values, lag_frames)
            counts = _sum_lagged_products(is_valid, lag_frames)
            for sign, pair_sums, pair_counts in zip((1, -1), sums, counts, strict=True):
                scores = pair_sums / np.sqrt(pair_counts.clip(1) * self.null_variances)
                scores -= lag_penalty * lag
                is_better = (scores > max_scores) & (pair_counts >= MIN_COMMON_S * ACTIVITY_RATE)
                np.copyto(max_scores, scores, where=is_better)
                np.copyto(best_lags, sign * lag, where=is_better)
                np.copyto(best_counts, pair_counts, where=is_better)

        is_compared = best_counts > 0
        z_scores = np.zeros(len(max_scores))
        z_scores[is_compared] = _correct_for_lag_search(
            max_scores[is_compared], self.lag_angles[is_compared], lag_penalty * lags[1:]
        )
        standard_errors = np.sqrt(self.null_variances / best_counts.clip(1))
        seconds = best_counts.astype(float) / ACTIVITY_RATE
        return Alignment(z_scores, standard_errors, seconds, best_lags)


def standardise_behaviour(
    behaviour: Behaviour, weights: np.ndarray, is_usable: np.ndarray
) -> np.ndarray:
    """Return the `values` of `StandardisedFeatures.from_behaviour` for the same arguments."""
    frame_ends = np.arange(1, is_usable.shape[1] + 1) * behaviour.rate / ACTIVITY_RATE
    frame_indices = np.ceil(frame_ends).astype(int) - 1
    values = np.array(
        [
            _standardise(channels[:, frame_indices], weights, is_person_usable).T
            for channels, is_person_usable in zip(behaviour.values, is_usable, strict=True)
        ],
        np.float32,
    )
    return np.ascontiguousarray(values[..., values.any(axis=(0, 1))])


def _standardise(channels: np.ndarray, weights: np.ndarray, is_usable: np.ndarray) -> np.ndarray:
    """Return one person's `channels` by frames as moving z-scores, with a total variance of 1."""
    is_valid = np.isfinite(channels) & is_usable
    window_length = STANDARDISATION_WINDOW_S * ACTIVITY_RATE + 1
    valid_fractions = uniform_filter1d(is_valid.astype(float), window_length, mode="constant")

    def compute_moving_mean(values: np.ndarray) -> np.ndarray:
        means = uniform_filter1d(np.where(is_valid, values, 0), window_length, mode="constant")
        return means / valid_fractions.clip(1 / window_length)

    deviations = channels - compute_moving_mean(channels)
    variances = compute_moving_mean(deviations**2)
    scores = deviations / np.sqrt(variances.clip(MIN_VARIANCE))
    scores = np.where(is_valid & (variances > MIN_VARIANCE), scores, 0)
    scores = scores.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE) * np.sqrt(weights)[:, None]
    total_variance = (scores**2).sum() / max(scores.any(axis=0).sum(), 1)
    return scores / np.sqrt(total_variance or 1)


def _estimate_null(values: np.ndarray, is_valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `null_variances` and `lag_angles` of `StandardisedFeatures`, by Bartlett's formula."""
    person_count, frame_count, _ = values.shape
    max_lag = min(AUTOCOVARIANCE_LAG_S * ACTIVITY_RATE, frame_count - 1)
    one_sided = [values[:, lag:].mT @ values[:, : frame_count - lag] for lag in range(max_lag + 1)]
    covariances = np.stack([matrix.mT for matrix in one_sided[:0:-1]] + one_sided, axis=1)
    covariances /= is_valid.sum(axis=1).clip(1)[:, None, None, None]
    taper = np.hanning(2 * max_lag + 3)[1:-1]  # unlike a triangle, it barely biases short lags
    covariances *= np.sqrt(taper)[:, None, None]  # the product of two people's has the taper
    covariances = covariances.reshape(person_count, 2 * max_lag + 1, -1)

    variances, _ = _sum_lagged_products(covariances, 0)
    variances = variances.clip(MIN_VARIANCE)
    adjacent_covariances, _ = _sum_lagged_products(covariances, 1)
    return variances, np.arccos((adjacent_covariances / variances).clip(-1, 1))


def _sum_lagged_products(values: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's inner product of `values` at the shifts `lag` and -`lag` along axis 1."""
    person_count, frame_count, _ = values.shape
    later = values[:, lag:].reshape(person_count, -1)
    earlier = values[:, : frame_count - lag].reshape(person_count, -1)
    return extract_triangles(later @ earlier.T)


def _correct_for_lag_search(
    max_scores: np.ndarray, lag_angles: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Convert maxima over lags to z-scores, by Rice's formula for the number of level crossings.

    `penalties` has an entry for each positive lag, and applies to the negative lag too.
    """
    max_scores = max_scores.astype(float)
    levels = max_scores.clip(0)
    relative_rate = sum(np.exp(-penalty * (levels + penalty / 2)) for penalty in penalties)
    with np.errstate(divide="ignore"):  # there is no crossing if there is only one lag
        log_crossings = np.log(relative_rate * lag_angles / np.pi) - levels**2 / 2
        # The maximum is below the level if the score at lag 0 is, and if there is no crossing.
        p_values = -np.expm1(log_ndtr(max_scores) - np.exp(log_crossings))
        log_p_values = np.log(p_values.clip(max=MAX_P_VALUE))
    log_tail = np.logaddexp(log_ndtr(-max_scores), log_crossings)  # where `p_values` underflows
    return -ndtri_exp(np.where(p_values > 0, log_p_values, log_tail))
