"""The executor of batches and sweeps: in this process, in local processes or on a Dask cluster."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from crowdbench.core.errors import InputError
from crowdbench.core.options import Positive, validate_value
from crowdbench.core.progress import print_message
from crowdbench.workbench.project import Project

if TYPE_CHECKING:
    from crowdbench.workbench.pools import DaskPool, ProcessPool

POLL_INTERVAL_S = 0.5
STALL_REPORT_S = 60  # a running task is reported after this time, and after each doubling of it
CRASH_MESSAGE = "its process crashed twice, or ran out of memory."


class Task(Protocol):
    """A picklable unit of work."""

    @property
    def name(self) -> str:
        """The task's name in messages."""

    def run(self) -> Any:
        """Compute the result, in which any error of an input or a plug-in is recorded."""

    def make_failure(self, error_message: str) -> Any:
        """Return the result that stands for a crash or a timeout."""

    def split(self) -> list[Self]:
        """Return the smallest equivalent tasks, which isolate the cause of a crash."""


class _Attempt(NamedTuple):
    task: Task
    is_retry: bool
    start_time: float


@dataclass(frozen=True)
class Executor:
    """Where tasks run.

    Parameters
    ----------
    jobs
        The number of local processes; -1 is one for each core.
    scheduler
        The address of a Dask scheduler, used in place of local processes.
    timeout
        The seconds after which a task's local process is killed.
    """

    jobs: int = 1
    scheduler: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        vars(self).update(
            jobs=validate_value("jobs", self.jobs, int),
            scheduler=validate_value("scheduler", self.scheduler, str | None),
            timeout=validate_value("timeout", self.timeout, Positive | None),
        )
        if self.jobs == 0:
            raise InputError("jobs=0: pass a number of processes, or -1 for one on each core.")
        if self.scheduler and self.timeout:
            raise InputError("timeout cannot be combined with scheduler: Dask cannot stop a task.")

    def count_workers(self, task_count: int) -> int:
        """Return the number of local processes for `task_count` tasks, which is at least 1."""
        if task_count <= 1 or self.jobs == 1:
            return 1
        from joblib import effective_n_jobs  # slow to import

        return min(effective_n_jobs(self.jobs), task_count)

    def run_tasks(self, tasks: list[Any], project: Project) -> Iterator[tuple[Any, Any]]:
        """Yield each of `tasks`, or of its parts, with its result, in order of completion.

        A task whose worker dies is split and retried once. Plug-ins that `project` imported by
        name run in a worker process even if `jobs` is 1, so that their crash ends no other task.
        """
        if not tasks:
            return
        running: dict[Any, _Attempt] = {}
        worker_count = self.count_workers(len(tasks))
        with _report_stalls(running):
            if self.scheduler or worker_count > 1 or self.timeout or project.has_imported_plugins:
                yield from self._run_in_pool(tasks, self._open_pool(project, worker_count), running)
            else:
                for task in tasks:
                    running[None] = _Attempt(task, False, time.monotonic())
                    yield task, task.run()

    def _open_pool(self, project: Project, worker_count: int) -> "ProcessPool | DaskPool":
        from crowdbench.workbench.pools import DaskPool, ProcessPool  # joblib is slow to import

        if self.scheduler:
            return DaskPool(project, self.scheduler)
        return ProcessPool(project, worker_count)

    def _run_in_pool(
        self, tasks: Iterable[Task], pool: "ProcessPool | DaskPool", running: dict[Future, _Attempt]
    ) -> Iterator[tuple[Task, Any]]:
        if self.timeout:  # it applies to each smallest task
            tasks = [part for task in tasks for part in task.split()]
        queue = deque((task, False) for task in tasks)
        with closing(pool):
            while queue or running:
                slot_count = pool.count_slots()
                while queue and len(running) < slot_count:
                    task, is_retry = queue.popleft()
                    running[pool.submit(task)] = _Attempt(task, is_retry, time.monotonic())
                wait(running, POLL_INTERVAL_S, FIRST_COMPLETED)
                for future, (task, is_retry, start_time) in list(running.items()):
                    is_done = future.done()
                    is_overdue = self.timeout and time.monotonic() - start_time > self.timeout
                    if not (is_done or is_overdue):
                        continue
                    del running[future]
                    pool.release(future)
                    if not is_done:
                        yield task, task.make_failure(f"it exceeded timeout={self.timeout:g} s.")
                    elif not (
                        future.cancelled() or isinstance(future.exception(), pool.crash_errors)
                    ):
                        yield task, future.result()
                    elif is_retry:
                        yield task, task.make_failure(CRASH_MESSAGE)
                    else:
                        queue.extendleft((part, True) for part in task.split())


@contextmanager
def _report_stalls(running: dict[Any, _Attempt]) -> Iterator[None]:
    """Print the name of each task that stays in `running` for long, from a background thread."""
    stop_event = threading.Event()

    def monitor_tasks() -> None:
        next_report_by_start: dict[float, float] = {}
        while not stop_event.wait(POLL_INTERVAL_S):
            for task, _, start_time in list(running.values()):
                duration = time.monotonic() - start_time
                if duration >= next_report_by_start.get(start_time, STALL_REPORT_S):
                    next_report_by_start[start_time] = 2 * duration
                    print_message(
                        f"{task.name} is still running after {duration:.0f} s. If it has stalled, "
                        "interrupt the command and repeat it with --timeout SECONDS."
                    )

    thread = threading.Thread(target=monitor_tasks, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()
