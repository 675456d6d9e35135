"""The context layer: a small bidirectional LSTM over a word's declared inputs, which all stages share.

    x = the sum of a row for each symbol and a projection of each vector      context = BiLSTM(x)

It is trained in floats (see context_training.py) and parses in 8 bits.
"""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.byte_matrix import packed
from rbmfeat.core.container import Stored, require
from rbmfeat.core.settings import Dropout, Range, resolved
from rbmfeat.core.workers import poll
from rbmfeat.ext.neural.quantised import PackedMatrix, rounded_rows, sum_scaled_rows
from rbmfeat.ext.transition.templates import FIRST_SYMBOL
from rbmfeat.parser.features.featuriser import Featuriser
from rbmfeat.parser.features.model import FeatureModel
from rbmfeat.parser.learning.neural.lstm import LSTMWeights, QuantisedLSTM, States
from rbmfeat.parser.learning.neural.optimiser import Adam
from rbmfeat.parser.sources import Batch, LearnedSource, Scaling, Sources, View
from rbmfeat.parser.sources.base import Backward, Floats
from rbmfeat.parser.treebank.columns import offsets

if TYPE_CHECKING:
    from rbmfeat.parser.learning.neural.context_training import LayerInputs, LayerTrainer

VECTOR_GAIN = 5.0  # which brings a vector of length 1 to the size of the rows' sum; part of the file format


@dataclass(frozen=True)
class LayerSettings:
    """What a feature file's `set` lines say of the layer."""

    context_depth: Annotated[int, Range(1, 8)] = 2
    context_width: Annotated[int, Range(1, 1024)] = 128  # units in each direction, and the size of x
    context_dropout: Dropout = 0.33
    context_rate: Annotated[float, Range(1e-6, 1.0)] = 0.003


class _Quantised(NamedTuple):
    """The weights of one `revision` in 8 bits."""

    revision: int
    rows: NDArray[np.int8]
    row_scales: Floats
    projections: list[PackedMatrix]
    lstm: QuantisedLSTM
    first_rows: NDArray[np.int32]  # for each of the featuriser's columns of codes


class ContextLayer(LearnedSource):
    """What templates read as `s0.context`, where a feature file declares inputs.

    Attributes
    ----------
    declared : the inputs and the layer's settings.
    featuriser : numbers the inputs' symbols and scales their vectors.
    rows, row_scales : symbol i has the row `rows[i] * row_scales[i]`; bytes, unless the layer is in training.
    weights : the projections and the LSTM's arrays, by name.
    """

    name, by_length = "context", True

    def __init__(self, declared: FeatureModel, sources: Sources, view: View) -> None:
        self.settings = resolved(LayerSettings, declared.settings)
        self.declared = FeatureModel((), asdict(self.settings), declared.sources, declared.inputs)
        self.dim = 2 * self.settings.context_width
        self.featuriser = Featuriser(
            FeatureModel(declared.inputs, {}, declared.sources), sources, view, is_layer=True
        )
        self.rows: NDArray[Any] = np.zeros((0, 0), np.int8)
        self.row_scales: Floats = np.zeros((0, 1), np.float32)
        self.weights: dict[str, Floats] = {}
        self.trainer: LayerTrainer | None = None
        self._quantised: _Quantised | None = None

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Those of `weights`."""
        width = self.settings.context_width
        shapes: dict[str, tuple[int, ...]] = {
            f"projection {number}": (dim, width) for number, dim in enumerate(self.featuriser.dims)
        }
        for depth in range(self.settings.context_depth):
            own = LSTMWeights.shapes(2 * width if depth else width, width)
            shapes |= {f"{name} {depth}": shape for name, shape in zip(LSTMWeights._fields, own, strict=True)}
        return shapes

    def lstm_weights(self, arrays: dict[str, Floats]) -> list[LSTMWeights]:
        """Each layer's part of `weights`, or of their gradients."""
        depths = range(self.settings.context_depth)
        return [LSTMWeights(*(arrays[f"{name} {depth}"] for name in LSTMWeights._fields)) for depth in depths]

    def first_rows(self) -> NDArray[np.int64]:
        """Where each vocabulary's rows start, and the last one's end. Its first are for missing values."""
        return offsets([FIRST_SYMBOL + v.size for v in self.featuriser.vocabularies.values()])

    def rows_of(self, codes: NDArray[np.int32]) -> NDArray[np.int32]:
        """(words, parts): the row of each of the featuriser's codes."""
        parts = [vocabulary.parts for vocabulary in self.featuriser.vocabularies.values()]
        return codes + np.repeat(self.first_rows()[:-1], parts).astype(np.int32)

    def encoded(self, batch: Batch) -> tuple[NDArray[np.int32], list[tuple[Floats, NDArray[np.int32]]]]:
        """The featuriser's codes for each word; and for each vector, a matrix and each word's row in it."""
        columns, matrices, _, _ = self.featuriser.encode(batch, remember=not self.trainer)
        parts = len(columns) - len(matrices)
        return columns[:parts].T, list(zip(matrices, columns[parts:], strict=True))

    # Parsing.

    def of_batch(self, batch: Batch, view: View) -> States:
        """The states, as bytes."""
        quantised, starts = self._in_8_bits(), batch.treebank.starts
        if self.featuriser.reads_forms_alone:
            ids, forms = batch.treebank.held("FORM")
            if self.trainer:  # then the weights still change
                x = self._of_forms(list(forms))
            else:
                types = self.featuriser.types.of("FORM", forms)
                x = [table.take(types.rows, axis=0) for table in types.tables(self._of_forms)]
        else:
            codes, vectors = self.encoded(batch)
            x = self._inputs(codes, [matrix[rows] for matrix, rows in vectors])
            ids = np.arange(len(codes), dtype=np.int32)
        return quantised.lstm.run(quantised.lstm.first_sums(*x), ids, starts)

    def scaled(self, vectors: NDArray[Any], scaling: Scaling) -> Floats:
        """No rows: a classifier gives its kernel the bytes themselves."""
        return np.zeros((0, self.dim), np.float32)

    def _of_forms(self, forms: list[str]) -> list[NDArray[Any]]:
        codes, *vectors = self.featuriser.reader("FORM")(forms)
        return self._inputs(codes, vectors)

    def _inputs(self, codes: NDArray[np.int32], vectors: list[Floats]) -> list[NDArray[Any]]:
        """x in bytes and its size, for each row of codes and of vectors."""
        quantised = self._in_8_bits()
        x = sum_scaled_rows(
            quantised.rows, quantised.row_scales.ravel(), np.ascontiguousarray(codes + quantised.first_rows)
        )
        for projection, own in zip(quantised.projections, vectors, strict=True):
            x += projection.times_floats(np.ascontiguousarray(VECTOR_GAIN * own), poll)
        return list(rounded_rows(x))

    def _in_8_bits(self) -> _Quantised:
        if self._quantised is None or self._quantised.revision != self.revision:
            projections = [packed(self.weights[f"projection {i}"]) for i in range(len(self.featuriser.dims))]
            lstm = QuantisedLSTM(self.lstm_weights(self.weights))
            first_rows = self.rows_of(np.zeros(1, np.int32))
            self._quantised = _Quantised(self.revision, *self._byte_rows(), projections, lstm, first_rows)
        return self._quantised

    def _byte_rows(self) -> tuple[NDArray[np.int8], Floats]:
        """`rows` and `row_scales` as they are after training."""
        if self.rows.dtype == np.int8:
            return self.rows, self.row_scales
        scales = np.maximum(np.abs(self.rows).max(axis=1, keepdims=True) / 127, np.float32(1e-20))
        return np.rint(self.rows / scales).astype(np.int8), scales

    # Training.

    def inputs(self, batch: Batch, view: View) -> "LayerInputs":
        assert self.trainer is not None
        return self.trainer.inputs(batch)

    def forward(
        self,
        inputs: Any,
        words: NDArray[np.int64],
        starts: NDArray[np.int64],
        random: "np.random.Generator | None",
    ) -> tuple[Floats, Backward]:
        assert self.trainer is not None
        return self.trainer.forward(inputs, words, starts, random)

    def optimisers(self) -> dict[str, Adam]:
        assert self.trainer is not None
        return self.trainer.optimisers

    def finish_training(self) -> None:
        """Rounds the weights as a file does, so that saving changes no parse."""
        self.rows, self.row_scales = self._byte_rows()
        self.weights = {
            name: self.weights[name].astype(np.float16).astype(np.float32) for name in self.shapes()
        }
        self.trainer, self.revision = None, self.revision + 1

    # The file.

    def describe(self) -> dict[str, Any]:
        return {
            "inputs": list(map(str, self.declared.inputs)),
            **asdict(self.settings),
            "symbols": len(self.rows),
        }

    def to_stored(self) -> dict[str, Any]:
        return {
            "declared": self.declared.to_stored(),
            "hidden": list(self.featuriser.view.hidden),
            "featuriser": self.featuriser.to_stored(),
            "rows": self.rows,
            "row_scales": self.row_scales,
            "weights": {name: array.astype(np.float16) for name, array in self.weights.items()},
        }

    @classmethod
    def restored(cls, stored: Stored, sources: Sources) -> "ContextLayer":
        declared = FeatureModel.from_stored(stored.child("declared"))
        require(declared.inputs, "a context layer without inputs")
        layer = cls(declared, sources, View(True, tuple(stored.strings("hidden"))))
        layer.featuriser.restore(stored.child("featuriser"))
        layer.rows = stored.array("rows", np.int8, int(layer.first_rows()[-1]), layer.settings.context_width)
        layer.row_scales = stored.array("row_scales", np.float32, len(layer.rows), 1)
        for name, shape in layer.shapes().items():
            layer.weights[name] = stored.child("weights").array(name, np.float16, *shape).astype(np.float32)
        layer._in_8_bits()  # which refuses weights that are not finite
        return layer
