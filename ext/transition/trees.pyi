from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def find_faults(heads: NDArray[np.int32], starts: NDArray[np.int64]) -> NDArray[np.int64]: ...
def lift(
    heads: NDArray[np.int32], starts: NDArray[np.int64], poll: Callable[[], object]
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]: ...
