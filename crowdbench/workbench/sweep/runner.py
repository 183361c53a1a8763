"""Running an experiment."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from math import ceil
from pathlib import Path
from typing import Any

from crowdbench.core.errors import prefix_errors_with
from crowdbench.core.options import validate_value
from crowdbench.core.progress import iterate_with_progress, print_message
from crowdbench.io.cache import decode_json, delete_value, encode_json, load_value
from crowdbench.workbench.executor import Executor
from crowdbench.workbench.project import Project, enter_project
from crowdbench.workbench.sweep.experiment import read_experiment
from crowdbench.workbench.sweep.keys import SweepKeys, compute_keys
from crowdbench.workbench.sweep.plan import Plan, make_plan
from crowdbench.workbench.sweep.result import Sweep, prepare_sweep_directory
from crowdbench.workbench.sweep.tabulation import build_sweep
from crowdbench.workbench.sweep.tasks import Outcomes, Run, SweepTask, store_outcomes

TASKS_PER_WORKER = 3  # the runs of few inputs are split into this many, so that no worker idles
MIN_CLUSTER_TASKS = 64  # the same for a cluster, whose size can change

RunIndex = tuple[int, int]  # of the input and of the variant


def run_experiment(
    experiment: str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Sweep:
    """Validate an experiment, compute the runs that are not in the cache, and tabulate all.

    Parameters
    ----------
    experiment
        A YAML file, or a mapping of the same keys, in which functions and data may replace their
        names. A file's directory is the working directory while the experiment runs.
    out
        A directory for the tables, the plots and the report.
    jobs
        The number of processes; -1 is one for each core.
    scheduler
        The address of a Dask scheduler, used in place of local processes.
    timeout
        The seconds after which a run fails. The default is no limit.
    progress
        Whether to report progress on standard error.

    Returns
    -------
    Sweep
        Every run, with the summary. A run that failed has an ``error``.

    Examples
    --------
    >>> data = {"source": "sdp", "particles": 20, "frames": 5}
    >>> sweep = run_experiment({"data": data, "methods": ["mcc", "order"], "seeds": 2})
    >>> sweep.runs["variant"].tolist()
    ['mcc', 'order', 'mcc', 'order']
    """
    executor = Executor(jobs, scheduler, timeout)
    out = validate_value("out", out, Path | None)
    path = (
        None if isinstance(experiment, Mapping) else validate_value("experiment", experiment, Path)
    )
    with prefix_errors_with(path) if path else nullcontext():
        definition = read_experiment(experiment)
    source_path = path.absolute() if path else None
    output_directory = out.absolute() if out else None

    directory = source_path.parent if source_path else Path.cwd()
    with enter_project(directory, reload_modules=path is not None) as project:
        with prefix_errors_with(path) if path else nullcontext():
            plan = make_plan(definition)
        if output_directory:
            input_names = {item.columns["input"] for item in plan.inputs}
            prepare_sweep_directory(output_directory, definition.name, source_path, input_names)
        keys = compute_keys(plan, project)
        computation = _Computation(plan, keys, project, executor, progress)
        computation.verify_checkpoints()
        computation.compute_missing_runs(keys.by_run)
        sweep = build_sweep(plan, keys, computation.outcomes, computation.run_count, source_path)
    if out:
        sweep.save(out)
    for key in computation.outcomes:
        if key.is_checkpoint:
            delete_value(*key)
    return sweep


class _Computation:
    """The outcomes of a sweep so far: those in the cache, and those computed since."""

    def __init__(
        self, plan: Plan, keys: SweepKeys, project: Project, executor: Executor, progress: bool
    ) -> None:
        self.plan = plan
        self.keys = keys
        self.project = project
        self.executor = executor
        self.progress = progress
        self.run_count = 0
        stored = {key: load_value(*key) for run in keys.by_run.values() for key in run.values()}
        self.outcomes: Outcomes = {key: outcome for key, outcome in stored.items() if outcome}

    def verify_checkpoints(self) -> None:
        """Recompute one checkpoint of each variant, and discard all of them if any differs."""
        checkpoints = {key: value for key, value in self.outcomes.items() if key.is_checkpoint}
        sample_by_variant: dict[int, RunIndex] = {}
        for run_index, run_keys in self.keys.by_run.items():
            if checkpoints.keys() & run_keys.values():
                sample_by_variant.setdefault(run_index[1], run_index)
        sample_keys = {
            key
            for run_index in sample_by_variant.values()
            for key in self.keys.by_run[run_index].values()
            if key in checkpoints
        }
        if not sample_keys:
            return
        for key in sample_keys:
            del self.outcomes[key]
        self.compute_missing_runs(sample_by_variant.values())
        if all(encode_json(self.outcomes[k]) == encode_json(checkpoints[k]) for k in sample_keys):
            print_message(f"Resuming an interrupted sweep with {len(checkpoints)} plug-in results.")
            return
        for key in checkpoints.keys() - sample_keys:
            del self.outcomes[key]
            delete_value(*key)

    def compute_missing_runs(self, run_indices: Iterable[RunIndex]) -> None:
        """Compute the metrics of `run_indices` that have no outcome yet."""
        tasks = self._create_tasks(run_indices)
        run_count = sum(len(task.runs) for task in tasks)
        results = self.executor.run_tasks(tasks, self.project)
        runs = (outcomes for _, task_outcomes in results for outcomes in task_outcomes)
        title = self.plan.experiment.name
        for outcomes in iterate_with_progress(runs, title, total=run_count, show=self.progress):
            if self.executor.scheduler:  # a cluster's workers have their own caches
                store_outcomes(outcomes)
            # The round trip gives a new value the same dtypes as one from the cache.
            self.outcomes |= {k: decode_json(encode_json(value)) for k, value in outcomes.items()}
        self.run_count += run_count

    def _create_tasks(self, run_indices: Iterable[RunIndex]) -> list[SweepTask]:
        """Group the missing runs by input, so that each input is loaded as rarely as possible."""
        plan = self.plan
        assigned_keys = set(self.outcomes)
        runs_by_input: dict[int, list[Run]] = {}
        for input_index, variant_index in run_indices:
            run_keys = self.keys.by_run[input_index, variant_index].items()
            metrics = {
                key: plan.metrics[label] for label, key in run_keys if key not in assigned_keys
            }
            if metrics:
                assigned_keys |= metrics.keys()
                run = Run(plan.variants[variant_index], metrics)
                runs_by_input.setdefault(input_index, []).append(run)
        if self.executor.scheduler:
            min_task_count = MIN_CLUSTER_TASKS
        elif (worker_count := self.executor.count_workers(len(assigned_keys))) > 1:
            min_task_count = TASKS_PER_WORKER * worker_count
        else:
            min_task_count = 1
        part_count = ceil(min_task_count / (len(runs_by_input) or 1))
        checksums = self.keys.input_checksums
        return [
            SweepTask(
                plan.family_name, plan.inputs[index], checksums[index], runs[part::part_count]
            )
            for part in range(part_count)
            for index, runs in runs_by_input.items()
            if part < len(runs)
        ]
