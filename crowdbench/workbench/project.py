"""The directory that an experiment's relative paths and plug-in modules are resolved in."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from crowdbench.core.errors import InputError
from crowdbench.core.paths import is_user_code

PATH_VARIABLES = ("CROWDBENCH_CACHE", "CROWDBENCH_DATA")


@dataclass(frozen=True)
class Project:
    """An active `enter_project` block.

    Parameters
    ----------
    directory
        The working directory.
    preloaded_modules
        The user's modules that were imported earlier, and may differ from their files.
    """

    directory: Path
    preloaded_modules: dict[str, ModuleType]

    @property
    def has_imported_plugins(self) -> bool:
        """Whether a user's module has been imported inside the block."""
        return bool(get_user_modules().keys() - self.preloaded_modules.keys())

    def serialize(self, value: object, *, is_remote: bool = False) -> bytes:
        """Pickle `value` for a worker, embedding the user's code that the worker cannot import.

        A local worker imports the project's modules itself. One that `is_remote` gets them all.
        """
        modules = (get_user_modules() if is_remote else self.preloaded_modules).values()
        try:
            with _pickle_by_value(list(modules)):
                return cloudpickle.dumps(value)
        except Exception as error:  # pickling runs user code
            raise InputError(
                f"A plug-in cannot be sent to a worker process: {error}. Open files and "
                "connections inside its function, or run with jobs=1."
            ) from None


@contextmanager
def enter_project(directory: Path, *, reload_modules: bool = False) -> Iterator[Project]:
    """Make `directory` the working directory and the first import path, and then restore both.

    Modules imported inside the block are unloaded afterwards, so a later block sees any edit. With
    `reload_modules`, a module in `directory` also replaces an imported module of the same name.
    """
    original_modules = get_user_modules()
    original_settings = (sys.path[:], sys.dont_write_bytecode)
    original_variables = {name: os.environ[name] for name in PATH_VARIABLES if os.getenv(name)}
    try:
        for name in original_modules:
            if reload_modules and _contains_module(directory, name.partition(".")[0]):
                del sys.modules[name]
        for name, value in original_variables.items():
            os.environ[name] = str(Path(value).absolute())
        sys.path[:0] = [str(directory), str(Path.cwd())]
        sys.dont_write_bytecode = True  # bytecode is stale after two edits within one second
        importlib.invalidate_caches()
        with chdir(directory):
            yield Project(directory, get_user_modules())
    finally:
        sys.path[:], sys.dont_write_bytecode = original_settings
        os.environ.update(original_variables)
        for name in get_user_modules().keys() - original_modules.keys():
            del sys.modules[name]
        sys.modules.update(original_modules)


def get_user_modules() -> dict[str, ModuleType]:
    """Return the imported modules that are user code, without the main module."""
    modules = {}
    for name, module in list(sys.modules.items()):
        source_path = _get_namespace(module).get("__file__")
        if source_path and not name.startswith("__") and is_user_code(source_path):
            modules[name] = module
    return modules


def _get_namespace(module: object) -> dict[str, Any]:
    """Return the attributes of `module`. Unlike `vars`, this does not run a lazy module's code."""
    return object.__getattribute__(module, "__dict__") if isinstance(module, ModuleType) else {}


def _contains_module(directory: Path, name: str) -> bool:
    return (directory / f"{name}.py").is_file() or any((directory / name).glob("*.py"))


@contextmanager
def _pickle_by_value(modules: list[ModuleType]) -> Iterator[None]:
    modules = [m for m in dict.fromkeys(modules) if sys.modules.get(m.__name__) is m]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
