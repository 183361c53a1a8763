"""The composition of the stages: reference results, parameter binding and invalid options."""

import numpy as np
import pytest

import crowdbench as cb
from crowdbench import wearable
from crowdbench.core.options import get_keyword_parameters, get_resolver, resolve_options
from crowdbench.core.recording import Samples
from crowdbench.wearable.methods import METHODS
from tests.wearable import reference


def list_options(*, is_stage):
    """Return (method name, option name) for every stage, or for every other parameter."""
    return [
        (method_name, option_name)
        for method_name, function in METHODS.functions.items()
        for option_name, parameter in get_keyword_parameters(function).items()
        if bool(get_resolver(parameter.annotation)) == is_stage
    ]


STAGES = list_options(is_stage=True)
PARAMETERS = list_options(is_stage=False)


def compute_all_tables(recording, **options):
    """Run every stage, since the pairwise and global steps are lazy."""
    groups = cb.walking_groups(recording, **options)
    return groups.overall, groups.membership, groups.pairs, groups.links, groups.notes


@pytest.mark.parametrize("rate", [1, 4, 64])
def test_roggen_at_any_rate_equals_reference(short_walk, rate):
    groups = cb.walking_groups(short_walk, method="roggen", rate=rate)
    variances = reference.compute_variance(short_walk.table, rate=rate)
    np.testing.assert_allclose(groups.comparison.behaviour.values[:, 0], variances, rtol=1e-9)
    expected = reference.compute_disparities(variances, rate=rate)
    np.testing.assert_allclose(groups.disparities, expected, atol=1e-6)
    assert groups.pairs["time"].unique().tolist() == list(range(15, 51))
    first_pairs = groups.pairs[["a", "b"]][:3].to_numpy().tolist()
    assert first_pairs == [["S1", "S2"], ["S1", "S3"], ["S2", "S3"]]


@pytest.mark.parametrize(("method", "stage_name"), STAGES)
def test_stage_that_names_method_parameters_receives_them(short_walk, method, stage_name):
    class StageReachedError(Exception):
        """Carries the stage's arguments, and ends the run."""

    def report_arguments(*inputs, w1=None, w2=None, lag=None, tf=None, alpha=None, radius=None):
        raise StageReachedError(w1, w2, lag, tf, alpha, radius)

    options = {"w1": 5, "w2": 11, "lag": 2, "tf": 7, "alpha": 0.2, "radius": 9}
    with pytest.raises(StageReachedError) as error:
        compute_all_tables(short_walk, method=method, **options, **{stage_name: report_arguments})
    assert error.value.args == tuple(options.values())


def test_multiscale_feature_that_names_own_parameters_receives_defaults(short_walk):
    def compute_constant(signal, *, w2, slow_lag, unison_weight):
        return np.full(signal.frame_count, w2 + slow_lag + unison_weight)

    behaviour = wearable.multiscale(short_walk, fast=compute_constant, still=0).behaviour
    assert set(behaviour.values[:, 1].ravel()) == {26 + 1.5 + 0.5}


def test_stage_option_overrides_method_parameter(short_walk):
    actual = wearable.roggen(short_walk, w1=15, feature={"function": "variance", "w1": 3})
    expected = wearable.roggen(short_walk, w1=3)
    np.testing.assert_array_equal(actual.behaviour.values, expected.behaviour.values)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("method", "name"), PARAMETERS)
def test_method_with_extreme_parameter_runs_or_raises_input_error(short_walk, method, name):
    recording = short_walk.select(end=30)
    for value in (0, -1, 1e-320, 1e-6, 1e6, 1e308, 10**30, np.nan, np.inf, "none", "x", [1]):
        try:
            resolve_options(METHODS.functions[method], {name: value})
        except cb.InputError as error:
            assert str(error).startswith(f"{name}=")
        else:
            compute_all_tables(recording, method=method, **{name: value})


@pytest.mark.parametrize(("method", "stage_name"), STAGES)
@pytest.mark.parametrize("output", [None, 0, "text", np.zeros(7), [[1], [1, 2]]], ids=repr)
def test_stage_with_invalid_output_raises_input_error(short_walk, method, stage_name, output):
    with pytest.raises(cb.InputError, match=f"The stage '{stage_name}' must return"):
        compute_all_tables(short_walk, method=method, **{stage_name: lambda *inputs: output})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "rogen"}, "Did you mean 'roggen'"),
        ({"w3": 1}, "Unknown option 'w3'"),
        ({"w2": -1}, "w2=-1"),
        ({"w2": 300}, "w2=300"),
        (
            dict.fromkeys(["slow", "fast", "unison", "cadence", "tilt", "load", "turn"]),
            "at least one of the scales",
        ),
        ({"slow": {"function": "effort", "w1": 1e300}}, "w1=1e"),
        ({"clustering": None}, "Unknown clustering None"),
        ({"fast": lambda signal, w9: 0}, "w9"),
        ({"outliers": lambda samples: Samples(samples.time[1:], samples.sensors)}, "axes by"),
        ({"method": "roggen", "feature": lambda signal: np.zeros(3)}, r"\(1, 200\), got.*\(1, 3\)"),
        ({"method": "roggen", "similarity": {"function": "correlation", "rate": 0}}, "rate=0"),
        ({"method": lambda recording: 0}, "Comparison"),
    ],
)
def test_walking_groups_with_invalid_option_raises_input_error(short_walk, options, message):
    with pytest.raises(cb.InputError, match=message):
        cb.walking_groups(short_walk, **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [("feature", "variance"), ("rate", 3), ("outliers", 1), ("imputation", None), ("still", 1e300)],
)
def test_compute_behaviour_with_invalid_option_raises_input_error(short_walk, name, value):
    options = {"feature": wearable.variance, name: value}
    with pytest.raises(cb.InputError, match=f"{name}="):
        wearable.compute_behaviour(short_walk, **options)
