"""The checkout's speed and accuracy beside the last release's, which is built from git.

Each trains its own vectors and models, with the same flags, and parses the same text, which does not repeat.
"""

import json
import statistics
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import latency
import parsers
import pipelines
import timing
from builds import CHECKOUT, built
from new_text import new_text, tagged_text
from running import ENGLISH, Bench, timed
from timing import Seconds

from rbmfeat import evaluate, read_treebank
from rbmfeat.core.tables import Cell, Table

RELEASE = "cb30fe8"
# By their names on the command line. The pipelines get raw text, and the others words with their tags.
ROWS = {
    "en": "en",
    "pipeline": "--pipeline, vectors",
    "no-layer": "--pipeline, vectors, context=false",
    "fast-pipeline": "--pipeline --fast",
    "bl": "-F bl",
    "default": "no flags",
    "fast": "--fast",
    "network": "network, vectors",
}

_PIPELINES = ("en", "pipeline", "no-layer", "fast-pipeline")
_ROUNDS, _SHORT_ROUNDS = 5, 11
_WORDS = 1_000_000


def _released(bench: Bench) -> Bench:
    """The same bench, run by the release."""
    source = bench.work / RELEASE
    if not (source / "setup.py").exists():
        source.mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "x"], input=archive, cwd=source, check=True)
    return replace(bench, python=built(source, source / "build"), prefix=f"{RELEASE}-")


def _model(bench: Bench, row: str) -> Path:
    if row not in _PIPELINES:
        return parsers.model_of(bench, ROWS[row])
    if row == "fast-pipeline":
        return pipelines.fast(bench)
    if row == "en":
        return Path("en")  # which a command line makes the name of each one's own
    flags = "--pipeline", "--vectors", bench.vectors()[0], "--set", f"context={row == 'pipeline'}"
    return bench.trained(f"{ENGLISH}-rbm-{row}", *flags)[0]


def _test_scores(bench: Bench, row: str) -> dict[str, float]:
    model, gold, parsed = _model(bench, row), bench.treebank("test"), bench.work / "parsed.conllu"
    if row in _PIPELINES:
        return dict(zip(pipelines.MEASURES, pipelines.official_scores(bench, model, ENGLISH), strict=True))
    timed(*bench.rbmfeat, "parse", model, gold, "--clear-deps", "-o", parsed)
    return {"LAS": evaluate(read_treebank(gold), read_treebank(parsed)).las}


def _rounds(release: Bench, checkout: Bench, row: str, source: Path) -> list[tuple[Seconds, Seconds]]:
    """Per round, the release's time and the checkout's. They take turns to go first."""
    models = {bench: _model(bench, row) for bench in (release, checkout)}
    rounds = []
    for number in range(_ROUNDS):
        order = (checkout, release) if number % 2 else (release, checkout)
        times = {bench: bench.parsing_time(models[bench], source) for bench in order}
        rounds.append((times[release], times[checkout]))
    return rounds


def measure(bench: Bench, chosen: Iterable[str] = tuple(ROWS)) -> Table:
    """A speed ratio is the median of the rounds' own ratios."""
    release = _released(bench)
    text, words = new_text(bench, _WORDS)
    rows: list[list[Cell]] = []
    for row in chosen:
        rounds = _rounds(release, bench, row, text if row in _PIPELINES else tagged_text(bench, _WORDS))
        speeds: list[Cell] = [
            ROWS[row],
            int(round(words / statistics.median(new.wall for _, new in rounds), -3)),
            statistics.median(old.cpu / new.cpu for old, new in rounds),
            statistics.median(old.wall / new.wall for old, new in rounds),
        ]
        old_scores, new_scores = _test_scores(release, row), _test_scores(bench, row)
        for name in old_scores:
            rows.append([*speeds, name, old_scores[name], new_scores[name]])
            speeds = ["", None, None, None]
    ratios = [f"× {RELEASE}, CPU", f"× {RELEASE}, wall"]
    return Table(["model", "words/s", *ratios, "test score", RELEASE, "checkout"], rows)


def waiting(bench: Bench) -> Table:
    """How long a user of `en` waits for one sentence: with the command, and with a model that is loaded."""
    benches, first = [_released(bench), bench], bench.work / "first.txt"
    first.write_text("We don't need a new boat.\n", "utf-8")
    sentences = bench.work / "sentences.txt"
    sentences.write_text("".join(f"{own[0].text}\n" for own in latency.sentences(bench)), "utf-8")
    measures: dict[str, Callable[[Bench], float]] = {
        "from the command's start": lambda own: timed(*own.rbmfeat, "parse", "en", first, "--text").seconds,
        "each new one of 20 words": lambda own: json.loads(
            subprocess.check_output([*own.python, timing.__file__, "en", sentences])
        ),
    }
    rows: list[list[Cell]] = []
    for name, seconds in measures.items():
        rounds = [[seconds(own) for own in benches] for _ in range(_SHORT_ROUNDS)]
        own_time = statistics.median(new for _, new in rounds)
        rows.append([name, 1000 * own_time, statistics.median(old / new for old, new in rounds)])
    return Table(["one sentence", "ms", f"{RELEASE}'s ÷ that"], rows)
