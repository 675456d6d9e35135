from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.transition.templates import TemplateTable

MOST_LISTED: int
MOST_IN_ALL: int

def listing_sizes(table: TemplateTable) -> list[int]: ...

@final
class RowIndex:
    def __new__(cls, table: TemplateTable, keys: NDArray[np.uint64]) -> Self: ...
