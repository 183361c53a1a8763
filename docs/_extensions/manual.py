"""Sphinx extension that keeps the manual plain Markdown, and the site free of network requests."""

import re

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

GENERATED_PAGES = {"Gallery": "gallery/index", "Reference": "reference/index"}


def setup(app: Sphinx) -> None:
    """Register the extension with `app`."""
    app.connect("source-read", append_navigation)
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))


def append_navigation(app: Sphinx, page_name: str, source: list[str]) -> None:
    """Add to the `source` of ``index.md`` a toctree of the pages in each of its tables."""
    if page_name != "index":
        return
    pages_by_caption = {}
    for section in source[0].split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        pages_by_caption[caption] = re.findall(r"^\| \[.*?\]\(([\w-]+)\.md\)", section, re.M)
    generated_pages = [f"{title} <{page}>" for title, page in GENERATED_PAGES.items()]
    for caption, pages in ({"Look up": generated_pages} | pages_by_caption).items():
        if pages:
            source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages])
            source[0] += "\n```\n"


def write_mathml(translator: HTML5Translator, node: nodes.Element) -> None:
    """Write the formula in `node` as MathML, which browsers typeset without a script."""
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    translator.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode
