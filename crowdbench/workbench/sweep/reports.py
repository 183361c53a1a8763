"""A sweep's summary as Markdown and LaTeX, and its report notebook."""

import hashlib
import json
import re
from base64 import b64encode
from pathlib import Path
from typing import Any

import pandas as pd

SETUP_SOURCE = 'import crowdbench as cb\n\nsweep = cb.load_sweep(".")'
KERNEL_SPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def format_markdown(table: pd.DataFrame, caption: str) -> str:
    """Format `table` as Markdown, below its `caption`."""
    header = map(_escape_markdown, table.columns)
    rows = [header, ["---"] * table.shape[1], *table.map(_escape_markdown).to_numpy()]
    return f"{_escape_markdown(caption)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def format_latex(table: pd.DataFrame, caption: str) -> str:
    """Format `table` for the LaTeX package booktabs, with its `caption` as a comment."""
    style = table.astype(str).style.hide().format(_escape_latex).format_index(_escape_latex, axis=1)
    return f"% {' '.join(caption.split())}\n{style.to_latex(hrules=True)}"


def format_notebook(sweep: Any) -> str:
    """Return a notebook that loads and shows the saved `sweep`, with its outputs included.

    No user text enters a cell's source, so metrics are selected by index. The notebook is built
    as plain JSON, because nbformat is slow to import.
    """
    cells = [
        _make_markdown_cell("# Report of a sweep"),
        _make_code_cell(SETUP_SOURCE),
        _make_markdown_cell("## Each variant, and its difference from the baseline"),
        _make_code_cell("sweep", sweep),
    ]
    for index, metric in enumerate(sweep.summary["metric"].unique()):
        source = f'sweep.plot(sweep.summary["metric"].unique()[{index}])'
        cells.append(_make_code_cell(source, sweep.plot(metric)))
    cells += [_make_markdown_cell("## The runs"), _make_code_cell("sweep.runs", sweep.runs)]
    if len(sweep.failures):
        cells.append(_make_markdown_cell("## The runs that failed"))
        cells.append(_make_code_cell("sweep.failures", sweep.failures))
    cells += [_make_markdown_cell("## Provenance"), _make_code_cell("sweep.record", sweep.record)]
    notebook = {
        "cells": [cell | {"id": f"cell-{i}", "metadata": {}} for i, cell in enumerate(cells)],
        "metadata": {"kernelspec": KERNEL_SPEC, "crowdbench": {"sources": _hash_sources(cells)}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, default=lambda image: b64encode(image).decode())


def is_unedited_notebook(path: Path) -> bool:
    """Return whether `path` is a report with its original sources, even if Jupyter resaved it."""
    try:
        notebook = json.loads(path.read_bytes())
        return notebook["metadata"]["crowdbench"]["sources"] == _hash_sources(notebook["cells"])
    except OSError, ValueError, LookupError, TypeError:
        return False


def _escape_markdown(value: object) -> str:
    return re.sub(r"([\\`*_|<>&$~#!]|(?<=\])\()", r"\\\1", " ".join(str(value).split()))


def _escape_latex(value: object) -> str:
    text = " ".join(str(value).split()).translate(LATEX_ESCAPES)
    return "{}" + text if text.startswith(("[", "*")) else text  # these would modify a row's `\\`


def _make_markdown_cell(source: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "source": source}


def _make_code_cell(source: str, *displayed_values: object) -> dict[str, Any]:
    from IPython.core.formatters import DisplayFormatter

    outputs = [
        {"output_type": "display_data", "data": DisplayFormatter().format(value)[0], "metadata": {}}
        for value in displayed_values
    ]
    return {"cell_type": "code", "source": source, "execution_count": None, "outputs": outputs}


def _hash_sources(cells: list[dict[str, Any]]) -> str:
    """Hash the cells' sources. The exact form is part of format 1."""
    sources = "\n".join(filter(None, ("".join(cell["source"]) for cell in cells)))
    return hashlib.sha256(f"tuple\0{sources.encode()!r}\0end".encode()).hexdigest()
