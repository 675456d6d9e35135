from collections.abc import Callable
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

SUM_SCALE: int
STATE_SCALE: int
RUN_LENGTH: int

@final
class PackedMatrix:
    def __new__(cls, weights: NDArray[np.int8], scales: NDArray[np.float32]) -> Self: ...
    @property
    def inputs(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    def times_floats(self, x: NDArray[np.float32], poll: Callable[[], object]) -> NDArray[np.float32]: ...
    def times_rounded(
        self,
        x: NDArray[np.uint8],
        sizes: NDArray[np.float32],
        poll: Callable[[], object],
        bias: NDArray[np.float32] | None = None,
    ) -> NDArray[Any]: ...

def rounded_rows(x: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]: ...
def sum_scaled_rows(
    matrix: NDArray[np.int8], scales: NDArray[np.float32], rows: NDArray[np.int32]
) -> NDArray[np.float32]: ...
def run_direction(
    table: NDArray[np.int16],
    rows: NDArray[np.int32],
    from_input: PackedMatrix | None,
    x: NDArray[np.int8] | None,
    from_state: PackedMatrix,
    states: NDArray[np.int8],
    starts: NDArray[np.int64],
    backwards: bool,
    poll: Callable[[], object],
) -> None: ...
