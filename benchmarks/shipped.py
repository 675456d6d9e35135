"""The shipped English model: its accuracy, its costs, its vectors, and its speed beside spaCy's small model.

The peer needs `python -m spacy download en_core_web_sm`.

These trials set the model's recipe. Each is one run of three epochs, on the treebank and 0.8 million
model-labelled words unless it says otherwise. The figure is the change in EWT dev LAS, from bare words.

    +0.6   half of the text chosen for its likeness to EWT, by the frequencies of its words
    +0.7   the layer's rate 0.002, not 0.005, and half the rate for the weights that read it
     0.0   192 units, not 128, at the higher rate (an undistilled pipeline, with a dropout of 0.27, gained
           0.3 from gold words, for 14 CPU minutes and 34 MB)
     0.0   a parser with twice the hidden units and two more `context` templates
    +0.4   a tagger of 128 hidden units, not 64, which also gains 0.1 UPOS
    -0.45  at worst, for 12 to 20% of the labelled sentences in lower case, which gains 0.15 UPOS and 0.1
           Lemmas; hence 6%
    -0.3   soft targets, as three samples of the teacher's choices for each of 0.2 million words
    +0.1   a last epoch of the full student on the treebank alone, which lost 0.1 of agreement with the
           teacher and is not used

Going on from the shipped model with 3 million labelled words gained nothing in LAS from raw text, whether the
treebank weighed 4 or 8, or the rates were halved. It gained 0.9 to 1.9 F1 on WikiGold, and passed 22 MB.
"""

import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pipelines
from new_text import new_text
from running import ENGLISH, Bench, isolated, timed

from rbmfeat.core.tables import Cell, Formatted, Table
from rbmfeat.shipped import of_language

MODEL = of_language("en")

_WORDS = 1_000_000
_PEER_WORDS = 50_000  # the first of those, as the peer is slow
_BATCH_SIZES = (8, 32, 128, 512)  # in paragraphs of five sentences
_LOOP_LIMITS = ("plain", "avx2", "avx-vnni", "")  # values of RBMFEAT_LOOPS
_ROUNDS, _STARTS = 5, 9


def accuracy(bench: Bench) -> Table:
    scores = pipelines.official_scores(bench, MODEL, ENGLISH)
    return Table(["EWT test, from raw text", *pipelines.MEASURES], [["en", *scores]])


def _spacy_seconds(source: Path, batch_size: int) -> float:
    """CPU seconds on one thread once loaded. Unlike ours, they include no reading and no writing."""
    import spacy
    from threadpoolctl import threadpool_limits

    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    paragraphs = source.read_text("utf-8").split("\n\n")
    nlp("It has now been used once.")
    with threadpool_limits(1):
        start = time.process_time()
        for _ in nlp.pipe(paragraphs, batch_size=batch_size):
            pass
        return time.process_time() - start


def _copies(bench: Bench) -> dict[str, Bench]:
    """By the name of each copy of the 8-bit loops that this processor runs, a bench that uses it."""
    code = "from rbmfeat.ext.common import cpu; print(cpu.BYTE_LOOPS)"
    copies = {}
    for limit in _LOOP_LIMITS:
        python = ("env", f"RBMFEAT_LOOPS={limit}", *bench.python)
        name = subprocess.check_output([*python, "-c", code], text=True).strip()
        copies.setdefault(name, replace(bench, python=python))
    return copies


def speed(bench: Bench) -> Table:
    """Words a CPU second, on text that does not repeat. The peer has the best of several batch sizes."""
    (short, few), (long, many) = new_text(bench, _PEER_WORDS), new_text(bench, _WORDS)
    batch_size = min(_BATCH_SIZES, key=lambda size: isolated(_spacy_seconds, short, size))
    copies, peers = _copies(bench), []
    speeds: dict[tuple[str, int], list[float]] = {}
    for _ in range(_ROUNDS):
        peers.append(few / isolated(_spacy_seconds, short, batch_size))
        for name, copy in copies.items():
            for source, words in (short, few), (long, many):
                speeds.setdefault((name, words), []).append(words / copy.parsing_time(MODEL, source).cpu)
    peer = statistics.median(peers)
    rows: list[list[Cell]] = [["en_core_web_sm without ner", few, int(round(peer, -2)), None]]
    for (name, words), own in speeds.items():
        rate = statistics.median(own)
        rows.append([f"en, {name}", words, int(round(rate, -2)), Formatted(f"{rate / peer:.1f}")])
    return Table(["from raw text", "words", "words/s", "× spaCy's best"], rows)


def costs(bench: Bench) -> Table:
    first = bench.work / "first.txt"
    first.write_text("We don't need a new boat.\n", "utf-8")
    parse, text = (*bench.rbmfeat, "parse", "en", "--text"), new_text(bench, _WORDS)[0]
    commands = (sys.executable, "-c", "import numpy"), (*parse, first)
    rounds = [[1000 * timed(*command).cpu_seconds for command in commands] for _ in range(_STARTS)]
    numpy, start = map(statistics.median, zip(*rounds, strict=True))
    rows: list[list[Cell]] = [
        ["its file, MB", MODEL.stat().st_size / 1e6],
        ["Python starts and imports NumPy, CPU ms", round(numpy)],
        ["the command starts, parses a sentence and ends, CPU ms", round(start)],
        ["the same, × NumPy", start / numpy],
        ["peak memory for a million words, MB", round(timed(*parse, text, "--threads", 1).megabytes)],
    ]
    return Table(["en", "cost"], rows)


def vectors(bench: Bench) -> Table:
    """What `--vectors en` adds to the papers' baseline."""
    rows: list[list[Cell]] = []
    for features in "bl", "bl+fw2", "bl+fh1":
        flags = [] if features == "bl" else ["--vectors", "en"]
        model, _ = bench.trained(f"shipped-{features}", "-F", features, *flags)
        rows.append([features, bench.las(model, "dev")])
    return Table(["from gold words and tags", "EWT dev LAS"], rows)
