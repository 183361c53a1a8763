"""Plots of walking groups."""

import numpy as np
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench import plots
from crowdbench.plots.groups import _assign_colour_indices


@pytest.mark.parametrize("pause_s", [0, 86_400])
def test_group_timeline_label_mentions_pauses_only_if_present(pause_s):
    table = cb.simulate.walks(sizes=[3], seconds=120, rate=20).table
    first_half = table[table["time"] < 60]
    second_half = table[table["time"] >= 60]
    delayed_half = second_half.assign(time=second_half["time"] + pause_s)
    groups = cb.walking_groups(cb.Recording(pd.concat([first_half, delayed_half])))
    _, ax = plots.panels()
    plots.group_timeline(ax, groups)
    assert ("long pauses" in ax.get_xlabel()) == (pause_s > 0)


def test_group_timeline_of_class_has_distinct_colours_and_legible_names():
    recording = cb.simulate.walks(sizes=[3] * 10, seconds=200, rate=16)
    groups = cb.walking_groups(recording)
    ax = groups.plot().axes[0]
    image = ax.images[0]
    colours = image.to_rgba(image.get_array())[:, 80]
    assert len({tuple(colour) for colour in colours}) == groups.overall["group"].nunique() >= 10
    assert min(label.get_fontsize() for label in ax.get_yticklabels()) >= 8


def test_assign_colour_indices_with_many_groups_reuses_only_those_of_absent_groups():
    labels = np.arange(40)[:, None] + [0, 1, 2]
    colour_indices = _assign_colour_indices(labels)[labels]
    assert all(len(set(row)) == 3 for row in colour_indices)
    assert colour_indices.max() < 12


def test_plot_pair_disparity_draws_rows_of_pairs():
    groups = cb.walking_groups(cb.simulate.walks(sizes=[2], alone=2, seconds=60, rate=16))
    _, ax = plots.panels()
    plots.plot_pair_disparity(ax, groups, "S4", "S2")
    expected = groups.pairs.query("a == 'S2' and b == 'S4'")[["time", "disparity"]]
    np.testing.assert_allclose(ax.lines[0].get_xydata(), expected)
    with pytest.raises(cb.InputError, match="S9"):
        plots.plot_pair_disparity(ax, groups, "S1", "S9")
    with pytest.raises(cb.InputError, match="different people"):
        plots.plot_pair_disparity(ax, groups, "S1", "S1")
