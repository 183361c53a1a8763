"""The benchmark's rows for one experiment. Unlike a sweep's summary, they count failed runs."""

from typing import Any

import numpy as np
import pandas as pd

import crowdbench as cb
from crowdbench.workbench.benchmark.index import Entry
from crowdbench.workbench.sweep.inputs import resolve_exported_function
from crowdbench.workbench.sweep.result import Sweep
from crowdbench.workbench.sweep.summary import (
    find_scored_runs,
    get_condition_columns,
    get_sampling_unit,
)

UNPOOLED_METRICS = {"mean_score"}  # describes a data set, and is neither better nor worse if high


def label_runs(task: str, entry: Entry, sweep: Sweep) -> pd.DataFrame:
    """Return the runs of `sweep`, with every column that the summary needs."""
    runs = sweep.runs
    condition_columns = get_condition_columns(runs)
    defaults: dict[str, Any] = {
        "dataset": runs[condition_columns[0]] if condition_columns else entry.experiment,
        "scene": runs[get_sampling_unit(runs)],
        "labelled_by": entry.labels,
        "is_likely_match": False,
        "is_measurable": True,
        "coverage": find_scored_runs(runs, list(sweep.record["metrics"])).astype(float),
    }
    runs = runs.assign(**{name: value for name, value in defaults.items() if name not in runs})
    runs = runs.assign(
        task=task,
        data=entry.data,
        is_failed=runs["error"] != "",
        coverage=runs["coverage"].fillna(0),
        design_data=list(
            map(entry.get_design_status, runs["method"], runs["dataset"], strict=True)
        ),
    )
    leading_columns = ["task", "dataset", "method", "input"]
    return runs[leading_columns].join(runs.drop(columns=leading_columns))


def summarize_experiment(entry: Entry, runs: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each data set, metric and method of the labelled `runs`."""
    metrics = {
        label: resolve_exported_function("metric", metric, cb.evaluate)
        for label, metric in entry.definition["across"].items()
    }
    constant_scores = dict.fromkeys(entry.definition["metrics"], 0.0)
    runs_by_dataset = dict(list(runs.groupby("dataset", sort=False)))
    pooled_dataset = f"all {entry.experiment}"
    if len(runs_by_dataset) > 1:
        runs_by_dataset = {pooled_dataset: runs, **runs_by_dataset}
    rows = []
    for dataset, dataset_runs in runs_by_dataset.items():
        for label, metric in metrics.items():
            is_undefined = np.isnan(metric(dataset_runs.assign(**constant_scores)))
            if is_undefined or (dataset == pooled_dataset and label in UNPOOLED_METRICS):
                continue
            for method, table in dataset_runs.groupby("method", sort=False):
                identity = {"task": table["task"].iloc[0], "dataset": dataset, "method": method}
                estimate = cb.evaluate.over_scenes(metric, table)._asdict()
                rows.append(identity | {"metric": label} | estimate | _describe_runs(table))
    return pd.DataFrame(rows)


def _describe_runs(runs: pd.DataFrame) -> dict[str, Any]:
    design_statuses = runs["design_data"].unique()
    return {
        "coverage": runs["coverage"][runs["is_measurable"]].mean(),
        "runs": len(runs),
        "data": runs["data"].iloc[0],
        "labels": " and ".join(runs["labelled_by"].unique()),
        "likely_matches": int(runs["is_likely_match"].sum()),
        "design_data": design_statuses[0] if len(design_statuses) == 1 else "partly",
    }
