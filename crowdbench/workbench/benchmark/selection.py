"""Assignment of methods to the tasks of their family."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.options import serialize_option
from crowdbench.workbench.benchmark.index import Entry
from crowdbench.workbench.families import get_family
from crowdbench.workbench.sweep.experiment import format_label
from crowdbench.workbench.sweep.result import Sweep

Method = str | Callable[..., Any]
ExperimentRunner = Callable[[Mapping[str, Any]], Sweep]

# A small simulation for each family. Each family validates a different type of output.
PROBE_DATA = {
    "collectiveness": {"source": "ideal_crowd", "people": 50},
    "track_groups": {"source": "plaza", "parties": 10},
    "groups": {"source": "situation"},
}


def select_tasks(
    index: Mapping[str, list[Entry]],
    task_names: Sequence[str],
    methods: Sequence[Method],
    run_probe: ExperimentRunner,
) -> dict[str, dict[str, Any]]:
    """Return, for each task to run, the keys that replace those of its experiment files.

    Without `task_names`, all tasks that one of `methods` applies to are selected. Without
    `methods`, the experiments keep theirs.
    """
    for name in task_names:
        if name not in index:
            raise make_unknown_name_error("task", name, index)
    family_by_task = {name: index[name][0].family for name in task_names or index}
    if not methods:
        return {task: {} for task in family_by_task}
    for task in [task for task in family_by_task if index[task][0].has_fixed_method]:
        if task_names:
            raise InputError(f"The task {task!r} takes no method. Run it without one.")
        del family_by_task[task]

    overrides: dict[str, dict[str, Any]] = {}
    for method in methods:
        label = format_label(method) if isinstance(method, partial) else serialize_option(method)
        if any(label in keys["methods"] for keys in overrides.values()):
            raise InputError(f"Two methods have the name {label!r}.")
        family = _identify_family(method, set(family_by_task.values()), run_probe)
        if family not in family_by_task.values():
            valid_tasks = [
                name
                for name, (entry, *_) in index.items()
                if entry.family == family and not entry.has_fixed_method
            ]
            raise InputError(
                f"method={label!r} does not apply to {', '.join(family_by_task)}. "
                f"Its tasks are {', '.join(valid_tasks)}."
            )
        for task, task_family in family_by_task.items():
            if task_family == family:
                overrides.setdefault(task, {"methods": {}})["methods"][label] = method
    for task in task_names:
        if task not in overrides:
            raise InputError(f"None of the methods applies to the task {task!r}.")
    return {task: overrides[task] for task in family_by_task if task in overrides}


def _identify_family(method: Method, task_families: set[str], run_probe: ExperimentRunner) -> str:
    """Return the family that has `method` built in, or else on whose probe data it succeeds.

    A plug-in that fails on every probe may need real input. It is then taken to be of the
    selected tasks' family, if they have only one.
    """
    if isinstance(method, str) and ":" not in method:
        family_by_name = {
            name: family for family in PROBE_DATA for name in get_family(family).methods.functions
        }
        if method not in family_by_name:
            raise make_unknown_name_error("method", method, [*family_by_name, "module:function"])
        return family_by_name[method]

    error_messages = []
    for family, data in PROBE_DATA.items():
        probe = {"task": family, "data": data, "methods": {"probe": method}}
        failures = run_probe(probe).failures
        if failures.empty:
            return family
        error_messages.append(f"As {family}: {failures['error'].iloc[0]}")
    if len(task_families) == 1:
        return next(iter(task_families))
    raise InputError(
        f"method={serialize_option(method)!r} failed on a small simulation of each family. If it "
        f"needs real input, name its tasks. {' '.join(error_messages)}"
    )
