"""A classifier's numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.container import Stored, aligned_empty
from rbmfeat.ext.scoring import quantise


@dataclass(frozen=True)
class Parameters:
    """The first layer, and `output` above it in a network. Without that, the first layer gives the scores.

    The sparse feature `keys[i]` has the weights `rows[i]`, times `scales[i]` once they are rounded to bytes.
    Each of `block_keys` has as many consecutive rows of `dense` as its vector has elements.
    """

    keys: NDArray[np.uint64]
    rows: NDArray[Any]
    scales: NDArray[np.float32] | None
    block_keys: NDArray[np.uint64]
    dense: NDArray[np.float32]
    bias: NDArray[np.float32]
    output: NDArray[np.float32] | None = None
    output_bias: NDArray[np.float32] | None = None

    def rounded(self, negligible: float = 0) -> "Parameters":
        """A copy for parsing: a byte a weight, and no row whose weights are all `negligible` or smaller."""
        every, scales = aligned_empty(self.rows.shape, np.int8), np.empty(len(self.rows), np.float32)
        quantise(self.rows, every, scales)
        kept = np.flatnonzero(scales * 127 > max(negligible, 1e-10))
        rows = every.take(kept, 0, out=aligned_empty((len(kept), every.shape[1]), np.int8), mode="clip")
        above = [None if array is None else copied(array) for array in (self.output, self.output_bias)]
        return Parameters(
            self.keys[kept],
            rows,
            scales[kept],
            self.block_keys,
            copied(self.dense),
            copied(self.bias),
            *above,
        )

    def to_stored(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_stored(cls, stored: Stored) -> "Parameters":
        """The kernel's `Weights` checks that the shapes agree."""
        layered = "output" in stored
        return cls(
            stored.array("keys", np.uint64, None),
            stored.array("rows", np.int8, None, None),
            stored.array("scales", np.float32, None),
            stored.array("block_keys", np.uint64, None),
            stored.array("dense", np.float32, None, None),
            stored.array("bias", np.float32, None),
            stored.array("output", np.float32, None, None) if layered else None,
            stored.array("output_bias", np.float32, None) if layered else None,
        )


def zeros(*shape: int) -> NDArray[np.float32]:
    array = aligned_empty(shape, np.float32)
    array.fill(0)
    return array


def copied(values: NDArray[Any]) -> NDArray[np.float32]:
    array = aligned_empty(values.shape, np.float32)
    array[...] = values
    return array
