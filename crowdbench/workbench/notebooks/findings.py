"""Display of a notebook's figures, tables and claims.

Each finding is embedded in a cell output. A notebook therefore writes no file, and a report
contains only what its notebooks displayed.
"""

from base64 import b64encode
from pathlib import PureWindowsPath
from textwrap import fill
from typing import Any, Literal

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.options import validate_arguments, validate_value
from crowdbench.core.tables import check_columns
from crowdbench.evaluate.intervals import Estimate
from crowdbench.io.output import format_csv
from crowdbench.plots.specifications import plot_specification_curves
from crowdbench.plots.style import encode_figure, freeze_layout, stamp
from crowdbench.workbench.notebooks.claims import Rule
from crowdbench.workbench.notebooks.formatting import format_number
from crowdbench.workbench.notebooks.outputs import FINDING_MIME_TYPE
from crowdbench.workbench.notebooks.verdicts import (
    ESTIMATE_COLUMNS,
    Basis,
    assess_claim,
    list_outcomes,
)

FILE_DPI = 150  # of a PNG, and of the images in a PDF; chosen
DISPLAY_DPI = 80  # of a figure inside the notebook; chosen
TITLE_WIDTH = 48  # characters in a line of a specification curve's title; chosen
DISPLAYED_COLUMNS = [
    "claim",
    "paper_value",
    "our_value",
    "low",
    "high",
    "rule",
    "holds",
    "data",
    "verdict",
]
MULTIVERSE_COLUMNS = ["outcome", "direction", "specifications", "holding", "failing", "decided_by"]
DataOrigin = Literal["real", "simulated"]
ClaimOrigin = Literal["paper", "ours"]


class Findings:
    """The results of a notebook: it displays them, and marks them for the report.

    Parameters
    ----------
    paper
        The prefix of the file names, and the column ``paper`` of the claims, such as ``"li2016"``.
    seeds
        The number of seeds in the notebook's simulations. With fewer than 20, every claim on
        simulated data is inconclusive.

    Examples
    --------
    >>> import crowdbench as cb
    >>> findings = cb.Findings("mine")
    >>> findings.claim(1, "Aligned", ours=0.9, rule=cb.Rule.above(0.5), data="real")
    {...'verdict': 'reproduced'...}
    """

    def __init__(self, paper: str, *, seeds: int | None = None) -> None:
        self.paper = validate_value("paper", paper, str)
        self.seeds = validate_value("seeds", seeds, int | None)
        self._curves: dict[str, tuple[pd.DataFrame, Rule]] = {}

    @validate_arguments
    def figure(
        self,
        name: str | int,
        figure: Figure,
        *,
        caption: str,
        data: str,
        source: str,
        numbers: pd.DataFrame,
    ) -> None:
        """Display a figure, which the report saves as ``figures/<paper>-<name>.png`` and ``.pdf``.

        Parameters
        ----------
        name
            The end of the file names, such as ``"fig05"``.
        figure
            The matplotlib figure. A footer with `data` and `source` is added to it.
        caption
            The caption in the report.
        data
            ``"real"``, ``"simulated"`` or ``"real and simulated"``.
        source
            The data set or simulator that the figure shows.
        numbers
            The plotted values, which are saved as ``figures/<paper>-<name>.csv``.
        """
        file_stem = self._get_file_stem(name)
        stamp(figure, data, source)
        with freeze_layout(figure, dpi=FILE_DPI):
            png_base64 = b64encode(encode_figure(figure, "png", dpi=FILE_DPI)).decode()
            pdf_base64 = b64encode(encode_figure(figure, "pdf", dpi=FILE_DPI)).decode()
        finding = {
            "kind": "figure",
            "name": file_stem,
            "caption": caption,
            "pdf": pdf_base64,
            "csv": format_csv(numbers, float_format="%.8g"),
        }
        bundle = {"image/png": png_base64, "text/plain": caption, FINDING_MIME_TYPE: finding}
        width_px = round(figure.get_figwidth() * DISPLAY_DPI)
        display(bundle, metadata={"image/png": {"width": width_px}}, raw=True)

    @validate_arguments
    def table(self, name: str | int, table: pd.DataFrame, *, caption: str, data: str) -> None:
        """Display a table, which the report saves as ``tables/<paper>-<name>.csv``.

        Parameters
        ----------
        name
            The end of the file name.
        table
            The table. Its index is omitted.
        caption
            The caption in the report.
        data
            ``"real"`` or ``"simulated"``. It is appended to the caption.
        """
        finding = {
            "kind": "table",
            "name": self._get_file_stem(name),
            "caption": f"{caption} {data.capitalize()} data.",
            "csv": format_csv(table),
        }
        _display_table(table, finding)

    def claim(
        self,
        figure: int | str,
        claim: str,
        *,
        paper_value: float | str = "",
        ours: pd.DataFrame | Estimate | float,
        rule: Rule,
        data: DataOrigin,
        basis: Basis = "independent",
        origin: ClaimOrigin = "paper",
        conclusion: str = "",
    ) -> None:
        """Test a claim of the paper, and display its row of ``claims.csv``.

        Parameters
        ----------
        figure
            The figure, table or equation of the paper that makes the claim.
        claim
            The claim, followed by the quantity that is measured for it, in parentheses.
        paper_value
            The value that the paper reports, if any.
        ours
            The measured value with its 95 % interval, or a number if it is deterministic. For a
            multiverse analysis, the table of `estimate_specifications` or `Multiverse.estimate`.
        rule
            The acceptance criterion.
        data
            ``"real"`` or ``"simulated"``.
        basis
            ``"calibrated"`` if a setting or an interpretation of the paper was chosen to satisfy
            the claim, ``"stand-in"`` if the paper's data is unavailable, or ``"independent"``.
        origin
            ``"ours"`` for a check that the paper does not make. The report counts those apart.
        conclusion
            The main conclusion of the paper that needs this claim. Claims with the same text
            form one row of ``conclusions.csv``.
        """
        if not isinstance(rule, Rule):
            raise InputError(f"rule={rule!r}: Input should be a Rule, such as Rule.above(0).")
        data = validate_value("data", data, DataOrigin)
        basis = validate_value("basis", basis, Basis)
        curve = _convert_to_curve(ours)
        seed_count = self.seeds if data == "simulated" else None
        row = {
            "paper": self.paper,
            "figure": str(figure),
            "claim": claim,
            "paper_value": str(paper_value),
            "rule": rule.text,
            "data": data,
            **assess_claim(curve, rule, basis, seed_count),
            "origin": validate_value("origin", origin, ClaimOrigin),
            "conclusion": validate_value("conclusion", conclusion, str),
        }
        assessed_curve = curve.assign(outcome=list_outcomes(curve, rule, seed_count))
        self._curves[claim] = (assessed_curve, rule)
        finding = {
            "kind": "claim",
            "row": row,
            "specifications": _list_specifications(assessed_curve),
        }
        columns = DISPLAYED_COLUMNS + (MULTIVERSE_COLUMNS if len(curve) > 1 else [])
        _display_table(pd.DataFrame([row])[columns], finding)

    @validate_arguments
    def plot_specifications(
        self, name: str | int, claims: list[str], *, caption: str, data: str, source: str
    ) -> None:
        """Display the specification curves of earlier claims as a figure.

        Parameters
        ----------
        name, caption, data, source
            See `figure`.
        claims
            The beginning of the text of each claim to plot. It selects every claim that matches.
        """
        curves = {}
        bounds = {}
        for prefix in claims:
            texts = [text for text in self._curves if text.startswith(prefix)]
            if not texts:
                raise make_unknown_name_error("claim", prefix, self._curves)
            for text in texts:
                title = fill(text, TITLE_WIDTH)
                curves[title], rule = self._curves[text]
                bounds[title] = (rule.low, rule.high)
        figure = plot_specification_curves(curves, bounds)
        tables = [curve.assign(claim=" ".join(title.split())) for title, curve in curves.items()]
        caption += " The claim holds where the whole interval is in the green range."
        numbers = pd.concat(tables)
        self.figure(name, figure, caption=caption, data=data, source=source, numbers=numbers)

    def _get_file_stem(self, name: str | int) -> str:
        file_stem = f"{self.paper}-{name}"
        if ".." in PureWindowsPath(file_stem).parts:  # this class splits at both separators
            raise InputError(f"paper={self.paper!r} and name={name!r} must not contain '../'.")
        return file_stem


def _convert_to_curve(ours: pd.DataFrame | Estimate | float) -> pd.DataFrame:
    """Return `ours` as a table with a row for each specification."""
    if isinstance(ours, pd.DataFrame):
        check_columns(ours, ESTIMATE_COLUMNS, "ours")
        if ours.empty:
            raise InputError("ours must have at least one specification, got an empty table.")
        return ours.reset_index(drop=True)
    if isinstance(ours, Estimate):
        return pd.DataFrame([ours])
    try:
        value = float(ours)
    except TypeError, ValueError:
        raise InputError(
            f"ours={ours!r}: Input should be a number, an Estimate or a table of specifications."
        ) from None
    return pd.DataFrame([Estimate(value, value, value)])


def _list_specifications(curve: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each row of `curve` as plain data, with its choices in one mapping."""
    return [
        {name: f"{row.pop(name):.5g}" for name in ESTIMATE_COLUMNS}
        | {"outcome": row.pop("outcome")}
        | {"choices": {str(name): str(value) for name, value in row.items()}}
        for row in curve.to_dict("records")
    ]


def _display_table(table: pd.DataFrame, finding: dict[str, Any]) -> None:
    bundle = {
        "text/html": table.to_html(index=False, border=0, float_format=format_number),
        "text/plain": table.to_string(index=False),
        FINDING_MIME_TYPE: finding,
    }
    display(bundle, raw=True)
