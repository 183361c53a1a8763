"""The tables of conclusions and claims, and the HTML report of a set of executed notebooks."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, Template
from nbformat import NotebookNode

from crowdbench.io.output import format_csv
from crowdbench.workbench.notebooks.conclusions import CONCLUSION_COLUMNS, build_conclusions
from crowdbench.workbench.notebooks.execution import describe_failure
from crowdbench.workbench.notebooks.formatting import format_estimate, format_number
from crowdbench.workbench.notebooks.outputs import extract_findings
from crowdbench.workbench.notebooks.redaction import redact_text, redact_value
from crowdbench.workbench.notebooks.verdicts import MIN_AGREEING_SHARE, MIN_SEED_COUNT

CLAIMS_FILE_NAME = "claims.csv"
CONCLUSIONS_FILE_NAME = "conclusions.csv"
SPECIFICATIONS_FILE_NAME = "specifications.csv"
PAGE_FILE_NAME = "index.html"
REPORT_FILE_NAMES = (
    PAGE_FILE_NAME,
    CLAIMS_FILE_NAME,
    CONCLUSIONS_FILE_NAME,
    SPECIFICATIONS_FILE_NAME,
)
CLAIM_KEY_COLUMNS = ["paper", "figure", "claim"]
CLAIM_COLUMNS = [
    *CLAIM_KEY_COLUMNS,
    "paper_value",
    "our_value",
    "low",
    "high",
    "rule",
    "holds",
    "data",
    "verdict",
    "outcome",
    "direction",
    "specifications",
    "holding",
    "failing",
    "min_value",
    "max_value",
    "decided_by",
    "origin",
    "conclusion",
]
SPECIFICATION_COLUMNS = [*CLAIM_KEY_COLUMNS, "specification", "value", "low", "high", "outcome"]
# For a claim in a notebook that an earlier release executed.
CLAIM_DEFAULTS = dict.fromkeys(CLAIM_COLUMNS, "") | {"specifications": 1, "origin": "paper"}
PAPER_TITLES = {
    "li2016": "Li, Chen and Wang (2016): collectiveness from video",
    "roggen2011": "Roggen et al. (2011): walking groups from accelerometers",
}


def build_report_files(
    notebooks: Mapping[str, NotebookNode], failed_reruns: Mapping[str, NotebookNode]
) -> dict[str, str]:
    """Return the content of each of `REPORT_FILE_NAMES`. The page embeds its images.

    `notebooks` are the executed notebooks by result name. `failed_reruns` are the later, failed
    runs of some of them, of which only the error is reported.
    """
    sections = [
        _build_section(name, notebooks[name], failed_reruns.get(name)) for name in sorted(notebooks)
    ]
    claims = [claim for section in sections for claim in section["claims"]]
    conclusions = build_conclusions(claims)
    page = _load_template().render(
        sections=sections,
        claims=claims,
        conclusions=conclusions,
        paper_titles=PAPER_TITLES,
        min_seed_count=MIN_SEED_COUNT,
        min_agreeing_percent=round(100 * MIN_AGREEING_SHARE),
        version=version("crowdbench"),
    )
    specifications = [
        claim | row | {"specification": "; ".join(map("=".join, row["choices"].items()))}
        for claim in claims
        for row in claim["curve"]
        if row["choices"]
    ]
    tables = {
        CLAIMS_FILE_NAME: pd.DataFrame(claims, columns=CLAIM_COLUMNS),
        CONCLUSIONS_FILE_NAME: pd.DataFrame(conclusions, columns=CONCLUSION_COLUMNS),
        SPECIFICATIONS_FILE_NAME: pd.DataFrame(specifications, columns=SPECIFICATION_COLUMNS),
    }
    return {name: format_csv(table) for name, table in tables.items()} | {PAGE_FILE_NAME: page}


@cache
def _load_template() -> Template:
    loader = PackageLoader("crowdbench.workbench.notebooks", ".")
    environment = Environment(loader=loader, autoescape=True)
    environment.filters |= {"estimate": format_estimate, "number": format_number}
    return environment.get_template("report.html")


def _build_section(
    name: str, notebook: NotebookNode, failed_rerun: NotebookNode | None
) -> dict[str, Any]:
    findings = extract_findings(notebook)
    claim_findings = [finding for finding in findings if finding["kind"] == "claim"]
    return {
        "name": name,
        "title": _find_title(notebook) or name,
        "parameters": redact_value(notebook.metadata.papermill.parameters),
        "failure": redact_text(describe_failure(failed_rerun or notebook) or ""),
        "has_failed_rerun": failed_rerun is not None,
        "subdirectory": notebook.metadata.get("crowdbench", {}).get("subdirectory"),
        "figures_and_tables": [finding for finding in findings if finding["kind"] != "claim"],
        "claims": [
            _build_claim(finding, f"{name}-claim-{number}")
            for number, finding in enumerate(claim_findings, start=1)
        ],
    }


def _build_claim(finding: dict[str, Any], anchor: str) -> dict[str, Any]:
    """Return the row of `finding`, with its outcomes counted for each value of each choice."""
    curve = finding.get("specifications", [])
    outcome_counts: dict[str, dict[str, Counter[str]]] = {}
    for row in curve:
        for choice, value in row["choices"].items():
            outcome_counts.setdefault(choice, {}).setdefault(value, Counter())[row["outcome"]] += 1
    details = {"anchor": anchor, "curve": curve, "outcome_counts": outcome_counts}
    return CLAIM_DEFAULTS | finding["row"] | details


def _find_title(notebook: NotebookNode) -> str | None:
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("# "):
            return cell.source.splitlines()[0].removeprefix("# ")
    return None
