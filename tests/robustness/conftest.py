import os
import resource
import signal
import subprocess
import sys
import threading

import pytest

from rbmfeat import Parser, sample


@pytest.fixture(scope="package")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    Parser().fit(sample.path("train.conllu")).save(path)
    return path


@pytest.fixture
def spawn(tmp_path):
    """Starts rbmfeat as a process in `tmp_path`, with pipes for its streams and these resource limits."""
    started = []

    def start(*arguments, **limits):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
            for name, limit in limits.items():
                resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))

        process = subprocess.Popen(
            [sys.executable, "-m", "rbmfeat", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves address space
            preexec_fn=prepare,
            text=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        watchdog = threading.Timer(60, process.kill)  # a hang fails the test
        watchdog.start()
        started.append((process, watchdog))
        return process

    yield start
    for process, watchdog in started:
        watchdog.cancel()
        process.kill()
        process.wait()
