"""Spreads a stream's work over this process and worker processes, each of which has its own copy of a model.

Threads cannot do that alone, since up to half of a pipeline's work holds the GIL. Here they only keep the
order, and each waits for one call at a time.
"""

import gc
import io
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from contextvars import copy_context
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar

from rbmfeat.core import workers

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 0.5  # seconds, about what a worker takes to start; each is earned by so much work
_PLACES = 2  # calls that a process is given at a time, so that it need not wait for the next
_TURN = 0.0005  # seconds with the GIL; a worker stands still until this process has read its answer

_held: Any = None  # in a worker process: what `load` gave, and then what `copy` made of that


class Processes:
    """Up to `n_jobs` processes, this one included. Use it in a `with` block, at whose end the others stop.

    Workers are added as the work goes on, so their time and memory stay in proportion to the input. Each
    calls `load` when it starts. A call that fails in a worker is made again here, and keeps its place
    there. So results and errors are those of one process, even if a worker is killed.
    """

    def __init__(self, n_jobs: int, load: Callable[[], Any]) -> None:
        self._n_jobs, self._load = n_jobs, load
        self._here = ThreadPoolExecutor(1)
        self._workers: list[Any] = []
        self._calls: dict[Executor, int] = {}  # that each ready process has been given
        self._places = threading.Semaphore(0)  # for further calls, in all of them
        self._copy: Callable[[Any], object] | None = None  # once the work is shared out
        self._seconds = 0.0  # of all calls so far
        self._warned: set[str] = set()
        self._counting, self._starting = threading.Lock(), threading.Lock()
        self._usual_turn = sys.getswitchinterval()

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._here.shutdown(cancel_futures=True)
        sys.setswitchinterval(self._usual_turn)

    @cached_property
    def _most_workers(self) -> int:
        from joblib import cpu_count  # which knows of a container's quota too

        count = workers.thread_count(self._n_jobs)
        return (min(count, cpu_count()) if self._n_jobs < 0 else count) - 1

    def start(self, count: int) -> None:
        """Starts workers until there are so many, or as many as the cores and the system allow."""
        with self._starting:
            try:
                while len(self._workers) < min(count, self._most_workers):
                    with workers.starting_workers():
                        worker = workers.worker_process()
                        worker.submit(_hold, self._load)
                        self._workers.append(worker)
                    if self._copy:
                        self._prepare(worker)
            except (OSError, NotImplementedError):  # as where there are no semaphores
                self._most_workers = len(self._workers)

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
                self._share_out(copy)
                threads = (_PLACES + 1) * (self._most_workers + 1)  # some wait for the batch before theirs
                workers.run_in_order(work, chain([item], items), threads, deliver)
                return
            deliver(work(item))
            asked = time.monotonic()
            lead += asked - came

    def call(self, method: str, *arguments: Any) -> Any:
        """The result of a method of the stream's own object, or of its twin in a worker that is free."""
        here = partial(getattr(self._own, method), *arguments)
        if not self._copy:
            return here()
        executor, began = self._least_busy(), time.monotonic()
        if executor is self._here:
            try:
                return self._call_here(here)
            finally:
                self._release(executor, began)
        try:
            result, messages = workers.awaited(executor.submit(_answer, method, arguments))
        except Exception:
            return self._call_here(here)
        self._release(executor, began)
        workers.warn_of_new(messages, self._warned)
        return result

    def _call_here(self, call: Callable[[], R]) -> R:
        workers.poll()
        return workers.awaited(self._here.submit(copy_context().run, call))

    def _least_busy(self) -> Executor:
        """Waits for a free place, and takes it."""
        self._places.acquire()
        with self._counting:
            executor = min(self._calls, key=self._calls.__getitem__)
            self._calls[executor] += 1
        return executor

    def _release(self, executor: Executor, began: float) -> None:
        """Frees a call's place. If no process was idle, it starts a worker that has been earned."""
        with self._counting:
            are_all_busy = all(self._calls.values())
            self._calls[executor] -= 1
            self._seconds += (time.monotonic() - began) / _PLACES
        self._places.release()
        if are_all_busy and self._seconds > PATIENCE * len(self._workers):
            self.start(len(self._workers) + 1)

    def _share_out(self, copy: Callable[[Any], object]) -> None:
        sys.setswitchinterval(_TURN)
        self._copy = copy
        self._offer(self._here)
        for worker in self._workers:
            self._prepare(worker)
        self.start(1)

    def _prepare(self, worker: Executor) -> None:
        """Has a worker make its twin. It gets calls once that is done."""

        def offer(ready: Future[None]) -> None:
            if ready.exception() is None:
                self._offer(worker)

        with suppress(BrokenExecutor):
            worker.submit(_replace, self._copy).add_done_callback(offer)

    def _offer(self, executor: Executor) -> None:
        with self._counting:
            self._calls[executor] = 0
        self._places.release(_PLACES)


def _hold(load: Callable[[], Any]) -> None:
    global _held
    workers.collect_seldom()
    workers.reuse_freed_memory()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # the user has seen all that once
        _held = load()
    gc.freeze()  # joblib collects every second


def _replace(copy: Any) -> None:
    global _held
    _held = copy(_held)


def _answer(method: str, arguments: tuple[Any, ...]) -> tuple[Any, list[str]]:
    return workers.with_warnings(partial(getattr(_held, method), *arguments))
