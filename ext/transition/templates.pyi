from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.neural.quantised import PackedMatrix

_Rows = Sequence[Sequence[int]]

ADDRESS_KINDS: tuple[str, ...]
ATOM_KINDS: tuple[str, ...]
MAX_PARTS: int
MAX_TEMPLATES: int
GROUP_SHIFT: int
UNKNOWN: int
ABSENT: int
FIRST_SYMBOL: int

@final
class TemplateTable:
    dims: tuple[int, ...]
    n_addresses: int
    n_atoms: int
    n_templates: int
    n_sparse: int
    n_columns: int
    n_labels: int
    def __new__(
        cls,
        addresses: _Rows,
        atoms: _Rows,
        templates: _Rows,
        maps: Sequence[int],
        value_counts: Sequence[int],
        nulls: _Rows,
        dims: Sequence[int],
        n_labels: int,
        omit_nulls: bool,
    ) -> Self: ...
    def block_sizes(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]: ...

@final
class Inputs:
    n_sentences: int
    n_words: int
    longest: int
    given_states: tuple[list[int], NDArray[np.int8], PackedMatrix] | None
    def __new__(
        cls,
        table: TemplateTable,
        columns: NDArray[np.int32],
        starts: NDArray[np.int64],
        matrices: Sequence[NDArray[np.float32]],
    ) -> Self: ...
    def limit_labels(
        self, sets: NDArray[np.int32], offsets: NDArray[np.int64], labels: NDArray[np.int32]
    ) -> None: ...

@final
class Extractor:
    def __new__(cls, table: TemplateTable, inputs: Inputs) -> Self: ...

def spread_codes(
    codes: NDArray[np.int32], rows: NDArray[np.int32], columns: NDArray[np.int32], places: NDArray[np.intp]
) -> None: ...
