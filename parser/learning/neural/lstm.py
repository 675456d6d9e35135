"""A bidirectional LSTM: in floats with its gradient for training, and in 8 bits for parsing.

ext/neural/lstm.pyx has the equations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.byte_matrix import packed
from rbmfeat.core.workers import poll
from rbmfeat.ext.neural.lstm import Recurrence
from rbmfeat.ext.neural.quantised import SUM_SCALE, PackedMatrix, run_direction

Floats = NDArray[np.float32]
States = NDArray[np.int8]  # STATE_SCALE stands for 1
Table = NDArray[np.int16]


class LSTMWeights(NamedTuple):
    """The first axis is the direction, forwards first. The last has write, keep, show and candidate."""

    from_input: Floats
    from_state: Floats
    gate_bias: Floats

    @staticmethod
    def shapes(inputs: int, units: int) -> list[tuple[int, int, int]]:
        """Of the three arrays, for `units` in each direction."""
        return [(2, inputs, 4 * units), (2, units, 4 * units), (2, 1, 4 * units)]


class LSTMPass:
    """One layer run over sentences in floats, with all that its gradient needs.

    x : (words, inputs). It is kept, not copied, as are the weights.
    starts : each sentence's first word, and then the number of words.

    Attributes
    ----------
    result : (words, 2 * units): each word's forward state, then its backward state. It may be overwritten.
    """

    def __init__(self, weights: LSTMWeights, x: Floats, starts: NDArray[np.int64]) -> None:
        self._weights, self._x = weights, x
        sums = x @ weights.from_input
        self._sides = [
            Recurrence(sums[side], weights.from_state[side], weights.gate_bias[side, 0], starts, side == 1)
            for side in (0, 1)
        ]
        self.result: Floats = np.hstack([recurrence.states for recurrence in self._sides])

    def backward(self, d_result: Floats, gradient: LSTMWeights) -> Floats:
        """The gradient at x, from that at `result`. Overwrites `gradient` with that at the weights."""
        d_x = np.zeros(self._x.shape, np.float32)
        for side, d_states in enumerate(np.hsplit(d_result, 2)):
            recurrence = self._sides[side]
            d_sums = recurrence.backward(np.ascontiguousarray(d_states))
            np.matmul(self._x.T, d_sums, out=gradient.from_input[side])
            np.matmul(recurrence.states_before.T, d_sums, out=gradient.from_state[side])
            d_sums.sum(axis=0, out=gradient.gate_bias[side, 0])
            d_x += d_sums @ self._weights.from_input[side].T
        return d_x


class _Direction(NamedTuple):
    from_input: PackedMatrix | None  # None in the first layer, whose sums are in a table
    from_state: PackedMatrix
    bias: Table  # of one row


class QuantisedLSTM:
    """Trained layers in 8 bits, each of which reads the states of the one before. Threads may share it.

    A word's result has the same bits on any processor, and whatever else is in its batch.
    """

    def __init__(self, layers: Sequence[LSTMWeights]) -> None:
        self._first_input = packed(np.hstack(list(layers[0].from_input)), SUM_SCALE)
        self._first_bias = SUM_SCALE * layers[0].gate_bias.ravel()
        self._layers = [
            [
                _Direction(
                    packed(from_input, SUM_SCALE) if depth else None,
                    packed(from_state, SUM_SCALE),
                    np.rint((SUM_SCALE * bias).clip(-32768, 32767)).astype(np.int16),
                )
                for from_input, from_state, bias in zip(*layer, strict=True)
            ]
            for depth, layer in enumerate(layers)
        ]

    def first_sums(self, x: NDArray[np.uint8], sizes: Floats) -> Table:
        """(rows, 8 * units): all that the first layer needs of each input, as `rounded_rows` gives them."""
        return self._first_input.times_rounded(x, sizes, poll, self._first_bias)

    def run(self, table: Table, rows: NDArray[np.int32], starts: NDArray[np.int64]) -> States:
        """The last layer's states, with a row for each word: forwards, then backwards.

        table, rows : from `first_sums`, and each word's row in it.
        starts : each sentence's first word, and then the number of words.
        """
        below, only_row = None, np.zeros(len(rows), np.int32)
        for layer in self._layers:
            states = np.empty((len(rows), 2 * layer[0].from_state.inputs), np.int8)
            for side, (from_input, from_state, bias) in enumerate(layer):
                sums, places = (_half(table, side), rows) if below is None else (bias, only_row)
                out = _half(states, side)
                run_direction(sums, places, from_input, below, from_state, out, starts, side == 1, poll)
            below = states
        return states


def _half(array: NDArray, side: int) -> NDArray:
    middle = array.shape[-1] // 2
    return array[..., middle:] if side else array[..., :middle]
