"""Invalid and extreme values of the options of methods and stages."""

import re
from contextlib import suppress

import numpy as np
import pytest

import crowdbench as cb
from crowdbench import motion
from crowdbench.core.options import get_keyword_parameters
from crowdbench.motion.methods import METHODS
from tests.motion.helpers import get_first_frame

EXTREME_NUMBERS = [0, 1, 2, -1, 5e-324, 1e-9, 1 - 1e-16, 10**9, 10**30, 1e308, np.inf, np.nan]
WRONG_TYPE_VALUES = [None, "none", "text", True, [1], {"function": 3}]
METHOD_OPTIONS = [
    (method, name)
    for method, function in METHODS.functions.items()
    for name in get_keyword_parameters(function)
]


@pytest.fixture(scope="module")
def tracks():
    return cb.simulate.ideal_crowd("counterflow", people=30, frames=6)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"method": "rst"}, "Did you mean 'rts'"),
        ({"method": "rts", "omgea": 0.1}, "Did you mean 'omega'"),
        ({"method": "rts", "alpha": 1}, "alpha=1"),
        ({"method": "rts", "k": 2.5}, "k=2.5"),
        ({"method": "rts", "epsilon": np.nan}, "epsilon=nan"),
        ({"method": "rts", "manifold": "wieghted"}, "Did you mean 'weighted'"),
        ({"method": "rts", "neighbours": {"function": "paper", "k": 0}}, "k=0"),
        ({"method": "persistent", "parallel": {"function": "company", "spread": 180}}, "spread="),
        ({"method": "ct", "rounds": 10**30}, "rounds=1000"),
        ({"method": "ct", "pixel": 1e-300}, "pixel=1e-300"),
    ],
)
def test_collectiveness_invalid_option_raises_input_error(tracks, options, expected_message):
    with pytest.raises(cb.InputError, match=expected_message):
        cb.collectiveness(tracks, **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("method", "name"), METHOD_OPTIONS)
def test_method_extreme_option_succeeds_or_raises_input_error(tracks, method, name):
    for value in [*EXTREME_NUMBERS, *WRONG_TYPE_VALUES]:
        with suppress(cb.InputError):
            table = METHODS.functions[method](tracks, **{name: value})
            assert np.isfinite(table["collectiveness"]).all(), value


@pytest.mark.parametrize(
    ("function", "input_names", "name", "value"),
    [
        (motion.neighbours, ["frame"], "k", -5),
        (motion.crowd_neighbours, ["frame"], "sample", 0),
        (motion.collective_merging, ["frame"], "k", 0),
        (motion.collective_merging, ["frame"], "threshold", "none"),
        (motion.select_points, ["frame", "weights"], "eta", None),
        (motion.parallel_company, ["frame", "weights"], "spread", 180),
        (motion.coherent_flows, ["graph", "direction"], "quorum", "none"),
        (motion.similarity, ["graph", "graph"], "omega", None),
        (motion.stability, ["graph", "frame"], "epsilon", "none"),
        (motion.weighted, ["graph", "graph"], "alpha", -1),
        (motion.ranking_relevance, ["affinity"], "alpha", 1),
        (motion.path_relevance, ["affinity"], "z", None),
    ],
)
def test_stage_invalid_option_raises_input_error(tracks, function, input_names, name, value):
    frame = get_first_frame(tracks)
    input_by_name = {
        "frame": frame,
        "graph": motion.neighbours(frame, k=5),
        "weights": np.ones(len(frame)),
        "direction": frame.direction,
        "affinity": np.ones((3, 3)),
    }
    inputs = [input_by_name[input_name] for input_name in input_names]
    with pytest.raises(cb.InputError, match=re.escape(f"{name}={value!r}")):
        function(*inputs, **{name: value})
