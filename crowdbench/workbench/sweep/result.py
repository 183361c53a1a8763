"""A finished sweep, and its files."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from crowdbench.core.errors import InputError, make_unknown_name_error, prefix_errors_with
from crowdbench.core.messages import format_count
from crowdbench.io.cache import decode_json, encode_json
from crowdbench.io.output import OutputDirectory, sanitize_file_name
from crowdbench.io.provenance import describe_input, is_same_input
from crowdbench.io.tables import read_text
from crowdbench.workbench.sweep import reports
from crowdbench.workbench.sweep.summary import (
    find_scored_runs,
    format_summary,
    get_condition_columns,
    get_sampling_unit,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
SWEEP_FILES = ("sweep.json", "runs.csv", "summary.csv", "summary.md", "summary.tex", "report.ipynb")


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The results of an experiment, from `run_experiment` or `load_sweep`.

    Parameters
    ----------
    runs
        A row for each input, seed and variant, with a column for each metric.
    details
        For each metric that returns a table, the concatenation of those tables.
    record
        The options, seeds, checksums of the data, library versions and format version.
    computed
        The number of runs that were computed rather than loaded from the cache.
    """

    runs: pd.DataFrame
    details: dict[str, pd.DataFrame]
    record: dict[str, Any]
    computed: int
    _get_summary: Callable[[], pd.DataFrame]
    _experiment_path: Path | None = None

    @property
    def summary(self) -> pd.DataFrame:
        """Each variant's value and its paired difference from the baseline, with 95 % intervals."""
        return self._get_summary()

    @property
    def failures(self) -> pd.DataFrame:
        """The runs that failed, with their ``error``."""
        return self.runs[self.runs["error"] != ""]

    @property
    def caption(self) -> str:
        """The data, the baseline and the number of scored units behind the summary."""
        unit = get_sampling_unit(self.runs)
        is_scored = find_scored_runs(self.runs, list(self.record["metrics"]))
        unit_count = format_count(self.runs[unit][is_scored].nunique(), unit)
        return (
            f"{self.record['name']}, on {self.record['data']} data. The baseline is "
            f"{self.record['baseline']}. Intervals are from a paired bootstrap over {unit_count}."
        )

    def table(self) -> pd.DataFrame:
        """Format the summary for a paper.

        Returns
        -------
        pandas.DataFrame
            `summary` with each estimate as text, its interval in brackets.
        """
        return format_summary(self.summary)

    def plot(self, metric: str | None = None) -> "Figure":
        """Plot each variant's value and its paired difference from the baseline.

        Parameters
        ----------
        metric
            A metric's label. The default is the first.

        Returns
        -------
        matplotlib.figure.Figure
            The two panels.
        """
        from crowdbench.plots.sweep import plot_sweep  # matplotlib is slow to import

        metrics = list(self.summary["metric"].unique())
        if metric is None and metrics:
            metric = metrics[0]
        if metric not in metrics:
            raise make_unknown_name_error("metric", metric, metrics)
        rows = self.summary[self.summary["metric"] == metric]
        return plot_sweep(rows, get_condition_columns(rows), self.record)

    def save(self, out: str | Path) -> None:
        """Write the tables, the plots and the report notebook to a directory.

        Earlier results of the same experiment are replaced completely, or not at all.

        Parameters
        ----------
        out
            The directory. If it holds the results of another experiment, `InputError` is raised.
        """
        from crowdbench.plots.style import encode_figure

        directory = prepare_sweep_directory(
            out, self.record["name"], self._experiment_path, set(self.runs["input"])
        )
        content = self.record | {
            "runs": self.runs,
            "summary": self.summary,
            "details": self.details,
        }
        if self._experiment_path:
            content["experiment"] = describe_input(self._experiment_path, directory.path)
        old_paths = [*directory.path.glob("plots/*"), *directory.path.glob("details/*")]
        old_names = [path.relative_to(directory.path).as_posix() for path in old_paths]
        with directory.replace_files(old_names) as staging:
            staging.write("sweep.json", encode_json(content))
            staging.write("runs.csv", self.runs)
            staging.write("summary.csv", self.summary)
            staging.write("summary.md", reports.format_markdown(self.table(), self.caption))
            staging.write("summary.tex", reports.format_latex(self.table(), self.caption))
            staging.write("report.ipynb", reports.format_notebook(self))
            for label, stem in _assign_file_stems(list(self.details)).items():
                staging.write(f"details/{stem}.csv", self.details[label])
            for label, stem in _assign_file_stems(list(self.summary["metric"].unique())).items():
                figure = self.plot(label)
                for file_format in ("png", "pdf"):
                    staging.write(f"plots/{stem}.{file_format}", encode_figure(figure, file_format))

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.table().to_string(index=False)}"

    def _repr_html_(self) -> str:
        style = self.table().astype(str).style.hide().format(escape="html")
        caption = escape(f"{self.record['description']} {self.caption}".strip())
        return style.format_index(escape="html", axis=1).set_caption(caption).to_html()


def load_sweep(folder: str | Path) -> Sweep:
    """Load a saved sweep.

    Parameters
    ----------
    folder
        The directory that `Sweep.save` or ``crowdbench run`` wrote.

    Returns
    -------
    Sweep
        The results, at full precision.
    """
    path = Path(folder) / "sweep.json"
    with prefix_errors_with(path):
        try:
            record = decode_json(read_text(path))
            if record["format"] > FORMAT_VERSION:
                raise InputError(f"it has format {record['format']}, from a later crowdbench.")
            runs = record.pop("runs")
            summary = record.pop("summary")
            details = record.pop("details")
        except json.JSONDecodeError, KeyError, TypeError:
            raise InputError("it is damaged, or not a saved sweep.") from None
    return Sweep(runs, details, record, 0, lambda: summary)


def prepare_sweep_directory(
    out: str | Path, experiment_name: str, experiment_path: Path | None, input_names: set[str]
) -> OutputDirectory:
    """Create `out`, or raise `InputError` if saving there would overwrite other work.

    Two experiments are the same if they are the same file or, unless both are files, have the same
    name and an input in common.
    """
    directory = OutputDirectory(out)
    if reports.is_unedited_notebook(directory.path / "report.ipynb"):
        directory.adopt("report.ipynb")
    directory.prepare(*SWEEP_FILES)
    if directory.owns("sweep.json"):
        record = load_sweep(out).record
        if experiment_path and "experiment" in record:
            is_same = is_same_input(experiment_path, record["experiment"], directory.path)
        else:
            stored_input_names = {item["input"] for item in record["inputs"]}
            is_same = experiment_name == record["name"] and bool(input_names & stored_input_names)
        if not is_same:
            raise InputError(
                f"{out} holds the results of another experiment, {record['name']!r}. "
                "Choose another directory with --out."
            )
    return directory


def _assign_file_stems(labels: list[str]) -> dict[str, str]:
    """Map `labels` to file names that differ even where a file system ignores case."""
    stems: dict[str, str] = {}
    for label in labels:
        stem = sanitize_file_name(label)
        used_stems = {used.casefold() for used in stems.values()}
        candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        stems[label] = next(name for name in candidates if name.casefold() not in used_stems)
    return stems
