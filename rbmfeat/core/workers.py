"""Work in parallel: threads for kernels, joblib's processes or a Dask cluster for long jobs, and progress.

joblib is imported only where it is used, since it is too slow to import for `parse`.
"""

import atexit
import functools
import gc
import logging
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rbmfeat.core.errors import RbmfeatError, RbmfeatWarning, warn
from rbmfeat.core.settings import check_range

if TYPE_CHECKING:
    from tqdm import tqdm

MAX_THREADS = 256

T = TypeVar("T")
R = TypeVar("R")

_job: "ContextVar[_ThreadedJob | None]" = ContextVar("job", default=None)  # that this thread works for

_RESUMING = "finished files are kept, so the same command resumes (for batch, with --resume)"
_DASK_LOGGERS = ("distributed", "tornado", "asyncio")  # they print a traceback for each broken connection


def thread_count(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` asks for.

    As in joblib, None is one, -1 is one per core, -2 is one fewer, and so on down to one.
    """
    if n_jobs is None:
        return 1
    check_range("the number of threads", n_jobs, -MAX_THREADS, MAX_THREADS)
    if n_jobs == 0:
        raise RbmfeatError("the number of threads must be a whole number other than 0; -1 is one per core")
    if n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(max((cores or 1) + 1 + n_jobs, 1), MAX_THREADS)


def poll() -> None:
    """Kernels call this a few times a second: it raises on Ctrl-C, or when the job has been abandoned."""
    if (job := _job.get()) and job.is_abandoned:
        raise CancelledError


def awaited(future: Future[R]) -> R:
    """Its result, unless the job is abandoned first."""
    while not future.done():
        poll()
        wait([future], timeout=0.1)
    return future.result()


def run_in_order(
    work: Callable[[T], R], items: Iterable[T], threads: int, deliver: Callable[[R], object] = lambda _: None
) -> None:
    """Calls `deliver(work(item))` for each item: `work` on several threads, `deliver` in order.

    Few items are in flight at a time, and a result is delivered even while the next item is awaited.
    """
    reuse_freed_memory()
    if threads == 1:
        for item in items:
            deliver(work(item))
        return
    job = _ThreadedJob()
    with job.holding_ctrl_c():
        job.run(work, iter(items), threads, deliver)


class _StopReading(BaseException):
    """Passes through whatever is waiting for the next item."""


class _ThreadedJob:
    """One call of `run_in_order` with several threads."""

    def __init__(self) -> None:
        self.is_abandoned = self._awaits_item = self._is_interrupted = False
        self._has_failed = self._holds_ctrl_c = False

    def run(
        self, work: Callable[[T], R], items: Iterator[T], threads: int, deliver: Callable[[R], object]
    ) -> None:
        def worked(item: T) -> R:
            _job.set(self)
            poll()
            return work(item)

        def hand_over(result: Future[R], previous: Future[None] | None) -> None:
            if previous is not None:
                previous.result()  # nothing is delivered after a failure
            try:
                deliver(result.result())
            except BaseException:
                self._stop_reading()
                raise

        # One more thread delivers, so that a worker that finishes out of turn does not wait.
        pending: deque[Future[None]] = deque()
        with ThreadPoolExecutor(1) as deliverer, ThreadPoolExecutor(threads) as pool:
            try:
                try:
                    for item in self._read(items):
                        result = pool.submit(copy_context().run, worked, item)  # which holds the files' guard
                        pending.append(deliverer.submit(hand_over, result, pending[-1] if pending else None))
                        if len(pending) > 2 * threads:
                            pending.popleft().result()
                finally:  # as with one thread, what stands before a fault in the input is delivered
                    for future in pending:
                        future.result()
            finally:
                self.is_abandoned = True

    def _read(self, items: Iterator[T]) -> Iterator[T]:
        """The items, until Ctrl-C or a failure. Only while one is awaited may the signal's handler raise."""
        while True:
            try:
                try:
                    self._awaits_item = True
                    if self._is_interrupted or self._has_failed:
                        return
                    item = next(items)
                finally:
                    self._awaits_item = False
            except (StopIteration, _StopReading):
                return
            yield item

    def _stop_reading(self) -> None:
        """After a failure, such as a closed output. The signal ends a wait for a pipe that stays silent."""
        self._has_failed = True
        while self._holds_ctrl_c and self._awaits_item and hasattr(signal, "pthread_kill"):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            time.sleep(0.02)  # one that comes just before the wait begins is not heard

    @contextmanager
    def holding_ctrl_c(self) -> Iterator[None]:
        """Raised inside Python's thread pools, Ctrl-C may be lost or leave a lock held.

        So it only abandons the job and ends any wait for an item, and is raised when the block ends.
        """

        def note(*_: object) -> None:
            self.is_abandoned = True
            self._is_interrupted |= not self._has_failed
            if self._awaits_item:
                self._awaits_item = False
                raise _StopReading

        is_main = threading.current_thread() is threading.main_thread()
        self._holds_ctrl_c = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if self._holds_ctrl_c:
            signal.signal(signal.SIGINT, note)
        try:
            yield
        finally:
            if self._holds_ctrl_c:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            if self._is_interrupted:
                raise KeyboardInterrupt


def map_folds(work: Callable[[int], R], folds: int, n_jobs: int | None, title: str, verbose: bool) -> list[R]:
    """The result of `work` for each fold's number, computed on threads under a progress bar."""
    results: list[R] = []
    with progress(title, folds, "folds", verbose) as bar:

        def collect(result: R) -> None:
            results.append(result)
            bar.update()

        run_in_order(work, range(folds), thread_count(n_jobs), collect)
    return results


@functools.cache
def reuse_freed_memory() -> None:
    """Keeps the C library from returning each batch's arrays to the system, which must then clear them again.

    glibc does so for blocks larger than any that has been freed, up to 32 MB. This one is never touched.
    """
    np.empty(30 << 20, np.uint8)


def collect_seldom() -> None:
    """For a process of our own: importing, loading and parsing make many objects, and next to no garbage."""
    gc.set_threshold(50_000)


def progress(description: str, total: int | None, unit: str, verbose: bool) -> "tqdm[Any]":
    """A progress bar on standard error, shown if `verbose` and that is a terminal."""
    hidden = None if verbose else True
    return _bar_class()(
        desc=description, total=total, unit=f" {unit}", unit_scale=True, leave=False, disable=hidden
    )


@functools.cache
def _bar_class() -> "type[tqdm[Any]]":
    """tqdm with a lock between threads. Its own is between processes, and leaks when a worker is stopped."""
    from tqdm import tqdm

    bar: type[tqdm[Any]] = type("Bar", (tqdm,), {})
    bar.set_lock(threading.RLock())
    return bar


def run_jobs(jobs: Sequence[Callable[[], R]], n_jobs: int, description: str, verbose: bool) -> list[R]:
    """Each job's result, in order. Jobs' warnings are given here, each once.

    A cluster repeats the jobs of a worker that it loses, so a job must be safe to run twice.
    """
    from joblib import delayed

    thread_count(n_jobs)  # refuses a bad number, even if there is no job
    results: list[R] = []
    given: set[str] = set()
    if not jobs:
        return results
    with progress(description, len(jobs), "jobs", verbose) as bar, warnings.catch_warnings():
        # Between jobs, joblib replaces a worker whose memory has grown, as an encoder's does.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
        try:
            tasks = (delayed(with_warnings)(job) for job in jobs)
            for result, messages in in_processes(tasks, n_jobs, batch_size=1):
                results.append(result)
                bar.update()
                warn_of_new(messages, given)
        except BrokenExecutor:
            raise RbmfeatError(f"a worker was killed, perhaps for want of memory; {_RESUMING}") from None
    return results


def in_processes(tasks: Iterable[Any], n_jobs: int, **options: Any) -> Iterator[Any]:
    """The results of joblib's tasks. Its workers end when this process does, even if it is killed."""
    from joblib import Parallel

    parallel = Parallel(
        n_jobs, return_as="generator", initializer=_end_with, initargs=(os.getpid(),), **options
    )
    with nullcontext() if thread_count(n_jobs) == 1 else starting_workers():
        return parallel(tasks)


def worker_process() -> Any:
    """An executor with one such worker, which so keeps what its calls leave there."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, initializer=_end_with, initargs=(os.getpid(),))


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    if os.name == "posix":  # where an orphan gets another parent
        threading.Thread(target=watch, daemon=True).start()
    else:  # where `_children_ignoring_interrupts` can do nothing
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.environ.get("PYTHONSAFEPATH") == __name__:
        del os.environ["PYTHONSAFEPATH"]


@contextmanager
def starting_workers() -> Iterator[None]:
    """Processes started within the block ignore Ctrl-C, and import nothing from the working folder."""
    atexit.unregister(_await_feeders)  # so that it is called once
    atexit.register(_await_feeders)
    value = os.environ.setdefault("PYTHONSAFEPATH", __name__)
    try:
        with _children_ignoring_interrupts():
            yield
    finally:
        if value == __name__:
            os.environ.pop("PYTHONSAFEPATH", None)


def _await_feeders() -> None:
    """Lets the threads that fed the workers free their semaphores, or joblib may warn of a leak.

    Python does not wait for them. One that is writing to a killed worker never ends, and frees nothing.
    """
    deadline = time.monotonic() + 0.5
    for thread in threading.enumerate():
        if thread.name == "QueueFeederThread":
            thread.join(deadline - time.monotonic())


@contextmanager
def _children_ignoring_interrupts() -> Iterator[None]:
    """Processes started within the block never get Ctrl-C, at which each would print a traceback.

    This process gets it when the block ends, and joblib then stops them.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # joblib would start it, and its start lifts the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def with_warnings(job: Callable[[], R]) -> tuple[R, list[str]]:
    """For a worker process: the job's result, and the text of the warnings that it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RbmfeatWarning)
        return job(), [str(warning.message) for warning in caught]


def warn_of_new(messages: Iterable[str], given: set[str]) -> None:
    """Gives those of a worker's warnings that are not yet among the `given`, and adds them."""
    for message in messages:
        if message not in given:
            given.add(message)
            warn(message)


@contextmanager
def dask_cluster(address: str | None) -> Iterator[None]:
    """Within the block, jobs go to the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise RbmfeatError("a cluster needs Dask: install rbmfeat with its `cluster` extra") from None
    with logging_from(logging.CRITICAL + 1, *_DASK_LOGGERS):
        try:
            client = Client(address)
        except (OSError, ValueError) as error:
            raise RbmfeatError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client, parallel_config(backend="dask"):
            try:
                yield
            except KilledWorker:
                raise RbmfeatError(
                    "one job ended several workers in turn; they may need more memory"
                ) from None
            except Exception as error:
                if client.status != "running":
                    raise RbmfeatError(f"lost the Dask scheduler at {address}; {_RESUMING}") from None
                if isinstance(error, TimeoutError) and not client.nthreads():
                    raise RbmfeatError(f"the Dask scheduler at {address} has no workers") from None
                raise


@contextmanager
def logging_from(level: int, *packages: str) -> Iterator[None]:
    """Within the block, the loggers of these packages and of their modules drop messages below `level`."""
    names = [name for name in list(logging.root.manager.loggerDict) if name.startswith(packages)]
    usual = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in usual:
        logger.setLevel(level)
    try:
        yield
    finally:
        for logger, before in usual.items():
            logger.setLevel(before)
