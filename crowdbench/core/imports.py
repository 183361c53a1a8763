"""Faster imports, for crowdbench's own processes: commands, workers and notebook kernels."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec

# SciPy copies every attribute of NumPy, which imports these although neither library uses them.
UNUSED_NUMPY_MODULES = ("f2py", "testing")


@contextmanager
def accelerate_imports() -> Iterator[None]:
    """Import libraries in this block with the garbage collector paused.

    Their objects live as long as the process, so later collections skip them too, including the
    one at exit.
    """
    module_count = len(sys.modules)
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        for name in UNUSED_NUMPY_MODULES:
            _import_lazily("numpy", name)
        yield
    finally:
        if len(sys.modules) > module_count:
            gc.freeze()
        if was_enabled:
            gc.enable()


def _import_lazily(package_name: str, name: str) -> None:
    """Bind the submodule `name` of a package, so that its code runs on the first use."""
    package = import_module(package_name)
    full_name = f"{package_name}.{name}"
    if full_name in sys.modules or not (spec := find_spec(full_name)) or not spec.loader:
        return
    spec.loader = LazyLoader(spec.loader)
    module = sys.modules[full_name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    setattr(package, name, module)
