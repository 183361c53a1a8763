"""Interactive figures, without a kernel."""

import ipywidgets
import numpy as np
import pytest
from IPython.display import DisplayHandle

import crowdbench as cb
from crowdbench import plots, teach
from crowdbench.teach.controls import InteractiveFigure


def plot_line(slope=1.0, count=2, colour="red", dots=False):
    figure, ax = plots.panels(size=(2, 2))
    ax.plot(np.arange(count) / slope, "o" if dots else "-", color=colour)
    ax.set(ylim=(0, 5))
    return figure


def test_interactive_figure_abbreviated_controls_start_at_defaults_and_redraw():
    figure = InteractiveFigure(
        plot_line, slope=(0.5, 2, 0.5), count=[1, 2, 4], colour=["blue", "red"], dots=True
    )
    assert figure.values == {"slope": 1, "count": 2, "colour": "red", "dots": False}
    widget_types = [type(control).__name__ for control in figure.controls.values()]
    assert widget_types == ["FloatSlider", "SelectionSlider", "Dropdown", "Checkbox"]
    initial_png = figure.render_image().data
    figure.controls["count"].value = 4
    assert figure.render_image().data != initial_png
    figure.controls["count"].value = 2
    assert figure.render_image().data == initial_png
    assert len(figure(count=7).axes[0].lines[0].get_ydata()) == 7


def test_interactive_figure_custom_widget_is_used_unchanged():
    picker = ipywidgets.ColorPicker(value="green")
    assert InteractiveFigure(plot_line, colour=picker).controls == {"colour": picker}


def test_live_failed_redraw_replaces_image_with_error(monkeypatch):
    def plot_reciprocal(n=1):
        return plot_line(1 / n)

    updates = []
    monkeypatch.setattr(DisplayHandle, "update", lambda _, output: updates.append(output.data))
    figure = teach.live(n=(0, 3))(plot_reciprocal)
    with pytest.raises(ZeroDivisionError):
        figure.controls["n"].value = 0
    assert updates[-1].startswith("No picture: ZeroDivisionError")
    assert "No picture: ZeroDivisionError" in figure._view.value


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"slop": (0, 1)}, "Did you mean 'slope'"),
        ({"count": [3, 4]}, "default count=2 is not among"),
        ({"count": (3, 9)}, "default count=2 is not among"),
        ({"count": []}, r"count=\[\]: expected .min, max, step"),
        ({"count": None}, "count=None: expected"),
        ({"count": (3, 1)}, r"count=\(3, 1\): expected"),
        ({"count": (1, 3, 0)}, r"count=\(1, 3, 0\): expected"),
        ({"count": (1, 3, -1)}, r"count=\(1, 3, -1\): expected"),
        ({"count": (1, 3), "play": "cont"}, "Did you mean 'count'"),
        ({"count": (1, 3), "play": ["count"]}, r"play=\['count'\]"),
        ({"slope": (0.5, 2.0), "play": "slope"}, "play='slope' must name a slider over integers"),
    ],
)
def test_live_invalid_control_raises_input_error(choices, message):
    with pytest.raises(cb.InputError, match=message):
        teach.live(**choices)(plot_line)


def test_live_function_without_figure_raises_input_error():
    with pytest.raises(cb.InputError, match="return its figure"):
        teach.live(n=(0, 3))(lambda n: None)
