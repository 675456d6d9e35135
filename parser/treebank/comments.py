"""Comments such as `# sent_id = 7`, by their keys."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError, quoted
from rbmfeat.parser.treebank.columns import offsets
from rbmfeat.parser.treebank.rows import Rows

# For each key, a value for each sentence, or one for all. None is no such comment, and "" the bare key.
Comments = Mapping[str, Sequence[str | None] | str | None]
_LINE_BREAK = re.compile("[\n\r\0\v\f\x1c-\x1e\x85\u2028\u2029]")


def key_and_value(comment: str) -> tuple[str, str]:
    key, _, value = comment[1:].partition("=")
    return key.strip(), value.strip()


def with_comments(rows: Rows, starts: NDArray[np.int64], comments: Comments) -> Rows:
    """The rows with these comments. Each takes the place of the old one of its key, or else comes last."""
    count = len(starts) - 1
    given = {key: _one_each(key, values, count) for key, values in comments.items()}
    firsts, ends = rows.bounds[:-1].tolist(), rows.fields[starts[:-1], 0].tolist()
    pieces = []
    for sentence, (first, end) in enumerate(zip(firsts, ends, strict=True)):
        lines = rows.data[first:end].decode().split("\n")[:-1]
        for key, values in given.items():
            lines = _with_comment(lines, key, values[sentence])
        opening = "".join(f"{line}\n" for line in lines).encode()
        pieces.append(opening + rows.data[end : rows.bounds[sentence + 1]])
    bounds = offsets(list(map(len, pieces)))
    shifts = np.repeat((bounds - rows.bounds)[1:], np.diff(starts))
    return Rows(b"".join([*pieces, rows.data[rows.bounds[-1] :]]), rows.fields + shifts[:, None], bounds)


def _one_each(key: str, values: Sequence[str | None] | str | None, count: int) -> list[str | None]:
    if not key or key != key.strip() or "=" in key or _LINE_BREAK.search(key):
        raise RbmfeatError(f"{quoted(key)} cannot be the key of a comment")
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values] * count
    texts = [None if value is None else str(value).strip() for value in values]
    if len(texts) != count:
        raise RbmfeatError(f"the comment {key} needs one value per sentence")
    for text in texts:
        if text and _LINE_BREAK.search(text):
            raise RbmfeatError(f"{quoted(text)} cannot stand in a comment: it holds a line end")
    return texts


def _with_comment(lines: list[str], key: str, value: str | None) -> list[str]:
    """The lines before a sentence's first word, of which the last may be a multiword token's."""
    old = [i for i, line in enumerate(lines) if line.startswith("#") and key_and_value(line)[0] == key]
    place = old[0] if old else sum(line.startswith("#") for line in lines)
    kept = [line for i, line in enumerate(lines) if i not in old]
    if value is not None:
        kept.insert(place, f"# {key} = {value}" if value else f"# {key}")
    return kept
