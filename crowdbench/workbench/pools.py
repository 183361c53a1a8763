"""The worker pools of the executor: local processes, or a Dask cluster."""

import os
import threading
import time
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor

from crowdbench.core.errors import InputError
from crowdbench.core.imports import accelerate_imports
from crowdbench.io.checksums import hash_source_code
from crowdbench.workbench.project import Project, enter_project

IDLE_TIMEOUT_S = 300  # ends a local worker whose parent process was killed
FEEDER_TIMEOUT_S = 1
CONNECTION_TIMEOUT_S = 5
WORKER_TIMEOUT_S = 30  # how long a cluster may have no worker, as while one restarts
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_project_lock = threading.Lock()  # the threads of a Dask worker share one working directory


class ProcessPool:
    """Local workers. Each has its own executor, so a crash affects only the task that it ran."""

    crash_errors: tuple[type[Exception], ...] = (BrokenExecutor,)

    def __init__(self, project: Project, worker_count: int) -> None:
        self._project = project
        self._worker_count = worker_count
        self._earlier_threads = set(threading.enumerate())
        self._idle_workers: list[ProcessPoolExecutor] = []
        self._busy_workers: dict[Future, ProcessPoolExecutor] = {}

    def count_slots(self) -> int:
        """Return the number of tasks that can run at once."""
        return self._worker_count

    def submit(self, task: object) -> Future:
        """Start ``task.run()`` on an idle worker, or on a new one."""
        payload = self._project.serialize(task)
        worker = self._idle_workers.pop() if self._idle_workers else self._create_worker()
        try:
            future = worker.submit(_run_task, payload, hash_source_code(), self._worker_count > 1)
        except BrokenExecutor:  # the worker was killed while it was idle
            return self.submit(task)
        self._busy_workers[future] = worker
        return future

    def release(self, future: Future) -> None:
        """Reuse the worker of `future` if its task succeeded, and kill it otherwise."""
        worker = self._busy_workers.pop(future)
        if future.done() and not future.exception():
            self._idle_workers.append(worker)
        else:
            worker.shutdown(kill_workers=True)

    def close(self) -> None:
        """Kill all workers."""
        for worker in [*self._idle_workers, *self._busy_workers.values()]:
            worker.shutdown(kill_workers=True)
        # loky warns of a leak if the process exits while a daemon thread releases a semaphore.
        for thread in set(threading.enumerate()) - self._earlier_threads:
            if thread.name == "QueueFeederThread":
                thread.join(FEEDER_TIMEOUT_S)

    def _create_worker(self) -> ProcessPoolExecutor:
        environment = {"PYTHONDONTWRITEBYTECODE": "1"}
        if self._worker_count > 1:
            environment |= {name: os.getenv(name, "1") for name in THREAD_VARIABLES}
        return ProcessPoolExecutor(1, timeout=IDLE_TIMEOUT_S, env=environment)


class DaskPool:
    """The workers of the Dask scheduler at `address`."""

    def __init__(self, project: Project, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('A scheduler needs Dask: pip install "dask[distributed]".') from None
        try:
            self._client = distributed.Client(address, timeout=CONNECTION_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        self.crash_errors: tuple[type[Exception], ...] = (distributed.KilledWorker,)
        self._project = project
        self._address = address
        self._executor = self._client.get_executor(pure=False)

    def count_slots(self) -> int:
        """Return the number of worker threads, or raise `InputError` if there is none for long."""
        deadline = time.monotonic() + WORKER_TIMEOUT_S
        while not (thread_count := self._count_threads()):
            if time.monotonic() > deadline:
                raise InputError(
                    f"The Dask cluster at {self._address} has had no workers for "
                    f"{WORKER_TIMEOUT_S:g} s. Start some, and repeat the command to resume."
                )
            time.sleep(0.2)
        return thread_count

    def submit(self, task: object) -> Future:
        """Start ``task.run()`` on the cluster."""
        payload = self._project.serialize(task, is_remote=True)
        directory = str(self._project.directory)
        return self._executor.submit(_run_remote_task, payload, hash_source_code(), directory)

    def release(self, future: Future) -> None:
        """Do nothing: Dask restarts its own workers."""

    def close(self) -> None:
        """Disconnect, which cancels the unfinished tasks."""
        self._client.close(timeout=CONNECTION_TIMEOUT_S)

    def _count_threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except OSError, AttributeError, RuntimeError:  # a closed client has no `scheduler`
            raise InputError(
                f"Lost the connection to the Dask scheduler at {self._address}. Restart it, and "
                "repeat the command to resume."
            ) from None


def _run_task(payload: bytes, code_checksum: str, is_single_threaded: bool) -> Any:
    with accelerate_imports():  # unpickling imports the task's modules
        if code_checksum != hash_source_code():
            raise InputError(
                "A worker has other code or libraries than this process. Restart both."
            )
        task = cloudpickle.loads(payload)
    if is_single_threaded:
        import cv2  # slow to import

        cv2.setNumThreads(1)
    return task.run()


def _run_remote_task(payload: bytes, code_checksum: str, directory: str) -> Any:
    working_directory = Path(directory) if Path(directory).is_dir() else Path.cwd()
    with _project_lock, enter_project(working_directory, reload_modules=True):
        return _run_task(payload, code_checksum, is_single_threaded=True)
