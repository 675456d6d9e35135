from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.latent.layer import Network
from rbmfeat.ext.latent.steps import Examples

@final
class LatentTrainer:
    def __new__(cls, network: Network, examples: Examples, poll: Callable[[], object]) -> Self: ...
    def log_likelihoods(self) -> NDArray[np.float64]: ...
    def latents(self, following: bool) -> NDArray[np.float32]: ...
    def differentiate(
        self,
        sentences: NDArray[np.int64],
        seed: int = 0,
        dropout: float = 0,
        contrastive: bool = False,
    ) -> tuple[float, NDArray[np.float32]]: ...
    def update(self, moments: NDArray[np.float32], rate: float, decay: float) -> None: ...
