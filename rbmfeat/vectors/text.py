"""Training text as one tokenised sentence a line: from such lines, Gigaword's markup, or lists in memory."""

import html
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Any

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike, display_name, read_text
from rbmfeat.core.jobs import processes
from rbmfeat.text.rules import tokenise
from rbmfeat.vectors.normalise import without_spaces

Text = PathLike | Iterable[PathLike | Sequence[str]]

_BATCH = 500  # sentences or paragraphs
_GIGAWORD = re.compile(r"\s*<DOC\s+id\s*=", re.IGNORECASE)
_STORY = re.compile(r"""\btype\s*=\s*["']?story\b""", re.IGNORECASE)
_TAG = re.compile(r"<(/?(?:DOC|HEADLINE|DATELINE|TEXT|P))(\s[^<>]*)?>", re.IGNORECASE)
_TREEBANK_LINE = re.compile(r"^1\t(?:[^\t\n]+\t){5}(?:\d+|_)(?:\t[^\t\n]+){3}$", re.MULTILINE)


def read_sentences(text: Text, encoding: str, jobs: int) -> Iterator[str]:
    """Chunks of whole lines, with spaces between tokens."""
    items: Iterable[Any] = [text] if isinstance(text, str | os.PathLike) else text
    for are_paths, group in groupby(items, lambda item: isinstance(item, str | os.PathLike)):
        if are_paths:
            for path in group:
                yield from _file_sentences(path, encoding, jobs)
        else:
            yield from map(_joined, _batches(group))


def _batches(items: Iterator[Any]) -> Iterator[list[Any]]:
    while batch := list(islice(items, _BATCH)):
        yield batch


def _joined(sentences: Iterable[Sequence[str]]) -> str:
    try:
        return "".join(" ".join(map(without_spaces, sentence)) + "\n" for sentence in sentences)
    except TypeError:
        raise RbmfeatError("a sentence must be a list of strings") from None


def _file_sentences(path: PathLike, encoding: str, jobs: int) -> Iterator[str]:
    rest = read_text(path, encoding)
    first = next(filter(str.strip, rest), "")
    chunks = chain([first], rest)
    if _TREEBANK_LINE.search(first):
        cause = "is a treebank, where text is needed: one sentence a line, with spaces between tokens"
        raise RbmfeatError(cause, display_name(path))
    if _GIGAWORD.match(first):
        from joblib import delayed

        # NLTK is pure Python and slower than the RBM, so it gets processes.
        tasks = map(delayed(_tokenised), _batches(story_paragraphs(chunks)))
        while some := list(islice(tasks, 16 * jobs)):
            yield from processes(min(jobs, len(some)))(some)
    else:
        yield from chunks


def _tokenised(paragraphs: list[str]) -> str:
    return _joined(sentence for paragraph in paragraphs for sentence in tokenise(paragraph))


def story_paragraphs(chunks: Iterable[str]) -> Iterator[str]:
    """The paragraphs in the TEXT of Gigaword's documents of type "story"; any tag ends a paragraph."""
    in_story = in_text = False
    words: list[str] = []
    for chunk in chain(chunks, ["</DOC>"]):
        pieces = _TAG.split(chunk)
        for text, tag, attributes in zip(pieces[::3], [*pieces[1::3], ""], [*pieces[2::3], ""], strict=True):
            if in_story and in_text:
                words += text.split()
            if tag and words:
                yield html.unescape(" ".join(words))
                words = []
            if tag.upper() == "DOC":
                in_story = _STORY.search(attributes or "") is not None
            if tag.upper() not in ("", "P", "/P"):
                in_text = tag.upper() == "TEXT"
