"""Unicode's composed form (NFC) in linear time, and offsets between a text and that form."""

import re
import unicodedata
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

_LONG_RUN = re.compile(r"[^\w\s\x00-\u02ff]{32,}")  # of marks and symbols


def composed(text: str) -> str:
    """The text in NFC. Python sorts combining marks by insertion, so it gets long runs of them in order."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _LONG_RUN.sub(_in_canonical_order, text))


def _in_canonical_order(run: re.Match[str]) -> str:
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    groups = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)


def original_offsets(original: str, composed: str, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Offsets between the letters of `composed`, which is `original` in NFC, as offsets into `original`."""
    if composed == original:
        return offsets
    return np.searchsorted(_decomposed_offsets(original), _decomposed_offsets(composed)[offsets])


def _decomposed_offsets(text: str) -> NDArray[np.int64]:
    sizes = {character: len(unicodedata.normalize("NFD", character)) for character in set(text)}
    return np.cumsum([0, *map(sizes.__getitem__, text)])
