"""The stage that finds tokens and sentences."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.core.estimator import estimator
from rbmfeat.parser.evaluation import evaluate_all
from rbmfeat.parser.models import Training
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.stages.text.boundaries import BOUNDARIES, CHOICES, NOTHING, SENTENCE
from rbmfeat.parser.stages.text.segmenting import GoldText, Segmenting
from rbmfeat.parser.stages.text.stage import TextStage
from rbmfeat.parser.transition.classifier import LabelLimits
from rbmfeat.parser.treebank import Column, Treebank, TreebankLike, as_treebank
from rbmfeat.parser.treebank.fromtext import TextOptions, TokenFinder
from rbmfeat.parser.treebank.totext import has_spacing, raw_text
from rbmfeat.text.atoms import Tokens


@estimator
class Tokeniser(TextStage, TokenFinder):
    """Cuts raw text into tokens and sentences, as a treebank does.

    It tags each atom (a run of letters or of digits, or one other character) with what ends after it.

    Parameters
    ----------
    features : as for `Tagger`. By default, `tokeniser`.

    The other parameters are those of `Tagger`.

    Attributes
    ----------
    segmenting_ : how text is cut into atoms, the treebank's tokens, and where boundaries are possible.

    Examples
    --------
    >>> from rbmfeat import Tokeniser, sample
    >>> tokeniser = Tokeniser().fit(sample.path("train.conllu"))
    >>> [[token.form for token in sentence] for sentence in tokeniser.parse_text("It costs €5. Pay!")]
    [['It', 'costs', '€', '5', '.'], ['Pay', '!']]
    """

    KIND = "tokeniser"
    NEEDS = "`# text` lines or SpaceAfter"

    def can_learn_from(self, treebank: Treebank) -> bool:
        return has_spacing(treebank)

    def training_table(self, treebank: Treebank, training: Training) -> Treebank:
        gold, start = GoldText.of(treebank), self.start_stage(training)
        self.segmenting_: Segmenting = Segmenting.of(gold, start.segmenting_ if start else None)
        atoms = self.segmenting_.atoms(gold.text)
        boundaries = gold.boundaries(atoms)
        table = self.segmenting_.training_table(atoms, boundaries)
        return table.with_columns({"DEPREL": Column(boundaries, BOUNDARIES)})

    def gold_labels(self, treebank: Treebank) -> Column:
        return Column(treebank.column("DEPREL").numbered_as(BOUNDARIES), BOUNDARIES)

    def limits(self, treebank: Treebank) -> LabelLimits:
        return LabelLimits(treebank.numbers("HEAD"), CHOICES)

    def token_finder(self, options: TextOptions) -> Callable[[str], Tokens]:
        """A function from text in NFC to its tokens."""
        return partial(self._tokens, last_gap=options.last_gap)

    def _tokens(self, text: str, last_gap: int) -> Tokens:
        atoms = self.segmenting_.atoms(text)
        boundaries = np.zeros(0, np.int32)
        if len(atoms.starts):
            boundaries = self._boundaries(self.segmenting_.table(atoms, last_gap))
        lasts = np.flatnonzero(boundaries != NOTHING)
        firsts = np.concatenate([[0], lasts + 1])[:-1]
        starts, ends = atoms.starts[firsts], atoms.ends[lasts]
        return Tokens(atoms.codes, starts, ends, atoms.gaps[lasts], boundaries[lasts] == SENTENCE)

    def _boundaries(self, table: Treebank) -> NDArray[np.int32]:
        boundaries = self.classifier_.classify(Batch(table), limits=self.limits(table)).labels
        boundaries[table.starts[1:] - 1] = SENTENCE  # even if a damaged model has no such class
        return boundaries

    def score(self, X: TreebankLike, y: None = None, given: str | None = None) -> float:
        """The mean of the F1 scores of tokens and of sentences on the treebank's own text, from 0 to 1."""
        if given is not None:
            return super().score(X, y, given)
        self._check_fitted()
        gold = as_treebank(X, self.format_)
        scores = evaluate_all(gold, self.parse_text(raw_text(gold)))
        return (scores.tokens + scores.sentences) / 200

    def to_stored(self) -> dict[str, Any]:
        return super().to_stored() | {"segmenting": self.segmenting_.to_stored()}

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        require(tuple(self.classifier_.labels) == BOUNDARIES, "not a tokeniser's labels")
        self.segmenting_ = Segmenting.from_stored(stored.child("segmenting"))
