"""Raw text as CoNLL-U that gives the text back, whatever finds its tokens."""

import itertools
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import PerThread
from rbmfeat.core.errors import RbmfeatError, in_place_of, warn
from rbmfeat.core.files import PathLike, check_encoding, display_name
from rbmfeat.core.workers import awaited, run_in_order
from rbmfeat.parser.reading.documents import Naming
from rbmfeat.parser.reading.prose import running_text
from rbmfeat.parser.reading.spacing import token_forms, token_treebank, with_token_ranges, without_splitting
from rbmfeat.parser.treebank import MAX_SENTENCE_WORDS, Treebank, concatenate
from rbmfeat.parser.treebank.documents import Document
from rbmfeat.text import passages
from rbmfeat.text.atoms import LINE_END, PARAGRAPH_END, Tokens
from rbmfeat.text.characters import CHARACTERS
from rbmfeat.text.declared import WholeForms, given_tokens, with_declared
from rbmfeat.text.normalise import composed, original_offsets
from rbmfeat.text.passages import Passage
from rbmfeat.text.patterns import LONGEST_IGNORED, PatternsLike, check_kept_whole, compiled

MAX_SENTENCE_TOKENS = 1000
MAX_SENTENCE_CHARACTERS = 100_000
MAX_TOKEN_WORDS = MAX_SENTENCE_WORDS // MAX_SENTENCE_TOKENS
_LOOKAHEAD = 10  # tokens; a sentence's end nearer than this to the end of an open passage is not yet sure
LONGEST_KEPT = 2000  # characters; the same for texts with tokens to keep
_WIDEST_LINE = 1000  # characters
_ROUND = 4  # batches for each thread, between two turns of whoever takes the results
_NO_CODES = np.zeros(0, np.uint32)
_SURROGATE = re.compile("[\ud800-\udfff]")
# A tokeniser looks a little past the end of a paragraph. There it finds this symbol, and not the next text.
_SEPARATOR = "\n\n\ufffc\n\n"


class TextOptions(NamedTuple):
    """The keywords that say how to read raw text. `Model.parse_text` describes all but the last."""

    language: str | None = None
    sentence_per_line: bool = False
    token_ranges: bool = False
    keep: PatternsLike = None
    ignore: PatternsLike = None
    tokenised: bool = False
    force_text: bool = False
    whole: WholeForms | None = None  # a lexicon's forms, which are neither cut nor split

    @classmethod
    def split(cls, keywords: Mapping[str, Any]) -> tuple["TextOptions", dict[str, Any]]:
        """The options that are among some keywords, and the other keywords."""
        own = {name: value for name, value in keywords.items() if name in cls._fields[:-1]}
        return cls(**own), {name: value for name, value in keywords.items() if name not in own}

    @property
    def keywords(self) -> dict[str, Any]:
        """The options as `split` takes them."""
        return dict(zip(self._fields[:-1], self, strict=False))

    @property
    def implies_text(self) -> bool:
        """Whether an option is set that says that the input is raw text."""
        has_patterns = any(patterns not in (None, (), []) for patterns in (self.keep, self.ignore))
        return self.by_line or self.force_text or has_patterns

    @property
    def by_line(self) -> bool:
        """Whether each line is one sentence."""
        return bool(self.sentence_per_line or self.tokenised)

    @property
    def last_gap(self) -> int:
        """The smallest gap that always ends a sentence."""
        return LINE_END if self.by_line else PARAGRAPH_END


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


class Draft(NamedTuple):
    """Some texts, or a passage of one, whose tokens have been found and whose sentences have their names."""

    parts: Sequence[Passage]
    in_nfc: str  # what the parts show, with separators between them
    texts: NDArray[np.int64]  # each part's start and end in that,
    written_texts: NDArray[np.int64]  # and among the parts as they are written
    tokens: Tokens  # without their codes
    kept: NDArray[np.bool_]  # per token, whether it must not be split
    sentences: NDArray[np.int64]  # each one's first token, and the last one's end
    headings: list[str]
    naming: Naming  # of the first part


Tokenise = Callable[[str, NDArray[np.int64], int], tuple[Tokens, NDArray[np.bool_]]]  # as `TextReader.tokens`


@dataclass
class PendingBatch:
    """A call makes its sentences. Any thread may call it, once the batches before it have been started.

    That takes three steps: the reader's `tokens`, the `draft`, and the reader's `sentences`. Only the
    second, which is quick, depends on other batches. Another process may take the others.
    """

    reader: "TextReader"
    read: Callable[[Tokenise], tuple[Draft, list[int]]] | None  # None if there is no text at all
    goes_on: bool = False  # whether it is part of a text that the next batch continues
    counts: list[int] = field(default_factory=list)  # of each text's sentences, once it is read

    def __call__(self) -> Treebank:
        return self.reader.sentences(self.draft(self.reader.tokens))

    def draft(self, tokenise: Tokenise) -> Draft | None:
        if self.read is None:
            return None
        draft, self.counts = self.read(tokenise)
        return draft


class _Handover(NamedTuple):
    """What a passage tells the next one of its text."""

    unfinished: str = ""  # the text of a sentence that goes on
    sentences: int = 0  # so far
    gap: int = PARAGRAPH_END  # after the last of them
    shown: str = ""  # `unfinished`, with spaces for what is ignored
    column: int = 0  # at which it starts in its line


class _Link(NamedTuple):
    """Where a passage of a long text gets the handover from the one before, and leaves its own."""

    before: Future[_Handover]
    after: Future[_Handover]


class TextReader:
    """Makes texts into sentences of words, in batches that threads can share. It serves one run.

    Short texts are tokenised together, each as if it were alone. A long one is cut into passages, which are
    tokenised side by side. Each then waits for the one before it, to number its sentences. Only within a
    paragraph longer than a passage must it wait before it starts.

    Parameters
    ----------
    share : of the usual size of a batch; less for a model that needs much memory for each word.

    Attributes
    ----------
    n_empty : how many of the texts that have been read had no sentence.
    """

    def __init__(
        self, finder: TokenFinder, splitter: TokenSplitter | None, options: TextOptions, share: float = 1
    ) -> None:
        self.options, self._whole = options, options.whole
        self._keep, self._ignore = compiled("keep", options.keep), compiled("ignore", options.ignore)
        self._finder = PerThread(partial(finder.token_finder, options))
        self._splitter = PerThread(splitter.token_splitter) if splitter else None
        self._size = int(share * passages.PASSAGE_SIZE)
        self._warned: set[str] = set()  # the texts in which a sentence was cut
        self._empty: list[int] = []  # per batch, how many of its texts have no sentence

    @property
    def n_empty(self) -> int:
        return sum(self._empty)

    def read(self, text: str) -> Treebank:
        """The sentences of a string."""
        return concatenate([batch() for batch in self.text_batches(text)])

    def text_batches(self, text: str) -> Iterator[PendingBatch]:
        """The batches of a string."""
        if not isinstance(text, str):
            advice = "join paragraphs by blank lines, or give lists of words to predict"
            if isinstance(text, os.PathLike):
                advice = "parse_text_file reads a file"
            raise RbmfeatError(f"raw text is one string, not a {type(text).__name__}; {advice}")
        if not text.isascii() and (fault := _SURROGATE.search(text)):
            line = text.count("\n", 0, fault.end()) + 1
            raise RbmfeatError(f"{fault[0]!r} is not a character of text", "<text>", line)
        return self.batches([(Naming(), text)])

    def file_batches(
        self, path: PathLike, encoding: str, document: Document | None = None
    ) -> Iterator[PendingBatch]:
        """The batches of a file of any size, whose name chooses its reader. It may be a `document`."""
        if not isinstance(path, str | os.PathLike):
            raise in_place_of(TypeError(), f"a file of text is named by a path, not a {type(path).__name__}")
        check_encoding(encoding)
        chunks = running_text(path, encoding, self.options.force_text)
        is_pipe = path == "-" or not os.path.isfile(path)
        return self._passage_batches(Naming.of_file(display_name(path), document), chunks, is_pipe)

    def batches(self, texts: Iterable[tuple[Naming, str]]) -> Iterator[PendingBatch]:
        """The batches of any number of texts, which are taken as they are needed. There is at least one."""
        group: list[tuple[Naming, str]] = []
        naming, size = None, 0
        for naming, text in texts:
            if group and size + len(text) > self._size:
                yield PendingBatch(self, partial(self._read_short, group))
                group, size = [], 0
            if len(text) > self._size:
                yield from self._passage_batches(naming, [text])
            else:
                group.append((naming, text))
                size += len(text) + len(_SEPARATOR)
        if group:
            yield PendingBatch(self, partial(self._read_short, group))
        elif naming is None:
            yield PendingBatch(self, None)

    def _passage_batches(
        self, naming: Naming, chunks: Iterable[str], promptly: bool = False
    ) -> Iterator[PendingBatch]:
        before, continues = Future[_Handover](), False
        before.set_result(_Handover())
        for passage in passages.passages(chunks, self._size, self.options.by_line, promptly, self._ignore):
            link = _Link(before, Future())
            yield PendingBatch(
                self, partial(self._read_passage, naming, passage, continues, link), not passage.is_last
            )
            before, continues = link.after, not passage.is_closed

    def _read_short(self, group: Sequence[tuple[Naming, str]], tokenise: Tokenise) -> tuple[Draft, list[int]]:
        parts = [Passage.of(text, self._ignore) for _, text in group]
        return self._read([naming for naming, _ in group], parts, tokenise)

    def _read_passage(
        self, naming: Naming, passage: Passage, continues: bool, link: _Link, tokenise: Tokenise
    ) -> tuple[Draft, list[int]]:
        try:
            if not continues:
                return self._read([naming], [passage], tokenise, link)
            earlier = awaited(link.before)
            passage = passage.after(earlier.unfinished, earlier.shown)
            return self._read([naming], [passage], tokenise, link, earlier.column)
        except BaseException as error:
            if not link.after.done():
                link.after.set_exception(error)
            raise

    def _read(
        self,
        namings: Sequence[Naming],
        parts: Sequence[Passage],
        tokenise: Tokenise,
        link: _Link | None = None,
        column: int = 0,
    ) -> tuple[Draft, list[int]]:
        """The draft of some whole texts, or of one passage with its `link`; and how many sentences each has.

        `column` is where the passage starts in its line.
        """
        in_nfc = [composed(part.shown) for part in parts]
        text, texts = _SEPARATOR.join(in_nfc), _places(in_nfc)
        written_texts = _places([part.text for part in parts])
        tokens, kept = tokenise(text, texts, column)
        sentences, cuts = self._sentences(tokens, len(text), parts[-1].is_closed)
        count = sentences[-1]  # of the tokens in them
        owners = texts[1:, 0].searchsorted(tokens.starts[sentences[:-1]], "right")  # per sentence, its text
        counts = np.bincount(owners, minlength=len(parts)).tolist()
        gaps, earlier = [PARAGRAPH_END, *tokens.gaps[sentences[1:] - 1].tolist()], _Handover()
        if link:
            shown = parts[0].shown
            texts[0, 1] = end = self._end_of_sentences(text, tokens, count, parts[0].is_closed)
            written_texts[0, 1] = rest = int(original_offsets(shown, text, np.array([end]))[0])
            line_start = shown.rfind("\n", 0, rest) + 1
            column = min(rest - line_start if line_start else column + rest, _WIDEST_LINE)
            earlier = awaited(link.before)
            is_blank_line = count and earlier.gap == LINE_END and "\n" in text[: tokens.starts[0]]
            gaps[0] = PARAGRAPH_END if is_blank_line else earlier.gap  # which came after its passage had gone
            so_far = earlier.sentences + counts[0]
            link.after.set_result(_Handover(parts[0].text[rest:], so_far, gaps[-1], shown[rest:], column))
        for token, length in cuts:
            owner = texts[1:, 0].searchsorted(tokens.starts[token], "right")
            self._warn_of_cut(namings[owner], parts[owner], tokens.starts[token] - texts[owner, 0], length)
        if parts[-1].is_last and not earlier.sentences:
            self._empty.append(counts.count(0))

        opens_paragraph = iter([gap == PARAGRAPH_END for gap in gaps])
        headings = [
            naming.heading(earlier.sentences + number, next(opens_paragraph))
            for naming, n_sentences in zip(namings, counts, strict=True)
            for number in range(1, n_sentences + 1)
        ]
        return Draft(parts, text, texts, written_texts, tokens, kept, sentences, headings, namings[0]), counts

    def sentences(self, draft: Draft | None) -> Treebank:
        """A draft's sentences, with their words."""
        if draft is None:
            return concatenate([])
        parts, text, texts, written_texts, tokens, kept, sentences, headings, naming = draft
        count, codes = sentences[-1], CHARACTERS.read(text)
        spans = np.array([tokens.starts[:count], tokens.ends[:count]], np.int64)
        owners = texts[1:, 0].searchsorted(spans[0], "right")  # per token, its text
        places = original_offsets(_SEPARATOR.join([part.shown for part in parts]), text, spans)
        forms = token_forms(tokens._replace(codes=codes), count) if self._ignore or tokens.dropped else None
        if self._ignore:  # what is ignored goes into the spacing
            codes = CHARACTERS.read(_SEPARATOR.join([part.text for part in parts]))
            spans, texts = places, written_texts
        is_followed = naming.is_followed and parts[0].is_closed
        found = token_treebank(codes, spans, sentences, headings, forms, texts, is_followed)
        line_ends = (codes == ord("\n")).nonzero()[0]
        lines = parts[0].line + line_ends.searchsorted(spans[0]) - line_ends.searchsorted(texts[:, 0])[owners]
        ranges = parts[0].offset + places - written_texts[owners, 0]
        found.name, found.lines, found.spans = naming.source, lines, ranges.T
        return self._split(with_token_ranges(found) if self.options.token_ranges else found, kept[:count])

    def tokens(self, text: str, texts: NDArray[np.int64], column: int) -> tuple[Tokens, NDArray[np.bool_]]:
        """The tokens within the `texts`, each a start and an end, and which of them `keep` matches.

        They lack their codes, which are quicker to make again than to send to another process.
        """
        text = " " * column + text
        tokens = given_tokens(text) if self.options.tokenised else self._finder.get()(text)
        kept = np.zeros(len(tokens.starts), bool)
        if self._keep or self._whole:
            searched = [(0, len(text))] if column else texts.tolist()
            tokens, kept = with_declared(
                text, tokens, self._keep, self._whole, self.options.last_gap, searched
            )
        dropped = [(start - column, end - column) for start, end in tokens.dropped]
        starts, ends = (np.subtract(own, column, dtype=np.int32) for own in (tokens.starts, tokens.ends))
        tokens = Tokens(_NO_CODES, starts, ends, tokens.gaps, tokens.ends_sentence, dropped)
        if len(texts) == 1:
            return tokens, kept
        owners = texts[1:, 0].searchsorted(tokens.starts, "right")
        own = tokens.starts < texts[owners, 1]  # which the separators are not
        arrays = tokens.starts[own], tokens.ends[own], tokens.gaps[own], tokens.ends_sentence[own]
        return Tokens(tokens.codes, *arrays, tokens.dropped), kept[own]

    def _sentences(
        self, tokens: Tokens, size: int, is_closed: bool
    ) -> tuple[NDArray[np.int64], list[tuple[int, str]]]:
        """The first token of each sentence that surely ends in a text of this size, and the end of the last.

        Also returns the last token of each sentence that was cut for its length, with the limit as text.
        """
        if self.options.by_line:
            is_last = tokens.gaps >= LINE_END
        else:
            is_last = tokens.ends_sentence | (tokens.gaps == PARAGRAPH_END)
        is_last[-1:] = True
        starts, count = np.concatenate([[0], is_last.nonzero()[0] + 1]), len(is_last)
        sure = count if is_closed else max(count - _LOOKAHEAD, 0)
        if (self._keep or self._whole) and not is_closed:
            sure = min(sure, int(tokens.ends.searchsorted(size - LONGEST_KEPT)))
        finished, cuts = starts[starts <= sure], list[int]()
        if count > MAX_SENTENCE_TOKENS:
            for sentence in (np.diff(starts) > MAX_SENTENCE_TOKENS).nonzero()[0]:
                first, end = starts[sentence : sentence + 2]
                cuts += range(first + MAX_SENTENCE_TOKENS, min(end, sure + 1), MAX_SENTENCE_TOKENS)
        if cuts:
            return np.sort([*finished, *cuts]), [(cut - 1, f"{MAX_SENTENCE_TOKENS:,} tokens") for cut in cuts]
        if len(finished) == 1 and not is_closed and _is_too_long(tokens, size):
            return starts, [(count - 1, f"{MAX_SENTENCE_CHARACTERS:,} characters")] if count else []
        return finished, []

    def _end_of_sentences(self, text: str, tokens: Tokens, count: int, is_closed: bool) -> int:
        """Where a passage's first `count` tokens end with their spacing. The next passage gets the rest."""
        if count < len(tokens.starts):
            end = int(tokens.starts[count]) if count else 0
        else:
            end = len(text) if count or is_closed else 0
        if self._keep and not is_closed:
            check_kept_whole(self._keep, text, end, LONGEST_KEPT)
        return end

    def _warn_of_cut(self, naming: Naming, part: Passage, offset: int, length: str) -> None:
        """`offset` is that of a sentence's last token in what the part shows, in NFC."""
        name = f"{naming.source}, document {naming.id}" if naming.id else naming.source
        if name not in self._warned:
            self._warned.add(name)
            (place,) = original_offsets(part.shown, composed(part.shown), np.array([offset]))
            line = part.line + part.text.count("\n", 0, place)
            warn(f"{name}, line {line}: no sentence ends within {length}, so it is cut there")

    def _split(self, tokens: Treebank, kept: NDArray[np.bool_]) -> Treebank:
        """Sentences of tokens as sentences of words. Those that are `kept`, or whole forms, stay one."""
        if not self._splitter:
            return tokens
        if self._whole:
            kept |= tokens.column("FORM").flags(self._whole.__contains__)
        return without_splitting(tokens, self._splitter.get()(tokens), kept)


def by_text(
    batches: Iterator[PendingBatch], annotate: Callable[[PendingBatch], Treebank], threads: int
) -> Iterator[Treebank]:
    """A treebank for each text. Threads work a round at a time, so that none outlives a caller's loop."""
    unfinished: list[Treebank] = []
    while taken := list(itertools.islice(batches, 1 if threads == 1 else _ROUND * threads)):
        done: list[Treebank] = []
        run_in_order(annotate, taken, threads, done.append)
        for batch, treebank in zip(taken, done, strict=True):
            if batch.goes_on:
                unfinished.append(treebank)
            elif unfinished:
                yield concatenate([*unfinished, treebank])
                unfinished = []
            else:
                yield from treebank.divided(batch.counts)


def _is_too_long(tokens: Tokens, size: int) -> bool:
    """For one sentence. White space and what is ignored have a wider limit than the tokens."""
    in_tokens = int((tokens.ends - tokens.starts).sum())
    return in_tokens > MAX_SENTENCE_CHARACTERS or size > 2 * LONGEST_IGNORED


def _places(texts: Sequence[str]) -> NDArray[np.int64]:
    """The start and the end of each text, once they are joined."""
    lengths = np.fromiter(map(len, texts), np.int64)
    ends = np.add.accumulate(lengths + len(_SEPARATOR)) - len(_SEPARATOR)
    return np.array([ends - lengths, ends]).T
