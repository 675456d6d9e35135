"""What a search costs beyond reading its input, and how soon a hopeless request is refused."""

import contextlib
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from running import Bench, timed

from rbmfeat import RbmfeatError, read_treebank
from rbmfeat.core.tables import Cell, Table
from rbmfeat.parser.search import Search
from rbmfeat.parser.treebank import stream_treebank, treebank_writer

_ROUNDS = 5
_REQUESTS = (
    "pattern { V -[obj]-> O; V [lemma=make] }",
    "pattern { V -[nsubj]-> S; V << S }",
    "pattern { D [upos=DET]; N [upos=NOUN, Number=Plur]; D < N }",
    'pattern { V -> O; O [form=re".*ing"] }',
    "pattern { X -> Y; X.lemma = Y.lemma }",
    "pattern { X ->> Y }",
    "pattern { X []; Y [] }",
    'pattern { V -[obj]-> O; meta.document = re"reviews.*" }',
)
_HOPELESS = (
    "pattern { A []; B []; C []; D []; E []; F [] }",
    r'global { text = re"(.*)*(.*)*(.*)*\1\2[@~]{2}" }',
)


def corpus(bench: Bench, words: int) -> Path:
    """The English training trees again and again, each time in another order and with other nouns."""
    path = bench.work / f"search-{words}.conllu"
    if path.exists():
        return path
    treebank = read_treebank(bench.treebank("train"))
    is_noun = treebank.column("UPOS").flags(lambda tag: tag in ("NOUN", "PROPN"))
    columns = {name: treebank.column(name) for name in ("FORM", "LEMMA")}
    random = np.random.default_rng(0)
    with treebank_writer(path) as write:
        for copy, written in enumerate(range(0, words, treebank.n_words)):
            respelt = {name: c.replaced(is_noun, c.mapped(f"{copy}".__add__)) for name, c in columns.items()}
            shuffled = treebank.with_columns(respelt)[random.permutation(len(treebank))]
            write(next(shuffled.batches(words - written)))
    return path


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _read(path: Path) -> int:
    return sum(map(len, stream_treebank(path)))


def _count(request: str, path: Path) -> int:
    return Search(request).count(stream_treebank(path))


def _refused(request: str, path: Path) -> None:
    with contextlib.suppress(RbmfeatError):
        _count(request, path)
        raise AssertionError(f"{request} was not refused")


def speed(bench: Bench) -> Table:
    """Processor time, the best of a few rounds. A count includes its own reading, as a stream."""
    path = corpus(bench, 1_000_000)
    works = [partial(_read, path), partial(read_treebank, path)]
    works += [partial(_count, request, path) for request in _REQUESTS]
    rounds = [list(map(cpu_seconds, works)) for _ in range(_ROUNDS)]
    reading, whole, *counting = np.min(rounds, axis=0).tolist()
    rows: list[list[Cell]] = [
        ["reading as a stream", None, reading, 1.0],
        ["read_treebank", None, whole, whole / reading],
    ]
    for request, seconds in zip(_REQUESTS, counting, strict=True):
        rows.append([request, _count(request, path), seconds, seconds / reading])
    for request in _HOPELESS:
        rows.append([f"refusing {request}", None, cpu_seconds(partial(_refused, request, path)), None])
    return Table(["a million words", "matches", "CPU s", "times reading"], rows)


def memory(bench: Bench) -> Table:
    request = _REQUESTS[0]
    rows: list[list[Cell]] = []
    for flags in (["--count"], ["--by", "O.upos"], [], ["--to", "csv"]):
        paths = (corpus(bench, words) for words in (1_000_000, 10_000_000))
        small, large = (timed(*bench.rbmfeat, "search", request, path, *flags) for path in paths)
        peaks = round(small.megabytes), round(large.megabytes)
        rows.append([" ".join(flags) or "a concordance", *peaks, small.cpu_seconds, large.cpu_seconds])
    return Table([request, "MB, 1M words", "MB, 10M words", "CPU s, 1M", "CPU s, 10M"], rows)
