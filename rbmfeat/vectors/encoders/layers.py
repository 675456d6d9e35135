"""The hidden layers above the word vectors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_RATE = 0.02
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


def train_layer(
    batches: Iterable[NDArray[np.float32]], inputs: int, units: int, random: np.random.Generator
) -> Layer:
    """A binary RBM over probabilities, by one-step contrastive divergence with momentum.

    States are -1 or 1 here, so a unit's mean is a tanh; the result is for states of 0 or 1.
    """
    weights = random.standard_normal((inputs + 1, units + 1), np.float32) / np.float32(inputs**0.5)
    velocity = np.zeros_like(weights)

    def means(activations: NDArray[np.float32]) -> NDArray[np.float32]:
        activations[:, -1] = np.inf  # each side's last unit is always on, and carries the other's biases
        return np.tanh(activations)

    for batch in batches:
        visible = np.pad(2 * batch - 1, ((0, 0), (0, 1)), constant_values=1)
        hidden = means(visible @ weights)
        states = np.sign(hidden - (2 * random.random(hidden.shape, np.float32) - 1))
        confabulated = means(states @ weights.T)
        gradient = visible.T @ hidden - confabulated.T @ means(confabulated @ weights)
        velocity = 0.9 * velocity + _RATE / len(batch) * gradient
        weights += velocity
    return Layer(4 * weights[:-1, :-1], 2 * (weights[-1, :-1] - weights[:-1, :-1].sum(axis=0)))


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
