"""Long jobs on joblib's processes, or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from rbmfeat.core.errors import RbmfeatError, RbmfeatWarning, warn
from rbmfeat.core.workers import progress, thread_count

R = TypeVar("R")

_RESUMING = "finished files are kept, so the same command resumes (for batch, with --resume)"
_DASK_LOGGERS = ("distributed", "tornado", "asyncio")  # they print a traceback for each broken connection


def run_jobs(jobs: Sequence[Callable[[], R]], n_jobs: int, description: str, verbose: bool) -> list[R]:
    """Each job's result, in order. Jobs' warnings are given here, each once.

    A cluster repeats the jobs of a worker that it loses, so a job must be safe to run twice.
    """
    from joblib import delayed

    is_alone = thread_count(n_jobs) == 1
    results: list[R] = []
    given: set[str] = set()
    if not jobs:
        return results
    with progress(description, len(jobs), "jobs", verbose) as bar, warnings.catch_warnings():
        # Between jobs, joblib replaces a worker whose memory has grown, as an encoder's does.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
        parallel = processes(n_jobs, batch_size=1, return_as="generator")
        try:
            with nullcontext() if is_alone else _deaf_children():
                outcomes = parallel(delayed(_with_warnings)(job) for job in jobs)
            for result, messages in outcomes:
                results.append(result)
                bar.update()
                for message in messages:
                    if message not in given:
                        given.add(message)
                        warn(message)
        except BrokenExecutor:
            raise RbmfeatError(f"a worker was killed, perhaps for want of memory; {_RESUMING}") from None
    return results


def processes(n_jobs: int, **options: Any) -> Any:
    """joblib's `Parallel`, with workers that end when this process does, even if it is killed."""
    from joblib import Parallel

    return Parallel(n_jobs, initializer=_end_with, initargs=(os.getpid(),), **options)


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    if os.name == "posix":  # where an orphan gets another parent
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _deaf_children() -> Iterator[None]:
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


def _with_warnings(job: Callable[[], R]) -> tuple[R, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RbmfeatWarning)
        return job(), [str(warning.message) for warning in caught]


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
    with _silenced(_DASK_LOGGERS):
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
def _silenced(packages: Sequence[str]) -> Iterator[None]:
    names = [name for name in list(logging.root.manager.loggerDict) if name.partition(".")[0] in packages]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
