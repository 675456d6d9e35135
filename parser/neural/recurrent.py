"""A small bidirectional LSTM that fits an encoder's frozen vectors to the task.

    z = relu(x P + p)      h = BiLSTM(z)      x' = x + h U

x' has the size of x, and takes its place in the templates. U starts at zero.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import require
from rbmfeat.parser.features.featuriser import Featuriser
from rbmfeat.parser.neural.optimiser import Adam
from rbmfeat.parser.sources import Batch, LearnedSource, Scaling, VectorSource, View
from rbmfeat.parser.sources.learned import Backward, Floats, dropout_mask

# These three are part of the file format.
_PROJECTED = 256
_UNITS = 128  # in each direction
_GAIN = 4.0  # x's elements are about 1/4; the layer's own weights all work at the scale of 1

_SENTENCES_AT_ONCE = 256
# These were chosen on dev sets.
RATE = 0.075  # of the classifier's learning rate
_DROPOUTS = 0.15, 0.2, 0.2  # of x, z and h


class _Arrays(NamedTuple):
    """Views of one flat array. Where the first axis is 2, it is the direction."""

    projection: Floats  # P
    projection_bias: Floats  # p
    from_input: Floats  # to the input, forget and output gates, and to the candidate
    from_state: Floats
    gate_bias: Floats
    output: Floats  # U


def _shapes(dim: int) -> list[tuple[int, ...]]:
    gates = 4 * _UNITS
    return [
        (dim, _PROJECTED),
        (_PROJECTED,),
        (2, _PROJECTED, gates),
        (2, _UNITS, gates),
        (2, 1, gates),
        (2 * _UNITS, dim),
    ]


def _arrays(flat: Floats, dim: int) -> _Arrays:
    shapes = _shapes(dim)
    parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes[:-1]]))
    return _Arrays(*(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)))


def weight_count(dim: int) -> int:
    """For vectors of this size."""
    return sum(map(math.prod, _shapes(dim)))


def initial_weights(dim: int, random: np.random.Generator) -> Floats:
    flat = np.zeros(weight_count(dim), np.float32)
    arrays = _arrays(flat, dim)
    for matrix in arrays.projection, arrays.from_input, arrays.from_state:
        matrix[...] = random.uniform(-1, 1, matrix.shape) / math.sqrt(matrix.shape[-2])
    return flat


class RecurrentLayer(LearnedSource):
    """x', for the scaled vectors x of another source."""

    def __init__(self, source: VectorSource, scaling: Scaling, weights: Floats, rate: float = 0.0) -> None:
        self.name, self.column, self.dim = source.name, source.column, len(scaling.mean)
        self.source, self.source_scaling, self.weights, self.rate = source, scaling, weights, rate
        self._optimisers: dict[str, Adam] = {}
        require(len(weights) == weight_count(self.dim), "a recurrent layer that fits no vectors")

    def inputs(self, batch: Batch, view: View) -> Floats:
        return self.source.scaled(batch.values(self.source, view), self.source_scaling)

    def of_batch(self, batch: Batch, view: View) -> Floats:
        vectors, starts = self.inputs(batch, view), batch.treebank.starts
        for first in range(0, len(starts) - 1, _SENTENCES_AT_ONCE):
            some = starts[first : first + _SENTENCES_AT_ONCE + 1]
            x = vectors[some[0] : some[-1]]
            x[...] = RecurrentPass(self.weights, x, np.diff(some)).result
        return vectors

    def forward(
        self,
        inputs: Floats,
        words: NDArray[np.int64],
        starts: NDArray[np.int64],
        random: np.random.Generator | None,
    ) -> tuple[Floats, Backward]:
        sizes = zip((self.dim, _PROJECTED, 2 * _UNITS), _DROPOUTS, strict=True)
        x_mask, z_mask, h_mask = (dropout_mask(starts, size, share, random) for size, share in sizes)
        layer = RecurrentPass(self.weights, inputs[words] * x_mask, np.diff(starts), (z_mask, h_mask))

        def backward(d_result: Floats, share: float) -> None:
            self._optimisers["weights"].descend(layer.gradient(d_result), share * self.rate)

        return layer.result, backward

    def optimisers(self) -> dict[str, Adam]:
        self._optimisers = self._optimisers or {"weights": Adam(self.weights)}
        return self._optimisers

    def finish_training(self) -> None:
        self._optimisers = {}


class _OwnLayer(RecurrentLayer):
    """One that a single classifier reads in place of its adaptive source, and stores with its weights."""


def add_own_layer(featuriser: Featuriser, weights: Floats, rate: float = 0.0) -> None:
    name = featuriser.adaptive_name
    require(name is not None and not featuriser.learned_source, "a recurrent layer that fits no vectors")
    source, scaling = featuriser.vector_sources[str(name)], featuriser.scalings[str(name)]
    featuriser.vector_sources[str(name)] = _OwnLayer(source, scaling, weights, rate)


def own_layer(featuriser: Featuriser) -> RecurrentLayer | None:
    return featuriser.learned_source if isinstance(featuriser.learned_source, _OwnLayer) else None


class RecurrentPass:
    """The layer run over sentences of these `lengths`, with all that its gradient needs.

    `masks`, for dropout, multiply z and h. All sentences advance together: inside the LSTM, rows are packed
    with every sentence's first word, longest sentence first, then every second word, and so on.

    Attributes
    ----------
    result : (words, dim): x'.
    """

    def __init__(
        self,
        weights: Floats,
        x: Floats,
        lengths: NDArray[np.int64],
        masks: tuple[Floats, Floats] | None = None,
    ) -> None:
        self.w, self.x = _arrays(weights, x.shape[1]), x
        self.z_mask, self.h_mask = masks or (np.ones(1, np.float32), np.ones(1, np.float32))
        self._pack(lengths)
        self.z = np.maximum(_GAIN * (x @ self.w.projection) + self.w.projection_bias, 0) * self.z_mask
        self._run_lstm()
        self.h = np.concatenate([self.states[side, self.rows[side]] for side in (0, 1)], axis=1) * self.h_mask
        self.result: Floats = x + (self.h / _GAIN) @ self.w.output

    def _pack(self, lengths: NDArray[np.int64]) -> None:
        """Sets each direction's `words` by packed row and `rows` by word, and each step's rows."""
        order = np.argsort(-lengths, kind="stable")
        counts = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]  # of the sentences still going
        ends = np.cumsum(counts)
        step = np.repeat(np.arange(len(counts)), counts)
        sentence = order[np.arange(len(step)) - (ends - counts)[step]]
        after = np.cumsum(lengths)[sentence]
        self.words = np.stack([after - lengths[sentence] + step, after - 1 - step])
        self.rows = np.argsort(self.words, axis=1)
        self.steps = list(map(slice, (ends - counts).tolist(), ends.tolist()))
        # The row of the step before; for a first step, one more row that stays zero.
        self.before = np.where(step > 0, np.arange(len(step)) - counts[step - 1], len(step))

    def _run_lstm(self) -> None:
        """A gate is (1 + tanh(a)) / 2, a logistic function, so that one tanh serves for all."""
        self.packed_z = self.z[self.words]
        self.gates = self.packed_z @ self.w.from_input
        self.gates += self.w.gate_bias
        self.cells, self.states = np.zeros((2, 2, len(self.z) + 1, _UNITS), np.float32)
        for step in self.steps:
            gates, before = self.gates[:, step], self.before[step]
            gates += self.states[:, before] @ self.w.from_state
            np.tanh(gates, out=gates)
            gates[..., : 3 * _UNITS] = (1 + gates[..., : 3 * _UNITS]) / 2
            write, keep, show, candidate = _quarters(gates)
            self.cells[:, step] = keep * self.cells[:, before] + write * candidate
            self.states[:, step] = show * np.tanh(self.cells[:, step])

    def gradient(self, d_result: Floats) -> Floats:
        """The loss's gradient at the flat weights, from its gradient at `result`."""
        flat = np.empty(weight_count(self.x.shape[1]), np.float32)
        d = _arrays(flat, self.x.shape[1])
        d.output[...] = (self.h / _GAIN).T @ d_result
        d_h = (d_result @ self.w.output.T) * (self.h_mask / _GAIN)
        d_gates = self._back_through_lstm(d_h)
        d.gate_bias[...] = d_gates.sum(axis=1, keepdims=True)
        d.from_state[...] = self.states[:, self.before].swapaxes(1, 2) @ d_gates
        d.from_input[...] = self.packed_z.swapaxes(1, 2) @ d_gates
        d_packed = d_gates @ self.w.from_input.swapaxes(1, 2)
        d_z = (d_packed[0, self.rows[0]] + d_packed[1, self.rows[1]]) * self.z_mask * (self.z > 0)
        d.projection_bias[...] = d_z.sum(axis=0)
        d.projection[...] = self.x.T @ (_GAIN * d_z)
        return flat

    def _back_through_lstm(self, d_h: Floats) -> Floats:
        """The gradient at the gates' sums, in packed rows."""
        d_cells, d_states = np.zeros((2, *self.states.shape), np.float32)
        d_states[:, :-1] = d_h[self.words[0], :_UNITS], d_h[self.words[1], _UNITS:]
        write, keep, show, candidate = _quarters(self.gates)
        squashed = np.tanh(self.cells[:, :-1])
        through_show = show * (1 - squashed**2)
        # How the cell, or for the output gate the state, changes with each sum.
        d_gates = np.concatenate(
            [
                2 * write * (1 - write) * candidate,
                2 * keep * (1 - keep) * self.cells[:, self.before],
                2 * show * (1 - show) * squashed,
                write * (1 - candidate**2),
            ],
            axis=2,
        )
        to_state = np.ascontiguousarray(self.w.from_state.swapaxes(1, 2))
        for step in reversed(self.steps):
            d_state, before = d_states[:, step], self.before[step]
            d_cell = d_cells[:, step] + d_state * through_show[:, step]
            d_gates[:, step] *= np.concatenate([d_cell, d_cell, d_state, d_cell], axis=2)
            d_cells[:, before] = d_cell * keep[:, step]
            d_states[:, before] += d_gates[:, step] @ to_state
        return d_gates


def _quarters(gates: Floats) -> list[Floats]:
    return [gates[..., first : first + _UNITS] for first in range(0, 4 * _UNITS, _UNITS)]
