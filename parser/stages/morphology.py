"""The stage that predicts FEATS."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any

from rbmfeat.core.caches import TypeCache, objects
from rbmfeat.core.container import Stored
from rbmfeat.core.estimator import estimator
from rbmfeat.parser.features import FeatureModel, FeaturesLike
from rbmfeat.parser.models import Training
from rbmfeat.parser.sources import Sources
from rbmfeat.parser.stages.dictionary import Dictionary, label_limits
from rbmfeat.parser.stages.tagging import TaggingStage
from rbmfeat.parser.training.settings import LearnerLike
from rbmfeat.parser.transition.classifier import MAX_LABELS, LabelLimits
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.text.normalise import plain

_COMMON = 20  # a form seen this often with a tag gets only the values that it had then


@estimator
class Morphology(TaggingStage):
    """Predicts each word's whole FEATS value, among those that training saw with its tag.

    Narrowing the choice so keeps it quick for languages with thousands of values. Beyond 5,000, a rare value
    is learned as the known one that shares most attributes with it.

    Parameters
    ----------
    features : as for `Tagger`. By default, `morphology`.

    The other parameters are those of `Tagger`.

    Examples
    --------
    >>> from rbmfeat import Morphology, sample
    >>> morphology = Morphology().fit(sample.path("train.conllu"))
    >>> morphology.score(sample.path("train.conllu")) > 0.9
    True
    """

    KIND = "morphology"

    features: FeaturesLike | None = None
    _: KW_ONLY
    learner: LearnerLike = None

    @property
    def writes(self) -> tuple[str, ...]:
        return ("FEATS",)

    def default_features(self) -> FeatureModel:
        return FeatureModel.shipped("morphology")

    def vector_features(self, sources: Sources) -> list[str]:
        return ["morphology-vectors"] if sources.vectors else []

    def prepare(self, training: Training) -> None:
        start = self.start_stage(training)
        self._adopt(Dictionary.fit(training, "FEATS", start.dictionary_ if start else None))

    def _adopt(self, dictionary: Dictionary) -> None:
        totals: Counter[str] = Counter()
        of_tag: dict[str, dict[str, None]] = defaultdict(dict)
        for _, tag, value, count in dictionary.entries():
            totals[value] += count
            of_tag[tag][value] = None
        self.dictionary_: Dictionary = dictionary
        self._learned = dict(totals.most_common(MAX_LABELS))
        self._known_choices = TypeCache()
        self._of_tag = {tag: "\n".join(values) for tag, values in of_tag.items()}

    def gold_labels(self, treebank: Treebank) -> Column:
        return treebank.column("FEATS").mapped(self._nearest_learned)

    def _nearest_learned(self, value: str) -> str:
        if value in self._learned:
            return value
        attributes = set(value.split("|"))
        return min(self._learned, key=lambda known: len(attributes.symmetric_difference(known.split("|"))))

    def limits(self, treebank: Treebank) -> LabelLimits:
        ids, pairs = self.dictionary_.pairs(treebank)
        found = self._known_choices.look_up(
            pairs, lambda new: [objects([self._choices(*pair) for pair in new])]
        )
        return label_limits(ids, found.tables[0][found.rows].tolist())

    def _choices(self, form: str, tag: str) -> str:
        seen = self.dictionary_.counts.get((plain(form), tag), {})
        return "\n".join(seen) if sum(seen.values()) >= _COMMON else self._of_tag.get(tag, "")

    def columns_of(self, labels: Column, treebank: Treebank) -> Mapping[str, Column]:
        return {"FEATS": labels}

    def to_stored(self) -> dict[str, Any]:
        return super().to_stored() | {"dictionary": self.dictionary_.to_stored()}

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        self._adopt(Dictionary.from_stored(stored.child("dictionary")))
