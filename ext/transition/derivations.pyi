from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.common.keys import KeyIndex
from rbmfeat.ext.transition.scoring import Scorer, Weights
from rbmfeat.ext.transition.systems import System, TreeReader
from rbmfeat.ext.transition.templates import Extractor, Inputs, TemplateTable

_Poll = Callable[[], object]

class OracleWalk: ...

@final
class MoveCounts(OracleWalk):
    counts: NDArray[np.int64]
    rebuilt: NDArray[np.bool_]
    def __init__(self, system: System, gold: TreeReader, poll: _Poll) -> None: ...

@final
class FeatureCounts(OracleWalk):
    def __init__(
        self,
        system: System,
        gold: TreeReader,
        table: TemplateTable,
        inputs: Inputs,
        sparse: KeyIndex,
        dense: KeyIndex,
        poll: _Poll,
    ) -> None: ...

@final
class Instances(OracleWalk):
    values: NDArray[np.float64]
    columns: NDArray[np.int32]
    starts: NDArray[np.int64]
    targets: NDArray[np.int32]
    def __init__(self, weights: Weights, gold: TreeReader, inputs: Inputs, poll: _Poll) -> None: ...

@final
class Stepper:
    def __new__(cls, system: System, gold: TreeReader, sentence: int = 0) -> Self: ...
    def legal(self) -> list[int]: ...
    def best(self) -> list[int]: ...
    def oracle(self) -> int | None: ...
    def arc(self, move: int) -> tuple[int, int]: ...
    def apply(self, move: int, label: int = 0) -> None: ...
    def stack(self, count: int) -> list[int]: ...
    def buffer(self, count: int) -> list[int]: ...
    def heads(self) -> list[int]: ...
    def extract(self, extractor: Extractor) -> tuple[list[int], list[int]]: ...
    def score(self, scorer: Scorer) -> tuple[NDArray[np.float32], dict[int, NDArray[np.float32]]]: ...
