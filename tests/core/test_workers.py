import itertools
import os
import signal
import threading
import time

import pytest

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.workers import poll, run_in_order, thread_count


@pytest.mark.parametrize("threads", [1, 4])
def test_results_come_in_order_with_few_in_flight(threads):
    delivered = []

    def items():
        for item in range(40):
            assert item - len(delivered) <= 2 * threads + 1
            yield item

    run_in_order(lambda item: time.sleep(-item % 3 / 1000) or item, items(), threads, delivered.append)
    assert delivered == list(range(40))


def test_a_result_does_not_wait_for_the_next_item():
    answered = threading.Event()

    def items():
        yield 1
        assert answered.wait(10)

    run_in_order(str, items(), 2, lambda _: answered.set())


def test_a_failure_stops_the_other_threads_and_later_deliveries():
    def work(item):
        while item > 1:
            poll()
            time.sleep(0.001)
        return 1 / (1 - item)

    delivered = []
    with pytest.raises(ZeroDivisionError):
        run_in_order(work, itertools.count(), 3, delivered.append)
    assert delivered == [1]


def test_negative_counts_leave_cores_free(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(4), raising=False)
    assert [thread_count(n_jobs) for n_jobs in (-1, -2, -4, -9)] == [4, 3, 1, 1]


def test_thread_counts():
    assert (thread_count(None), thread_count(3)) == (1, 3) and thread_count(-1) >= 1
    for wrong in (0, 1.5, "2", 10**400):
        with pytest.raises(RbmfeatError, match="threads must be a whole number"):
            thread_count(wrong)


@pytest.mark.parametrize("place", ["items", "work"])
def test_ctrl_c_is_raised_once_the_threads_have_ended(place):
    def interrupt(number):
        if number == 3:
            os.kill(os.getpid(), signal.SIGINT)
        return number

    before, threads = signal.signal(signal.SIGINT, signal.default_int_handler), threading.active_count()
    items, work = (
        (map(interrupt, itertools.count()), str) if place == "items" else (itertools.count(), interrupt)
    )
    with pytest.raises(KeyboardInterrupt):
        run_in_order(work, items, 2)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert threading.active_count() == threads


def test_a_failure_ends_the_wait_for_a_silent_pipe():
    reading, writing = os.pipe()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)

    def items():
        yield 0
        yield os.read(reading, 1)

    try:
        for _ in range(20):
            with pytest.raises(ZeroDivisionError):
                run_in_order(lambda number: 1 / number, items(), 2)
    finally:
        signal.signal(signal.SIGINT, before)
        os.close(reading)
        os.close(writing)


def test_all_before_a_fault_in_the_input_is_delivered():
    delivered = []
    with pytest.raises(ZeroDivisionError):
        run_in_order(time.sleep, (0.01 / number for number in (3, 2, 1, 0)), 2, delivered.append)
    assert len(delivered) == 3
