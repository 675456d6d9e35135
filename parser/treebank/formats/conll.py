"""CoNLL-U and every other format that a `DataFormat` describes: reading, converting and writing them."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rbmfeat.core.errors import RbmfeatError, quoted
from rbmfeat.core.files import (
    DOCUMENT_KINDS,
    TABLE_EXTENSIONS,
    PathLike,
    as_utf8,
    check_encoding,
    display_name,
    extension,
    read_bytes,
)
from rbmfeat.core.settings import expect
from rbmfeat.ext.text.conll import ScanError, Scanner, holds
from rbmfeat.parser.treebank.columns import cell
from rbmfeat.parser.treebank.formats import (
    CONLLU,
    DataFormat,
    FormatLike,
    data_format,
    is_tagged,
    plus,
)
from rbmfeat.parser.treebank.formats.writer import Writer
from rbmfeat.parser.treebank.rows import Rows
from rbmfeat.parser.treebank.tokens import ends_unspaced, followed_by
from rbmfeat.parser.treebank.treebank import Treebank, concatenate
from rbmfeat.parser.treebank.views import Sentence

if TYPE_CHECKING:
    from rbmfeat.parser.treebank.corpus import MetadataLike, Paths

MAX_SENTENCE_WORDS = 10_000
MAX_SENTENCE_BYTES = 1 << 23

_WORD_LINE = re.compile(r"(?m)^[\ufeff \t]*+[^#\n].*")
_HEAD = re.compile(r" *(\d+|_)? *")
_FIRST_WORDS = 20

# A word is its form, a (form, tag) pair, or a mapping from column names to values.
Word = str | Sequence[str] | Mapping[str, Any]
TreebankLike = Treebank | PathLike | Iterable[Sentence | Sequence[Word]]

# CoNLL-U and CoNLL-X have these in the same places, but mean different things by them.
_EXACT_NAMES = ("DEPS", "MISC", "PHEAD", "PDEPREL")


def stream_treebank(path: PathLike, format: FormatLike = None, encoding: str = "utf-8") -> Iterator[Treebank]:
    """A file of any size as a run of small treebanks; always at least one, which may be empty."""
    check_encoding(encoding)
    if is_tagged(path, format):
        from rbmfeat.parser.treebank.formats.tagged import read_tagged  # which builds on this module

        return iter([read_tagged(path, encoding)])
    given = data_format(format)
    if given.layout:  # that was another file's; one without a declaration of its own is plain CoNLL-U
        given = replace(CONLLU, real=given.real)
    name = display_name(path)
    if kind := DOCUMENT_KINDS.get(extension(path)):
        advice = "`rbmfeat parse` makes one of it, and `convert --to text` gives its text"
        raise RbmfeatError(f"holds {kind} text, not a treebank; {advice}", name)
    return _scan(as_utf8(read_bytes(path), name, encoding), given, name)


def read_treebank(
    path: "Paths", format: FormatLike = None, encoding: str = "utf-8", *, metadata: "MetadataLike" = None
) -> Treebank:
    """Reads a whole file, or several as one, in which each file is a document unless it has its own.

    Parameters
    ----------
    path : str or path, or a list of them
        A file, which may be compressed, or a folder of treebanks; "-" is standard input.
    format : str, path or DataFormat, optional
        conllu (the default), conllx, conll2009, malttab, iob, or a MaltParser data-format file.
        A `# global.columns` line at the top of the file overrides it.
    encoding : str
    metadata : path or Metadata, optional
        A table that gives the documents fields.

    Examples
    --------
    >>> from rbmfeat import sample
    >>> read_treebank(sample.path("dev.conllu"))[0][0].id
    1
    """
    from rbmfeat.parser.treebank.corpus import Corpus  # which reads by this module

    return concatenate(list(Corpus(path, metadata).treebanks(format, encoding)))


def treebank_from_string(text: str, format: FormatLike = None, name: str = "<string>") -> Treebank:
    expect("text", text, str)
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    if fault := re.search("[\0\ud800-\udfff]", lines):
        raise RbmfeatError(
            f"{fault[0]!r} is not a character of text", name, lines.count("\n", 0, fault.end()) + 1
        )
    return treebank_from_bytes(f"{lines}\n".encode(), data_format(format), name)


def treebank_from_bytes(data: bytes, format: DataFormat, name: str) -> Treebank:
    """From lines in UTF-8 that are known to be clean text."""
    return concatenate(list(_scan([data], format, name)))


def treebank_from_words(sentences: Iterable[Sequence[Word]], format: FormatLike = None) -> Treebank:
    """Sentences given as lists of words. The tag of a (form, tag) pair fills both tag columns."""
    expect("sentences", sentences, Iterable)
    format = data_format(format)
    lines = []
    for number, words in enumerate(sentences, 1):
        if isinstance(words, str) or not isinstance(words, Iterable) or not (words := list(words)):
            raise RbmfeatError(f"sentence {number} must be a list of one or more words")
        lines += [_row(format, position, word) for position, word in enumerate(words, 1)] + [""]
    return treebank_from_string("\n".join(lines), format, "<sentences>")


def as_treebank(given: TreebankLike, format: FormatLike = None) -> Treebank:
    """What the Python API accepts as sentences: a treebank, a path, `Sentence`s or lists of words."""
    if isinstance(given, Treebank):
        return given
    if isinstance(given, str | os.PathLike):
        return concatenate(list(stream_treebank(given, format)))  # a folder may hold training data too
    expect("the sentences", given, Treebank | PathLike | Iterable)
    sentences: list[Any] = [given] if isinstance(given, Sentence) else list(given)
    if not sentences or not all(isinstance(sentence, Sentence) for sentence in sentences):
        return treebank_from_words(sentences, format)
    runs = itertools.groupby(sentences, lambda sentence: sentence.treebank)
    return concatenate([treebank[[sentence.index for sentence in run]] for treebank, run in runs])


def _row(format: DataFormat, position: int, word: Word) -> str:
    if isinstance(word, str):
        values: Mapping[str, Any] = {"FORM": word}
    elif isinstance(word, Mapping):
        values = word
    elif isinstance(word, Sequence) and len(word) == 2:
        values = {"FORM": word[0]} | {
            tag: word[1] for tag in ("UPOS", "XPOS") if format.find(tag) is not None
        }
    else:
        raise RbmfeatError(
            f"a word is a string, a (form, tag) pair or a dictionary, not {quoted(repr(word))}"
        )
    row = [str(position) if column == "ID" else "_" for column in format.columns]
    for column, value in values.items():
        if column not in ("start_char", "end_char") or format.has(column):  # which `to_dicts` adds
            row[format.index(column)] = "_" if value is None else cell(str(value))
    return "\t".join(row)


def _opening(chunks: Iterator[bytes]) -> tuple[str, list[str], Iterable[bytes]]:
    """What comes before a file's first word, the lines of a few words from there, and all its chunks."""
    seen: list[bytes] = []
    before, size, words = "", 0, []
    for chunk in chunks:
        text = chunk.decode()
        words = list(itertools.islice(_WORD_LINE.finditer(text), _FIRST_WORDS))
        seen.append(chunk)
        before += text[: words[0].start()] if words else text
        size += len(chunk)
        if words or size > MAX_SENTENCE_BYTES:
            break
    return before, [word[0] for word in words], itertools.chain(seen, chunks)


def _short_widths(format: DataFormat, first_words: list[str]) -> tuple[int, int]:
    """Two numbers of columns at which all lines may stop.

    These are before the tree and after it, unless the first words agree on stopping after the tags or
    anywhere past the tree. Those must still have a head where one is due, or else a column is missing.
    """
    head = format.index("HEAD")
    before_tree, last = sorted([head, format.index("DEPREL")])
    rows = [line.split("\t") if "\t" in line else line.split() for line in first_words]
    width = len(rows[0]) if len({len(row) for row in rows}) == 1 else 0
    if width - 1 == format.find("XPOS") and width < before_tree:
        return width, width
    if last + 1 < width < len(format.columns) and all(_HEAD.fullmatch(row[head]) for row in rows):
        return width, last + 1
    return before_tree, last + 1


def _scan(chunks: Iterable[bytes], format: DataFormat, name: str) -> Iterator[Treebank]:
    comments, first_words, chunks = _opening(iter(chunks))
    format, chunks = plus.read_declared(comments, chunks, format, name)
    numbered = format.columns[0] == "ID"
    scanner = Scanner(
        len(format.columns),
        _short_widths(format, first_words),
        numbered,
        format.open_ended,
        MAX_SENTENCE_WORDS,
    )
    text = b""
    for chunk in itertools.chain(chunks, [b""]):
        if len(text) > MAX_SENTENCE_BYTES:
            cause = f"no sentence ends within the limit of {MAX_SENTENCE_BYTES >> 20} MB from here"
            raise RbmfeatError(cause, name, scanner.line)
        if holds(chunk, b"global.columns"):
            plus.check_declarations(chunk.decode(), format, name, scanner.line + text.count(b"\n"))
        text += chunk
        first_line = scanner.line
        try:
            consumed, data, fields, lines, starts, bounds = scanner.scan(text, final=not chunk)
        except ScanError as error:
            kind, line, found, expected = error.args
            content = text.split(b"\n")[line - first_line].decode()
            cause = _cause(kind, content, found, expected, format)
            if line == 1 and extension(name) in TABLE_EXTENSIONS:
                cause += "; for a table of texts, use parse --text-field NAME"
            raise RbmfeatError(cause, name, line) from None
        text = text[consumed:]
        treebank = Treebank(format, name, starts, lines, Rows(data, fields, bounds))
        if len(treebank) or not chunk:
            yield treebank


def _cause(kind: str, line: str, found: int, expected: int, format: DataFormat) -> str:
    is_prose = "\t" not in line and " " in line and not line[0].isdigit()
    hint = "; for raw text, use parse --text" if is_prose else ""
    if kind == "columns":
        if "\t" not in line and len(line.split()) == expected:
            return "spaces separate the columns here, but tabs do in the lines before"
        noun = "column" if found == 1 else "columns"
        count = f"{found} tab-separated {noun}" if "\t" in line else f"{found} {noun}"
        return f"{count} where {expected} are needed (format {format.name}): {quoted(line)}{hint}"
    if kind == "id":
        return f"the line starts with neither a word's number nor #: {quoted(line)}{hint}"
    if kind == "order":
        cause = f"word number {found} where {expected} is due"
        if found == 1:
            return f"{cause}; is the blank line before this sentence missing?"
        return f"{cause}; does a stray blank line cut the sentence?" if expected == 1 else cause
    if kind == "empty":
        return "the sentence has no words"
    return f"the sentence is longer than the limit of {MAX_SENTENCE_WORDS:,} words"


class ConllWriter(Writer):
    """Writes the format `target` or, if that is None, the treebanks' own in the first one's layout."""

    def __init__(self, target: DataFormat | None) -> None:
        self._target = target
        self._held: Treebank | None = None  # a text whose last token's spacing depends on what follows

    def header(self, first: Treebank) -> str:
        self._format = self._target or first.format
        return plus.declaration(self._format)

    def text(self, treebank: Treebank) -> bytes:
        earlier = b""
        if self._held and len(treebank):
            earlier, self._held = self._lines(followed_by(self._held, treebank)), None
        lines = self._lines(treebank)
        if treebank.spans is not None and ends_unspaced(treebank):
            self._held = treebank
            return earlier
        return earlier + lines

    def footer(self) -> Iterable[bytes]:
        return [self._lines(self._held)] if self._held else []

    def _lines(self, treebank: Treebank) -> bytes:
        if self._target:
            treebank = convert(treebank, self._target)
        if len(treebank) and treebank.format.columns != self._format.columns:
            raise RbmfeatError(
                "has other columns than the sentences before it; add --to conllu", treebank.name
            )
        if not self._format.layout:
            return treebank.data
        for name in plus.left_out(self._format):
            if not treebank.is_empty(name):
                cause = f"has {name} values, for which global.columns has no place; write it as conllu"
                raise RbmfeatError(cause, treebank.name)
        return plus.laid_out(treebank.data.decode(), self._format).encode()


def convert(treebank: Treebank, format: FormatLike) -> Treebank:
    """The same words in another format. Columns are matched by name, and are "_" where the source has none.

    Only CoNLL-U keeps comments, multiword tokens and empty nodes. A format with one tag column gets the
    fine tag, or the coarse one where that is missing.
    """
    source, target = treebank.format, data_format(format)
    if source == target:
        return replace(treebank, format=target)  # the layout may differ
    origins = [_origins(source, target, column) for column in target.columns]
    numbered, lines, position = source.columns[0] == "ID", [], 0
    for line in treebank.data.decode().split("\n"):
        cells = line.split("\t")
        is_word = bool(line) and (not numbered or cells[0].isdigit())
        if is_word:
            position += 1
        elif not line:
            position = 0
        if not line or (not is_word and target.is_conllu and line[0] == "#"):
            lines.append(line)
        elif is_word or target.is_conllu:
            row = [next((cells[i] for i in places if cells[i] != "_"), "_") for places in origins]
            if target.columns[0] == "ID" and is_word:
                row[0] = str(position)
            lines.append("\t".join(row))
    return replace(treebank_from_string("\n".join(lines), target, treebank.name), lines=treebank.lines)


def _origins(source: DataFormat, target: DataFormat, column: str) -> list[int]:
    """The source's columns that may fill one of the target's, the best first."""
    if column in _EXACT_NAMES:
        return [source.columns.index(column)] if column in source.columns else []
    names = [{target.head: "HEAD", target.label: "DEPREL"}.get(column, column)]
    if target.find(column) == target.find("XPOS") and target.find("UPOS") is None:
        names.append("UPOS")
    return [place for place in map(source.find, names) if place is not None]
