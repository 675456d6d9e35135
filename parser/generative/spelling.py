"""How a rare word is spelt, given its tag."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

_TAGGED_SYMBOLS = 5  # the letter case and the last four characters depend on the tag
_CONTEXT = 2
_PRIOR = 5.0  # how many observations the less specific estimate is worth
_CHARACTERS = 0x110000


class Spelling:
    """For each tag, a distribution over all strings: character trigrams, read from right to left."""

    def __init__(self, words: Iterable[tuple[int, str]], n_tags: int) -> None:
        self._n_tags = n_tags
        self._grams: Counter[str] = Counter()
        self._contexts: Counter[str] = Counter()
        self._tags: dict[str, list[int]] = defaultdict(list)
        for tag, form in words:
            symbols = _symbols(form)
            for length in range(min(len(symbols), _TAGGED_SYMBOLS) + 1):
                self._tags[symbols[:length]].append(tag)
            grams = [gram for place in range(len(symbols)) for gram in _grams(symbols, place)]
            self._grams.update(grams)
            self._contexts.update(gram[:-1] for gram in grams)
        self._common = {
            ending: np.bincount(tags, minlength=n_tags)
            for ending, tags in self._tags.items()
            if len(tags) > 50
        }

    def log_probabilities(self, form: str) -> NDArray[np.float64]:
        """log P(form | tag), per tag."""
        symbols = _symbols(form)
        tagged, rest, before = np.ones(self._n_tags), 0.0, self._tag_counts("")
        for place in range(len(symbols)):
            pooled = 1 / _CHARACTERS
            for gram in _grams(symbols, place):
                pooled = (self._grams[gram] + _PRIOR * pooled) / (self._contexts[gram[:-1]] + _PRIOR)
            if place < _TAGGED_SYMBOLS:
                after = self._tag_counts(symbols[: place + 1])
                tagged *= (after + _PRIOR * pooled) / (before + _PRIOR)
                before = after
            else:
                rest += math.log(pooled)
        return np.log(tagged) + rest

    def _tag_counts(self, ending: str) -> NDArray[np.intp]:
        if ending in self._common:
            return self._common[ending]
        return np.bincount(np.array(self._tags.get(ending, ()), np.intp), minlength=self._n_tags)


def _symbols(form: str) -> str:
    """A mark for the letter case, the characters from the last to the first, and a tab."""
    lower = form.lower()
    for mark, cased in (("\1", lower), ("\2", lower.capitalize()), ("\3", lower.upper())):
        if cased == form:
            return f"{mark}{lower[::-1]}\t"
    return f"\4{form[::-1]}\t"


def _grams(symbols: str, place: int) -> Iterator[str]:
    """The symbol at a place with ever longer contexts. The first has a context of its own."""
    if not place:
        return iter([f"\n{symbols[0]}"])
    return (symbols[start : place + 1] for start in range(place, max(place - _CONTEXT, 0) - 1, -1))
