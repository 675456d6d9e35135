"""The stage that predicts FEATS."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import objects
from rbmfeat.core.container import Stored
from rbmfeat.core.estimator import estimator
from rbmfeat.parser.features import FeaturesLike
from rbmfeat.parser.learning.classifier import MAX_LABELS, LabelLimits
from rbmfeat.parser.learning.learners import LearnerLike
from rbmfeat.parser.model import Training
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.sources.tables import restored_values, stored_values
from rbmfeat.parser.stages.dictionary import Dictionary, Pair, label_limits
from rbmfeat.parser.stages.tagging import TaggingStage
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.columns import distinct, label_columns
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

    KIND = FEATURES = "morphology"
    VECTOR_FEATURES = ("morphology-vectors",)
    LAYER_FEATURES = "morphology-with-layer"

    features: FeaturesLike | None = None
    _: KW_ONLY
    learner: LearnerLike = None

    @property
    def writes(self) -> tuple[str, ...]:
        return ("FEATS",)

    def prepare(self, training: Training) -> None:
        start = self.start_stage(training)
        self._adopt(Dictionary.fit(training, "FEATS", start.dictionary_ if start else None))
        # The dictionary has a tagger's tags, whose mistakes bring in the values of other tags.
        of_upos = {tag: set(values.split("\n")) for tag, values in (start.of_upos_ if start else {}).items()}
        for batch in training.data.gold_batches():
            _, pairs = batch.original("UPOS").pairs(self.gold_labels(batch.treebank))
            for tag, value in pairs.values():
                of_upos.setdefault(tag, set()).add(value)
        self.of_upos_: dict[str, str] = {tag: "\n".join(sorted(values)) for tag, values in of_upos.items()}

    def _adopt(self, dictionary: Dictionary) -> None:
        forms, tags, values, counts = dictionary.as_columns()
        self.dictionary_: Dictionary = dictionary
        self._of_tag = _joined_by_key(tags.pairs(values)[1].values())
        ids, _ = forms.pairs(tags)
        is_common = np.bincount(ids, counts)[ids] >= _COMMON
        *pairs, common = (column.take(is_common).values() for column in (forms, tags, values))
        self._of_common = _joined_by_key(zip(zip(*pairs, strict=True), common, strict=True))
        totals = np.bincount(values.ids, counts, len(values.strings)).tolist()
        self._learned = dict(Counter(dict(zip(values.strings, totals, strict=True))).most_common(MAX_LABELS))

    def gold_labels(self, treebank: Treebank) -> Column:
        return treebank.column("FEATS").mapped(self._nearest_learned)

    def _nearest_learned(self, value: str) -> str:
        if value in self._learned:
            return value
        attributes = set(value.split("|"))
        return min(self._learned, key=lambda known: len(attributes.symmetric_difference(known.split("|"))))

    def limits(self, treebank: Treebank) -> LabelLimits:
        ids, types = self.sources_.types.with_tags(treebank, self.dictionary_.tag_column)
        return label_limits(ids, types.tables(self._choices)[0][types.rows].tolist())

    def limits_in_use(self, batch: Batch, given: Callable[[str], Column]) -> LabelLimits:
        limits, tags = self.limits(batch.treebank), given("UPOS")
        if tags.is_blank():
            return limits
        words = np.flatnonzero(tags.flags(lambda tag: tag != "_" and tag in self.of_upos_))
        ids, keys = distinct(limits.sets[words].astype(np.int64) * len(tags.strings) + tags.ids[words])
        narrower = []
        for own, tag in zip(*np.divmod(keys, len(tags.strings)), strict=True):
            of_tag = self.of_upos_[tags.strings[tag]].split("\n")
            narrower.append(sorted(set(of_tag).intersection(limits.choices[own])) or of_tag)
        sets = limits.sets.copy()
        sets[words] = len(limits.choices) + ids
        return LabelLimits(sets, [*limits.choices, *narrower])

    def _choices(self, pairs: list[Pair]) -> list[NDArray[Any]]:
        """For each pair of a form and a tag, its values with line ends between them."""
        of_common, of_tag = self._of_common, self._of_tag
        return [objects([of_common.get((plain(form), tag)) or of_tag.get(tag, "") for form, tag in pairs])]

    def columns_of(self, labels: Column, treebank: Treebank) -> Mapping[str, Column]:
        return {"FEATS": label_columns(labels)[0]}

    def to_stored(self) -> dict[str, Any]:
        own = {"dictionary": self.dictionary_.to_stored(), "of_upos": stored_values(self.of_upos_)}
        return super().to_stored() | own

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        self._adopt(Dictionary.from_stored(stored.child("dictionary")))
        self.of_upos_ = restored_values(stored.child("of_upos"))


def _joined_by_key(items: Iterable[tuple[Any, str]]) -> dict[Any, str]:
    """Each key's values in their order, with line ends between them."""
    values = defaultdict(list)
    for key, value in items:
        values[key].append(value)
    return {key: "\n".join(own) for key, own in values.items()}
