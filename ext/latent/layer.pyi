from collections.abc import Callable, Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.transition.templates import TemplateTable

KINDS: tuple[str, ...]
MAX_OPTION_WEIGHT: int
MAX_INPUT_WEIGHT: int

@final
class Network:
    hidden: int
    width: int
    n_labels: int
    n_tags: int
    n_options: int
    n_rows: int
    bias_rows: int
    constant_row: int
    link_rows: int
    action_rows: int
    rare_rows: int
    sparse_rows: int
    dense_rows: int
    matrix: NDArray[np.float32]
    def __new__(
        cls,
        kind: str,
        hidden: int,
        n_labels: int,
        word_counts: Sequence[int],
        table: TemplateTable,
        sparse_keys: NDArray[np.uint64],
        dense_keys: NDArray[np.uint64],
    ) -> Self: ...
    def adopt(self, matrix: NDArray[np.float32]) -> None: ...
    def refresh(self) -> None: ...

@final
class LatentLayer:
    def __new__(cls, network: Network, seed: int, poll: Callable[[], object]) -> Self: ...
