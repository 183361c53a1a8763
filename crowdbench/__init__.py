"""A research workbench for crowd analysis.

The public names are listed in ``__init__.pyi`` and imported on first use.
"""

import sys

import lazy_loader

from crowdbench.core import paths as _paths  # records the import time, for the cache keys

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _render_html(value: object) -> str:
    from crowdbench.plots.display import render_html  # matplotlib is slow to import

    return render_html(value)


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    _formatter = _shell.display_formatter.formatters["text/html"]
    _formatter.for_type_by_name("crowdbench.core.tracks", "Tracks", _render_html)
    _formatter.for_type_by_name("crowdbench.core.recording", "Recording", _render_html)
