from collections.abc import Callable, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.transition.scoring import Weights
from rbmfeat.ext.transition.systems import TreeReader
from rbmfeat.ext.transition.templates import Inputs

@final
class Learner:
    seed: int
    def __init__(
        self,
        weights: Weights,
        inputs: Inputs,
        gold: TreeReader,
        poll: Callable[[], object],
        width: int,
        seed: int,
        *,
        dropout: float,
        hidden_dropout: float,
        margin: float,
        shared_rate: float,
        vector_dropout: float | None = None,
    ) -> None: ...
    def learn(self, sentences: NDArray[np.int64], rate: float, exploration: float) -> float: ...
    def learn_with_sums(
        self,
        sentences: NDArray[np.int64],
        rate: float,
        exploration: float,
        templates: Sequence[int],
        sums: NDArray[np.float32],
        gradients: NDArray[np.float32],
    ) -> float: ...
