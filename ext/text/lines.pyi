import numpy as np
from numpy.typing import NDArray

_Offsets = NDArray[np.int64]

def other_lines(data: bytes, fields: _Offsets) -> _Offsets: ...
def align(codes: NDArray[np.uint32], forms: _Offsets, texts: _Offsets, starts: _Offsets) -> _Offsets: ...
