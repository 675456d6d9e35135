"""The stage that predicts LEMMA."""

import unicodedata
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any

from rbmfeat.core.container import Stored, require
from rbmfeat.core.estimator import estimator
from rbmfeat.parser.features import FeatureModel, FeaturesLike
from rbmfeat.parser.models import Training
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.stages.dictionary import Dictionary
from rbmfeat.parser.stages.edits import Edit
from rbmfeat.parser.stages.lemmas import Candidates, Lemmas, frequent_edits
from rbmfeat.parser.stages.tagging import TaggingStage, tagged_trees
from rbmfeat.parser.training.examples import Targets
from rbmfeat.parser.training.settings import LearnerLike
from rbmfeat.parser.transition.classifier import LabelLimits
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.text.normalise import plain

_NONE_IS_RIGHT = "none"


@estimator
class Lemmatiser(TaggingStage):
    """Predicts each word's lemma from its form and tags.

    A pair of a form and a tag that training saw chooses among the lemmas that it had. Any other chooses among
    the edit rules that fit it and, if some of those give a known lemma, among these alone.

    Parameters
    ----------
    features : as for `Tagger`. By default, `lemmatiser`.

    The other parameters are those of `Tagger`.

    Examples
    --------
    >>> from rbmfeat import Lemmatiser, sample
    >>> lemmatiser = Lemmatiser().fit(sample.path("train.conllu"))
    >>> word = {"FORM": "zebras", "UPOS": "NOUN", "XPOS": "NNS", "FEATS": "Number=Plur"}
    >>> lemmatiser.predict([[word]])[0][0].lemma
    'zebra'
    """

    KIND = "lemmatiser"

    features: FeaturesLike | None = None
    _: KW_ONLY
    learner: LearnerLike = None

    @property
    def writes(self) -> tuple[str, ...]:
        return ("LEMMA",)

    def default_features(self) -> FeatureModel:
        return FeatureModel.shipped("lemmatiser")

    def prepare(self, training: Training) -> None:
        start = self.start_stage(training)
        dictionary = Dictionary.fit(training, "LEMMA", start.lemmas_.dictionary if start else None)
        self.lemmas_: Lemmas = Lemmas(dictionary, frequent_edits(dictionary))

    def gold_labels(self, treebank: Treebank) -> Column:
        """For `b0.seen`. The classifier's own labels are those of `targets`."""
        return treebank.column("LEMMA")

    def targets(self, batch: Batch) -> Targets:
        treebank = batch.treebank
        ids, found = self.lemmas_.dictionary.pairs(treebank)
        pairs = found.values()
        candidates = [self.lemmas_.in_training(form, tag) for form, tag in pairs]
        right = [
            _right_label(candidates[pair], pairs[pair][0], lemma)
            for pair, lemma in zip(ids.tolist(), treebank.column("LEMMA").values(), strict=True)
        ]
        limits = LabelLimits(ids, [tuple(found) for found in candidates])
        return Targets(tagged_trees(Column.of(right), treebank), limits)

    def limits(self, treebank: Treebank) -> LabelLimits:
        return self.lemmas_.limits(treebank)

    def columns_of(self, labels: Column, treebank: Treebank) -> Mapping[str, Column]:
        return {"LEMMA": self.lemmas_.chosen(treebank, labels)}

    def to_stored(self) -> dict[str, Any]:
        edits = [[tag, *edit] for tag, edit in self.lemmas_.edits]
        return super().to_stored() | {"dictionary": self.lemmas_.dictionary.to_stored(), "edits": edits}

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        edits = [(tag, Edit(*fields)) for tag, *fields in stored.value("edits", list)]
        require(all(edit.is_sound() for _, edit in edits), "a bad edit rule")
        self.lemmas_ = Lemmas(Dictionary.from_stored(stored.child("dictionary")), edits)


def _right_label(candidates: Candidates, form: str, lemma: str) -> str:
    """Of the labels that give the lemma, the one of the word's own edit, or else the first."""
    lemma = unicodedata.normalize("NFC", lemma)
    right = [label for label, candidate in candidates.items() if candidate == lemma]
    if len(right) > 1 and (own := str(Edit.between(plain(form), lemma))) in right:
        return own
    return right[0] if right else _NONE_IS_RIGHT
