from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.transition.scoring import Weights
from rbmfeat.ext.transition.systems import TreeReader
from rbmfeat.ext.transition.templates import Inputs

def rescore(
    weights: Weights,
    inputs: Inputs,
    trees: TreeReader,
    sentences: NDArray[np.int64],
    poll: Callable[[], object],
) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...
