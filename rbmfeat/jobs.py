"""Long jobs on joblib's processes, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rbmfeat.errors import RbmfeatError, RbmfeatWarning, warn
from rbmfeat.workers import progress, thread_count

R = TypeVar("R")


def run_jobs(jobs: Sequence[Callable[[], R]], n_jobs: int, description: str, verbose: bool) -> list[R]:
    """Each job's result, in order. Jobs' warnings are given here, each once.

    A cluster repeats the jobs of a worker that it loses, so a job must be safe to run twice.
    """
    from joblib import Parallel, delayed

    thread_count(n_jobs)
    results: list[R] = []
    given: set[str] = set()
    if not jobs:
        return results
    with progress(description, len(jobs), "jobs", verbose) as bar:
        parallel = Parallel(n_jobs, batch_size=1, return_as="generator")
        for result, messages in parallel(delayed(_with_warnings)(job) for job in jobs):
            results.append(result)
            bar.update()
            for message in messages:
                if message not in given:
                    given.add(message)
                    warn(message)
    return results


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
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise RbmfeatError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        with client, parallel_config(backend="dask"):
            yield
    except KilledWorker:
        raise RbmfeatError("one job ended several workers in turn; they may need more memory") from None
