"""The order in which one epoch meets the sentences of weighted blocks."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.parser.training.examples import BlockSize

_WORDS_PER_PIECE = 2000
_BLOCKS_PER_ROUND = 4  # that are in memory together, and whose pieces take turns


class Piece(NamedTuple):
    """What one call of the kernel learns from."""

    block: int
    sentences: NDArray[np.int64]
    progress: float  # the share of the epoch that lies before it


class Visit(NamedTuple):
    """One pass over all of a block's sentences or, for a fraction of a weight, over some."""

    block: int
    sentences: int
    pieces: int


def visits(sizes: Sequence[BlockSize], scale: int = 1) -> list[Visit]:
    """An epoch's visits, in the order of the blocks. Their pieces have `scale` times the usual size."""
    found = []
    for block, (sentences, words, weight) in enumerate(sizes):
        for done in range(math.ceil(weight)):
            share = min(weight - done, 1)
            chosen = math.ceil(share * sentences)
            pieces = int(share * words) // (scale * _WORDS_PER_PIECE)
            found.append(Visit(block, chosen, min(chosen, max(10, pieces))))
    return found


def rounds(sizes: Sequence[BlockSize], random: np.random.Generator, scale: int = 1) -> Iterator[list[Piece]]:
    """An epoch's pieces in a random order, in rounds that each need only a few blocks."""
    planned = visits(sizes, scale)
    order = random.permutation(len(planned)).tolist()
    total, done = sum(visit.pieces for visit in planned), 0
    for first in range(0, len(order), _BLOCKS_PER_ROUND):
        pieces = []
        for visit in (planned[i] for i in order[first : first + _BLOCKS_PER_ROUND]):
            sentences = random.permutation(sizes[visit.block].sentences)[: visit.sentences]
            for i, some in enumerate(np.array_split(sentences, visit.pieces)):
                pieces.append(((i + 0.5) / visit.pieces, visit.block, some))
        pieces.sort(key=lambda piece: piece[0])
        yield [Piece(block, some, i / total) for i, (_, block, some) in enumerate(pieces, done)]
        done += len(pieces)
