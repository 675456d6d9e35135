"""Sources over vectors trained beforehand: a word's own, the RBM's layers, clusters, an encoder's."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.files import PathLike, encoding_advice
from rbmfeat.core.settings import expect
from rbmfeat.parser.sources.base import Scaling, SymbolSource, VectorSource
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.vectors import WordVectors
from rbmfeat.vectors.encoders.pretrained import PinnedEncoder, cached_vectors


@runtime_checkable
class KeyedVectors(Protocol):
    """gensim's class of that name, which is never imported here."""

    index_to_key: list[str]
    vectors: NDArray[np.float32]


VectorsLike = WordVectors | KeyedVectors | PathLike

_LENGTH = 7.0  # of an encoder's scaled vector; at 1, like a symbol, most of what it knows goes unused
_ENCODING_ADVICE = "convert it first, by `rbmfeat vectors export` with --encoding"


def model_vectors(given: VectorsLike) -> WordVectors:
    """Vectors as a model file holds them, public and rounded, so that saving changes no prediction."""
    if isinstance(given, str | os.PathLike):
        with encoding_advice(_ENCODING_ADVICE):
            given = WordVectors.load(given)
    elif not isinstance(given, WordVectors):
        if not hasattr(given, "index_to_key"):  # as gensim's have
            expect("vectors", given, WordVectors | PathLike)
        given = WordVectors(given.index_to_key, given.vectors[: len(given.index_to_key)])
    return given.public().compacted()


class RealVectors(VectorSource):
    """A word's own vector, centred and brought to length 1."""

    name, per_type, looks_ahead = "vector", True, False

    def __init__(self, vectors: WordVectors) -> None:
        self.vectors = vectors

    @property
    def dim(self) -> int:  # type: ignore[override]
        return self.vectors.dim

    def of_types(self, strings: Sequence[str]) -> NDArray[np.float32]:
        return self.vectors.of_forms(strings)

    def scaled(self, vectors: NDArray[Any], scaling: Scaling) -> NDArray[np.float32]:
        centred = vectors - scaling.mean
        lengths = np.sqrt(np.add.reduce(centred * centred, axis=1, keepdims=True))
        return centred / np.maximum(lengths, np.float32(1e-20))


class HiddenUnits(VectorSource):
    """The RBM's binary hidden units for the window round a word."""

    name, looks_ahead = "hidden", True

    def __init__(self, vectors: WordVectors) -> None:
        self.vectors = vectors

    def of_words(self, treebank: Treebank) -> NDArray[Any]:
        return self.vectors.hidden(_rows(self.vectors, treebank), treebank.starts)


class StackedUnits(HiddenUnits):
    """The probabilities of the second RBM layer, above the hidden units."""

    name = "stacked"

    def of_words(self, treebank: Treebank) -> NDArray[np.float32]:
        return self.vectors.stacked(_rows(self.vectors, treebank), treebank.starts)


class Clusters(SymbolSource):
    """The k-means cluster of the vector of another source's symbol. `numbers` has one for each vector."""

    def __init__(self, words: SymbolSource, vectors: WordVectors, numbers: NDArray[np.int32]) -> None:
        self.words, self.vectors, self.numbers = words, vectors, numbers
        self.name, self.column = words.name, words.column
        self.per_type, self.looks_ahead = words.per_type, words.looks_ahead

    def of_types(self, strings: Sequence[str]) -> Sequence[str]:
        return self._clusters(self.words.of_types(strings))

    def of_words(self, treebank: Treebank) -> Column:
        ids, strings = self.words.of_words(treebank)
        return Column(ids, self._clusters(strings))

    def _clusters(self, strings: Sequence[str]) -> list[str]:
        return list(map(str, self.numbers[self.vectors.lookup(strings)].tolist()))


def _rows(vectors: WordVectors, treebank: Treebank) -> NDArray[np.int32]:
    ids, forms = treebank.column("FORM")
    return vectors.lookup(forms)[ids]


class ContextVectors(VectorSource):
    """A pretrained encoder's vector for a word in its sentence, which templates read as `s0.context`."""

    name, looks_ahead, adaptive = "context", True, True

    def __init__(self, encoder: PinnedEncoder) -> None:
        self.encoder, self.dim = encoder, encoder.dim
        self._training: tuple[int, bool] | None = None  # the arguments of `in_training`, within it

    @contextmanager
    def in_training(self, threads: int, verbose: bool) -> Iterator[None]:
        """Within the block, sentences are encoded on several threads, and their vectors are kept on disk."""
        self._training = threads, verbose
        try:
            yield
        finally:
            self._training = None

    def of_words(self, treebank: Treebank) -> NDArray[np.float16]:
        words = treebank.column("FORM").values()
        if self._training:
            return cached_vectors(self.encoder, words, treebank.starts, *self._training)
        return self.encoder.encode(words, treebank.starts)

    def scaling(self, mean: NDArray[np.float64], variance: NDArray[np.float64]) -> Scaling:
        """Each dimension is standardised, as encoders have a few huge ones."""
        deviation = np.maximum(np.sqrt(variance), 0.01 * np.sqrt(np.median(variance)) or 1)
        return Scaling(mean.astype(np.float32), (_LENGTH / np.sqrt(len(mean)) / deviation).astype(np.float32))
