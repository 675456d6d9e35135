"""Spreads a stream's work over this process and worker processes, each of which has its own copy of a model.

Threads cannot do that alone, since up to half of a pipeline's work holds the GIL. Here they only keep the
order, and each waits for one call at a time.
"""

import gc
import io
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from contextvars import copy_context
from functools import partial
from itertools import chain
from queue import SimpleQueue
from typing import Any, TypeVar

from rbmfeat.core import workers
from rbmfeat.core.errors import warn

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 0.5  # seconds of work, which is about what a worker takes to start
_PLACES = 2  # calls that a process is given at a time, so that it need not wait for the next

_held: Any = None  # in a worker process: what `load` gave, and then what `copy` made of that


class Processes:
    """Up to `n_jobs` processes, this one included. Use it in a `with` block, at whose end the others stop.

    Each worker calls `load` when it starts. A call that fails in a worker is made again here, and that
    worker is given less. So results and errors are those of one process, even if a worker is killed.
    """

    def __init__(self, n_jobs: int, load: Callable[[], Any]) -> None:
        self._n_jobs, self._load = n_jobs, load
        self._here = ThreadPoolExecutor(1)
        self._workers: list[Any] = []
        self._free: SimpleQueue[Executor] = SimpleQueue()  # an executor, once for each of its free places
        self._is_spread = False
        self._warned: set[str] = set()

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._here.shutdown(cancel_futures=True)

    def start(self) -> None:
        """Starts the workers, unless they run. `stream` does so itself, once its input has proved large."""
        from joblib import cpu_count

        count = workers.thread_count(self._n_jobs)
        if self._n_jobs < 0:
            count = min(count, cpu_count())  # which knows of a container's quota too
        while len(self._workers) < count - 1:
            with workers.children_ignoring_interrupts():
                self._workers.append(workers.worker_process())
                self._workers[-1].submit(_hold, self._load)

    def stop(self) -> None:
        """Ends the workers, whatever they are doing."""
        while self._workers:
            self._workers.pop().shutdown(kill_workers=True)

    def stream(
        self,
        own: object,
        copy: Callable[[Any], object],
        work: Callable[[T], R],
        items: Iterable[T],
        deliver: Callable[[R], object],
    ) -> None:
        """Calls `deliver(work(item))` for each item, in order. It serves once.

        `work` is to `call` the methods of `own`. A worker's twin of that is what `copy` makes of its `load`.
        """
        self._own, items = own, iter(items)
        workers.reuse_freed_memory()
        lead, asked = 0.0, time.monotonic()  # by how long the work has outlasted the waits for input
        for item in items:
            came = time.monotonic()
            lead = max(lead - (came - asked), 0)
            if self._workers or lead >= PATIENCE:
                self._spread(copy)
                threads = (_PLACES + 1) * (len(self._workers) + 1)  # some wait for the batch before theirs
                workers.run_in_order(work, chain([item], items), threads, deliver)
                return
            deliver(work(item))
            asked = time.monotonic()
            lead += asked - came

    def call(self, method: str, *arguments: Any) -> Any:
        """The result of a method of the stream's own object, or of its twin in a worker that is free."""
        here = partial(getattr(self._own, method), *arguments)
        if not self._is_spread:
            return here()
        executor = self._free.get()
        if executor is self._here:
            try:
                return self._call_here(here)
            finally:
                self._free.put(executor)
        try:
            result, messages = workers.awaited(executor.submit(_answer, method, arguments))
        except Exception:
            return self._call_here(here)
        self._free.put(executor)
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)
        return result

    def _call_here(self, call: Callable[[], R]) -> R:
        workers.poll()
        return workers.awaited(self._here.submit(copy_context().run, call))

    def _spread(self, copy: Callable[[Any], object]) -> None:
        """From now on calls are shared out. A worker gets them once it is ready."""

        def offer(worker: Executor, ready: Future[None]) -> None:
            if ready.exception() is None:
                self._offer(worker)

        self._is_spread = True
        self._offer(self._here)
        try:
            self.start()
            for worker in self._workers:
                worker.submit(_replace, copy).add_done_callback(partial(offer, worker))
        except (OSError, RuntimeError, NotImplementedError):  # the system refuses processes, or one has died
            self.stop()

    def _offer(self, executor: Executor) -> None:
        for _ in range(_PLACES):
            self._free.put(executor)


def _hold(load: Callable[[], Any]) -> None:
    global _held
    workers.collect_seldom()
    workers.reuse_freed_memory()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # the user has seen all that once
        _held = load()
    gc.freeze()  # joblib collects every second


def _replace(copy: Callable[[Any], object]) -> None:
    global _held
    _held = copy(_held)


def _answer(method: str, arguments: tuple[Any, ...]) -> tuple[Any, list[str]]:
    return workers.with_warnings(partial(getattr(_held, method), *arguments))
