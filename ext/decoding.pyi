from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.scoring import Memo, Weights
from rbmfeat.ext.systems import TreeReader
from rbmfeat.ext.templates import Inputs

MAX_BEAM: int

def parse(
    weights: Weights,
    inputs: Inputs,
    poll: Callable[[], object],
    memo: Memo | None,
    width: int,
    given: TreeReader | None,
    confidence: bool,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]: ...
