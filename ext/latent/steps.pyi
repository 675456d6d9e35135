from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.common.keys import KeyIndex
from rbmfeat.ext.transition.templates import ADDRESS_KINDS as ADDRESS_KINDS
from rbmfeat.ext.transition.templates import Inputs, TemplateTable

@final
class Derivation:
    def __new__(cls, table: TemplateTable, inputs: Inputs, longest: int) -> Self: ...

@final
class Examples:
    def __new__(
        cls,
        table: TemplateTable,
        inputs: Inputs,
        heads: NDArray[np.int32],
        labels: NDArray[np.int32],
        tags: NDArray[np.int32],
        words: NDArray[np.int32],
    ) -> Self: ...
    def count_features(self, poll: Callable[[], object]) -> tuple[KeyIndex, KeyIndex]: ...
