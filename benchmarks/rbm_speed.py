"""Speed of the word RBM beside gensim's skip-gram: python benchmarks/rbm_speed.py TEXT...

Each trainer runs in a process of its own, for one epoch over the same uncompressed slice of the text.
Its time runs from the file to vectors in memory, so it covers reading and building the vocabulary, but
not imports. Words are all the tokens of the slice, including the common ones that gensim skips at random.
"""

import importlib
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rbmfeat.files import PathLike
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


def train(trainer: str, path: Path, threads: int) -> tuple[float, float]:
    """Seconds taken, and this process's peak memory in MB."""
    library = importlib.import_module("gensim.models" if trainer == GENSIM else "rbmfeat.ext.rbm")
    start = time.perf_counter()
    if trainer == GENSIM:
        library.Word2Vec(
            corpus_file=os.fspath(path), sg=1, vector_size=50, window=5, epochs=1, workers=threads
        )
    else:
        WordRBM(epochs=1, n_jobs=threads).fit(path)
    seconds = time.perf_counter() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def measure(text_files: Sequence[PathLike], work_folder: PathLike) -> str:
    """A Markdown table of the RBM on one and two threads, and gensim on one."""
    path = Path(work_folder, "rbm-speed-slice.txt")
    tokens = write_slice(text_files, path)
    results = {}
    for trainer, threads in [(GENSIM, 1), (RBM, 1), (RBM, 2)]:
        # A fork server's children start small; a spawned one would inherit this process's peak memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
            results[trainer, threads] = process.submit(train, trainer, path, threads).result()
    path.unlink()
    rows = [
        f"| {trainer} | {threads} | {tokens / seconds:,.0f} | {results[GENSIM, 1][0] / seconds:.2f} "
        f"| {results[trainer, 1][0] / seconds:.2f} | {megabytes:.0f} |"
        for (trainer, threads), (seconds, megabytes) in results.items()
    ]
    header = f"| one epoch of {tokens:,} tokens | threads | words/s | × gensim | × one thread | peak MB |"
    return "\n".join([header, "|---|--:|--:|--:|--:|--:|", *rows])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(measure(sys.argv[1:], folder))
