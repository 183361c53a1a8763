"""The index of the benchmark's tasks, ``experiments/benchmark/index.yaml``."""

from functools import cached_property
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter

from crowdbench.core.paths import get_bundled_directory


class Entry(BaseModel):
    """One experiment of a task. The index file describes the fields."""

    model_config = ConfigDict(extra="forbid")

    experiment: str
    data: Literal["real", "simulated"]
    labels: str
    design_data: dict[str, Literal["all"] | list[str]] = {}
    is_fallback: bool = False
    has_fixed_method: bool = False

    @cached_property
    def definition(self) -> dict[str, Any]:
        """The keys of the experiment file."""
        return {"name": self.experiment} | _read_file(self.experiment)

    @property
    def family(self) -> str:
        """The name of the family of methods that the experiment scores."""
        return self.definition["task"]

    def get_design_status(self, method: str, dataset: str) -> str:
        """Return whether `method` was designed on `dataset`: yes, no, or unknown for a plug-in."""
        if method not in self.definition["methods"]:
            return "unknown"
        datasets = self.design_data.get(method, [])
        return "yes" if datasets == "all" or dataset in datasets else "no"


def read_index() -> dict[str, list[Entry]]:
    """Return the experiments of each task, in the order in which they run."""
    return TypeAdapter(dict[str, list[Entry]]).validate_python(_read_file("index"))


def _read_file(stem: str) -> dict[str, Any]:
    path = get_bundled_directory("experiments") / "benchmark" / f"{stem}.yaml"
    return yaml.safe_load(path.read_text("utf-8"))
