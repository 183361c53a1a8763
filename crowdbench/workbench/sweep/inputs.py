"""The inputs of an experiment: files, data in memory, or simulations that a worker will run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
from natsort import natsorted

import crowdbench as cb
from crowdbench.core.errors import InputError, format_error
from crowdbench.core.options import check_call, get_keyword_parameters, validate_options
from crowdbench.core.stages import FunctionRegistry
from crowdbench.io.output import OutputDirectory
from crowdbench.workbench.sweep.experiment import Experiment, format_label
from crowdbench.workbench.sweep.variants import list_conditions

PathExpander = Callable[[Path], list[Path]]


@dataclass(frozen=True)
class Input:
    """One clip, recording or simulation.

    Parameters
    ----------
    columns
        The values that identify it in the table of runs.
    data
        A path, `Tracks`, a `Recording`, or a function that simulates one.
    read_options
        The reader's options for this input, which override those of the experiment.
    """

    columns: dict[str, Any]
    data: Any
    read_options: dict[str, Any] = field(default_factory=dict)


def resolve_exported_function(
    category: str, value: Any, *modules: ModuleType
) -> Callable[..., Any]:
    """Resolve `value` to a plug-in or to a function that one of `modules` exports."""
    name = value.get("function") if isinstance(value, Mapping) else value
    owners = {export: module for module in modules for export in dir(module) if export.islower()}
    # Importing every export is slow, and is needed only to list the valid names in an error.
    if isinstance(name, str) and name in owners:
        owners = {name: owners[name]}
    elif callable(name) or ":" in str(name):
        owners = {}
    exports = {export: getattr(module, export) for export, module in owners.items()}
    functions = {export: function for export, function in exports.items() if callable(function)}
    return FunctionRegistry(**functions).resolve(category, value)


def resolve_source(experiment: Experiment) -> Callable[..., Any] | None:
    """Return the function that produces the data, with its options; None for explicit data."""
    data = experiment.data
    if isinstance(data, Mapping) and "source" in data:
        options = dict(data)
        return _resolve_source_function({"function": options.pop("source"), **options})
    return _resolve_source_function(data) if callable(data) or _is_function_name(data) else None


def list_inputs(
    experiment: Experiment, source: Callable[..., Any] | None, expand_path: PathExpander
) -> list[Input]:
    """Return every input under every condition and seed."""
    if experiment.seeds and not (
        source and "seed" in get_keyword_parameters(source, input_count=0)
    ):
        raise InputError("seeds: the data takes no seed, so every seed would give the same run.")
    default_name = format_label(getattr(source, "func", source or "data"))
    seed_options = [{"seed": seed} for seed in experiment.seeds] or [{}]
    inputs = []
    for condition in list_conditions(experiment):
        if condition and not source:
            raise InputError(f"data.{next(iter(condition))}: the data has no source to vary.")
        condition_columns = {f"data.{k}": format_cell(value) for k, value in condition.items()}
        for seed_option in seed_options:
            data = _call_source(source, condition | seed_option) if source else experiment.data
            for item in _flatten_data(data, default_name, expand_path):
                inputs.append(replace(item, columns=item.columns | condition_columns | seed_option))
    if not inputs:
        raise InputError("data: it contains no input.")
    table = pd.DataFrame([item.columns for item in inputs])
    is_duplicate = table.filter(regex=r"^(input|seed|data\..*)$").duplicated()
    if is_duplicate.any():
        raise InputError(f"data: duplicate input {table['input'][is_duplicate].iloc[0]}.")
    return inputs


def match_paths(pattern: str | Path) -> list[Path]:
    """Return the existing paths that `pattern` is or matches, in natural order."""
    path = Path(pattern).expanduser()
    if path.exists():
        return [path]
    return natsorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))))


def format_cell(value: Any) -> Any:
    """Convert a value of the grid to its form in a table."""
    return value if isinstance(value, int | float) else format_label(value)


def _resolve_source_function(value: Any) -> Callable[..., Any]:
    return resolve_exported_function("data source", value, cb.simulate, cb.datasets)


def _is_function_name(data: Any) -> bool:
    """Return whether `data` is text that names a function rather than a file."""
    if not isinstance(data, str):
        return False
    module_name, _, function_name = data.partition(":")
    if all(part.isidentifier() for part in [*module_name.split("."), function_name]):
        return True
    return any(callable(getattr(m, data, None)) for m in (cb.simulate, cb.datasets))


def _call_source(source: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Call `source`, or defer a built-in simulator, which depends only on its options."""
    call = partial(source, **validate_options(source, options, input_count=0))
    check_call(call, 0, {})
    if getattr(call.func, "__module__", "").startswith("crowdbench.simulate."):
        return call
    try:
        return call()
    except InputError, OSError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"data: {format_error(error)}") from error


def _flatten_data(data: Any, name: str, expand_path: PathExpander) -> Iterator[Input]:
    """Yield each single input in `data`."""
    match data:
        case str() | Path():
            for path in _list_input_paths(data, expand_path):
                is_local = path.is_relative_to(Path.cwd())
                yield Input(
                    {"input": str(path.relative_to(Path.cwd()) if is_local else path)}, path
                )
        case pd.DataFrame():
            if "input" not in data:
                raise InputError("data: a table of clips needs a column 'input' of paths.")
            yield from map(_convert_row, data.to_dict("records"))
        case Mapping():
            for key, item in data.items():
                inputs = list(_flatten_data(item, str(key), expand_path))
                label = {"input": str(key)} if len(inputs) == 1 else {}
                for single_input in inputs:
                    yield replace(single_input, columns=single_input.columns | label)
        case list() | tuple():
            for number, item in enumerate(data, start=1):
                yield from _flatten_data(item, f"{name} {number}", expand_path)
        case partial() | cb.Tracks() | cb.Recording():
            yield Input({"input": name}, data)
        case _:
            type_name = type(data).__name__
            raise InputError(f"data: expected Tracks, a Recording or paths, not {type_name}.")


def _convert_row(row: dict[Any, Any]) -> Input:
    """Convert a table's `row`. Its ``data`` and ``read`` are plain columns if of another type."""
    name = str(row["input"])
    has_data = isinstance(row.get("data"), Path | cb.Tracks | cb.Recording)
    data = row.pop("data") if has_data else Path(name)
    read_options = row.pop("read") if isinstance(row.get("read"), dict) else {}
    return Input(row | {"input": name}, data, read_options)


def _list_input_paths(pattern: str | Path, expand_path: PathExpander) -> list[Path]:
    if matches := match_paths(pattern):
        paths = (path for match in matches for path in expand_path(match))
        return [path for path in paths if not _is_sweep_output(path)]
    if Path(pattern).suffix and not set("*?[") & set(str(pattern)):
        return [Path(pattern)]  # a missing file fails like any other invalid input
    if str(pattern).isidentifier():
        _resolve_source_function(str(pattern))  # raises an error that suggests a source
    raise InputError(f"data: nothing matches {Path(pattern).absolute()}.")


def _is_sweep_output(path: Path) -> bool:
    """Return whether an earlier sweep wrote `path`, which a pattern such as ``*.csv`` matches."""
    return any(
        (directory / "sweep.json").exists()
        and OutputDirectory(directory).owns(path.relative_to(directory).as_posix())
        for directory in path.parents[:2]
    )
