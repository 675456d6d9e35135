import os
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from rbmfeat.core import processes
from rbmfeat.core.errors import RbmfeatWarning, warn
from rbmfeat.core.processes import Processes


def new_work():
    """A class of this function's own reaches a worker whole, which need not import the tests then."""

    class Work:
        def square(self, number, first_process, fault=None):
            time.sleep(0.005)
            if os.getpid() != first_process and fault == "dies":
                os._exit(1)
            if os.getpid() != first_process and fault == "warns":
                warn("from afar")
            return number * number, os.getpid()

    return Work()


def squares(shared, items, fault=None):
    work, first, results = new_work(), os.getpid(), []
    shared.stream(
        work, lambda _: work, lambda n: shared.call("square", n, first, fault), items(results), results.append
    )
    assert [square for square, _ in results] == [n * n for n in range(len(results))]
    return {pid for _, pid in results}


def numbers_until(is_enough):
    def items(results):
        number, deadline = 0, time.monotonic() + 60
        while not is_enough(results):
            assert time.monotonic() < deadline
            yield number
            number += 1

    return items


def test_much_work_is_shared_in_order_and_a_workers_warning_is_given_once(monkeypatch):
    monkeypatch.setattr(processes, "PATIENCE", 0.02)
    items = numbers_until(lambda results: sum(pid != os.getpid() for _, pid in results) > 3)
    with pytest.warns(RbmfeatWarning, match="from afar") as caught, Processes(2, dict) as shared:
        pids = squares(shared, items, "warns")
    assert len(pids) == 2 and len(caught) == 1
    with pytest.raises(ProcessLookupError):
        os.kill((pids - {os.getpid()}).pop(), 0)


def test_a_worker_runs_no_file_of_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    (tmp_path / "random.py").write_text("open('ran', 'w')")
    items = numbers_until(lambda results: Path("ran").exists() or {p for _, p in results} - {os.getpid()})
    with Processes(2, dict) as shared:
        shared.start(1)
        squares(shared, items)
    assert not Path("ran").exists() and "PYTHONSAFEPATH" not in os.environ


def test_the_work_of_a_worker_that_dies_is_done_here(monkeypatch):
    failures, real = [], Processes._call_here

    def call_here(self, call):
        failures.append(self._workers[0]._flags.broken)
        return real(self, call)

    monkeypatch.setattr(Processes, "_call_here", call_here)
    with Processes(2, dict) as shared:
        shared.start(1)
        assert squares(shared, numbers_until(lambda _: any(failures)), "dies") == {os.getpid()}


@pytest.mark.parametrize("patience, count, pause", [(60, 5, 0), (0.5, 120, 0.01)], ids=["little", "slow"])
def test_little_input_or_a_slow_source_starts_no_worker(patience, count, pause, monkeypatch):
    def items(_):
        for number in range(count):
            time.sleep(pause)
            yield number

    monkeypatch.setattr(processes, "PATIENCE", patience)
    monkeypatch.setattr(Processes, "start", lambda *_: pytest.fail("started"))
    with Processes(2, dict) as shared:
        assert squares(shared, items) == {os.getpid()}


def test_workers_are_added_as_the_work_goes_on_up_to_the_limit(monkeypatch):
    times = []

    def idle_worker():
        times.append(time.monotonic())
        return Mock()

    monkeypatch.setattr(processes.workers, "worker_process", idle_worker)
    monkeypatch.setattr(processes, "PATIENCE", 0.05)
    with Processes(4, dict) as shared:
        squares(shared, lambda _: range(100))
    assert len(times) == 3 and times[-1] - times[0] > 0.05


def test_where_the_system_refuses_processes_this_one_does_all(monkeypatch):
    def refuse():
        raise OSError("no semaphores")

    monkeypatch.setattr(processes.workers, "worker_process", refuse)
    monkeypatch.setattr(processes, "PATIENCE", 0)
    with Processes(2, dict) as shared:
        assert squares(shared, lambda _: range(9)) == {os.getpid()}
