"""Training text as one tokenised sentence a line: from such lines, running text, Gigaword, or lists."""

import html
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from typing import Any, Protocol

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.files import PathLike, display_name, read_text
from rbmfeat.core.settings import expect
from rbmfeat.core.workers import in_processes
from rbmfeat.text.rules import ELISION, tokenise
from rbmfeat.vectors.normalise import without_spaces

_STOPS = ".!?…؟।॥։።۔"
_COMMAS = ",;،؛፣"
_WIDE_MARKS = "，。、！？；"  # after which there is no space
_LETTER = r"[^\s\d!-@\[-`{-~]"  # or one of the marks that many scripts write vowels with
_SMALL = r"[^\s\d!-`{-~]"
_MARK_ALONE = re.compile(r"[.,،፣，。、।։።۔](?<!\S.)(?!\S)")
# A full stop counts at a line's end, or after more small letters than most abbreviations have.
_MARK_ON_WORD = re.compile(
    rf"[{_STOPS}{_COMMAS}{_WIDE_MARKS}](?<={_LETTER}.)"
    rf"(?:(?<=[{_WIDE_MARKS}])|(?<!\.)(?!\S)|(?<={_LETTER}{{2}}.)$|(?<={_SMALL}{{4}}.)(?!\S))",
    re.MULTILINE,
)
# More of Chinese or Japanese, or of Thai, Lao, Burmese or Khmer, than a word has.
_CLAUSE = re.compile("[\u3041-\u3096\u3400-\u9fff]{8,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20,}")
_PARAGRAPH_END = re.compile(rf"\n\s*\n|(?<=[{_STOPS}])[ \t]*\n")

_CHARACTERS_A_MARK = 1000  # running text has a mark on a word at least so often
_CHARACTERS_AN_ELISION = 1000  # and so has French, Italian or Catalan an elision, such as `l'eau`
_MOST_IN_CLAUSES = 0.2  # of the characters of tokenised text

Text = PathLike | Iterable[PathLike | Sequence[str]]

_BATCH = 500  # sentences
_PASSAGE = 200_000  # characters that are judged together, and tokenised together
_GIGAWORD = re.compile(r"\s*<DOC\s+id\s*=", re.IGNORECASE)
_STORY = re.compile(r"""\btype\s*=\s*["']?story\b""", re.IGNORECASE)
_TAG = re.compile(r"<(/?(?:DOC|HEADLINE|DATELINE|TEXT|P))(\s[^<>]*)?>", re.IGNORECASE)
_TREEBANK_LINE = re.compile(r"^1\t(?:[^\t\n]+\t){5}(?:\d+|_)(?:\t[^\t\n]+){3}$", re.MULTILINE)


class TextModel(Protocol):
    """A trained model, whose class this package may not import."""

    def text_reader(self) -> Any: ...


def is_running(text: str) -> bool:
    """Whether more of its commas and stops cling to words than stand alone, or its words lack spaces.

    Examples
    --------
    >>> is_running("In the end, we left."), is_running("Mr. Li did n't pay 3,000 in the U.S. , we hear .")
    (True, False)
    """
    on_words, alone = len(_MARK_ON_WORD.findall(text)), len(_MARK_ALONE.findall(text))
    return on_words > max(alone, len(text) / _CHARACTERS_A_MARK) or lacks_spaces(text)


def lacks_spaces(text: str) -> bool:
    """Whether much of it is whole clauses of a script that has no spaces between its words."""
    return not text.isascii() and sum(map(len, _CLAUSE.findall(text))) > _MOST_IN_CLAUSES * len(text)


def read_sentences(text: Text, encoding: str, jobs: int, tokeniser: TextModel | None = None) -> Iterator[str]:
    """Chunks of whole lines, with spaces between tokens. `tokeniser`, or else rules, cut running text."""
    expect("text", text, PathLike | Iterable)
    if tokeniser is not None and not hasattr(tokeniser, "text_reader"):
        raise RbmfeatError(f"tokeniser must be a trained model, such as load('en') gives, not {tokeniser!r}")
    items: Iterable[Any] = [text] if isinstance(text, str | os.PathLike) else text
    for are_paths, group in groupby(items, lambda item: isinstance(item, str | os.PathLike)):
        if are_paths:
            for path in group:
                yield from _file_sentences(path, encoding, jobs, tokeniser)
        else:
            while batch := list(islice(group, _BATCH)):
                yield _joined(batch)


def _joined(sentences: Iterable[Sequence[str]]) -> str:
    try:
        return "".join(" ".join(map(without_spaces, sentence)) + "\n" for sentence in sentences)
    except TypeError:
        raise RbmfeatError("a sentence must be a list of strings") from None


def _file_sentences(path: PathLike, encoding: str, jobs: int, tokeniser: TextModel | None) -> Iterator[str]:
    rest = read_text(path, encoding)
    first = next(filter(str.strip, rest), "")
    chunks = chain([first], rest)
    if _TREEBANK_LINE.search(first):
        raise RbmfeatError("is a treebank, where text is needed", display_name(path))
    is_gigaword = bool(_GIGAWORD.match(first))
    if is_gigaword:
        chunks = chain(f"{paragraph}\n\n" for paragraph in story_paragraphs(chunks))
    for are_running, group in groupby(_judged(_passages(chunks)), lambda judged: is_gigaword or judged[1]):
        passages = (passage for passage, _ in group)
        if not are_running:
            yield from passages
            continue
        for lines in _tokenised(passages, jobs, tokeniser):
            if lacks_spaces(lines):
                cause = "has no spaces between its words, so only a model of its language can tokenise it"
                advice = "" if tokeniser else "; name one with --tokeniser"
                raise RbmfeatError(cause + advice, display_name(path))
            yield lines


def _passages(chunks: Iterable[str]) -> Iterator[str]:
    """The lines in runs of `_PASSAGE` characters or a little more, however they were read."""
    rest = ""
    for chunk in chunks:
        text, start = rest + chunk, 0
        while end := text.find("\n", start + _PASSAGE) + 1:
            yield text[start:end]
            start = end
        rest = text[start:]
    if rest:
        yield rest


def _judged(passages: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each passage, and whether it is running text. A short last one is judged with the one before."""
    before = ""
    for passage in passages:
        yield passage, is_running(passage if len(passage) > _PASSAGE else before + passage)
        before = passage


def _tokenised(passages: Iterator[str], jobs: int, tokeniser: TextModel | None) -> Iterator[str]:
    """Passages of running text as lines of words: those that a model finds, or else the rules."""
    if tokeniser is not None:
        for passage in passages:
            treebank = tokeniser.text_reader().read(passage)
            forms = treebank.column("FORM").values()
            yield _joined(forms[start:end] for start, end in pairwise(treebank.starts.tolist()))
        return
    from joblib import delayed

    # NLTK is pure Python and slower than the RBM, so it gets processes.
    tasks = map(delayed(_tokenised_by_rules), passages)
    while some := list(islice(tasks, 16 * jobs)):
        yield from list(in_processes(some, min(jobs, len(some))))


def _tokenised_by_rules(text: str) -> str:
    elisions = sum(bool(ELISION.match(word)) for word in text.replace("’", "'").split() if "'" in word)
    language = "fr" if elisions * _CHARACTERS_AN_ELISION > len(text) else "en"
    return "".join(_joined(tokenise(paragraph, language)) for paragraph in _PARAGRAPH_END.split(text))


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
