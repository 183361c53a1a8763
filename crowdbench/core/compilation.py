"""The decorator of all numba kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _KernelCache(FunctionCache):
    """numba's disk cache, except that loading machine code does not initialise the compiler.

    That takes longer than all other work on a small input, and numba does it before it compiles.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Return the cached code for `signature`, or None. This overrides numba's method."""
        rtsys.initialize(target_context)  # the code links to numba's memory allocator
        with suppress(OSError):
            return self._load_overload(signature, target_context)
        return None


def compile_kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return `numba.njit` with `options`, caching the machine code if a directory is writable."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel: Any = njit(**options)(function)
        with suppress(RuntimeError):  # both the installation and the home directory are read-only
            kernel._cache = _KernelCache(function)
        return kernel

    return decorate
