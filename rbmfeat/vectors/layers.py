"""The hidden layers above the word vectors, as they are used after training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_GRID = 2.0**16
_BLOCK = 512  # tokens at a time, to stay in the processor's cache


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


def windows(
    rows: NDArray[np.integer], starts: NDArray[np.integer], width: int, padding: int
) -> Iterator[tuple[slice, NDArray[np.integer]]]:
    """Blocks of tokens, each with the rows of the padded window round every token: (tokens, width)."""
    offsets = np.arange(width) - width // 2
    for first in range(0, len(rows), _BLOCK):
        block = slice(first, min(first + _BLOCK, len(rows)))
        tokens = np.arange(block.start, block.stop)[:, None]
        sentences = np.searchsorted(starts, tokens, side="right")
        places = tokens + offsets
        inside = (starts[sentences - 1] <= places) & (places < starts[sentences])
        yield block, np.where(inside, rows.take(places, mode="clip"), padding)
