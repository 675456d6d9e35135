"""Jobs whose workers come and go, on a local Dask cluster and in joblib's processes."""

import os
import signal
import subprocess
import sys
import time

import dask
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_worker
from joblib.externals.loky import process_executor

from rbmfeat import RbmfeatError
from rbmfeat.batch import parse_folder
from rbmfeat.core.workers import dask_cluster, run_jobs
from tests.experiments.conftest import spec  # noqa: F401
from tests.test_batch import contents, make_folder, model  # noqa: F401


class DieOnce(WorkerPlugin):
    """Kills the first worker to write a third file, just before that file takes its place."""

    def __init__(self, flag):
        self.flag = flag

    def setup(self, worker):
        replace, flag, written = os.replace, self.flag, []

        def replace_or_die(draft, target):
            written.append(target)
            if len(written) == 3 and not flag.exists():
                flag.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            replace(draft, target)

        os.replace = replace_or_die


@pytest.fixture(scope="module")
def cluster():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def test_a_folder_loses_and_doubles_nothing(cluster, model, run, tmp_path):  # noqa: F811
    source = make_folder(tmp_path / "in", [f"{number}.conllu" for number in range(12)])
    parse_folder(model, source, tmp_path / "alone")
    cluster.register_plugin(DieOnce(tmp_path / "killed"))
    run("batch", model, source, "-o", tmp_path / "spread", "--dask", cluster.scheduler.address)
    assert (tmp_path / "killed").exists()
    assert contents(tmp_path / "spread") == contents(tmp_path / "alone")


def test_workers_in_another_folder_get_the_lexicon(cluster, model, run, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    make_folder(tmp_path / "in", "ab")
    (tmp_path / "words.csv").write_text("form,lemma\nthe,THIS\n")
    run("batch", model, "in", "-o", "out", "--lexicon", "words.csv", "--dask", cluster.scheduler.address)
    assert b"\tTHIS\t" in contents(tmp_path / "out")["a"]


def test_an_experiment_loses_and_doubles_nothing(cluster, spec, run, tmp_path):  # noqa: F811
    path = spec(', "bl+fw1"', "")
    run("experiment", path, "-o", tmp_path / "alone", "-j", 1)
    cluster.wait_for_workers(2, timeout=60)  # one may be restarting
    cluster.register_plugin(DieOnce(tmp_path / "killed"))
    run("experiment", path, "-o", tmp_path / "spread", "--dask", cluster.scheduler.address)
    assert (tmp_path / "killed").exists()

    def runs(folder):
        rows = [line.split(",") for line in (tmp_path / folder / "small.runs.csv").read_text().splitlines()]
        return [row[:-2] + row[-1:] for row in rows]  # all but the seconds

    assert len(runs("spread")) == 5 and runs("spread") == runs("alone")


def stop_the_scheduler():
    worker = get_worker()
    worker.loop.add_callback(worker.scheduler.terminate)
    time.sleep(1)


def test_a_lost_scheduler_gives_one_line():
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster,
        pytest.raises(RbmfeatError, match="lost the Dask scheduler .* resumes"),
        dask_cluster(cluster.scheduler_address),
    ):
        run_jobs([stop_the_scheduler], -1, "Jobs", verbose=False)


def grow():
    """After this job, joblib takes any use of memory in this worker for a leak."""
    process_executor._MAX_MEMORY_LEAK_SIZE, process_executor._MEMORY_LEAK_CHECK_DELAY = -(2**60), 0
    time.sleep(0.05)
    return os.getpid()


def test_a_worker_that_has_grown_is_replaced_without_a_word(recwarn):
    workers = run_jobs([grow] * 6, 2, "Jobs", verbose=False)
    assert len(set(workers)) > 2
    assert not recwarn.list


SLOW_FEEDER = """
import os, threading, time
from joblib.externals.loky.backend.queues import Queue
from joblib.externals.loky.backend import resource_tracker
from rbmfeat import RbmfeatError
from rbmfeat.core import workers

feed, unregister = Queue._feed, resource_tracker.unregister
stopped, freeing = threading.Event(), threading.Event()

def feed_and_keep_the_semaphores(*arguments):
    feed(*arguments)
    stopped.wait()

def unregister_slowly(*arguments):
    if threading.current_thread().name == "QueueFeederThread" and not freeing.is_set():
        freeing.set()
        time.sleep(0.1)
    unregister(*arguments)

Queue._feed, resource_tracker.unregister = staticmethod(feed_and_keep_the_semaphores), unregister_slowly
try:
    workers.run_jobs([lambda: os._exit(1)] * 2, 2, "Jobs", verbose=False)
except RbmfeatError:
    stopped.set()
assert freeing.wait(20)
"""


def test_python_does_not_end_while_joblib_frees_a_semaphore():
    """If it did, joblib would warn of a leak. That happens by chance, so its thread is held at that point."""
    ended = subprocess.run([sys.executable, "-c", SLOW_FEEDER], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
