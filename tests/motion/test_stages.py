"""The contract between a method and its stages: the parameters passed, and the outputs accepted."""

from dataclasses import replace
from inspect import Parameter, Signature

import numpy as np
import pytest

import crowdbench as cb
from crowdbench.core.options import get_keyword_parameters, get_resolver
from crowdbench.motion.methods import METHODS
from tests.motion.helpers import compute_point_scores

# A value other than the default for every parameter.
PARAMETERS_BY_METHOD = {
    "persistent": {
        "window": 0.5,
        "memory": 2.0,
        "power": 3.0,
        "k": 7,
        "sample": 20,
        "angle": 25.0,
        "quorum": 0.2,
        "spread": 15.0,
    },
    "rts": {"eta": 0.8, "k": 7, "omega": 0.2, "epsilon": 0.4, "alpha": 0.9, "patches": 50},
    "ct": {
        "k": 7,
        "span": 2,
        "coherence": 0.5,
        "window": 4,
        "seed_cosine": 0.9,
        "rounds": 2,
        "tolerance": 4.0,
        "pixel": 0.05,
    },
}
METHOD_STAGES = [
    (method, name)
    for method, function in METHODS.functions.items()
    for name, parameter in get_keyword_parameters(function).items()
    if get_resolver(parameter.annotation)
]
POINT_COUNT = 30


def assign_separate_patches(tracks):
    return np.arange(len(tracks.table))


@pytest.fixture(scope="module")
def tracks():
    return cb.simulate.ideal_crowd("counterflow", people=POINT_COUNT, frames=6)


def run_with_stage(tracks, method, stage_name, stage, **options):
    if method == "rts":  # without a video, point selection needs a custom segmentation
        options["segmentation"] = assign_separate_patches
    options[stage_name] = stage
    return compute_point_scores(tracks, method=method, **options)


@pytest.mark.parametrize(("method", "stage_name"), METHOD_STAGES)
def test_stage_naming_all_method_parameters_receives_their_values(tracks, method, stage_name):
    class StageCalledError(Exception):
        """Stops the method, and carries the stage's keywords."""

    def report_keywords(*inputs, **keywords):
        raise StageCalledError(keywords)

    expected = PARAMETERS_BY_METHOD[method]
    report_keywords.__signature__ = Signature(
        [
            Parameter("inputs", Parameter.VAR_POSITIONAL),
            *(Parameter(name, Parameter.KEYWORD_ONLY) for name in expected),
        ]
    )
    with pytest.raises(StageCalledError) as call:
        run_with_stage(tracks, method, stage_name, report_keywords, **expected)
    assert call.value.args[0] == expected


def test_stage_naming_power_with_default_receives_method_value(tracks):
    received_values = set()

    def estimate_flow(graph, reliability_weights, *, power=1.0):
        received_values.add(power)
        return cb.motion.local_flow(graph, reliability_weights)

    scores = compute_point_scores(tracks, flow=estimate_flow, power=3)
    assert received_values == {3}
    np.testing.assert_array_equal(scores, compute_point_scores(tracks, power=3))


@pytest.mark.parametrize(("method", "stage_name"), METHOD_STAGES)
@pytest.mark.parametrize(
    "output", [None, 0.5, "text", np.ones(2), [[1], [1, 2]], np.ones((POINT_COUNT, 1), bool)]
)
def test_stage_wrong_shape_or_type_raises_input_error(tracks, method, stage_name, output):
    with pytest.raises(cb.InputError, match=f"The {stage_name} stage must return"):
        run_with_stage(tracks, method, stage_name, lambda *inputs: output)


@pytest.mark.parametrize(
    ("method", "stage_name", "output", "expected_message"),
    [
        ("persistent", "merging", np.full(POINT_COUNT, -2), "labels from -1 to 29, got -2"),
        ("persistent", "merging", np.zeros(POINT_COUNT), "integers of shape"),
        ("rts", "selection", np.array([0, POINT_COUNT]), "indices from 0 to 29, got 0 to 30"),
        ("rts", "stability", np.ones(POINT_COUNT), "booleans of shape"),
        ("ct", "filtering", np.full(POINT_COUNT, 10**12), "labels from -1 to 29"),
        ("ct", "prior", np.full((3, 3), np.nan), "finite numbers"),
    ],
)
def test_stage_invalid_values_raises_input_error(
    tracks, method, stage_name, output, expected_message
):
    with pytest.raises(cb.InputError, match=expected_message):
        run_with_stage(tracks, method, stage_name, lambda *inputs: output)


@pytest.mark.parametrize(
    ("modify_graph", "expected_message"),
    [
        (lambda graph: graph.with_weight(graph.weight[:, :2]), "weight array"),
        (lambda graph: graph.with_weight(1.0), "weight array"),
        (lambda graph: replace(graph, neighbours=graph.neighbours * 1.0), "neighbours array"),
        (lambda graph: replace(graph, neighbours=graph.neighbours + 1), "indices from 0 to 29"),
        (lambda graph: replace(graph, frame=graph.frame[:5]), "30 points, got 5"),
    ],
)
def test_stage_inconsistent_graph_raises_input_error(tracks, modify_graph, expected_message):
    with pytest.raises(cb.InputError, match=expected_message):
        run_with_stage(tracks, "rts", "similarity", lambda graph, previous: modify_graph(graph))


def test_selection_stage_indices_equal_mask(tracks):
    def compute_scores(selector):
        return run_with_stage(tracks, "rts", "selection", lambda frame, patch_labels: selector)

    expected = compute_scores(np.arange(POINT_COUNT) < 20)
    np.testing.assert_array_equal(compute_scores(np.arange(20)), expected)
