"""The part of the notebook tests that runs inside a notebook's kernel."""

import gc
import os
import tempfile
import time
from functools import cache

import ipywidgets
import numpy as np
from IPython import get_ipython
from matplotlib.collections import PathCollection

from crowdbench.teach.controls import InteractiveFigure

suppressed_errors = []
images_by_figure = {}  # every image that each interactive figure has rendered


def prepare_kernel():
    """Install the hooks, forget the kernel's previous notebook, and enter an empty directory."""
    install_hooks()
    suppressed_errors.clear()
    images_by_figure.clear()
    ipywidgets.Widget.close_all()
    os.chdir(tempfile.mkdtemp(dir=os.environ.get("JUPYTER_RUNTIME_DIR")))


@cache
def install_hooks():
    """Record each interactive figure's images, and each traceback that is only displayed.

    ipywidgets displays the exception of a callback, and does not raise it.
    """
    shell = get_ipython()
    show_traceback = shell.showtraceback
    render_image = InteractiveFigure.render_image

    def record_traceback(exception_info=None, *arguments, **options):
        suppressed_errors.append(shell.get_exception_only(exception_info))
        show_traceback(exception_info, *arguments, **options)

    def record_image(figure):
        plot_function = figure.plot_function
        if figure not in images_by_figure:
            render_image(figure)  # computes the layout, so it differs from every later image
        plotted_figure = plot_function(**figure.values)
        figure.plot_function = lambda **_: plotted_figure
        try:
            image = render_image(figure)
        finally:
            figure.plot_function = plot_function
        for ax in plotted_figure.axes:
            assert not count_clipped_points(ax), f"{figure.values} puts points outside the axes."
        images_by_figure.setdefault(figure, []).append(image)
        return image

    shell.showtraceback = record_traceback
    InteractiveFigure.render_image = record_image


def count_clipped_points(ax):
    """Return how many markers and line vertices are outside `ax`, unless it shows an image."""
    point_sets = [line.get_xydata() for line in ax.lines if line.get_transform() is ax.transData]
    point_sets += [item.get_offsets() for item in ax.collections if type(item) is PathCollection]
    if ax.images or not point_sets:
        return 0
    fractions = ax.transLimits.transform(np.concatenate(point_sets))
    return (np.abs(fractions - 0.5) > 0.501).any(axis=1).sum()


def operate_widgets():
    """Set each slider to its limits and each menu to every option, and click each button.

    Returns the processor time of each redraw of an interactive figure, in seconds.
    """
    redraw_times = []
    operated_controls = set()
    for figure in images_by_figure:
        redraw_times += _operate_controls(figure)
        operated_controls.update(figure.controls.values())
    widgets = [item for item in gc.get_objects() if issubclass(type(item), ipywidgets.Widget)]
    for widget in filter(lambda widget: widget.comm, widgets):  # a closed widget has none
        if isinstance(widget, ipywidgets.Button):
            widget.click()
        elif widget not in operated_controls:
            for value in _get_test_values(widget):
                widget.value = value
    assert not suppressed_errors, f"A widget's callback failed: {suppressed_errors[0]}"
    return redraw_times


def _operate_controls(figure):
    function_name = figure.plot_function.__name__
    images = images_by_figure[figure]
    initial_image = images[0]
    is_unchanged = figure.render_image().data == initial_image.data
    assert is_unchanged, f"A later cell changes the image of {function_name}."
    redraw_times = []
    for name, control in figure.controls.items():
        default_value = control.value
        images.clear()
        for value in _get_test_values(control):
            start_time = time.process_time()
            control.value = value
            redraw_times.append(time.process_time() - start_time)
        has_effect = any(image.data != initial_image.data for image in images)
        assert has_effect, f"{name} does not change the image of {function_name}."
        control.unobserve_all("value")  # so that resetting it causes no redraw
        control.value = default_value
    figure._replace_output(initial_image)  # the gallery shows this run
    return redraw_times


def _get_test_values(widget):
    if isinstance(widget, ipywidgets.SelectionSlider):
        values = [widget.options[0], widget.options[-1]]
    elif isinstance(widget, ipywidgets.IntSlider | ipywidgets.FloatSlider):
        values = [widget.min, widget.max]
    elif isinstance(widget, ipywidgets.Checkbox):
        values = [False, True]
    else:
        values = getattr(widget, "options", [])
    return [value for value in values if value != widget.value]
