"""Extraction of the findings from the cell outputs of an executed notebook."""

from base64 import b64decode
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # nbformat is slow to import, and every kernel imports this module
    from nbformat import NotebookNode

FINDING_MIME_TYPE = "application/vnd.crowdbench.finding+json"


def extract_findings(notebook: "NotebookNode") -> list[dict[str, Any]]:
    """Return the findings in `notebook`, each with the ``png`` and ``html`` that it displayed."""
    findings = []
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            bundle = output.get("data", {})
            if FINDING_MIME_TYPE in bundle:
                displayed = {"png": bundle.get("image/png"), "html": bundle.get("text/html")}
                findings.append(bundle[FINDING_MIME_TYPE] | displayed)
    return findings


def extract_files(notebook: "NotebookNode", subdirectory: str) -> dict[str, str | bytes]:
    """Return the content of the figure and table files of `notebook`, by relative path.

    `subdirectory`, which may be empty, is inserted after ``figures/`` and ``tables/``.
    """
    files: dict[str, str | bytes] = {}
    for finding in extract_findings(notebook):
        if finding["kind"] == "figure":
            stem = PurePosixPath(f"figures/{subdirectory}/{finding['name']}")
            files[f"{stem}.png"] = b64decode(finding["png"])
            files[f"{stem}.pdf"] = b64decode(finding["pdf"])
            files[f"{stem}.csv"] = finding["csv"]
        elif finding["kind"] == "table":
            stem = PurePosixPath(f"tables/{subdirectory}/{finding['name']}")
            files[f"{stem}.csv"] = finding["csv"]
    return files
