"""Users' text in figures. A missing glyph raises here, because matplotlib warns about it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import crowdbench as cb
from crowdbench import plots
from crowdbench.plots import text
from crowdbench.plots.style import encode_figure, format_row_labels

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# matplotlib's default font lacks these letters, and its STIX font has them.
FALLBACK_NAMES = ["\N{MATHEMATICAL SCRIPT CAPITAL A}", "\N{MATHEMATICAL SCRIPT CAPITAL C}"]
NAMES = ["Zoë", "Ελένη", "Дмитрий", "李明", "李娜", "さくら", "🦦", "🦊", "a\tb", *FALLBACK_NAMES]


@pytest.fixture
def without_fallback_fonts(monkeypatch):
    monkeypatch.setattr(text, "find_fallback_family", lambda character: None)


@pytest.mark.usefixtures("without_fallback_fonts")
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Zoë Ελένη Дмитрий", "Zoë Ελένη Дмитрий"),
        ("Zoe\N{COMBINING DIAERESIS}", "Zoë"),
        ("李明 2", "[U+674E U+660E] 2"),
        ("🦦", "[U+1F9A6]"),
        ("caf\udce9.mp4", "caf[0xE9].mp4"),
        ("a\tb\nc", "a[U+0009]b\nc"),
        ("$1$", r"\$1\$"),
        (7, "7"),
    ],
)
def test_literal_without_fallback_fonts_escapes_missing_characters(name, expected):
    assert plots.literal(name) == expected


@pytest.mark.usefixtures("without_fallback_fonts")
@pytest.mark.parametrize("template", ["{}_accelerometer_2024_05_17", "accelerometer_2024_05_17_{}"])
def test_format_row_labels_long_escaped_names_stay_distinct(template):
    labels = format_row_labels(pd.Index([template.format("李明"), template.format("王芳")]))
    assert labels[0] != labels[1]
    assert max(map(len, labels)) <= 30


def test_literal_with_fallback_font_keeps_character():
    assert plots.literal(FALLBACK_NAMES[0]) == FALLBACK_NAMES[0]


def test_literal_distinct_names_give_distinct_images():
    names = [*NAMES, "caf\udce9", "caf\udce8"]
    images = set()
    for name in names:
        figure, ax = plots.panels(size=(3, 1))
        ax.set_title(plots.literal(name))
        images.add(encode_figure(figure, "png", dpi=50))
    assert len(images) == len(names)


@pytest.mark.parametrize("file_format", ["png", "pdf"])
def test_plot_groups_non_ascii_names_cause_no_warning(file_format, caplog):
    names = [*NAMES, "山田" * 20]
    table = cb.simulate.walks(sizes=[6, 6], alone=0, seconds=60, rate=20).table
    table["person"] = table["person"].cat.rename_categories(names)
    figure = cb.walking_groups(cb.Recording(table)).plot()
    encode_figure(figure, file_format, dpi=50)
    assert len({label.get_text() for label in figure.axes[0].get_yticklabels()}) == len(names)
    assert not [record for record in caplog.records if record.name.startswith("matplotlib")]


def test_plots_on_plain_matplotlib_figure_use_fallback_fonts():
    name = FALLBACK_NAMES[0]
    figure = Figure()
    scene_ax, matrix_ax, map_ax, signal_ax = figure.subplots(4)
    plots.scene(scene_ax, replace(cb.simulate.sdp(5, frames=2), unit=name), 1)
    plots.disparity_matrix(matrix_ax, pd.DataFrame(np.eye(2), FALLBACK_NAMES, FALLBACK_NAMES))
    plots.group_map(map_ax, np.eye(2), FALLBACK_NAMES, [0, 0])
    signals = pd.DataFrame({"person": name, "time": [0.0, 1.0], "z": [0.0, 1.0]})
    plots.plot_signals(signal_ax, signals, "z", spacing=1)
    plots.stamp(figure, "real", f"{name} 李 caf\udce9.mp4")
    figure.draw_without_rendering()
