"""The cache key of each metric of each run.

A built-in function depends only on its arguments, so its results are stored permanently. A
plug-in can read anything. Its results are checkpoints, which only a resumption of the same sweep
uses, unless the experiment declares what they depend on.
"""

import hashlib
import os
import sys
import uuid
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from crowdbench.core.errors import InputError
from crowdbench.io.checksums import hash_source_code, hash_values
from crowdbench.io.tracks.saved import find_linked_video
from crowdbench.workbench.families import get_family
from crowdbench.workbench.fingerprints import compute_fingerprint, hash_path, hash_read_options
from crowdbench.workbench.project import Project, get_user_modules
from crowdbench.workbench.sweep.inputs import match_paths
from crowdbench.workbench.sweep.plan import Plan


class CacheKey(NamedTuple):
    """The address of one value in the cache."""

    category: str
    checksum: str

    @property
    def is_checkpoint(self) -> bool:
        """Whether the value is deleted when its sweep finishes."""
        return self.category == "checkpoints"


class SweepKeys(NamedTuple):
    """The checksum of each input, and the metrics' keys by (input index, variant index)."""

    input_checksums: list[str]
    by_run: dict[tuple[int, int], dict[str, CacheKey]]


class _Fingerprint(NamedTuple):
    checksum: str
    has_plugin: bool


def compute_keys(plan: Plan, project: Project) -> SweepKeys:
    """Return the keys of all runs of `plan`."""
    family = get_family(plan.family_name)
    inputs = [_fingerprint_value(item.data, project) for item in plan.inputs]
    variants = [_fingerprint_value([v.function, v.options], project) for v in plan.variants]
    metrics = {label: _fingerprint_value(m, project) for label, m in plan.metrics.items()}
    has_plugins = any(part.has_plugin for part in [*inputs, *variants, *metrics.values()])

    @cache
    def hash_reading(reader: Any, variant_index: int) -> str:
        return hash_read_options(reader, plan.variants[variant_index].read_options)

    code_checksum = hash_source_code()
    run_checksums = {}
    for input_index, item in enumerate(plan.inputs):
        is_file = isinstance(item.data, Path)
        reader = family.get_reader(item.data) if is_file else None
        input_key: list[Any] = [inputs[input_index], _describe_file(item.data) if is_file else None]
        if reader and item.read_options:
            input_key.append(hash_read_options(reader, item.read_options))
        for variant_index, variant in enumerate(variants):
            reading = hash_reading(reader, variant_index) if is_file else None
            checksum = hash_values(code_checksum, plan.family_name, input_key, reading, variant)
            run_checksums[input_index, variant_index] = checksum

    dependencies = plan.experiment.depends_on
    plugin_salt = _hash_plugin_sources(project) if has_plugins else None
    if dependencies is None:
        plugin_salt = hash_values(plugin_salt, list(run_checksums.values()), metrics)
    else:
        plugin_salt = hash_values(plugin_salt, _hash_dependencies(dependencies))

    by_run: dict[tuple[int, int], dict[str, CacheKey]] = {run: {} for run in run_checksums}
    for (input_index, variant_index), run_checksum in run_checksums.items():
        for label, metric in metrics.items():
            parts = (inputs[input_index], variants[variant_index], metric)
            has_plugin = any(part.has_plugin for part in parts)
            category = "checkpoints" if has_plugin and dependencies is None else "results"
            checksum = hash_values(run_checksum, metric, plugin_salt if has_plugin else None)
            by_run[input_index, variant_index][label] = CacheKey(category, checksum)
    return SweepKeys([fingerprint.checksum for fingerprint in inputs], by_run)


def _fingerprint_value(value: Any, project: Project) -> _Fingerprint:
    if isinstance(value, Path):
        return _Fingerprint(hash_path(value), has_plugin=False)
    plugins = []

    def hash_plugin(plugin: Any) -> str:
        plugins.append(plugin)
        try:
            return hashlib.sha256(project.serialize(plugin)).hexdigest()
        except InputError:  # a plug-in that cannot be pickled cannot be recognised later
            return uuid.uuid4().hex

    checksum = compute_fingerprint(value, hash_plugin)
    return _Fingerprint(checksum, has_plugin=bool(plugins))


def _describe_file(path: Path) -> list[str | None]:
    """Return what a reader uses besides the content: the name, and the video of saved tracks."""
    video = find_linked_video(path) if path.suffix.lower() == ".parquet" else None
    return [path.name, hash_path(video) if video else None]


def _hash_plugin_sources(project: Project) -> str:
    """Hash the user's imported modules, and those in the project that may be imported later."""
    paths = {Path(str(module.__file__)) for module in get_user_modules().values()}
    paths.update(project.directory.glob("*.py"))
    return hash_values([(path.name, hash_path(path)) for path in sorted(paths)])


def _list_packages(import_path: str) -> frozenset[tuple[str, str]]:
    """Return the name and the version of each package that is installed in `import_path`."""
    directory = Path(import_path).absolute()
    try:
        return _read_packages(directory, directory.stat().st_mtime_ns)
    except OSError:
        return frozenset()


@cache
def _read_packages(directory: Path, modified_time_ns: int) -> frozenset[tuple[str, str]]:
    """Read the metadata, which is slow. Any installation changes `modified_time_ns`."""
    distributions = metadata.distributions(path=[str(directory)])
    return frozenset((item.name, item.version) for item in distributions)


def _hash_dependencies(dependencies: list[str | Path]) -> str:
    """Hash the declared files and ``$VARIABLES``, and the versions of all installed packages."""
    states: list[Any] = sorted(set().union(*map(_list_packages, sys.path)))
    for dependency in map(str, dependencies):
        if dependency.startswith("$"):
            states.append([dependency, os.getenv(dependency[1:])])
        else:
            states.append([(str(path), hash_path(path)) for path in match_paths(dependency)])
    return hash_values(states)
