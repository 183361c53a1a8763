"""Visibility of a notebook's errors."""

from IPython import get_ipython
from IPython.core.interactiveshell import ExecutionResult
from IPython.display import display

# JupyterLab defines `element`, the output's node. The delay lets it lay out the error first.
SCROLL_SCRIPT = 'setTimeout(() => element.scrollIntoView({block: "center"}), 300)'


def scroll_to_errors() -> None:
    """Make JupyterLab scroll to the error of any later cell that fails.

    *Run All Cells* scrolls to the end of the notebook, where an earlier error is out of view.
    Outside IPython this function has no effect.
    """
    if shell := get_ipython():
        shell.events.register("post_run_cell", _scroll_if_failed)


def _scroll_if_failed(result: ExecutionResult | None) -> None:
    if result is not None and not result.success:
        display({"application/javascript": SCROLL_SCRIPT}, raw=True)
