"""The Jupyter kernels that run notebooks, with the current interpreter."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.utils import run_sync

from crowdbench.io.cache import is_writable

KERNEL_SPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
# Notebooks run in parallel, and BLAS threads that compete for a core slow down small matrices.
THREAD_COUNT_VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]


class Kernel(AsyncKernelManager):
    """A manager that ignores installed kernelspecs, and uses socket files, which cannot collide."""

    def __init__(self) -> None:
        self._runtime_directory = tempfile.TemporaryDirectory()
        directory = Path(self._runtime_directory.name)
        super().__init__(
            kernel_name=KERNEL_SPEC["name"],
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(directory / "connection.json"),
            **({"transport": "ipc", "ip": str(directory / "kernel")} if os.name == "posix" else {}),
        )
        if self.kernel_spec:
            self.kernel_spec.env = _build_environment(directory)

    def close(self) -> None:
        """Shut down the kernel if it runs, and delete its files."""
        with self._runtime_directory:
            if run_sync(self.is_alive)():
                run_sync(self.shutdown_kernel)()
            run_sync(self.cleanup_resources)()


class KernelPool:
    """Kernels that run one notebook after another, which saves their start and their imports."""

    def __init__(self) -> None:
        self._idle_kernels: list[Kernel] = []

    @contextmanager
    def borrow_kernel(self) -> Iterator[Kernel]:
        """Yield an idle or a new kernel. It returns to the pool if it is still alive."""
        try:
            kernel = self._idle_kernels.pop()
        except IndexError:
            kernel = Kernel()
        try:
            yield kernel
        finally:
            if run_sync(kernel.is_alive)():
                self._idle_kernels.append(kernel)
            else:
                kernel.close()

    def close(self) -> None:
        """Shut down the idle kernels."""
        while self._idle_kernels:
            self._idle_kernels.pop().close()


def _build_environment(runtime_directory: Path) -> dict[str, str]:
    """Return the kernel's additional variables. It must not need a writable home directory."""
    environment = {name: os.getenv(name, "1") for name in THREAD_COUNT_VARIABLES}
    environment["JUPYTER_RUNTIME_DIR"] = str(runtime_directory)
    ipython_directory = Path(os.getenv("IPYTHONDIR", "~/.ipython")).expanduser()
    if not is_writable(ipython_directory):
        environment["IPYTHONDIR"] = str(runtime_directory)
    return environment
