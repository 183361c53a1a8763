"""The experiment file."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.options import serialize_option
from crowdbench.io.tables import read_text

FORMAT_VERSION = 1
MAX_RUN_COUNT = 1_000_000


def format_label(value: Any) -> str:
    """Return a short label for an option's value, a method or a metric."""
    value = serialize_option(value)
    if not isinstance(value, Mapping):
        return "none" if value is None else str(value).rpartition(":")[2]
    function = value.get("function", value.get("method", ""))
    options = [
        f"{name}={format_label(item)}"
        for name, item in value.items()
        if name not in ("function", "method")
    ]
    return " ".join([format_label(function), *options]).strip()


def _convert_to_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _convert_to_labelled(value: Any) -> dict[str, Any]:
    """Convert a list of functions or names to a mapping from a label to each."""
    if isinstance(value, Mapping):
        return {str(label): item for label, item in value.items()}
    items = _convert_to_list(value)
    items_by_label = {format_label(item): item for item in items}
    if len(items_by_label) < len(items):
        raise ValueError("two entries have the same name; use a mapping from a label to each")
    return items_by_label


def _convert_methods(value: Any) -> dict[str, dict[str, Any]]:
    methods = {}
    for label, entry in _convert_to_labelled(value).items():
        is_options = isinstance(entry, Mapping | None)
        methods[label] = {"method": label, **(entry or {})} if is_options else {"method": entry}
    return methods


def _convert_seeds(value: Any) -> Any:
    if not isinstance(value, int) or isinstance(value, bool):
        return value
    if not 0 < value <= MAX_RUN_COUNT:
        raise ValueError(f"should be a list, or a count from 1 to {MAX_RUN_COUNT:,}")
    return list(range(value))


GridValues = Annotated[list[Any], BeforeValidator(_convert_to_list), Field(min_length=1)]
Methods = Annotated[dict[str, dict[str, Any]], BeforeValidator(_convert_methods)]
Metrics = Annotated[dict[str, Any], BeforeValidator(_convert_to_labelled)]


class Experiment(BaseModel):
    """The keys of an experiment, which the manual's page on experiments describes."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    format: Literal[1] = 1
    name: str = "experiment"
    description: str = ""
    task: Literal["collectiveness", "groups", "track_groups"] | None = None
    data: Any
    read: dict[str, Any] = {}
    methods: Annotated[Methods, Field(min_length=1)]
    grid: Annotated[list[dict[str, GridValues]], BeforeValidator(_convert_to_list)] = []
    seeds: Annotated[list[NonNegativeInt], BeforeValidator(_convert_seeds)] = []
    metrics: Metrics = {}
    across: Metrics = {}
    baseline: str | None = None
    depends_on: Annotated[list[str | Path], BeforeValidator(_convert_to_list)] | None = None


def read_experiment(source: str | Path | Mapping[str, Any]) -> Experiment:
    """Validate the experiment in the YAML file `source`, or in a mapping of the same keys."""
    if isinstance(source, Mapping):
        content = source
    else:
        content = {"name": Path(source).stem} | _read_yaml(Path(source))
    if content.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"format {content['format']!r} is not supported; it must be 1.")
    for key in content:
        if key not in Experiment.model_fields:
            raise make_unknown_name_error("key", key, Experiment.model_fields)
    try:
        experiment = Experiment.model_validate({k: v for k, v in content.items() if v is not None})
    except ValidationError as error:
        details = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, details['loc']))}: {details['msg']}.") from None
    if duplicates := [seed for seed, count in Counter(experiment.seeds).items() if count > 1]:
        raise InputError(f"seeds must be unique, got duplicates {duplicates}.")
    return experiment


class _UniqueKeyLoader(yaml.SafeLoader):
    """Rejects a duplicate key, of which PyYAML would silently keep the last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        previous_keys = []
        for key, _ in node.value:
            if key.value in previous_keys:
                raise InputError(f"line {key.start_mark.line + 1}: duplicate key {key.value!r}.")
            previous_keys.append(key.value)
        return super().construct_mapping(node, deep)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(read_text(path), _UniqueKeyLoader)
    except yaml.YAMLError as error:
        raise InputError(f"this is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError("an experiment is a mapping with the keys data and methods.")
    return content
