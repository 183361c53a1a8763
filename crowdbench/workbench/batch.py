"""Measurement of many inputs, each independently of the others."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd

import crowdbench as cb
from crowdbench.core.errors import InputError, format_error, prefix_errors_with
from crowdbench.core.options import get_keyword_parameters, validate_arguments, validate_options
from crowdbench.core.progress import enable_progress, iterate_with_progress
from crowdbench.core.segmented_table import get_stored_table
from crowdbench.io.output import OutputDirectory, sanitize_file_name
from crowdbench.io.provenance import get_input_key, list_stored_input_keys
from crowdbench.motion.api.measurement import (
    DESCRIPTION_FILES,
    RESULT_FILES,
    Collectiveness,
    get_method_name,
    read_result_metadata,
)
from crowdbench.motion.methods import DEFAULT_METHOD, METHODS
from crowdbench.video.inputs import expand_input_path, get_track_reader
from crowdbench.workbench.executor import Executor
from crowdbench.workbench.families import get_family, is_video_reader, load_input
from crowdbench.workbench.project import enter_project

READER_NAMES = {"track files": "read_tracks", "clips": "track_video"}
MIN_PARALLEL_BYTES = 10**6  # a smaller track file is measured faster than a process starts


class Measurement(NamedTuple):
    """One row of `measure_all`."""

    input: str
    method: str
    frames: int = 0
    points: int = 0
    collectiveness: float = float("nan")
    notes: str = ""
    error: str | None = None
    low: float = float("nan")
    high: float = float("nan")


@dataclass(frozen=True)
class MeasurementTask:
    """The measurement of one input. `measure_all` describes the fields."""

    path: Path
    method: Any
    options: Mapping[str, Any]
    read_options: Mapping[str, Any]
    simulated: bool
    output_directory: Path | None
    overlay: bool
    show_progress: bool

    output_files: ClassVar[tuple[str, ...]] = RESULT_FILES

    @property
    def name(self) -> str:
        """The input's path."""
        return str(self.path)

    def run(self) -> Any:
        """Measure the input, save the result if requested, and return its row."""
        try:
            with enable_progress(self.show_progress):
                return self._measure_input()
        except InputError as error:  # it names the input already
            return self.make_error_row(str(error))
        except (Exception, SystemExit) as error:
            return self.make_failure(format_error(error))

    def make_failure(self, error_message: str) -> Any:
        """Return the row of an input that failed with `error_message`."""
        return self.make_error_row(f"{self.path}: {error_message}")

    def make_error_row(self, error: str) -> Any:
        """Return the row that reports `error`."""
        return Measurement(self.name, get_method_name(self.method), error=error)

    def process_result(self, result: Collectiveness) -> Any:
        """Save `result` if requested, and return its row."""
        if self.output_directory:
            result.save(self.output_directory, overlay=self.overlay)
        frame_count = len(result.frames)
        mean_point_count = round(result.frames["points"].sum() / (frame_count or 1))
        low, high = result.confidence_interval
        row = Measurement(self.name, result.method, frame_count, mean_point_count, result.score)
        return row._replace(notes=" ".join(result.notes), low=low, high=high)

    def split(self) -> list[Self]:
        """Return this task, which is indivisible."""
        return [self]

    def _measure_input(self) -> Any:
        reader = get_track_reader(self.path)
        reader_parameters = get_keyword_parameters(reader)
        read_options = {k: v for k, v in self.read_options.items() if k in reader_parameters}
        if self.output_directory:
            with prefix_errors_with(self.path):
                _check_output_directory(self.output_directory, self.path, read_options.get("video"))
                OutputDirectory(self.output_directory).check_writable(*self.output_files)
        tracks = load_input(reader, self.path, read_options)
        with prefix_errors_with(self.path):
            if self.simulated:
                tracks = replace(tracks, table=get_stored_table(tracks), simulated=True)
            apply_method = get_family("collectiveness").apply_method
            return self.process_result(apply_method(tracks, method=self.method, **self.options))


class DescriptionRow(NamedTuple):
    """The outcome of a `DescriptionTask`. `values` is `Description.overview`."""

    input: str
    values: Mapping[str, Any] = {}
    notes: str = ""
    error: str | None = None


class DescriptionTask(MeasurementTask):
    """The measurement and the description of one input."""

    output_files = RESULT_FILES + DESCRIPTION_FILES

    def make_error_row(self, error: str) -> DescriptionRow:
        """Return the row that reports `error`."""
        return DescriptionRow(self.name, error=error)

    def process_result(self, result: Collectiveness) -> DescriptionRow:
        """Describe the crowd of `result`, save the description if requested, and return its row."""
        description = cb.describe_crowd(result)
        if self.output_directory:
            description.save(self.output_directory, overlay=self.overlay)
        return DescriptionRow(self.name, description.overview, " ".join(description.notes))


@validate_arguments
def measure_all(
    inputs: str | Path | Sequence[str | Path],
    *,
    method: Any = DEFAULT_METHOD,
    options: Mapping[str, Any] | None = None,
    read: Mapping[str, Any] | None = None,
    simulated: bool = False,
    out: str | Path | None = None,
    overlay: bool = True,
    jobs: int = -1,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Measure the collectiveness of many inputs in parallel. A failure affects no other input.

    Parameters
    ----------
    inputs
        Videos, directories of frames, track files, or directories of those.
    method
        As for `collectiveness`.
    options
        The method's options.
    read
        Options of `track_video` and `read_tracks`. Each receives those that it accepts.
    simulated
        Whether the figures label the inputs as simulated.
    out
        A directory in which each result is saved, in a subdirectory of its own.
    overlay
        Whether `out` gets the overlay videos, which take most of the time of saving.
    jobs
        The number of processes; -1 is one for each core.
    scheduler
        The address of a Dask scheduler, used in place of local processes.
    timeout
        The seconds after which an input fails. The default is no limit.
    progress
        Whether to report progress on standard error.

    Returns
    -------
    pandas.DataFrame
        ``input, method, frames, points, collectiveness, notes, error, low, high``. ``points`` is
        the mean number per frame, ``error`` is the reason why an input has no result, and the
        last two are `Collectiveness.confidence_interval`.

    Examples
    --------
    >>> measure_all(["absent.csv"])["error"][0]
    'absent.csv: No such file or directory.'
    """
    measurements = iterate_measurements(
        [inputs] if isinstance(inputs, str | Path) else inputs,
        method=method,
        options=options or {},
        read_options=read or {},
        simulated=simulated,
        out=out,
        overlay=overlay,
        executor=Executor(jobs, scheduler, timeout),
        progress=progress,
    )
    return pd.DataFrame(measurements, columns=Measurement._fields)


def iterate_measurements(
    inputs: Sequence[str | Path],
    *,
    method: Any,
    options: Mapping[str, Any],
    read_options: Mapping[str, Any],
    simulated: bool,
    out: str | Path | None,
    overlay: bool,
    executor: Executor,
    progress: bool,
    task_type: type[MeasurementTask] = MeasurementTask,
) -> Iterator[Any]:
    """Yield the rows of `task_type` in the order of `inputs`, each as early as possible."""
    paths = list(dict.fromkeys(path for name in inputs for path in expand_input_path(Path(name))))
    _check_read_options(paths, read_options)
    output_directories = {}
    if out is None:
        large_input_count = sum(map(_is_large_input, paths))
        executor = replace(executor, jobs=executor.count_workers(large_input_count))
    else:
        output_directories = assign_output_directories(Path(out), paths, get_method_name(method))
    is_serial = executor.count_workers(len(paths)) == 1 and not executor.scheduler

    with enter_project(Path.cwd()) as project:
        _, resolved_options = METHODS.resolve_method(method, options)
        tasks = [
            task_type(
                path,
                method,
                resolved_options,
                read_options,
                simulated,
                output_directories.get(path),
                overlay=overlay,
                show_progress=progress and is_serial,
            )
            for path in paths
        ]
        results = executor.run_tasks(tasks, project)
        show_count = progress and len(paths) > 1
        finished = {}
        next_index = 0
        for task, row in iterate_with_progress(
            results, "Inputs", total=len(paths), show=show_count
        ):
            finished[task.path] = row
            while next_index < len(paths) and paths[next_index] in finished:
                yield finished.pop(paths[next_index])
                next_index += 1


def assign_output_directories(out: Path, paths: list[Path], method_name: str) -> dict[Path, Path]:
    """Map each of `paths` to a subdirectory of `out` that holds no other input's result.

    The names are ``STEM-METHOD``, ``STEM-METHOD-2`` and so on. An input keeps the directory of its
    earlier result. Each existing directory is read once.
    """
    paths_by_name = defaultdict(list)
    for path in paths:
        name = sanitize_file_name(f"{path.resolve().stem}-{method_name}")
        paths_by_name[name.casefold()].append((path, name))  # a file system may ignore case
    directory_by_input: dict[tuple[str, str], Path] = {}
    used_names = set()
    directory: Path | None
    for directory in out.glob("*/"):
        if metadata := read_result_metadata(directory):
            used_names.add(directory.name.casefold())
            for input_key in list_stored_input_keys(metadata, directory):
                directory_by_input[input_key, _strip_number(directory.name)] = directory

    directories = {}
    for group in paths_by_name.values():
        numbers = count(1)
        for path, name in group:
            directory = directory_by_input.pop((get_input_key(path), _strip_number(name)), None)
            while directory is None:
                number = next(numbers)
                candidate = f"{name}-{number}" if number > 1 else name
                if candidate.casefold() not in used_names:
                    used_names.add(candidate.casefold())
                    directory = out / candidate
            directories[path] = directory
    return directories


def _strip_number(directory_name: str) -> str:
    return re.sub(r"(-\d+)+$", "", directory_name)


def _check_read_options(paths: list[Path], read_options: Mapping[str, Any]) -> None:
    """Raise `InputError` for an option that is invalid, or that no reader of `paths` accepts."""
    readers = list(dict.fromkeys(map(get_track_reader, paths)))
    for name, value in read_options.items():
        accepting_readers = [reader for reader in readers if name in get_keyword_parameters(reader)]
        for input_type, reader_name in READER_NAMES.items():
            if not accepting_readers and name in get_keyword_parameters(getattr(cb, reader_name)):
                raise InputError(
                    f"The option {name} is only for {input_type}, and no input is one."
                )
        for reader in accepting_readers or readers:
            validate_options(reader, {name: value})


def _is_large_input(path: Path) -> bool:
    if not path.exists():
        return False
    return is_video_reader(get_track_reader(path)) or path.stat().st_size > MIN_PARALLEL_BYTES


def _check_output_directory(directory: Path, *input_paths: str | Path | None) -> None:
    for path in filter(None, input_paths):
        if directory.resolve() in Path(path).resolve().parents:
            raise InputError(f"the input {path} is inside the output directory {directory}.")
