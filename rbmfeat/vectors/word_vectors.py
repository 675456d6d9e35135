"""A table of word vectors, with the RBM's layers above it if it came from one."""

import logging
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rbmfeat.core import container
from rbmfeat.core.container import Stored, packed_strings, require
from rbmfeat.core.errors import RbmfeatError, quoted, unknown
from rbmfeat.core.files import PathLike, check_apart
from rbmfeat.core.settings import check_range, expect
from rbmfeat.shipped import vector_file
from rbmfeat.text.privacy import is_private
from rbmfeat.vectors.formats import MAX_DIM, read_vectors, write_word2vec
from rbmfeat.vectors.normalise import PADDING, PENN_TOKENS, UNKNOWN, Normalisation

_GRID = 2.0**16
_BLOCK = 512  # tokens at a time, to stay in the processor's cache

_log = logging.getLogger(__name__)

MAX_WINDOW = 15
MAX_CLUSTERS = 5000

_KIND = "vectors"
_LAYERS = ("hidden", "stacked")
_CLUSTERED_WORDS = 100_000  # later, rarer words join the nearest cluster without moving it


class Layer(NamedTuple):
    weights: NDArray[np.float32]  # (inputs, units)
    bias: NDArray[np.float32]  # (units,)

    def activation(self, inputs: NDArray[np.float32]) -> NDArray[np.float64]:
        """`inputs @ weights + bias`, with the same bits for a row whatever the other rows are.

        BLAS sums in an order that depends on the shapes. Rounding both factors to a grid makes
        every sum exact in double precision, so that the order cannot matter.
        """
        return _on_grid(inputs) @ _on_grid(self.weights) / _GRID**2 + self.bias

    def probability(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return 0.5 + 0.5 * np.tanh(0.5 * self.activation(inputs).astype(np.float32))


def _on_grid(values: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.rint(values * np.float32(_GRID)).astype(np.float64)


class WordVectors:
    """Read-only word vectors: `matrix[i]` belongs to `words[i]`.

    Unknown words get the row of "<unk>". If that is not among the words, they get one more row at the
    end of `matrix`: the mean vector, unless the given matrix has that row already.
    `normalisation` and `layers` are for vectors that a word RBM trained. With `steps`, a column of one
    number a row, the given matrix is of bytes that count in those steps.
    """

    _file: str | None = None  # of our own format, if they came from one

    def __init__(
        self,
        words: Iterable[str],
        matrix: ArrayLike,
        *,
        normalisation: Normalisation | None = None,
        layers: Sequence[Layer] = (),
        steps: NDArray[np.float32] | None = None,
    ) -> None:
        expect("words", words, Iterable)  # `_index` checks its items
        self.words = list(words)
        self.normalisation = normalisation or Normalisation()
        self.layers = tuple(layers)
        self._rows = _index(self.words)
        self._unknown = self._rows.get(UNKNOWN, len(self.words))
        rows = max(len(self.words), self._unknown + 1)
        self._numbers, self._steps = _checked_matrix(matrix, len(self.words), rows, steps), steps
        self.dim: int = self._numbers.shape[1]

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        if self._steps is None:
            return self._numbers
        matrix = self._numbers * self._steps
        matrix.flags.writeable = False
        return matrix

    def of_forms(self, forms: Sequence[str]) -> NDArray[np.float32]:
        """`matrix[lookup(forms)]`. If the vectors are bytes, only these rows are made floats."""
        rows = self.lookup(forms)
        numbers = self._numbers.take(rows, axis=0)
        return numbers if self._steps is None else numbers * self._steps.take(rows, axis=0)

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self.words):,} words, {self.dim} dimensions>"

    def __contains__(self, form: str) -> bool:
        return form in self._rows or self.normalisation(form) in self._rows

    def lookup(self, forms: Sequence[str]) -> NDArray[np.int32]:
        """Each form's row: that of the form itself, else of its normalised form, else the unknown row."""
        if isinstance(forms, str):
            raise RbmfeatError(f"lookup takes a list of words, not the one string {quoted(forms)}")
        if not isinstance(forms, list) or not set(map(type, forms)) <= {str}:
            expect("forms", forms, Iterable[str])
        rows, normalise = self._rows, self.normalisation
        found = [rows[form] if form in rows else rows.get(normalise(form), self._unknown) for form in forms]
        return np.array(found, np.int32)

    def neighbours(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """The `n` other words of the highest cosine similarity to `word`, each with that similarity."""
        expect("word", word, str)
        check_range("the number of neighbours", n, 1, 2**31)
        if word not in self:
            raise RbmfeatError(unknown("word", word, self.words[:20_000]))
        row = self.lookup([word])[0]
        directions = _unit_length(self.matrix[: len(self.words)])
        similarity = directions @ directions[row]
        nearest = np.argsort(-similarity, kind="stable")[: n + 1]
        return [(self.words[other], float(similarity[other])) for other in nearest if other != row][:n]

    def clusters(self, k: int) -> NDArray[np.int32]:
        """Each row's cluster, below `k`: k-means on directions, finer among the first (commonest) words."""
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        check_range("the number of clusters", k, 1, MAX_CLUSTERS)
        directions = _unit_length(self.matrix)
        common = directions[:_CLUSTERED_WORDS]
        weights = 1 / (np.arange(len(common)) + 1000)
        means = KMeans(min(k, len(common)), init="random", n_init=1, max_iter=10, random_state=0)
        with threadpool_limits(1), warnings.catch_warnings():  # threads would change the order of sums
            warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct vectors than clusters
            return means.fit(common, sample_weight=weights).predict(directions).astype(np.int32)

    def hidden(self, rows: ArrayLike, starts: ArrayLike) -> NDArray[np.uint8]:
        """The hidden-binary vector of each token: (tokens, units).

        `rows` comes from `lookup`; sentence i is `rows[starts[i]:starts[i + 1]]`.
        """
        layer = self._layer(0)
        units = np.empty((np.size(rows), len(layer.bias)), np.uint8)
        for block, windows in self.windows(rows, starts):
            inputs = self.matrix.take(windows, axis=0).reshape(len(windows), -1)
            units[block] = layer.activation(inputs) > 0
        return units

    def stacked(self, rows: ArrayLike, starts: ArrayLike) -> NDArray[np.float32]:
        """The probabilities of the second layer's units for each token; arguments as for `hidden`."""
        first, second = self._layer(0), self._layer(1)
        units = np.empty((np.size(rows), len(second.bias)), np.float32)
        for block, windows in self.windows(rows, starts):
            inputs = self.matrix.take(windows, axis=0).reshape(len(windows), -1)
            units[block] = second.probability(first.probability(inputs))
        return units

    def _layer(self, level: int) -> Layer:
        if level >= len(self.layers):
            advice = "`rbmfeat vectors train` makes vectors that have one"
            raise RbmfeatError(f"these vectors have no {_LAYERS[level]} layer; {advice}")
        return self.layers[level]

    def windows(self, rows: ArrayLike, starts: ArrayLike) -> Iterator[tuple[slice, NDArray[np.integer]]]:
        """Blocks of tokens, each with the rows of the padded window round every token: (tokens, width)."""
        rows, starts = np.asarray(rows), np.asarray(starts)
        if not len(starts) or starts[0] != 0 or starts[-1] != len(rows) or (np.diff(starts) < 0).any():
            raise RbmfeatError("sentence starts must rise from 0 to the number of tokens")
        width = len(self._layer(0).weights) // self.dim
        offsets = np.arange(width) - width // 2
        for first in range(0, len(rows), _BLOCK):
            block = slice(first, min(first + _BLOCK, len(rows)))
            tokens = np.arange(block.start, block.stop)[:, None]
            sentences = np.searchsorted(starts, tokens, side="right")
            places = tokens + offsets
            inside = (starts[sentences - 1] <= places) & (places < starts[sentences])
            yield block, np.where(inside, rows.take(places, mode="clip"), self._rows[PADDING])

    @classmethod
    def load(cls, path: PathLike, encoding: str = "utf-8") -> "WordVectors":
        """Reads our own file, or a word2vec (text or binary) or GloVe one, which may be compressed.

        A pipeline's file gives the vectors that it holds, and so "en" those of the shipped English model.
        """
        path = vector_file(path)
        if not container.is_container(path):
            return cls(*read_vectors(path, encoding))
        with container.opened(path, _KIND, "pipeline") as stored:
            if stored.kind != _KIND and "vectors" not in stored:
                raise RbmfeatError("is a pipeline file without word vectors, where a vectors file is needed")
            vectors = cls.from_stored(stored if stored.kind == _KIND else stored.child("vectors"))
        vectors._file = os.path.abspath(path)
        return vectors

    def save(self, path: PathLike) -> None:
        """Writes our own file, without addresses and long numbers."""
        container.save(path, _KIND, self.public().to_stored())

    def export(self, path: PathLike) -> None:
        """Writes the real vectors in word2vec's text format, without addresses and long numbers."""
        if self._file:  # which holds more than text can
            check_apart(path, self._file)
        public = self.public()
        write_word2vec(path, public.words, public.matrix)

    def public(self) -> "WordVectors":
        """The vectors without those of addresses and long numbers, which no file may hold."""
        words = [word for word in self.words if not is_private(word)]
        if len(words) == len(self.words):
            return self
        if not words:
            raise RbmfeatError(
                "every word of the vectors is an address or a long number, which no file holds"
            )
        _log.info(f"The vectors of {len(self.words) - len(words):,} addresses and long numbers are left out.")
        return self._only(words)

    def _only(self, words: Iterable[str]) -> "WordVectors":
        wanted = {*words, UNKNOWN, PADDING}
        rows = [row for row, word in enumerate(self.words) if word in wanted]
        kept = [self.words[row] for row in rows]
        rows += range(len(self.words), len(self._numbers))
        return self._like(kept, self._numbers[rows], None if self._steps is None else self._steps[rows])

    def _like(self, words: list[str], numbers: NDArray[Any], steps: NDArray[Any] | None) -> "WordVectors":
        return WordVectors(words, numbers, normalisation=self.normalisation, layers=self.layers, steps=steps)

    def quantised(self, words: Iterable[str]) -> "WordVectors":
        """A copy that knows only these of its words, and whose numbers take a byte each in any file.

        The layers stay, as do the vectors of unknown words and of padding.
        """
        kept = self._only(words)
        # Powers of two, so that the products are exact.
        largest = np.maximum(np.abs(kept.matrix).max(axis=1, keepdims=True), 1e-20)
        steps = np.exp2(np.ceil(np.log2(largest / 127))).astype(np.float32)
        return self._like(kept.words, np.rint(kept.matrix / steps).astype(np.int8), steps)

    def compacted(self) -> "WordVectors":
        """The vectors as they come back from `to_stored(compact=True)`."""
        return self.from_stored(Stored(_KIND, self.to_stored(compact=True)))

    def to_stored(self, compact: bool = False) -> dict[str, Any]:
        """Content for `container.save`; `compact` halves its size by rounding the matrix to float16."""
        if compact and max(self.matrix.max(), -self.matrix.min()) > (limit := np.finfo(np.float16).max):
            raise RbmfeatError(f"the vectors hold a number beyond the limit of ±{limit:,.0f}; scale them")
        numbers: dict[str, NDArray[Any]]
        if self._steps is None:
            numbers = {"matrix": self.matrix.astype(np.float16) if compact else self.matrix}
        else:
            numbers = {"matrix": self._numbers, "steps": self._steps}
        return {
            "words": packed_strings(self.words),
            "compact": compact,
            **numbers,
            "normalisation": asdict(self.normalisation),
        } | {name: layer._asdict() for name, layer in zip(_LAYERS, self.layers, strict=False)}

    @classmethod
    def from_stored(cls, stored: Stored) -> "WordVectors":
        words, rules = stored.strings("words"), stored.child("normalisation")
        steps = stored.array("steps", np.float32, None, 1).copy() if "steps" in stored else None
        if steps is None:
            number = np.float16 if stored.value("compact", bool) else np.float32
            matrix = stored.array("matrix", number, None, None)
        else:
            matrix = stored.array("matrix", np.int8, None, None)
        layers: list[Layer] = []
        if "hidden" in stored:
            layers.append(_stored_layer(stored.child("hidden"), None))
            width, rest = divmod(len(layers[0].weights), max(matrix.shape[1], 1))
            require(1 <= width <= MAX_WINDOW and not rest, "the hidden layer does not fit the vectors")
            require(PADDING in words, "the padding word is missing")
            if "stacked" in stored:
                layers.append(_stored_layer(stored.child("stacked"), len(layers[0].bias)))
        normalisation = Normalisation(rules.value("lowercase", bool), rules.value("numbers", bool))
        return cls(words, matrix, normalisation=normalisation, layers=layers, steps=steps)


def _stored_layer(stored: Stored, inputs: int | None) -> Layer:
    bias = stored.array("bias", np.float32, None)
    require(1 <= len(bias) <= MAX_DIM, "a layer has too few or too many units")
    # Copies, because a view would keep the whole file in memory.
    return Layer(stored.array("weights", np.float32, inputs, len(bias)).copy(), bias.copy())


def _index(words: list[str]) -> dict[str, int]:
    if not words or not all(issubclass(kind, str) for kind in set(map(type, words))):
        raise RbmfeatError("vectors need at least one word, and every word must be a string")
    rows = dict(zip(words, range(len(words)), strict=True))
    if len(rows) < len(words):
        repeated = next(word for row, word in enumerate(words) if rows[word] != row)
        raise RbmfeatError(f"the word {quoted(repeated)} has more than one vector")
    for penn, plain in PENN_TOKENS.items():  # some published vectors know only the Penn spelling
        if (row := rows.get(penn, rows.get(penn.upper()))) is not None:
            rows.setdefault(plain, row)
    return rows


def _checked_matrix(values: ArrayLike, words: int, rows: int, steps: NDArray[Any] | None) -> NDArray[Any]:
    """A copy with so many rows: of floats or, if there are `steps`, of bytes."""
    given = np.asarray(values)
    if given.ndim != 2 or len(given) not in (words, rows) or given.dtype.kind not in "biuf":
        raise RbmfeatError(f"{words:,} words need a matrix of numbers with as many rows, not {given.shape}")
    check_range("the vectors' dimension", given.shape[1], 1, MAX_DIM)
    if steps is not None:
        are_sound = steps.dtype == np.float32 and ((steps > 0) & (steps < 1e30)).all()
        if not are_sound or given.dtype != np.int8 or not steps.shape == (len(given), 1) == (rows, 1):
            raise RbmfeatError("vectors in bytes need a step above 0 for each row, the unknown word's too")
        return given.copy()
    matrix = np.empty((rows, given.shape[1]), np.float32)
    matrix[: len(given)] = given
    if not np.isfinite(matrix[: len(given)]).all():
        raise RbmfeatError("the vectors hold a number that is not finite")
    if len(given) < rows:
        matrix[-1] = given.mean(axis=0, dtype=np.float64)
    matrix.flags.writeable = False
    return matrix


def _unit_length(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))
    return np.divide(matrix, np.maximum(lengths, 1e-30)[:, None], out=np.empty_like(matrix))
