"""A second try for words that no move attached, so that their heads and labels are learned ones too."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.transition.systems import TreeReader
from rbmfeat.parser.transition.classifier import Decisions
from rbmfeat.parser.treebank import Trees


def reattached(
    decisions: Decisions, starts: NDArray[np.int64], given: Trees | None, decide: Callable[..., Decisions]
) -> Decisions:
    """The decisions with each sentence that has a stray word parsed again, keeping any `given` arcs.

    A stray word is nearly always a second root. The parser is given all other arcs, the root's among them,
    and so must find it a head. If it still does not, the word keeps its place under the root, and gets the
    label that the parser prefers there. The given labels are as `Labelling.numbered` makes them.
    `decide` is `Classifier.decide` for these sentences.
    """
    lengths = np.diff(starts)
    for keeps_all_heads in (False, True):
        stray = (decisions.labels < 0) & (decisions.heads > 0)
        if given is not None:
            stray &= given.heads < 0
        if not stray.any():
            break
        sentences = np.logical_or.reduceat(stray, starts[:-1])
        words = np.repeat(sentences, lengths)
        heads = decisions.heads if keeps_all_heads else np.where(stray, -1, decisions.heads)
        labels = decisions.labels
        if given is not None:
            labels = np.where(given.labels.ids >= 0, given.labels.ids, labels)
        again = decide(given=TreeReader(heads, labels, starts), chosen=sentences)
        decisions = _merged(decisions, words, again)
    return decisions


def _merged(first: Decisions, words: NDArray[np.bool_], again: Decisions) -> Decisions:
    """An arc that stays keeps its first label and confidence, which no given arc has swayed."""
    is_new = words & ((again.heads != first.heads) | (first.labels < 0))
    return Decisions(*(np.where(is_new, new, old) for new, old in zip(again, first, strict=True)))
