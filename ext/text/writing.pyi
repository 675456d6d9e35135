from typing import final

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.text.atoms import Characters

_Offsets = NDArray[np.int64]

def write_tokens(
    characters: Characters,
    codes: NDArray[np.uint32],
    starts: _Offsets,
    ends: _Offsets,
    sentences: _Offsets,
    new_paragraphs: NDArray[np.uint8],
    first_number: int,
    offsets: _Offsets | None,
) -> bytes: ...
def split_tokens(
    data: bytes,
    fields: _Offsets,
    starts: _Offsets,
    choices: NDArray[np.int32],
    splits: _Offsets,
    words: bytes,
    offsets: _Offsets,
) -> bytes: ...

@final
class Writer: ...
