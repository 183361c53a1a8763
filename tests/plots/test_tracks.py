"""Plots of tracks."""

import re
from base64 import b64decode
from io import BytesIO

import av
import pandas as pd

import crowdbench as cb
from crowdbench import plots


def test_trails_periodic_boundary_splits_line():
    table = pd.DataFrame({"frame": range(4), "id": 1, "x": [6.0, 6.9, 0.1, 1], "y": 3})
    _, ax = plots.panels()
    plots.trails(ax, table, box=(7, 7))
    x_by_line = [line[:, 0].tolist() for line in ax.collections[0].get_segments()]
    assert x_by_line == [[6, 6.9], [0.1, 1]]


def test_arrows_tall_scene_has_same_length_as_square_scene():
    def measure_arrow_px(height):
        figure, ax = plots.panels(size=(4, 4))
        points = pd.DataFrame({"x": [0, 1], "y": [0, height], "vx": 0, "vy": 1})
        quiver = plots.arrows(ax, points, colour="red")
        ax.set(aspect="equal")
        figure.draw_without_rendering()
        return quiver.get_paths()[0].get_extents(quiver.get_transform()).height

    assert measure_arrow_px(10) == measure_arrow_px(1) > 12


def test_play_overlay_long_result_is_truncated_with_caption():
    result = cb.collectiveness(cb.simulate.sdp(10, frames=8), method="order")
    html = plots.play_overlay(result, max_frames=5).data
    with av.open(BytesIO(b64decode(re.search('base64,(.*?)"', html)[1]))) as container:
        assert len(list(container.decode())) == 5
    assert "The first 5 of 8 frames." in html
