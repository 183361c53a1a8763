"""Interactive figures, which are redrawn when the value of a widget changes."""

import inspect
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from html import escape
from io import BytesIO
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle, Image, Pretty, display
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from traitlets import TraitError

from crowdbench.core.errors import InputError, format_error, make_unknown_name_error
from crowdbench.core.options import get_signature, validate_value

# All chosen.
FIGURE_DPI = 90
PNG_COMPRESSION_LEVEL = 2  # of zlib's 0 to 9; a low level is faster
PLAY_INTERVAL_MS = 250
CONTROL_WIDTH_PX = 350
LABEL_WIDTH_PX = 80

# JupyterLab ignores updates of a cell output after a page reload, but reconnects widgets. So where
# it renders the widgets, this shows their copy of the image in place of the next output.
STYLE_HTML = """<style>
.crowdbench-view { display: none !important }
.jp-OutputArea-child .crowdbench-view { display: block !important }
.jp-OutputArea-child:has(.crowdbench-view) + .jp-OutputArea-child { display: none }
.crowdbench-view img { max-width: 100%; height: auto }
.crowdbench-view.jupyter-widgets-disconnected::before {
    content: "The kernel has stopped. To use the controls, choose Run → Run All Cells." !important;
    font: bold 1em sans-serif !important;
}
</style>"""


class InteractiveFigure:
    """A function that returns a figure, with widgets for its parameters. `live` creates one.

    The image is an ordinary cell output, so it is saved with the notebook and appears in every
    export. A widget holds a copy, which JupyterLab still updates after a page reload.

    Attributes
    ----------
    plot_function
        The function.
    controls
        Each parameter's widget.
    """

    def __init__(
        self, plot_function: Callable[..., Figure], /, *, play: str | None = None, **choices: Any
    ) -> None:
        if not callable(plot_function):
            raise InputError(f"live must decorate a function, got {plot_function!r}.")
        parameters = get_signature(plot_function).parameters
        for name in choices.keys() - parameters.keys():
            raise make_unknown_name_error("parameter", name, parameters)
        self.plot_function = plot_function
        self.controls = {
            name: _create_control(parameters[name], choice) for name, choice in choices.items()
        }
        self._play_buttons = []
        if play is not None:
            if validate_value("play", play, str) not in self.controls:
                raise make_unknown_name_error("slider", play, self.controls)
            self._play_buttons.append(_create_play_button(play, self.controls[play]))
        self._output = DisplayHandle()
        self._view = ipywidgets.HTML().add_class("crowdbench-view").add_class("mathjax_ignore")
        self._axes_positions_by_layout: dict[tuple, list[Bbox]] = {}
        for control in self.controls.values():
            control.observe(self._update_output, "value")

    def __call__(self, *arguments: Any, **values: Any) -> Figure:
        """Return the figure of `plot_function` for any `arguments` and `values`."""
        return self.plot_function(*arguments, **values)

    @property
    def values(self) -> dict[str, Any]:
        """The current value of each control."""
        return {name: control.value for name, control in self.controls.items()}

    def display_outputs(self) -> None:
        """Display the controls and the image in the current cell."""
        image = self.render_image()
        self._view.value = _format_html(image)
        layout = ipywidgets.Layout(flex_flow="row wrap")
        control_box = ipywidgets.HBox([*self.controls.values(), *self._play_buttons], layout=layout)
        container = ipywidgets.VBox([control_box, self._view])
        names = ", ".join(self.controls)
        fallback = {"text/plain": f"Run this notebook in JupyterLab for the controls: {names}."}
        display(container._repr_mimebundle_() | fallback, raw=True)
        self._output.display(image)

    def render_image(self) -> Image:
        """Return the PNG image for the controls' current values."""
        figure = self.plot_function(**self.values)
        if not isinstance(figure, Figure):
            raise InputError(f"The function must return its figure, not {type(figure).__name__}.")
        # The layout is cached: it takes as long as drawing, and would move the axes on a redraw.
        layout_key = (*figure.get_size_inches(), len(figure.axes), len(figure.legends))
        if layout_key in self._axes_positions_by_layout:
            figure.set_layout_engine(None)
            positions = self._axes_positions_by_layout[layout_key]
            for ax, position in zip(figure.axes, positions, strict=True):
                ax.set_position(position)
        buffer = BytesIO()
        png_options = {"compress_level": PNG_COMPRESSION_LEVEL}
        figure.savefig(buffer, format="png", dpi=FIGURE_DPI, pil_kwargs=png_options)
        positions = [ax.get_position(original=True) for ax in figure.axes]
        self._axes_positions_by_layout[layout_key] = positions
        width, height = (int(inches * FIGURE_DPI) for inches in figure.get_size_inches())
        return Image(buffer.getvalue(), width=width, height=height)

    def _update_output(self, change: object) -> None:
        try:
            self._replace_output(self.render_image())
        except Exception as error:  # Jupyter would only log it, and keep the stale image
            self._replace_output(Pretty(f"No picture: {format_error(error)}"))
            raise

    def _replace_output(self, output: Image | Pretty) -> None:
        self._view.value = _format_html(output)
        self._output.update(output)


def live(
    *, play: str | None = None, **choices: Any
) -> Callable[[Callable[..., Figure]], InteractiveFigure]:
    """Make an interactive figure: decorate a function that returns a figure, and add widgets.

    Parameters
    ----------
    play
        The name of a slider that gets a play button. It must range over integers or a list.
    **choices
        The values of each parameter that gets a control. ``(min, max, step)`` gives a slider, a
        `range` or a list of numbers a slider over those, a list of strings a menu, and a bool a
        checkbox. A widget is used unchanged. Each control starts at its parameter's default.

    Returns
    -------
    callable
        A decorator, which displays the controls and the figure. The decorated function can still
        be called with any values.

    Examples
    --------
    >>> import crowdbench as cb
    >>> @cb.teach.live(noise=(0.0, 1.0, 0.05))
    ... def plot_crowd(noise=0.3):
    ...     return cb.collectiveness(cb.simulate.sdp(30, noise=noise, frames=5)).plot()
    {...}
    <IPython.core.display.Image object>
    >>> plot_crowd.values
    {'noise': 0.3}
    """

    def decorate_function(plot_function: Callable[..., Figure]) -> InteractiveFigure:
        interactive_figure = InteractiveFigure(plot_function, play=play, **choices)
        interactive_figure.display_outputs()
        return interactive_figure

    return decorate_function


def _format_html(output: Image | Pretty) -> str:
    """Return the content of the widget that mirrors `output`, a PNG image or a message."""
    if isinstance(output, Pretty):
        return f"{STYLE_HTML}<pre>{escape(output.data)}</pre>"
    source = f"data:image/png;base64,{b64encode(output.data).decode()}"
    return f'{STYLE_HTML}<img src="{source}" width="{output.width}" height="{output.height}">'


def _create_control(parameter: inspect.Parameter, choice: Any) -> ipywidgets.ValueWidget:
    """Create the labelled widget that `choice` abbreviates, set to the default of `parameter`."""
    if isinstance(choice, ipywidgets.ValueWidget):
        return choice
    control = _create_widget(choice)
    if control is None:
        raise InputError(
            f"{parameter.name}={choice!r}: expected (min, max, step) with min < max and step > 0, "
            "a non-empty list, or a bool."
        )
    if parameter.default is not parameter.empty:
        with suppress(TraitError):  # a menu rejects an unlisted value, and a slider clips it
            control.value = parameter.default
        if control.value != parameter.default:
            raise InputError(
                f"The default {parameter.name}={parameter.default!r} is not among the choices "
                f"{choice!r}."
            )
    control.description = parameter.name.replace("_", " ")
    control.style.description_width = f"{LABEL_WIDTH_PX}px"
    control.layout.width = f"{CONTROL_WIDTH_PX}px"
    return control


def _create_widget(choice: Any) -> ipywidgets.ValueWidget | None:
    """Create the widget that `choice` abbreviates, or return None if it is invalid."""
    if isinstance(choice, Sequence) and not choice:
        return None
    try:
        if isinstance(choice, list | range) and not isinstance(choice[0], str):
            return ipywidgets.SelectionSlider(options=choice)
        return ipywidgets.interactive.widget_from_abbrev(choice)
    except TraitError, ValueError, ArithmeticError:  # for example, min > max or step = 0
        return None


def _create_play_button(name: str, slider: ipywidgets.ValueWidget) -> ipywidgets.Play:
    if isinstance(slider, ipywidgets.SelectionSlider):
        trait_name = "index"
        value_range = {"max": len(slider.options) - 1}
    elif isinstance(slider, ipywidgets.IntSlider):
        trait_name = "value"
        value_range = {"min": slider.min, "max": slider.max, "step": slider.step}
    else:
        raise InputError(f"play={name!r} must name a slider over integers or a list of numbers.")
    button = ipywidgets.Play(getattr(slider, trait_name), interval=PLAY_INTERVAL_MS, **value_range)
    ipywidgets.jslink((slider, trait_name), (button, "value"))
    return button
