"""Sphinx configuration. ``sphinx-build docs build/site`` builds the documentation site."""

import sys
from importlib.metadata import version as get_version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("_extensions")))

project = "crowdbench"
release = get_version(project)

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "gallery",
    "manual",
    "reference",
]

myst_enable_extensions = ["colon_fence", "dollarmath"]
myst_heading_anchors = 3  # the same anchors as in the repository's rendering of Markdown
nb_execution_mode = "off"  # the extension `gallery` runs the notebooks
suppress_warnings = ["mystnb.unknown_mime_type"]  # the data that `Findings` adds to an output

default_role = "py:obj"
add_module_names = False
autosummary_generate = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the extension `reference` formats the signatures
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"
html_copy_source = False
html_show_copyright = False
