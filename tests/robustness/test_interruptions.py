"""Ctrl-C, a kill, a full disk and a closed pipe leave older output whole, and no traceback."""

import contextlib
import os
import re
import shutil
import signal
import time

import psutil
import pytest

from rbmfeat import sample

TRAIN, DEV = sample.path("train.conllu"), sample.path("dev.conllu")

# Each would run for minutes. Its log says when the kernels are about to start.
LONG_JOBS = {
    "network": (
        ["train", TRAIN, "--learner", "network", "--hidden", 2048, "--epochs", 1000],
        "projectivised",
    ),
    "beam": (["train", TRAIN, "--beam", 64, "--epochs", 1000, "--threads", 2], "projectivised"),
    "liblinear": (["train", TRAIN, "--learner", "svm", "--set", "learner__tol=1e-300"], "projectivised"),
    "generative": (["train", TRAIN, "--model", "isbn", "--epochs", 1000], "Epoch"),
    "vectors": (["vectors", "train", sample.path("text.txt"), "--epochs", 1000, "--dim", 500], "Read"),
}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("arguments, started", LONG_JOBS.values(), ids=LONG_JOBS)
def test_ctrl_c_stops_training(arguments, started, spawn, tmp_path):
    (tmp_path / "out").write_text("older")
    process = spawn(*arguments, "-o", "out")
    assert any(started in line for line in process.stderr)
    time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130 and "Traceback" not in process.stderr.read()
    assert (tmp_path / "out").read_text() == "older" and not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize(
    "stop, threads", [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGTERM, 2), (signal.SIGKILL, 1)]
)
def test_a_stopped_parse_leaves_the_older_output(stop, threads, spawn, model, tmp_path):
    (tmp_path / "out").write_text("older")
    process = spawn("parse", model, "-o", "out", "--threads", threads)
    process.stdin.write(TRAIN.read_text() * 5)
    process.stdin.flush()
    wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".partial*")))
    process.send_signal(stop)
    assert process.wait(20) != 0 and "Traceback" not in process.stderr.read()
    assert (tmp_path / "out").read_text() == "older"
    assert stop != signal.SIGINT or not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize("command, output", [("parse", "out"), ("parse", "out.gz"), ("train", "out")])
def test_a_full_disk_leaves_the_older_output(command, output, spawn, model, tmp_path):
    (tmp_path / output).write_text("older")
    process = spawn(command, *[model] * (command == "parse"), TRAIN, "-o", output, FSIZE=1000)
    assert process.communicate()[1].endswith(f"Error: {output}: File too large\n") and process.returncode == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_closed_pipe_ends_quietly(threads, spawn, model, tmp_path):
    (tmp_path / "in").write_text(TRAIN.read_text() * 40)
    process = spawn("parse", model, "in", "--threads", threads)
    assert process.stdout.readline().startswith("#")
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (0, "")


def test_a_sentence_from_a_pipe_is_answered_at_once(spawn, model):
    process = spawn("parse", model)
    for form in ("Go", "Stop"):
        process.stdin.write(f"1\t{form}\t_\tVERB\tVB\t_\t_\t_\t_\t_\n\n")
        process.stdin.flush()
        assert (
            process.stdout.readline() + process.stdout.readline()
            == f"1\t{form}\t_\tVERB\tVB\t_\t0\troot\t_\t_\n\n"
        )


def workers_of(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "LokyProcess" in " ".join(child.cmdline())]


@pytest.mark.parametrize("ending", ["ctrl-c", "closed output", "bad input"])
def test_a_parse_with_a_worker_ends_cleanly_while_its_pipe_is_silent(ending, spawn, model):
    process = spawn("parse", model, "--threads", 2, "--beam", 64)
    sentence = "".join(f"{n}\tdogs\t_\tNOUN\tNNS\t_\t_\t_\t_\t_\n" for n in range(1, 300)) + "\n"

    def send(text):
        process.stdin.write(text)
        process.stdin.flush()

    while not (workers := workers_of(process)):
        send(sentence * 2)
        assert [process.stdout.readline() for _ in range(600)].count("\n") == 2  # at once
    if ending == "ctrl-c":
        for pid in process.pid, workers[0].pid:
            os.kill(pid, signal.SIGINT)
    elif ending == "closed output":
        process.stdout.close()
        send(sentence)
    else:
        send("1\tdogs" + "\t_" * 8 + "\n\n")
    status, message = {"ctrl-c": (130, "Interrupted.\n"), "closed output": (0, "")}.get(
        ending, (1, "Error: ")
    )
    errors = process.stderr.read()
    assert process.wait(20) == status and errors.startswith(message) and errors.count("\n") == bool(message)
    assert not workers[0].is_running()


def test_input_and_output_may_be_one_file(run, model, tmp_path):
    unparsed = re.sub(r"(?m)\t\d+\t[^\t]+(\t[^\t]+\t[^\t\n]+)$", r"\t_\t_\1", TRAIN.read_text())
    (path := tmp_path / "both").write_text(unparsed * 40)
    expected = run("parse", model, path).stdout
    run("parse", model, path, "-o", path, "--threads", 2)
    assert path.read_text() == expected
    path.write_text(expected + "a broken last line\n")
    run("parse", model, path, "-o", path, status=1)
    assert path.read_text() == expected + "a broken last line\n"


def test_a_model_does_not_replace_its_own_training_data(run, tmp_path):
    path = shutil.copy(DEV, tmp_path)
    assert "also an input" in run("train", path, "-o", path, status=1).stderr


@pytest.fixture
def endless_experiment(spawn, tmp_path):
    """Starts an experiment on two workers, and waits until it has handed them its runs."""
    (tmp_path / "spec.toml").write_text(
        f"seeds = [0, 1]\n[treebanks.sample]\ntrain = '{TRAIN}'\ntest = '{DEV}'\n"
        "[grid]\nfeatures = ['bl']\nlearner = 'network'\nhidden = 2048\nepochs = 1000\n"
    )
    process = spawn("experiment", "spec.toml", "-j", 2)
    assert process.stderr.readline().startswith("Runs: 2 to make")

    wait_until(lambda: len(workers_of(process)) == 2)
    return process, workers_of(process)


def test_ctrl_c_in_an_experiment_gives_one_line(endless_experiment):
    process, workers = endless_experiment
    for each in (*workers, process):  # a terminal signals them all
        each.send_signal(signal.SIGINT)
    assert (process.wait(30), process.stderr.read()) == (130, "Interrupted.\n")


def test_a_killed_worker_gives_one_line(endless_experiment):
    process, workers = endless_experiment
    workers[0].kill()
    (line,) = process.stderr.readlines()
    assert process.wait(30) == 1 and "a worker was killed" in line and "resumes" in line


def test_the_workers_of_a_killed_batch_end(spawn, model, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(100):
        (tmp_path / "in" / str(number)).write_text(TRAIN.read_text() * 5)
    process = spawn("batch", model, "in", "-o", "out", "--jobs", 2, "--beam", 16)
    wait_until(lambda: any((tmp_path / "out").glob("[0-9]*")))
    children = psutil.Process(process.pid).children()
    assert len(children) >= 2
    process.kill()
    try:
        process.communicate(timeout=20)  # which waits for all that hold its pipes
    finally:
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
