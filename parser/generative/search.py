"""What the beam finds for a batch of sentences: trees, their probabilities, and the words' surprisals."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.workers import poll
from rbmfeat.ext.latent import search as latent_search
from rbmfeat.ext.transition.templates import Inputs
from rbmfeat.parser.features.featuriser import Cache
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.generative.joint import JointModel
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.treebank import Sentence, Treebank, with_trees

MAX_RANKED_WORDS = 1_000_000  # in the k best trees of one sentence

_PER_ARC = 5  # labels tried, or half the beam if that is more


class Parse(NamedTuple):
    sentence: Sentence
    log_probability: float  # natural; of the words, the tags and the tree together
    probability: float  # its share of all that the beam found for the sentence


class Surprisal(NamedTuple):
    sentence: Sentence
    log_probability: float  # natural; of the words and any given tags, summed over the beam's trees
    words: list[float]  # in bits, given the words before
    end: float  # in bits, that the sentence ends here


class Search:
    """Runs the beam over a treebank that is not empty. Only with `spell` do probabilities cover spellings."""

    def __init__(
        self,
        joint: JointModel,
        treebank: Treebank,
        report: InputReport,
        beam: int,
        retag: bool,
        k: int,
        spell: bool,
    ) -> None:
        if k * treebank.lengths.max() > MAX_RANKED_WORDS:
            cause = f"{k:,} trees of this sentence are more than the limit of {MAX_RANKED_WORDS:,} words"
            raise treebank.fault(treebank.starts[treebank.lengths.argmax()], cause)
        self._joint, self._treebank = joint, treebank
        self._retagged = joint.lexicon.untagged(treebank) | bool(retag)
        cache: Cache = {}
        if not self._retagged.all():
            tagged = treebank[~self._retagged]
            report.check(tagged, joint.checker, joint.checker.encode(Batch(tagged)))
        tags, words, spellings = joint.lexicon.candidates(treebank, self._retagged, spell)
        encodings = [
            joint.features.featuriser.encode(
                Batch(joint.lexicon.with_tags(treebank, np.maximum(row, 1))), cache
            )
            for row in tags
        ]
        columns = np.hstack([encoding.columns for encoding in encodings])
        table, self._tags = joint.features.table, tags.ravel()
        inputs = Inputs(table, columns, np.arange(tags.size + 1), encodings[0].matrices)
        candidates = self._tags, words.ravel(), spellings.ravel()
        widths = beam, max(_PER_ARC, beam // 2)
        kernel = latent_search.PrefixBeam(
            joint.network, table, inputs, treebank.starts, *candidates, *widths, poll
        )
        self._trees, self._scores, self._masses, self._totals = kernel.run(k)

    def parsed(self, rank: int = 0) -> Treebank:
        poll()
        heads, labels, tokens = self._trees[rank]
        treebank = self._treebank
        if self._retagged.any():
            treebank = self._joint.lexicon.with_tags(treebank, self._tags[tokens], self._retagged)
        return with_trees(treebank, self._joint.labels.decode(heads, labels, treebank.starts))

    def k_best(self) -> Iterator[list[Parse]]:
        """Two derivations can give one tree, once lifted arcs are lowered; the likelier stands for both."""
        ranked = [self.parsed(rank) for rank in range(len(self._trees))]
        for i, (scores, total) in enumerate(zip(self._scores.tolist(), self._totals.tolist(), strict=True)):
            parses: dict[str, Parse] = {}
            for treebank, score in zip(ranked, scores, strict=True):
                parses.setdefault(str(treebank[i]), Parse(treebank[i], score, math.exp(score - total)))
            yield list(parses.values())

    def surprisals(self) -> Iterator[Surprisal]:
        masses: list[NDArray[np.float64]] = np.split(self._masses, self._treebank.starts[1:-1])
        for sentence, prefixes, total in zip(self._treebank, masses, self._totals.tolist(), strict=True):
            *words, end = np.maximum(-np.diff([0, *prefixes, total]) / math.log(2), 0).tolist()
            yield Surprisal(sentence, total, words, end)
