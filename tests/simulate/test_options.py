"""Validation of every simulator's options."""

import inspect

import numpy as np
import pytest

import crowdbench as cb

# Options that make each simulator fast.
BASE_OPTIONS = {
    "clogging": {"seconds": 2},
    "ideal_crowd": {"people": 3, "frames": 2},
    "meet_and_part": {},
    "mixed_sdp": {"particles": 9, "outliers": 2, "frames": 2},
    "plaza": {"parties": 2},
    "queue": {"seconds": 2},
    "render_clip": {"path": "clip.mp4", "frames": 2, "size": (32, 32), "people": 9},
    "sdp": {"particles": 20, "frames": 2},
    "situation": {"name": "one group"},
    "walks": {"sizes": [2], "seconds": 2, "sensors": ["gyroscope"]},
}
EXTREME_VALUES = [0, -1, 5e-324, 1e-300, 1e308, 10**30, 10**400, np.nan, np.inf, "none", None, [0]]
OPTION_NAMES = [
    (simulator_name, option_name)
    for simulator_name in BASE_OPTIONS
    for option_name in inspect.signature(getattr(cb.simulate, simulator_name)).parameters
    if option_name != "path"
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("simulator_name", "option_name"), OPTION_NAMES)
def test_simulator_extreme_option_succeeds_or_names_option(
    tmp_path, monkeypatch, simulator_name, option_name
):
    monkeypatch.chdir(tmp_path)
    simulator = getattr(cb.simulate, simulator_name)
    for value in EXTREME_VALUES:
        try:
            result = simulator(**BASE_OPTIONS[simulator_name] | {option_name: value})
        except cb.InputError as error:
            assert f"{option_name}=" in str(error) or "Unknown situation" in str(error)
        else:
            assert np.isfinite(result.table[["x", "y"]]).all(axis=None)


@pytest.mark.parametrize("simulator_name", BASE_OPTIONS)
def test_simulator_misspelt_option_suggests_name(simulator_name):
    with pytest.raises(cb.InputError, match="Did you mean 'seed'"):
        getattr(cb.simulate, simulator_name)(sead=1)


def test_simulator_no_individuals_raises_input_error():
    with pytest.raises(cb.InputError, match="particles=0 and outliers=0"):
        cb.simulate.sdp(0)
    with pytest.raises(cb.InputError, match="sizes is empty and alone=0"):
        cb.simulate.walks(sizes=[])
