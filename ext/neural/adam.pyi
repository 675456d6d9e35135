import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

def descend_rows(
    weights: _Floats, moments: _Floats, rows: NDArray[np.int64], gradient: _Floats, rate: float, decay: float
) -> None: ...
