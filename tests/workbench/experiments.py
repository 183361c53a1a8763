"""Small experiments for the tests of sweeps."""

import yaml

SMALL_EXPERIMENT = {
    "data": {"source": "mixed_sdp", "particles": 20, "outliers": 20, "frames": 6},
    "methods": ["rts", "mcc"],
    "grid": {"k": [5, 30]},
    "seeds": 3,
    "metrics": ["score", "separation"],
}
STAGE_SOURCE = """
import numpy as np
from limits import LIMIT

def keep_first(graph, previous, *, shift: int = 0):
    return np.arange(len(graph.frame)) < LIMIT + shift
"""
STAGE_METHODS = {"plug-in": {"method": "rts", "stability": "stage:keep_first"}}


def make_plugin_experiment(*methods, **keys):
    """Return an experiment that scores three small simulations with `methods`."""
    return {"data": SMALL_EXPERIMENT["data"], "methods": list(methods), "seeds": 3} | keys


def write_experiment(directory, experiment, **module_sources):
    directory.mkdir(exist_ok=True)
    for name, source in module_sources.items():
        (directory / f"{name}.py").write_text(source)
    (directory / "study.yaml").write_text(yaml.safe_dump(experiment, sort_keys=False))
    return directory / "study.yaml"


def read_files(directory):
    """Return the content of every file below `directory` except the manifest, by relative path."""
    paths = (path for path in directory.rglob("*") if path.name != ".crowdbench-written")
    return {path.relative_to(directory): path.read_bytes() for path in paths if path.is_file()}
