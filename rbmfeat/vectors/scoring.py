"""How well a word RBM fits held-out text.

Its likelihood is out of reach, but two windows can be compared with the same two after they have exchanged
their centre words. The normaliser and the words' own biases are then the same on both sides, and cancel.
"""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.vectors.encoders.layers import Layer, windows
from rbmfeat.vectors.normalise import PADDING
from rbmfeat.vectors.word_vectors import WordVectors

MAX_TOKENS = 200_000  # the share is then good to about 0.002


def exchange_accuracy(vectors: WordVectors, layer: Layer, text: Iterable[str]) -> float:
    """The share of pairs of windows that the RBM finds likelier as they stand; a tie counts half.

    `text` is chunks of tokenised lines. The pairs depend on it alone, so that all models meet the same ones.
    """
    forms, starts = _first_sentences(text)
    if len(forms) < 2:
        raise RbmfeatError("the text holds too few words to score")
    width = len(layer.weights) // vectors.dim
    rows, padding = vectors.lookup(forms), int(vectors.lookup([PADDING])[0])
    real = np.concatenate([block for _, block in windows(rows, np.array(starts), width, padding)])
    pairs = np.random.default_rng(0).permutation(len(real))[: len(real) // 2 * 2].reshape(-1, 2)
    wins = 0.0
    for some in np.array_split(pairs, len(pairs) // 256 + 1):
        exchanged = real[some]
        exchanged[:, :, width // 2] = exchanged[:, ::-1, width // 2]
        gain = _goodness(vectors, layer, real[some]) - _goodness(vectors, layer, exchanged)
        wins += np.count_nonzero(gain > 0) + np.count_nonzero(gain == 0) / 2
    return float(wins / len(pairs))


def _goodness(vectors: WordVectors, layer: Layer, pairs: NDArray[np.integer]) -> NDArray[np.float64]:
    """Per pair of windows, minus their free energy without the biases. A hidden state is -1/2 or 1/2."""
    half = layer.activation(vectors.matrix[pairs].reshape(2 * len(pairs), -1)) / 2
    return np.logaddexp(half, -half).sum(axis=1).reshape(-1, 2).sum(axis=1)


def _first_sentences(text: Iterable[str]) -> tuple[list[str], list[int]]:
    """The tokens, and where each sentence starts among them."""
    forms: list[str] = []
    starts = [0]
    for line in (line for chunk in text for line in chunk.split("\n")):
        forms += re.findall(r"[^ \t]+", line)
        if len(forms) > starts[-1]:
            starts.append(len(forms))
        if len(forms) >= MAX_TOKENS:
            break
    return forms, starts
