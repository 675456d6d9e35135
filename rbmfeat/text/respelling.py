"""Text as a tokeniser is to read it, and the way back to what was written."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.text.atoms import Atoms

_ORNATE = re.compile("[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")  # ligatures, full-width Latin
_LONG_IN_CAPITALS = 40  # words; fewer, among words with small letters, are a heading or a name


class Respelt(NamedTuple):
    """`text[i]` stands for the character `origins[i]` of the text as written, or for part of it."""

    text: str
    origins: NDArray[np.int64]

    @classmethod
    def of(cls, written: str, dropped: Iterable[tuple[int, int]]) -> "Respelt":
        """With plain letters, and without the spans that are `dropped`."""
        edits = [(*found.span(), plain_letters(found[0])) for found in _ORNATE.finditer(written)]
        sizes, pieces, done = np.ones(len(written), np.int64), [], 0
        for start, end, new in sorted([*edits, *((start, end, "") for start, end in dropped)]):
            pieces += [written[done:start], new]
            sizes[start:end], done = len(new), end
        return cls("".join([*pieces, written[done:]]), np.repeat(np.arange(len(written)), sizes))


def has_ornate_letters(text: str) -> bool:
    if text.isascii() or b"\xef" not in text.encode(errors="replace"):  # with which all of them start
        return False
    return bool(_ORNATE.search(text))


def plain_letters(text: str) -> str:
    """The text with ordinary letters and digits for ligatures and full-width ones."""
    return _ORNATE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def in_capitals(word: str) -> str:
    """The word in capitals without accents, which some languages drop from them."""
    if word.isascii():
        return word.upper()
    letters = unicodedata.normalize("NFD", word.upper())
    return "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))


def recased(atoms: Atoms, spelling: Callable[[str], str], last_gap: int) -> str:
    """The text, with each run of letters in its usual `spelling` wherever all is in capitals.

    That is so in a paragraph without small letters, and in a long stretch of any other.
    Paragraphs end at gaps of the sort `last_gap`.
    """
    is_capitals = atoms.kinds == ord("U")
    if np.count_nonzero(is_capitals) < 2:
        return atoms.text
    has_small = atoms.are("aA")
    opens_paragraph = np.append(True, atoms.gaps[:-1] >= last_gap)
    edges = np.append(np.flatnonzero(has_small | opens_paragraph), len(has_small))
    counts = np.bincount(edges.searchsorted(np.flatnonzero(is_capitals), "right") - 1)
    pieces, done = [], 0
    for stretch in np.flatnonzero(counts > 1).tolist():
        first, end = edges[stretch : stretch + 2].tolist()
        is_paragraph = not has_small[first] and (end == len(has_small) or opens_paragraph[end])
        if is_paragraph or counts[stretch] >= _LONG_IN_CAPITALS:
            start, stop = atoms.starts[first + has_small[first]], atoms.ends[end - 1]
            pieces += [atoms.text[done:start], _in_small_letters(atoms.text[start:stop], spelling)]
            done = stop
    return "".join([*pieces, atoms.text[done:]])


# A run of letters, and before it what makes it likely to open a sentence.
_WORD = re.compile(r"(^\W*|[.!?…]\W{0,8}?\s\W{0,8})?([^\W\d_]+)")


def _in_small_letters(text: str, spelling: Callable[[str], str]) -> str:
    def respelt(found: re.Match[str]) -> str:
        opening, word = found[1], spelling(found[2])
        if opening is not None:
            word = word[0].upper() + word[1:]
        return (opening or "") + word if len(word) == len(found[2]) else found[0]

    return _WORD.sub(respelt, text)
