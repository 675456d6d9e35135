"""A request run over a treebank, or over files of any size."""

import logging
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from rbmfeat.core.arguments import naming_mistakes
from rbmfeat.core.errors import RbmfeatError, in_place_of, quoted, warn
from rbmfeat.core.files import PathLike
from rbmfeat.parser.search.limits import Budget
from rbmfeat.parser.search.matches import Matches
from rbmfeat.parser.search.matching import Matcher
from rbmfeat.parser.search.request import LABEL_PARTS, Request
from rbmfeat.parser.search.syntax import parse_request
from rbmfeat.parser.search.values import Values, presence
from rbmfeat.parser.treebank import Treebank, TreebankLike, as_treebank, stream_treebank
from rbmfeat.parser.treebank.documents import Continuation

BATCH_WORDS = 50_000

Chunks = Iterable[Treebank] | Treebank | PathLike  # of one file

_UNPARSED = "no word has a head: parse the sentences before searching for edges"
_log = logging.getLogger(__name__)


@naming_mistakes
def search(treebank: TreebankLike, request: str | Request) -> Matches:
    """Finds every way in which a request matches a sentence.

    Parameters
    ----------
    treebank : Treebank, path or sentences
    request : str or Request
        In the language of Grew-match; see docs/search.md.

    Examples
    --------
    >>> from rbmfeat import sample
    >>> matches = search(sample.path("dev.conllu"), "pattern { V -[obj]-> O; V [lemma=sell] }")
    >>> len(matches), matches[0]["O"], matches.counts("O.lemma")
    (1, <Token 6 'horse'>, Counter({'horse': 1}))
    """
    running = Search(request)
    treebank = as_treebank(treebank)
    sentences, words = [], []
    for part in running.matches(treebank, documents=False):
        sentences.append(part.sentences + part.preceding)
        words.append(part.words + treebank.starts[part.preceding])
    running.warn_of_absent()
    return Matches(running.request, Values(treebank), np.concatenate(sentences), np.concatenate(words))


class Search:
    """One request, run over files a chunk at a time. One limit of work covers them all.

    Examples
    --------
    >>> from rbmfeat import sample
    >>> from rbmfeat.parser.treebank import stream_treebank
    >>> Search("pattern { V [lemma=sell] }").count(stream_treebank(sample.path("dev.conllu")))
    1
    """

    def __init__(self, request: str | Request) -> None:
        self.request = request if isinstance(request, Request) else parse_request(request)
        self._budget = Budget()
        self._was_found: dict[str, bool] = {}  # by the warning to give if it never is

    def count(self, chunks: Chunks) -> int:
        """The number of matches in the chunks of one file."""
        batches = self._batches(chunks, documents=False)
        return sum(Matcher(self.request, values, self._budget).count() for values in batches)

    def matches(self, chunks: Chunks, documents: bool = True) -> Iterator[Matches]:
        """The matches in each chunk of one file.

        Without `documents`, which saves time, they do not know of a document that began in an earlier chunk.
        """
        preceding = 0
        for values in self._batches(chunks, documents):
            pieces = [np.zeros((0, 1 + len(self.request.nodes)), np.int64)]
            for rows in Matcher(self.request, values, self._budget).matches():
                self._budget.matches.spend(rows.size)
                pieces.append(np.column_stack([rows.sentences, *map(rows.places, self.request.nodes)]))
            table = np.concatenate(pieces)
            table = table[np.lexsort(table.T[::-1])]
            yield Matches(self.request, values, table[:, 0], table[:, 1:], preceding)
            preceding += len(values.treebank)

    def warn_of_absent(self) -> None:
        """Warns of what was asked for and stood nowhere in all that was searched, as a misspelt name does."""
        for warning, was_found in self._was_found.items():
            if not was_found:
                warn(warning)

    def _batches(self, chunks: Chunks, documents: bool) -> Iterator[Values]:
        file = Continuation()
        for chunk in _as_chunks(chunks):
            self._budget.refill(chunk.n_words)
            if documents or self.request.reads_metadata:
                chunk, _ = file.follow(chunk)
            values = Values(chunk)
            yield values
            if len(chunk):
                self._note_found(values)

    def _note_found(self, values: Values) -> None:
        kinds = ("word has the feature", values.features), ("sentence has the metadata", values.metadata)
        for kind, columns in kinds:
            for name, column in columns.items():
                warning = f"no {kind} {quoted(name)}"
                if name not in LABEL_PARTS.values() and not self._was_found.get(warning):
                    self._was_found[warning] = bool(presence(name, column).any())
        if self.request.reads_trees and not self._was_found.get(_UNPARSED):
            self._was_found[_UNPARSED] = not values.treebank.is_empty("HEAD")


def _as_chunks(given: Chunks) -> Iterator[Treebank]:
    if isinstance(given, str | os.PathLike):
        given = stream_treebank(given)
    elif isinstance(given, Treebank):
        given = given.batches(BATCH_WORDS)
    for chunk in given if isinstance(given, Iterable) else [given]:
        if not isinstance(chunk, Treebank):
            cause = f"chunks must be a path or treebanks, not a {type(chunk).__name__}"
            raise in_place_of(TypeError(), cause)
        yield chunk


def treebank_files(paths: Iterable[PathLike], pattern: str | None = None) -> Iterator[PathLike]:
    """The paths, with each folder replaced by the files anywhere under it that match `pattern`, sorted.

    Without a pattern these are the files with ".conll" in their names or, if none has, all. None is hidden.
    """
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        files = sorted(file for file in Path(path).rglob("*") if _is_visible_file(file, path))
        if pattern is None:
            chosen = [file for file in files if ".conll" in file.name.lower()] or files
        else:
            chosen = [file for file in files if fnmatch(file.name, pattern)]
        if not chosen:
            raise RbmfeatError(
                "holds no file" + (f" that matches {quoted(pattern)}" if pattern else ""), path
            )
        if pattern is None and len(chosen) < len(files):
            _log.info(f"{path}: searching the {len(chosen):,} of {len(files):,} files named *.conll*")
        yield from chosen


def _is_visible_file(file: Path, folder: PathLike) -> bool:
    return file.is_file() and not any(part.startswith(".") for part in file.relative_to(folder).parts)
