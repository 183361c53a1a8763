"""Running the benchmark's experiments."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from crowdbench.core.options import validate_arguments
from crowdbench.core.progress import print_message
from crowdbench.datasets.store import Unavailable
from crowdbench.workbench.benchmark.index import read_index
from crowdbench.workbench.benchmark.result import Benchmark, prepare_benchmark_directory
from crowdbench.workbench.benchmark.selection import Method, select_tasks
from crowdbench.workbench.benchmark.summary import label_runs, summarize_experiment
from crowdbench.workbench.sweep.runner import run_experiment


@validate_arguments
def run_benchmark(
    tasks: Sequence[str] = (),
    *,
    methods: Sequence[Method] = (),
    out: str | Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Benchmark:
    """Score methods on real labelled data, or on simulations where that data is unavailable.

    Parameters
    ----------
    tasks
        Any of ``"rated-clips"``, ``"pixels"``, ``"regimes"``, ``"camera"``, ``"patterns"``,
        ``"track-groups"`` and ``"walking-groups"``. The default is every task that one of
        `methods` applies to.
    methods
        Built-in names, functions or ``"module:function"``. Each runs only on the tasks of its
        family. The default is every built-in method.
    out
        A directory for the summary, the runs and the leaderboard.
    jobs, scheduler, timeout, progress
        See `run_experiment`.

    Returns
    -------
    Benchmark
        The summary and every run. A run that failed counts as one without a score.

    Examples
    --------
    >>> import crowdbench as cb
    >>> benchmark = cb.run_benchmark(methods=["proximity"])  # doctest: +SKIP
    >>> benchmark.summary["task"].unique().tolist()  # doctest: +SKIP
    ['track-groups']
    """
    run_sweep = partial(run_experiment, jobs=jobs, scheduler=scheduler, timeout=timeout)
    index = read_index()
    overrides_by_task = select_tasks(index, tasks, methods, run_sweep)
    if out:
        prepare_benchmark_directory(out)

    run_tables = []
    summaries = []
    notes = []
    for task, overrides in overrides_by_task.items():
        is_data_missing = False
        for entry in index[task]:
            if entry.is_fallback and not is_data_missing:
                continue
            try:
                # The benchmark's summary replaces the sweep's, which excludes failed runs.
                keys = entry.definition | overrides | {"across": None}
                sweep = run_sweep(keys, progress=progress)
            except Unavailable as error:
                is_data_missing = True
                notes.append(
                    f"{task}: the real data of {entry.experiment} is unavailable, so simulated "
                    "data is scored in its place."
                )
                print_message(f"{notes[-1]} {error}")
                continue
            runs = label_runs(task, entry, sweep)
            run_tables.append(runs)
            summaries.append(summarize_experiment(entry, runs))

    benchmark = Benchmark(
        pd.concat(summaries, ignore_index=True),
        pd.concat(run_tables, ignore_index=True),
        tuple(notes),
    )
    if out:
        benchmark.save(out)
    return benchmark
