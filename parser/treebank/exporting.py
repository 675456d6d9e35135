"""A treebank as plain Python values, and as a pandas frame."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

from rbmfeat.core.errors import RbmfeatError

if TYPE_CHECKING:
    import pandas

    from rbmfeat.parser.treebank.table import Treebank


def as_dictionaries(treebank: "Treebank") -> list[list[dict[str, Any]]]:
    columns = _columns(treebank)
    words = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [words[start:end] for start, end in itertools.pairwise(treebank.starts.tolist())]


def as_frame(treebank: "Treebank") -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise RbmfeatError("a frame needs pandas: pip install 'rbmfeat[pandas]'") from None

    sent_ids, confidences, starts, ends = [], [], [], []
    for sentence in treebank:
        sent_ids += [sentence.sent_id] * len(sentence)
        confidences += [token.confidence for token in sentence]
        starts += [token.start_char for token in sentence]
        ends += [token.end_char for token in sentence]
    frame = pandas.DataFrame(
        {"sentence": np.repeat(np.arange(1, len(treebank) + 1), treebank.lengths), "sent_id": sent_ids}
        | {"id": treebank.positions}
        | _columns(treebank)
        | {"confidence": confidences, "start_char": starts, "end_char": ends}
    )
    numbers = dict.fromkeys([treebank.format.head.lower(), "start_char", "end_char"], "Int64")
    return frame.astype(numbers | {"confidence": float})


def _columns(treebank: "Treebank") -> dict[str, list[Any]]:
    """Each column's values, under its name in lower case. Ids and heads are numbers or None."""
    columns: dict[str, list[Any]] = {}
    for name in treebank.format.columns:
        if name in ("ID", treebank.format.head):
            numbers = treebank.numbers(name).tolist()
            columns[name.lower()] = [number if number >= 0 else None for number in numbers]
        else:
            columns[name.lower()] = treebank.column(name).values()
    return columns
