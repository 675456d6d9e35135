from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.latent.layer import Network
from rbmfeat.ext.transition.templates import Inputs, TemplateTable

@final
class PrefixBeam:
    def __new__(
        cls,
        network: Network,
        table: TemplateTable,
        inputs: Inputs,
        starts: NDArray[np.int64],
        tags: NDArray[np.int32],
        words: NDArray[np.int32],
        additions: NDArray[np.float32],
        beam: int,
        per_arc: int,
        poll: Callable[[], object],
    ) -> Self: ...
    def run(
        self, k: int
    ) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...

@final
class Sampler:
    def __new__(
        cls,
        network: Network,
        table: TemplateTable,
        inputs: Inputs,
        first: NDArray[np.int64],
        longest: int,
        seed: int,
        poll: Callable[[], object],
    ) -> Self: ...
    def draw(self) -> NDArray[np.int32] | None: ...
