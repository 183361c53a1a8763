"""Validation of the plots' options."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import plots

INVALID_OPTIONS = {
    "panels": {
        "rows": [0, -1, 10**6, 1.5, "none"],
        "columns": [0],
        "size": [3, (0, 1), (1e9, 1), (1e-9, 1), (1, 2, 3), None],
    },
    "stamp": {"data": [None, True]},
    "scene": {"frame": ["first", 1.5], "fade": [-1, 2, "none"]},
    "arrows": {"colour": ["reddish", 3]},
    "trails": {"box": [7, (0, 7)], "width": [-1, 1e300, "none"]},
    "companions_at": {"frame": ["first"], "seconds": [-1, np.nan, "none"]},
    "magnitudes": {"start": ["none", np.inf], "end": [-1, np.nan, 1e300]},
    "plot_signals": {"spacing": [-1, None]},
    "disparity_matrix": {"limits": [1, (1, 0), (0, np.nan), "none"]},
    "plot_prf_bars": {"variants": [{}, None]},
    "plot_scores_by_level": {"variants": [{}]},
    "plot_collectiveness": {"frame": ["first", [1]]},
    "write_overlay": {"path": [None, 3]},
}


@pytest.fixture(scope="module")
def plot_functions():
    """Each function, with valid values for its required parameters."""
    figure, ax = plots.panels()
    tracks = cb.Tracks(cb.simulate.sdp(5, frames=3).table, fps=25, unit="m")
    result = cb.collectiveness(tracks, method="order")
    groups = pd.DataFrame({"id": tracks.table["id"].unique(), "group": 0})
    recording = cb.simulate.walks(sizes=[2], seconds=20, rate=20)
    return {
        "panels": plots.panels,
        "stamp": partial(plots.stamp, figure),
        "scene": partial(plots.scene, ax, tracks, frame=1),
        "arrows": partial(plots.arrows, ax, tracks.table),
        "trails": partial(plots.trails, ax, tracks.table),
        "band": partial(plots.band, ax, tracks.table, "frame"),
        "companions_at": partial(plots.companions_at, ax, tracks, groups),
        "magnitudes": partial(plots.magnitudes, ax, recording),
        "plot_signals": partial(plots.plot_signals, ax, recording.table, value="z", spacing=1),
        "disparity_matrix": partial(plots.disparity_matrix, ax, pd.DataFrame(np.eye(2))),
        "group_map": partial(plots.group_map, ax, np.eye(2), ["a", "b"]),
        "plot_class_curves": partial(plots.plot_class_curves, ax),
        "plot_prf_bars": partial(plots.plot_prf_bars, ax),
        "plot_scores_by_level": partial(plots.plot_scores_by_level, ax),
        "plot_collectiveness": result.plot,
        "write_overlay": partial(plots.write_overlay, result),
    }


@pytest.mark.parametrize("function_name", INVALID_OPTIONS)
def test_plot_invalid_option_raises_input_error_with_its_name(plot_functions, function_name):
    for option_name, values in INVALID_OPTIONS[function_name].items():
        for value in values:
            with pytest.raises(cb.InputError, match=f"{option_name}="):
                plot_functions[function_name](**{option_name: value})


@pytest.mark.parametrize(
    ("function_name", "arguments", "message"),
    [
        ("band", {"y": "speed"}, "column 'speed'"),
        ("plot_signals", {"value": "speed"}, "column 'speed'"),
        ("arrows", {}, "column 'collectiveness'"),
        ("group_map", {"labels": [0]}, "one row for each person"),
        ("plot_class_curves", {"curves": pd.DataFrame()}, "3 axes"),
        ("plot_collectiveness", {"frame": 99}, "Frame 99 has no score"),
        ("write_overlay", {"path": "overlay.mp4"}, "must end in .webm"),
    ],
)
def test_plot_mismatched_input_raises_input_error(
    plot_functions, function_name, arguments, message
):
    with pytest.raises(cb.InputError, match=message):
        plot_functions[function_name](**arguments)
