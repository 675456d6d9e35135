"""Raw text as CoNLL-U that gives the text back, whatever finds its tokens."""

import itertools
import os
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import PerThread
from rbmfeat.core.errors import RbmfeatError, warn
from rbmfeat.core.files import PathLike, display_name, read_characters
from rbmfeat.core.workers import poll
from rbmfeat.parser.treebank.reading import MAX_SENTENCE_WORDS
from rbmfeat.parser.treebank.spacing import token_treebank
from rbmfeat.parser.treebank.spacing import with_words as with_words
from rbmfeat.parser.treebank.table import Treebank, concatenate
from rbmfeat.text.atoms import LINE_END, PARAGRAPH_END, Tokens
from rbmfeat.text.passages import Passage, original_offsets, passages

MAX_SENTENCE_TOKENS = 1000
MAX_SENTENCE_CHARACTERS = 100_000
MAX_TOKEN_WORDS = MAX_SENTENCE_WORDS // MAX_SENTENCE_TOKENS
_LOOKAHEAD = 10  # tokens; a sentence's end nearer than this to the end of an open passage is not yet sure
_SURROGATE = re.compile("[\ud800-\udfff]")

# Makes one batch of sentences. Any thread may call it, once those before it have been started.
PendingBatch = Callable[[], Treebank]


class TextOptions(NamedTuple):
    language: str = "en"
    sentence_per_line: bool = False
    token_ranges: bool = False

    @property
    def last_gap(self) -> int:
        """The smallest gap that always ends a sentence."""
        return LINE_END if self.sentence_per_line else PARAGRAPH_END


class TokenFinder(ABC):
    """Cuts raw text into tokens and sentences. A model reads text by its first stage that is one."""

    @abstractmethod
    def token_finder(self, options: TextOptions) -> Callable[[str], Tokens]:
        """A function from text in NFC to its tokens. Each thread makes its own."""


class TokenSplitter(ABC):
    """Gives multiword tokens their words. A model uses its first stage that is one."""

    @abstractmethod
    def token_splitter(self) -> Callable[[Treebank], Treebank]:
        """A function from sentences of tokens to sentences of words. Each thread makes its own."""


class TextReader(TokenFinder, TokenSplitter):
    """Raw text into sentences of words.

    A blank line ends a paragraph, and a single line break is a space, unless `sentence_per_line`.
    With `token_ranges`, MISC holds each token's offsets in the text as it was given.
    """

    def from_string(
        self, text: str, language: str = "en", sentence_per_line: bool = False, token_ranges: bool = False
    ) -> Treebank:
        """The sentences of a string."""
        options = TextOptions(language, sentence_per_line, token_ranges)
        return concatenate([batch() for batch in self.string_batches(text, options)])

    def stream(
        self,
        path: PathLike,
        encoding: str = "utf-8",
        language: str = "en",
        sentence_per_line: bool = False,
        token_ranges: bool = False,
    ) -> Iterator[Treebank]:
        """The sentences of a file of any size, as a run of small treebanks."""
        options = TextOptions(language, sentence_per_line, token_ranges)
        return (batch() for batch in self.file_batches(path, encoding, options))

    def string_batches(self, text: str, options: TextOptions) -> Iterator[PendingBatch]:
        """`from_string`, as work that threads can share."""
        if not isinstance(text, str):
            advice = "join paragraphs by blank lines, or give lists of words to predict"
            raise RbmfeatError(f"raw text is one string, not a {type(text).__name__}; {advice}")
        if not text.isascii() and (fault := _SURROGATE.search(text)):
            line = text.count("\n", 0, fault.end()) + 1
            raise RbmfeatError(f"{fault[0]!r} is not a character of text", "<text>", line)
        return _Reading(self, "<text>", options).batches(passages([text], options.sentence_per_line))

    def file_batches(self, path: PathLike, encoding: str, options: TextOptions) -> Iterator[PendingBatch]:
        """`stream`, as work that threads can share."""
        is_pipe = path == "-" or not os.path.isfile(path)
        parts = passages(read_characters(path, encoding), options.sentence_per_line, promptly=is_pipe)
        return _Reading(self, display_name(path), options).batches(parts)


class _Handover(NamedTuple):
    """What a passage tells the next one."""

    unfinished: str = ""  # the text of a sentence that goes on
    sentences: int = 0  # so far
    gap: int = PARAGRAPH_END  # after the last of them


class _Reading:
    """One text on its way through a reader.

    Passages are tokenised side by side. Each then waits for the one before it, to number its sentences.
    Only within a paragraph longer than a passage must it wait before it starts.
    """

    def __init__(self, reader: TextReader, name: str, options: TextOptions) -> None:
        self.name, self.options = name, options
        self.finder = PerThread(partial(reader.token_finder, options))
        self.splitter = PerThread(reader.token_splitter)
        self.has_warned = False

    def batches(self, parts: Iterable[Passage]) -> Iterator[PendingBatch]:
        before, continues = Future[_Handover](), False
        before.set_result(_Handover())
        for passage in parts:
            after = Future[_Handover]()
            yield partial(self._read, passage, continues, before, after)
            before, continues = after, not passage.is_closed

    def _read(
        self, passage: Passage, continues: bool, before: Future[_Handover], after: Future[_Handover]
    ) -> Treebank:
        try:
            if continues:
                start = _awaited(before).unfinished
                offset, line = passage.offset - len(start), passage.line - start.count("\n")
                passage = Passage(start + passage.text, offset, line, passage.is_closed)
            tokens = self._tokens(passage, before, after)
        except BaseException as error:
            if not after.done():
                after.set_exception(error)
            raise
        return self.splitter.get()(tokens)

    def _tokens(self, passage: Passage, before: Future[_Handover], after: Future[_Handover]) -> Treebank:
        text = unicodedata.normalize("NFC", passage.text)
        tokens = self.finder.get()(text)
        sentences = self._finished_sentences(tokens, passage)
        count = sentences[-1]
        if count < len(tokens.starts):
            end = tokens.starts[count] if count else 0
        else:
            end = len(text) if count or passage.is_closed or len(text) > MAX_SENTENCE_CHARACTERS else 0
        unfinished = passage.text[original_offsets(passage.text, text, np.array([end]))[0] :]

        earlier = _awaited(before)
        gaps = np.append(np.uint8(earlier.gap), tokens.gaps[sentences[1:] - 1])
        if count and gaps[0] == LINE_END and "\n" in text[: tokens.starts[0]]:
            gaps[0] = PARAGRAPH_END  # the blank line came after its passage had gone
        after.set_result(_Handover(unfinished, earlier.sentences + len(sentences) - 1, int(gaps[-1])))

        spans = np.stack([tokens.starts[:count], tokens.ends[:count]])
        ranges = passage.offset + original_offsets(passage.text, text, spans)
        found = token_treebank(
            tokens.codes[:end], spans, sentences, gaps == PARAGRAPH_END, earlier.sentences + 1
        )
        if self.options.token_ranges:
            found = found.with_columns({"MISC.TokenRange": list(map("{}:{}".format, *ranges.tolist()))})
        return replace(found, name=self.name, lines=_lines(passage, tokens, spans[0]), spans=ranges.T)

    def _finished_sentences(self, tokens: Tokens, passage: Passage) -> NDArray[np.int64]:
        """The first token of each sentence that surely ends in this passage, and the end of the last."""
        count = len(tokens.starts)
        if self.options.sentence_per_line:
            ends = tokens.gaps >= LINE_END
        else:
            ends = tokens.ends_sentence | (tokens.gaps == PARAGRAPH_END)
        ends[-1:] = True
        starts = np.append(0, np.flatnonzero(ends) + 1)
        sure = count if passage.is_closed else max(count - _LOOKAHEAD, 0)
        cuts: list[int] = []
        if count > MAX_SENTENCE_TOKENS:
            for first, end in itertools.pairwise(starts.tolist()):
                cuts += range(first + MAX_SENTENCE_TOKENS, min(end, sure + 1), MAX_SENTENCE_TOKENS)
        finished = np.sort([*starts[starts <= sure], *cuts]) if cuts else starts[starts <= sure]
        if cuts:
            self._warn(passage, tokens, cuts[0], f"{MAX_SENTENCE_TOKENS:,} tokens")
        elif len(finished) == 1 and not passage.is_closed and len(passage.text) > MAX_SENTENCE_CHARACTERS:
            if count:
                self._warn(passage, tokens, count - 1, f"{MAX_SENTENCE_CHARACTERS:,} characters")
            return starts
        return finished

    def _warn(self, passage: Passage, tokens: Tokens, token: int, length: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            line = _lines(passage, tokens, tokens.starts)[token]
            warn(f"{self.name}, line {line}: no sentence ends within {length}, so it is cut there")


def _awaited(handover: Future[_Handover]) -> _Handover:
    while not handover.done():
        poll()
        wait([handover], timeout=0.1)
    return handover.result()


def _lines(passage: Passage, tokens: Tokens, places: NDArray[np.int64]) -> NDArray[np.int64]:
    return passage.line + np.flatnonzero(tokens.codes == ord("\n")).searchsorted(places)
