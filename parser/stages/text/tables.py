"""Pieces of text as treebanks, so that templates can read them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.text import atoms as kernel
from rbmfeat.parser.treebank import DataFormat, Treebank


def table_format(name: str, columns: str) -> DataFormat:
    """FORM, then columns of one letter each."""
    return DataFormat(name, ("FORM", *columns.split(), "HEAD", "DEPREL"))


def table_of(
    format: DataFormat,
    codes: NDArray[np.uint32],
    spans: tuple[NDArray[np.int64], NDArray[np.int64]],
    letters: Sequence[NDArray[np.uint8]],
    starts: NDArray[np.int64],
) -> Treebank:
    """A word for each span of the text `codes`, in sentences from `starts`.

    `letters` fill the columns after FORM; any that remain are blank.
    """
    columns = np.full((len(format.columns) - 1, starts[-1]), ord("_"), np.uint8)
    columns[: len(letters)] = letters
    data, fields = kernel.tabulate(codes, *spans, columns)
    bounds = np.append(0, fields[starts[1:] - 1, -1])
    return Treebank(format, "<text>", data, fields, np.arange(1, len(fields) + 1), starts, bounds)
