from typing import Self, final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

@final
class Recurrence:
    def __new__(
        cls, sums: _Floats, from_state: _Floats, bias: _Floats, starts: NDArray[np.int64], backwards: bool
    ) -> Self: ...
    @property
    def states(self) -> _Floats: ...
    @property
    def states_before(self) -> _Floats: ...
    def backward(self, d_states: _Floats) -> _Floats: ...
