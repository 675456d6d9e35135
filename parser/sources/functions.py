"""Users' Python functions as sources."""

from collections.abc import Callable, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.sources.base import SymbolSource, VectorSource
from rbmfeat.parser.treebank import Column, Sentence, Treebank
from rbmfeat.vectors.formats import MAX_DIM

Function = Callable[[Any], Any]


def per_sentence(function: Callable[[Sentence], Any]) -> Callable[[Sentence], Any]:
    """Marks a feature function as one that takes a `Sentence`, and returns a value for each of its words.

    Examples
    --------
    >>> @per_sentence
    ... def from_end(sentence):
    ...     return range(len(sentence), 0, -1)
    """
    vars(function)["takes"] = Sentence
    return function


def per_batch(function: Callable[[Treebank], Any]) -> Callable[[Treebank], Any]:
    """Marks a feature function as one that takes a `Treebank`, and returns a value for each of its words.

    Examples
    --------
    >>> @per_batch
    ... def length(treebank):
    ...     return [len(form) for form in treebank.column("FORM").values()]
    """
    vars(function)["takes"] = Treebank
    return function


class FunctionSymbols(SymbolSource):
    """The text of whatever a function returns."""

    column = None

    def __init__(self, name: str, function: Function) -> None:
        self.name, self.function = name, function

    def of_words(self, treebank: Treebank) -> Column:
        return Column.of(list(map(str, _results(self.name, self.function, treebank))))


class FunctionVectors(VectorSource):
    """The numbers that a function returns."""

    column = None

    def __init__(self, name: str, function: Function) -> None:
        self.name, self.function = name, function

    def of_words(self, treebank: Treebank) -> NDArray[np.float32]:
        results = _results(self.name, self.function, treebank)
        cause = f"{self.name} must give every token the same count (1 to {MAX_DIM:,}) of finite numbers"
        try:
            values = np.asarray(results, np.float32).reshape(len(results), -1)
        except (TypeError, ValueError):
            raise RbmfeatError(cause) from None
        if not 1 <= values.shape[1] <= MAX_DIM or not np.isfinite(values).all():
            raise RbmfeatError(cause)
        return values


def _results(name: str, function: Function, treebank: Treebank) -> Any:
    """A value for each word, from one call for each token, each sentence or the whole batch."""
    takes = getattr(function, "takes", None)
    if takes is Treebank:
        return _one_each(name, function(treebank), treebank.n_words)
    if takes is Sentence:
        return [value for s in treebank for value in _one_each(name, function(s), len(s))]
    return [function(token) for sentence in treebank for token in sentence]


def _one_each(name: str, values: Any, n_words: int) -> Any:
    if not isinstance(values, Sized) or len(values) != n_words:
        raise RbmfeatError(f"{name} must return a list with one value for each of the {n_words:,} words")
    return values
