"""Speed of the word RBM beside gensim's skip-gram.

Each trainer runs in a process of its own, for one epoch over the same uncompressed slice of the text.
Its time runs from the file to vectors in memory, so it covers reading and building the vocabulary, but
not imports. Words are all the tokens of the slice, including the common ones that gensim skips at random.
"""

import importlib
import os
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from running import Bench, isolated

from rbmfeat.core.files import PathLike
from rbmfeat.core.tables import Cell, Table
from rbmfeat.vectors import WordRBM
from rbmfeat.vectors.text import read_sentences

SLICE_TOKENS = 5_000_000
RBM, GENSIM = "word RBM", "gensim skip-gram"


def write_slice(text_files: Sequence[PathLike], path: Path) -> int:
    """Writes the start of the text in lower case, as gensim does not fold it, and counts its tokens."""
    tokens = 0
    with path.open("w", encoding="utf-8") as stream:
        for lines in read_sentences(text_files, "utf-8", 1):
            stream.write(lines.lower())
            tokens += len(lines.split())
            if tokens >= SLICE_TOKENS:
                break
    return tokens


def train(trainer: str, path: Path, threads: int) -> float:
    """The seconds that it takes."""
    library = importlib.import_module("gensim.models" if trainer == GENSIM else "rbmfeat.ext.rbm.contrastive")
    start = time.perf_counter()
    if trainer == GENSIM:
        library.Word2Vec(
            corpus_file=os.fspath(path), sg=1, vector_size=50, window=5, epochs=1, workers=threads
        )
    else:
        WordRBM(epochs=1, n_jobs=threads).fit(path)
    return time.perf_counter() - start


def measure(bench: Bench) -> Table:
    path = bench.work / "slice.txt"
    tokens = write_slice(bench.texts(), path)
    runs = [(GENSIM, 1), (RBM, 1), (RBM, 2)]
    rounds = [[isolated(train, trainer, path, threads) for trainer, threads in runs] for _ in range(3)]
    seconds = dict(zip(runs, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    rows: list[list[Cell]] = [
        [trainer, threads, int(round(tokens / own, -3)), seconds[GENSIM, 1] / own, seconds[trainer, 1] / own]
        for (trainer, threads), own in seconds.items()
    ]
    return Table([f"one epoch of {tokens:,} tokens", "threads", "words/s", "× gensim", "× one thread"], rows)
