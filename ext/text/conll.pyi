from typing import final

import numpy as np
from numpy.typing import NDArray

_Offsets = NDArray[np.int64]

MAX_COLUMNS: int

class ScanError(Exception): ...

@final
class Scanner:
    @property
    def line(self) -> int: ...
    def __init__(
        self, columns: int, short_widths: tuple[int, int], numbered: bool, open_ended: bool, max_words: int
    ) -> None: ...
    def scan(self, text: bytes, final: bool) -> tuple[int, bytes, _Offsets, _Offsets, _Offsets, _Offsets]: ...

def numbers(data: bytes, fields: _Offsets, column: int) -> NDArray[np.int32]: ...
def is_empty(data: bytes, fields: _Offsets, column: int) -> bool: ...
