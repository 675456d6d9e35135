import numpy as np
from numpy.typing import NDArray

def row_width(dim: int) -> int: ...
def alias_table(probabilities: NDArray[np.float64]) -> tuple[NDArray[np.float32], NDArray[np.int32]]: ...

class RbmTrainer:
    def __init__(
        self,
        table: NDArray[np.float32],
        weights: NDArray[np.float32],
        moments: NDArray[np.float32],
        chances: NDArray[np.float32],
        aliases: NDArray[np.int32],
        dim: int,
        batch: int,
        proposals: int,
        seed: int,
    ) -> None: ...
    def train(
        self, windows: NDArray[np.int32], vector_rate: float, bias_rate: float, weight_rate: float
    ) -> None: ...
    def last_batch(self, n: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]: ...
