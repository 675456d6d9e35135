"""Pieces of text in columns, so that templates can read them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbmfeat.parser.treebank import Column, DataFormat, Treebank

_ASCII = list(map(chr, range(128)))


def table_format(name: str, columns: str) -> DataFormat:
    """FORM, then columns of one letter each."""
    return DataFormat(name, ("FORM", *columns.split(), "HEAD", "DEPREL"))


def table_of(
    format: DataFormat, forms: Column, letters: Sequence[NDArray[np.uint8]], starts: NDArray[np.int64]
) -> Treebank:
    """A row for each form, in sentences from `starts`. `letters` fill the next columns; others are blank."""
    columns = [forms, *(Column(codes, _ASCII).take() for codes in letters)]  # type: ignore[arg-type]
    return Treebank(
        format, "<text>", starts=starts, lines=np.arange(1, starts[-1] + 1), changed=dict(enumerate(columns))
    )
