"""The plots that compare methods and specifications."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from crowdbench import plots


def test_assign_method_colours_is_independent_of_other_names():
    colours = plots.assign_method_colours([*(f"variant {n}" for n in range(9)), "mcc", "RTS"])
    assert len(set(colours.values())) == 11
    assert plots.assign_method_colours(["MCC"])["MCC"] == colours["mcc"]


def test_plot_prf_bars_draws_intervals_and_printed_values_at_their_bars():
    _, ax = plots.panels()
    variants = {"CT": [0.1, 0.2, 0.3], "MCC": [(0.5, 0.4, 0.7)] * 3}
    plots.plot_prf_bars(ax, variants, printed={"MCC": [0.9, 0.8, 0.7]})
    last_bar = ax.patches[-1]
    x, _ = last_bar.get_center()
    assert to_hex(last_bar.get_facecolor()).upper() == plots.assign_method_colours(["MCC"])["MCC"]
    assert np.allclose(ax.collections[0].get_segments()[-1], [(x, 0.4), (x, 0.7)])
    assert np.allclose(ax.lines[0].get_xydata()[-1], (x, 0.7))


def test_plot_specification_curves_marks_choices_in_order_of_estimate():
    curve = pd.DataFrame({"size": ["7", "16"], "value": [2, 1], "low": 0, "high": 3})
    _, choice_ax = plots.plot_specification_curves({"Φ": curve}).axes
    labels = [label.get_text() for label in choice_ax.get_yticklabels()]
    marked_labels = {x: labels[int(y)] for x, y in choice_ax.collections[0].get_offsets()}
    assert marked_labels == {0: "size: 16", 1: "size: 7"}
