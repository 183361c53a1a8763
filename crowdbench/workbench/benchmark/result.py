"""A finished benchmark, its leaderboards and its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from crowdbench.core.errors import InputError
from crowdbench.io.output import OutputDirectory
from crowdbench.workbench.sweep.reports import format_markdown

BENCHMARK_FILES = ("benchmark.csv", "runs.csv", "leaderboard.md")
DESIGN_MARKS = {"partly": " ‡", "yes": " †"}
LEGEND = (
    "Brackets are 95 % intervals. † The method was designed on this data. ‡ It was designed on "
    "part of it. A percentage is the coverage, where it is incomplete."
)
ROW_KEY = ["dataset", "metric", "data", "labels"]


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    """The result of `run_benchmark`.

    Parameters
    ----------
    summary
        ``task, dataset, method, metric, value, low, high``, followed by ``coverage, runs, data,
        labels, likely_matches, design_data``.
    runs
        A row for each input and method, with its score, its ``note`` and any ``error``.
    notes
        A sentence for each experiment whose real data was unavailable.
    """

    summary: pd.DataFrame
    runs: pd.DataFrame
    notes: tuple[str, ...] = ()

    @property
    def failures(self) -> pd.DataFrame:
        """The runs that failed, with their ``error``."""
        return self.runs[self.runs["error"] != ""]

    def format_leaderboards(self) -> dict[str, pd.DataFrame]:
        """Format the summary for reading.

        Returns
        -------
        dict
            For each task, a table of text with a row for each data set and metric, and a column
            for each method.
        """
        return {
            str(task): _format_leaderboard(rows)
            for task, rows in self.summary.groupby("task", sort=False)
        }

    def format_markdown(self) -> str:
        """Format the leaderboards as Markdown.

        Returns
        -------
        str
            The legend, the notes, and a section for each task.
        """
        sections = [
            f"### {format_markdown(table, task)}"
            for task, table in self.format_leaderboards().items()
        ]
        return "\n".join([" ".join([LEGEND, *self.notes]) + "\n", *sections])

    def save(self, out: str | Path) -> None:
        """Write ``benchmark.csv``, ``runs.csv`` and ``leaderboard.md`` to a directory.

        Parameters
        ----------
        out
            The directory. An earlier benchmark in it is replaced. If it holds other results with
            one of these names, `InputError` is raised.
        """
        contents = (self.summary, self.runs, self.format_markdown())
        with prepare_benchmark_directory(out).replace_files() as staging:
            for name, content in zip(BENCHMARK_FILES, contents, strict=True):
                staging.write(name, content)

    def __repr__(self) -> str:
        return self.format_markdown()

    def _repr_markdown_(self) -> str:
        return self.format_markdown()


def prepare_benchmark_directory(out: str | Path) -> OutputDirectory:
    """Create `out`, or raise `InputError` if saving there would overwrite other work."""
    directory = OutputDirectory(out)
    if (directory.path / "sweep.json").exists():  # a sweep also has a runs.csv
        raise InputError(f"{out} holds the results of an experiment. Choose another directory.")
    directory.prepare(*BENCHMARK_FILES)
    return directory


def _format_leaderboard(summary: pd.DataFrame) -> pd.DataFrame:
    rows: dict[tuple, dict[str, str]] = {}
    for row in summary.to_dict("records"):
        if row["likely_matches"]:
            row["labels"] += f", {row['likely_matches']} likely matches"
        key = {name: row[name] for name in ROW_KEY}
        rows.setdefault(tuple(key.values()), key)[row["method"]] = _format_cell(row)
    return pd.DataFrame(list(rows.values())).fillna("")


def _format_cell(row: dict[Any, Any]) -> str:
    value = "none" if pd.isna(row["value"]) else f"{row['value']:.2f}"
    interval = "" if pd.isna(row["low"]) else f" [{row['low']:.2f}, {row['high']:.2f}]"
    coverage = f" ({min(round(100 * row['coverage']), 99)} %)" if row["coverage"] < 1 else ""
    return value + interval + coverage + DESIGN_MARKS.get(row["design_data"], "")
