"""Trained layers in 8 bits, for parsing.

A word's result has the same bits whatever the processor, the threads and the other sentences of its batch.
The objects here never change, so threads may share them.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.workers import poll
from rbmfeat.ext.neural.quantised import RUN_LENGTH, STATE_SCALE, SUM_SCALE, PackedMatrix, run_direction
from rbmfeat.parser.neural.lstm import Floats, LSTMWeights

States = NDArray[np.int8]
Table = NDArray[np.int16]

_MAX_SIZE = 1e6  # of the sum of a column's sizes: SUM_SCALE times as much must fit 32 bits


def states_as_floats(states: States) -> Floats:
    """The numbers, from -1 to 1, that byte states stand for."""
    return np.divide(states, STATE_SCALE, dtype=np.float32)


class ByteMatrix:
    """Weights (inputs, outputs), rounded to bytes with a scale for each column."""

    def __init__(self, weights: Floats) -> None:
        self._packed = _pack(weights, 1)

    def times_states(self, states: States) -> Floats:
        """(words, outputs), from an LSTM's states or a slice of their columns."""
        return self._packed.times_bytes(states, poll)

    def times(self, x: Floats) -> Floats:
        """(rows, outputs). Each row of `x` is rounded to bytes by a scale of its own."""
        return self._packed.times_floats(np.ascontiguousarray(x), poll)


class _Direction(NamedTuple):
    from_input: PackedMatrix | None  # None in the first layer, whose sums are in a table
    from_state: PackedMatrix
    bias: Table  # of one row


class QuantisedLSTM:
    """Bidirectional layers, each of which reads the states of the one before.

    Attributes
    ----------
    columns : for each layer, the slice of the states' columns that it fills: forwards, then backwards.
    """

    def __init__(self, layers: Sequence[LSTMWeights]) -> None:
        sizes = [layer.sizes() for layer in layers]
        if not sizes or any(inputs != 2 * units for (_, units), (inputs, _) in pairwise(sizes)):
            raise ValueError("the LSTM's layers do not fit each other")
        if not all(np.isfinite(layer.gate_bias).all() for layer in layers):
            raise ValueError("a bias is not finite")
        edges = accumulate((2 * units for _, units in sizes), initial=0)
        self.columns = [slice(start, end) for start, end in pairwise(edges)]
        self._first_input = _pack(np.hstack(list(layers[0].from_input)), SUM_SCALE)
        self._first_bias = SUM_SCALE * layers[0].gate_bias.ravel()
        self._layers = [
            [
                _Direction(
                    _pack(from_input, SUM_SCALE) if depth else None,
                    _pack(from_state, SUM_SCALE),
                    _rounded(SUM_SCALE * bias),
                )
                for from_input, from_state, bias in zip(*layer, strict=True)
            ]
            for depth, layer in enumerate(layers)
        ]

    def first_sums(self, x: Floats) -> Table:
        """(rows, 8 * units): all that the first layer needs of each row of `x`, (rows, inputs)."""
        sums = self._first_input.times_floats(np.ascontiguousarray(x), poll)
        sums += self._first_bias
        return _rounded(sums)

    def run(self, table: Table, rows: NDArray[np.int32], starts: NDArray[np.int64]) -> States:
        """The states of all the layers, side by side, with a row for each word.

        table, rows : from `first_sums`, and each word's row in it.
        starts : each sentence's first word, and then the number of words.
        """
        states = np.empty((len(rows), self.columns[-1].stop), np.int8)
        below, only_row = None, np.zeros(len(rows), np.int32)
        for layer, columns in zip(self._layers, self.columns, strict=True):
            for side, (from_input, from_state, bias) in enumerate(layer):
                sums, places = (_half(table, side), rows) if below is None else (bias, only_row)
                out = _half(states[:, columns], side)
                run_direction(sums, places, from_input, below, from_state, out, starts, side == 1, poll)
            below = states[:, columns]
        return states


def _half(array: NDArray, side: int) -> NDArray:
    middle = array.shape[-1] // 2
    return array[..., middle:] if side else array[..., :middle]


def _rounded(sums: Floats) -> Table:
    """`sums` is used up."""
    return np.rint(np.clip(sums, -32768, 32767, out=sums), out=sums).astype(np.int16)


def _pack(weights: Floats, gain: int) -> PackedMatrix:
    """The matrix that gives `gain` times the product with states, in the finest steps that the kernel allows.

    Of eight weights that meet in one of its 16-bit sums, those of one sign may add up to 128 steps (see
    ext/neural/products.h). Rounding can add half a step to each.
    """
    if (
        weights.ndim != 2
        or not weights.size
        or not np.abs(weights).sum(axis=0, dtype=float).max() < _MAX_SIZE
    ):
        raise ValueError("the weights must be a matrix of finite numbers, and not huge ones")
    padded = np.pad(weights.astype(float), [(0, -len(weights) % RUN_LENGTH), (0, 0)])
    runs = padded.reshape(-1, RUN_LENGTH // 4, 2, 2, weights.shape[1])  # run, quad, pair, place, column
    largest = np.maximum([runs, -runs], 0).sum(axis=(2, 4)).max(axis=(0, 1, 2))
    steps = np.maximum(largest, 1e-20) / (128 - 4)
    scales = steps * gain / STATE_SCALE
    return PackedMatrix(np.rint(weights / steps).astype(np.int8), scales.astype(np.float32))
