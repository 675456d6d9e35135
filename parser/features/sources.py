"""Where dense features come from, and how they are scaled."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.container import Stored, require
from rbmfeat.errors import RbmfeatError
from rbmfeat.parser.features.expressions import FUNCTION, Function
from rbmfeat.parser.treebank import Treebank
from rbmfeat.vectors import WordVectors
from rbmfeat.vectors.formats import MAX_DIM


def call_on_tokens(function: Function, treebank: Treebank) -> list[Any]:
    return [function(token) for sentence in treebank for token in sentence]


class VectorSource:
    """Vectors centred on the training data and scaled so that one weighs as much as one symbol.

    A word's real vector gets length 1. Other vectors share one scale, which gives them a mean square
    length of 1 and keeps what their lengths mean.
    """

    def __init__(self, name: str, vectors: WordVectors | None, functions: Mapping[str, Function]) -> None:
        self.name = name
        self.reads_word_vectors = not name.startswith(FUNCTION)
        self._vectors = vectors
        self._function = functions.get(name[1:])
        self._mean = np.zeros(0, np.float32)
        self._scale = 1.0

    @property
    def dim(self) -> int:
        return len(self._mean)

    def fit(self, treebank: Treebank) -> None:
        rows = None
        if self.reads_word_vectors and self._vectors is not None:
            ids, forms = treebank.column("FORM")
            rows = self._vectors.lookup(forms) if self.name == "vector" else self._vectors.lookup(forms)[ids]
        values = self._unscaled(treebank, rows)
        self._mean = values.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._scale = 1 / (float(np.sqrt(values.var(axis=0, dtype=np.float64).sum())) or 1)

    def of_types(self, rows: NDArray[np.int32]) -> NDArray[np.float32]:
        assert self._vectors is not None
        centred = self._vectors.matrix[rows] - self._mean
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), np.float32(1e-20))

    def of_tokens(self, treebank: Treebank, rows: NDArray[np.int32] | None) -> NDArray[np.float32]:
        if not treebank.n_words:
            return np.zeros((0, self.dim), np.float32)
        values = self._unscaled(treebank, rows)
        if values.shape[1] != self.dim:
            raise RbmfeatError(
                f"{self.name.lstrip(FUNCTION)} gives {values.shape[1]} numbers, not {self.dim}"
            )
        values -= self._mean
        values *= self._scale
        return values

    def _unscaled(self, treebank: Treebank, rows: NDArray[np.int32] | None) -> NDArray[np.float32]:
        if rows is None or self._vectors is None:
            return self._called(treebank)
        if self.name == "vector":
            return self._vectors.matrix[rows]
        layer = self._vectors.hidden if self.name == "hidden" else self._vectors.stacked
        return layer(rows, treebank.starts).astype(np.float32, copy=False)

    def _called(self, treebank: Treebank) -> NDArray[np.float32]:
        assert self._function is not None
        results = call_on_tokens(self._function, treebank)
        cause = f"{self.name[1:]} must give every token the same count (1 to {MAX_DIM:,}) of finite numbers"
        try:
            values = np.array(results, np.float32).reshape(len(results), -1)
        except (TypeError, ValueError):
            raise RbmfeatError(cause) from None
        if not 1 <= values.shape[1] <= MAX_DIM or not np.isfinite(values).all():
            raise RbmfeatError(cause)
        return values

    def to_stored(self) -> dict[str, Any]:
        return {"mean": self._mean, "scale": self._scale}

    def restore(self, stored: Stored) -> None:
        dim = self._vectors.dim if self._vectors is not None and self.name == "vector" else None
        self._mean, self._scale = stored.array("mean", np.float32, dim), stored.value("scale", float)
        require(1 <= self.dim <= MAX_DIM and 0 < self._scale < 1e30, "a bad vector source")
