"""`parse` gives the same bytes and the same warnings, whichever process does the work."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rbmfeat import read_treebank, sample
from rbmfeat.core import processes
from rbmfeat.core.processes import Processes
from rbmfeat.parser.model import spreading
from rbmfeat.parser.treebank.tokens import raw_text
from rbmfeat.text import passages

MODEL = Path(__file__).parents[1] / "version_5" / "pipeline.model.xz"
DEV = read_treebank(sample.path("dev.conllu"))
TEXT = raw_text(DEV)
UNBROKEN = " ".join(TEXT.split()) + "\n" + "e\u0301h <b>oh</b> " * 600

CASES = {
    "paragraphs": ("in.txt", TEXT.replace(". ", ".\n\n"), ["--lexicon", "lexicon.tsv", "--confidence"]),
    "one paragraph": ("in.txt", UNBROKEN, ["--ignore", "</?b>", "--keep", r"old \w+", "--to", "csv"]),
    "records": (
        "in.csv",
        "text\n" + "The dog sleeps.\n,\nNo\n".replace(",", '""') * 90,
        ["--text-field", "text"],
    ),
    "one paragraph as a treebank": ("in.txt", UNBROKEN.replace(". ", "."), []),
    "treebank": ("in.conllu", str(DEV).replace("\tNOUN\t", "\tNAME\t"), []),
}


@pytest.fixture(autouse=True)
def small_batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(passages, "PASSAGE_SIZE", 2000)
    monkeypatch.setattr(processes, "PATIENCE", 0)
    Path("lexicon.tsv").write_text("form\tlemma\ndog\thound\n")


@pytest.mark.parametrize("name, content, flags", CASES.values(), ids=CASES)
def test_a_worker_gives_what_one_process_does(name, content, flags, run, monkeypatch):
    Path(name).write_text(content, "utf-8")
    expected, offer = run("parse", MODEL, name, *flags, "--threads", 1), Processes._offer
    monkeypatch.setattr(Processes, "_offer", lambda self, own: own is self._here or offer(self, own))
    monkeypatch.setattr(Processes, "_call_here", lambda *_: pytest.fail("the worker failed"))
    found = run("parse", MODEL, name, *flags, "--threads", 2)
    assert (found.stdout, found.stderr) == (expected.stdout, expected.stderr)
    assert "Warning" in found.stderr or "hound" in found.stdout


def test_all_cores_are_the_default_unless_there_is_code_of_the_users(run, monkeypatch):
    starts = set()
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(Processes, "start", lambda self, _: starts.add(self._n_jobs))
    Path("mine.py").write_text("")
    for flags in ["--code", "mine.py"], ["--threads", 1]:
        run("parse", MODEL, "--text", *flags, input=TEXT)
    assert not starts
    for flags in [], ["--code", "mine.py", "--threads", 3]:
        run("parse", MODEL, "--text", *flags, input=TEXT)
    assert starts == {-1, 3}


def test_the_command_starts_no_blas_threads(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = (
        "import threadpoolctl, rbmfeat.cli; rbmfeat.cli.main(['info'], standalone_mode=False);"
        "pools = threadpoolctl.ThreadpoolController().select(internal_api='openblas').info();"
        "print(max([1, *(pool['num_threads'] for pool in pools)]))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split()[-1] == "1"


def test_a_worker_refuses_a_model_that_was_replaced_after_the_start():
    stamp = spreading._stamp(shutil.copy(MODEL, "model.xz"))
    os.replace(shutil.copy(MODEL, "other.xz"), "model.xz")
    with pytest.raises(OSError, match="replaced"):
        spreading._copied_work("model.xz", stamp, {}, False, None)
