"""Raw text of any length as passages of a bounded size, which end where paragraphs do if they can."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.text.characters import WHITE_SPACE
from rbmfeat.text.normalise import INVISIBLE

PASSAGE_SIZE = 50_000  # characters

_BLANKS = INVISIBLE + WHITE_SPACE
_LAST_PARAGRAPH_END = re.compile(rf".*\n[ \t\r]*+\n[{_BLANKS}]*", re.DOTALL)
_LAST_LINE_END = re.compile(rf".*\n[{_BLANKS}]*", re.DOTALL)


class Passage(NamedTuple):
    text: str
    offset: int  # of its first character in the whole text
    line: int  # on which it starts
    is_closed: bool  # whether a sentence must end where it does


def passages(chunks: Iterable[str], by_line: bool = False, promptly: bool = False) -> Iterator[Passage]:
    """The text, in order. The last passage is closed, and may be empty.

    With `by_line`, the end of any line closes a passage. `promptly`, paragraphs are given as soon as a
    chunk completes them, without waiting to see whether more white space follows.
    """
    last_end = _LAST_LINE_END if by_line else _LAST_PARAGRAPH_END
    text, offset, line = "", 0, 1
    for chunk in chunks:
        text, start = text + chunk, 0
        while (is_full := len(text) - start > PASSAGE_SIZE) or promptly:
            window = text[start : start + PASSAGE_SIZE]
            found = last_end.match(window.rstrip(_BLANKS) if is_full else window)
            if found and found[0].strip(_BLANKS):
                passage = Passage(found[0], offset, line, True)
            elif is_full:
                passage = Passage(window, offset, line, False)
            else:
                break
            yield passage
            start, offset = start + len(passage.text), offset + len(passage.text)
            line += passage.text.count("\n")
        text = text[start:]
    yield Passage(text, offset, line, True)


def original_offsets(original: str, composed: str, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Offsets between the letters of `composed`, which is `original` in NFC, as offsets into `original`."""
    if composed == original:
        return offsets
    return np.searchsorted(_decomposed_offsets(original), _decomposed_offsets(composed)[offsets])


def _decomposed_offsets(text: str) -> NDArray[np.int64]:
    sizes = {character: len(unicodedata.normalize("NFD", character)) for character in set(text)}
    return np.cumsum([0, *map(sizes.__getitem__, text)])
