"""Lays sentences out for a pretrained encoder: in windows that it can take, and batches of like length."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Window(NamedTuple):
    """The encoder reads the `pieces`, and gives vectors to the `words`. Both count through all sentences."""

    pieces: range
    words: range


def windows(
    piece_starts: NDArray[np.int64], sentence_starts: NDArray[np.int64], room: int
) -> Iterator[Window]:
    """Windows of at most `room` pieces, which give each word its vector once.

    Word i has the pieces from `piece_starts[i]` to `piece_starts[i + 1]`: one at least, and at most half
    of `room`. A sentence that fits is one window. A longer one is cut into runs of words that fill half a
    window, and the other half holds the pieces on both sides of the run.
    """
    for first, end in zip(sentence_starts[:-1].tolist(), sentence_starts[1:].tolist(), strict=True):
        low, high = int(piece_starts[first]), int(piece_starts[end])
        while first < end:
            if high - low <= room:
                last = end
            else:
                last = min(end, int(piece_starts.searchsorted(piece_starts[first] + room // 2, "right")) - 1)
            start = max(low, min(int(piece_starts[first]) - room // 4, high - room))
            yield Window(range(start, min(start + room, high)), range(first, last))
            first = last


def batches(unsorted: Iterable[Window], size: int) -> Iterator[list[Window]]:
    """Windows by rising length, so many at a time that they have about `size` pieces once padded."""
    batch: list[Window] = []
    for window in sorted(unsorted, key=lambda window: len(window.pieces)):
        if batch and (len(batch) + 1) * len(window.pieces) > size:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch
