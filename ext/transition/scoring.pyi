from collections.abc import Callable
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.neural.quantised import PackedMatrix
from rbmfeat.ext.transition.systems import System
from rbmfeat.ext.transition.templates import Inputs, TemplateTable

LANES: int

@final
class Classes:
    system: System
    count: int
    width: int
    n_labels: int
    def __new__(
        cls, system: System, moves: NDArray[np.int32], labels: NDArray[np.int32], n_labels: int
    ) -> Self: ...

@final
class Weights:
    def __new__(
        cls, table: TemplateTable, classes: Classes, parameters: Any, byte_output: PackedMatrix | None = None
    ) -> Self: ...
    def row(self, number: int) -> NDArray[np.float32]: ...

@final
class Memo:
    def __new__(cls, weights: Weights) -> Self: ...
    def clear(self) -> None: ...

@final
class Scorer:
    def __init__(
        self, weights: Weights, inputs: Inputs, poll: Callable[[], object], memo: Memo | None = None
    ) -> None: ...
