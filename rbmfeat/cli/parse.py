"""rbmfeat parse"""

import gc
import os
from typing import Any

import click

from rbmfeat.cli import _options, _parsing
from rbmfeat.core.files import extension
from rbmfeat.core.workers import thread_count
from rbmfeat.parser.model import load
from rbmfeat.parser.model.language import language_to_read
from rbmfeat.parser.model.spreading import ModelProcesses
from rbmfeat.parser.sources import CodeFile, Functions
from rbmfeat.parser.treebank.corpus import MetadataLike

_TEXT_FOR_A_WORKER = 2_000_000  # bytes, on which any model spends more than a second


@click.command()
@_parsing.options("The treebank to write.", several=True)
@click.option("--threads", type=int, help="Cores to use; -1 is all.  [default: all, or 1 with --code]")
@click.option("--partial", is_flag=True, help="Keep the input's arcs and parse the rest.")
@click.option("--confidence", is_flag=True, help="Write each arc's confidence in MISC.")
@_parsing.documents
@_parsing.lexicon
@_parsing.hurry
@_parsing.until
@_options.keep_deps
def parse(
    functions: Functions,
    model: str,
    given: _parsing.Input,
    output: str,
    threads: int | None,
    metadata: MetadataLike,
    pattern: str | None,
    **flags: Any,
) -> None:
    """Parse IN (standard input by default) with MODEL: a file, or a ready model such as `en`.

    A name that ends in .txt, .html, .md, .docx or .pdf is read as such. In a treebank, only arcs and empty
    columns change. Of several files and folders, each file is a document.
    """
    given.format.check()
    if threads is None:
        has_code = isinstance(functions, CodeFile)  # which may count on seeing every sentence, in order
        threads = 1 if has_code else -1
    is_parallel = thread_count(threads) > 1
    with ModelProcesses(threads, model, functions) as processes:
        if is_parallel and (count := _size_of_text(given.source) // _TEXT_FOR_A_WORKER):
            processes.start(count)  # so that all load the model at the same time
        loaded = load(model, functions).set_params(n_jobs=threads)
        gc.freeze()
        if loaded.encoder_:  # which frees the GIL, and is too large to load for each core
            processes.stop()
        elif is_parallel:
            flags["processes"] = processes
        language_to_read(given.format.reading.language, loaded.language_)  # refuses another, for any input
        corpus = given.format.corpus(given.source, metadata, pattern)
        given.format.parse(loaded, corpus, output, **_parsing.with_lexicon(flags, given.format.encoding))


def _size_of_text(source: str | tuple[str, ...]) -> int:
    """That of the files whose names say that they are plain text."""
    paths = [source] if isinstance(source, str) else source
    texts = [path for path in paths if extension(path) == "txt" and os.path.isfile(path)]
    return sum(map(os.path.getsize, texts))
