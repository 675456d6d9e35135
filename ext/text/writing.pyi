from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Cells:
    def __new__(cls, ids: NDArray[np.int32], text: bytes) -> Cells: ...

def write(columns: list[Cells], starts: NDArray[np.int64]) -> tuple[bytes, NDArray[np.int64]]: ...
def sentence_texts(forms: Cells, is_spaced: NDArray[np.uint8], starts: NDArray[np.int64]) -> list[str]: ...
def replace(
    data: bytes,
    fields: NDArray[np.int64],
    positions: list[int],
    columns: list[Cells],
    moved: NDArray[np.int64] | None,
) -> bytes: ...
