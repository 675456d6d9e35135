"""What may end after an atom, in each situation.

A small treebank has no emoji and few quotes, so weights alone would guess at them. Each situation therefore
has the boundaries that are usual in any language, and gains others only where the treebank shows them.
Where that leaves one boundary, as between two small words, there is nothing to compute.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from rbmfeat.text.atoms import KINDS, LETTERS, UNSPACED, Atoms

BOUNDARIES = ("NOTHING", "TOKEN", "SENTENCE")
NOTHING, TOKEN, SENTENCE = range(3)
# The boundaries whose bits are set in each number below 8.
CHOICES = [[name for bit, name in enumerate(BOUNDARIES) if bits >> bit & 1] for bits in range(8)]

_PLACES = "sie"
_STOPS = "nyd"
# A situation is an atom's kind, its place, whether it is a stop, and the kind of the next atom.
SITUATIONS = (len(KINDS), len(_PLACES), len(_STOPS), len(KINDS))

_WORDS = LETTERS + UNSPACED + "9"
_IN_WORDS = LETTERS + "9.,:-'ps"
_OPENS_SENTENCE = "AUIx(" + UNSPACED

_SMALLEST_SHARE = 0.003  # of a situation's atoms; a boundary that the treebank has more often is allowed


def _numbering(letters: str) -> NDArray[np.int32]:
    numbers = np.zeros(128, np.int32)
    numbers[list(letters.encode())] = range(len(letters))
    return numbers


_KIND_NUMBERS, _PLACE_NUMBERS, _STOP_NUMBERS = map(_numbering, ("".join(KINDS), _PLACES, _STOPS))


def situations(atoms: Atoms) -> NDArray[np.int32]:
    """Each atom's situation, as an index into a flat array of the shape `SITUATIONS`."""
    kinds = _KIND_NUMBERS.take(atoms.kinds)
    numbers = kinds * len(_PLACES) + _PLACE_NUMBERS.take(atoms.places)
    numbers = (numbers * len(_STOPS) + _STOP_NUMBERS.take(atoms.stops)) * len(KINDS)
    numbers[:-1] += kinds[1:]
    return numbers


def allowed_boundaries(seen: NDArray[np.int32], boundaries: NDArray[np.int32]) -> NDArray[np.uint8]:
    """Per situation, a bit for each boundary that it allows, given those that `seen` situations had."""
    counts = np.zeros((np.prod(SITUATIONS), len(BOUNDARIES)), np.int64)
    np.add.at(counts, (seen, boundaries), 1)
    allowed = counts > _SMALLEST_SHARE * counts.sum(axis=1, keepdims=True)
    # One name such as Yahoo! is no reason to leave marks on words.
    at_edge = np.unravel_index(np.arange(len(counts)), SITUATIONS)[1] == _PLACES.index("e")
    allowed[at_edge & (counts[:, NOTHING] == 1), NOTHING] = False
    usual = [_usual(*situation) for situation in product(KINDS, _PLACES, _STOPS, KINDS)]
    bits = np.array([sum(1 << boundary for boundary in some) for some in usual], np.uint8)
    return bits | np.packbits(allowed, axis=1, bitorder="little").ravel()


def _usual(kind: str, place: str, stop: str, following: str) -> list[int]:
    """The boundaries that are possible in a situation that the treebank says nothing about."""
    if stop == "d":
        return [NOTHING]
    if kind == ")" and following == "a":
        return [TOKEN]
    if stop == "y" and following not in ")!.,:":
        if kind == "!" and following in UNSPACED + "(" and place == "i":
            return [SENTENCE]
        if place == "s" and kind in "!)" and following in _OPENS_SENTENCE:
            return [SENTENCE]
        if place == "s" or (place == "i" and (kind == "!" or following in UNSPACED)):
            return [TOKEN, SENTENCE]
    if place == "i" and any(kind in kinds and following in kinds for kinds in (_WORDS, _IN_WORDS)):
        return [NOTHING, TOKEN]
    return [TOKEN]
