"""Stages that give each word one label, from left to right."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.features import FeatureModel
from rbmfeat.parser.features.compiler import CompiledFeatures
from rbmfeat.parser.features.expressions import FUNCTION, SEEN
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.learning.classifier import Classifier, LabelLimits
from rbmfeat.parser.learning.examples import DevScorer, Targets
from rbmfeat.parser.learning.lesson import Lesson
from rbmfeat.parser.learning.systems import TransitionSystem
from rbmfeat.parser.model import Annotator, Training
from rbmfeat.parser.model.lexicon import Lexicon
from rbmfeat.parser.sources import Batch, SymbolSource
from rbmfeat.parser.sources.seen import SeenLabels
from rbmfeat.parser.stages.classifier_stage import ClassifierStage
from rbmfeat.parser.treebank import Column, Treebank, Trees
from rbmfeat.parser.treebank.formats import canonical

_SYSTEM = TransitionSystem("tagging", single_root=False)


class TaggingStage(ClassifierStage):
    """The base of the tagger, the morphology stage and the lemmatiser.

    In its templates b0 is the word to label and b1, b2... follow it; s0, s1... are the words before it, and
    `s0.deprel` is the label just given. A subclass says how labels and columns turn into each other.
    """

    OPTIONS: ClassVar[tuple[str, ...]] = ("retag", "lexicon", "hurry")
    DEFAULT_OPTIONS: ClassVar = {"retag": True}
    CONTEXT_FEATURES: ClassVar[tuple[str, ...]] = ("tagging-context",)

    seen_: SeenLabels | None = None  # if the templates read it

    def gold_labels(self, treebank: Treebank) -> Column:
        """Each word's label, from the annotation."""
        raise NotImplementedError

    def labelled(self, treebank: Treebank) -> Treebank:
        """Those of some training sentences that have labels for this stage."""
        return treebank

    def columns_of(self, labels: Column, treebank: Treebank) -> Mapping[str, Column]:
        """The columns that these labels stand for."""
        raise NotImplementedError

    def limits(self, treebank: Treebank) -> LabelLimits | None:
        """The labels that each word may get; None for any."""
        return None

    def limits_in_use(self, batch: Batch, given: Callable[[str], Column]) -> LabelLimits | None:
        """The same where a user has said something: `given` has that for each column, or else "_"."""
        return self.limits(batch.treebank)

    def targets(self, batch: Batch) -> Targets:
        """What to learn of a training batch."""
        treebank = batch.treebank
        return Targets(tagged_trees(self.gold_labels(treebank), treebank), self.limits(treebank))

    def system(self, features: FeatureModel) -> TransitionSystem:
        return _SYSTEM

    def lesson(self, training: Training) -> Lesson | None:
        if not self.has_data(training.data):
            cause = f"the {self.KIND} stage needs {' or '.join(self.writes)} values, but has none"
            raise RbmfeatError(cause, training.data.name)
        self.prepare(training)
        plan = self.plan_for(training)
        self.seen_ = None
        if any(atom.source == FUNCTION + SEEN for template in plan.features for atom in template.atoms):
            start = self.start_stage(training)
            treebanks = (self.labelled(batch.treebank) for batch in training.data.batches())
            self.seen_ = SeenLabels.fit(treebanks, self.gold_labels, start.seen_ if start else None)
        examples = self.examples(training, plan, self.targets)
        if self.seen_:
            self.seen_.forget_training()
        return self.lesson_of(training, plan, examples)

    def own_sources(self) -> list[SymbolSource]:
        return [self.seen_] if self.seen_ else []

    def prepare(self, training: Training) -> None:
        """Learns what the labels depend on, before the classifier is trained."""

    def dev_scorer(self, features: CompiledFeatures, dev: Batch) -> DevScorer:
        limits = self.limits(dev.treebank)

        def accuracy(classifier: Classifier, beam: int) -> float:
            inputs = classifier.encode(dev)[0]
            if limits:
                limits.apply(inputs, features.label_numbers)
            labels = Column(classifier.decide(inputs, beam).labels, features.labels)
            return 100 * _share_right(self.columns_of(labels, dev.treebank), dev.treebank)

        return accuracy

    def annotator(  # type: ignore[override]
        self, *, retag: bool = False, lexicon: Lexicon | None = None, hurry: float | None = None
    ) -> Annotator:
        """Without `retag`, the values that are given stay. The `lexicon` only limits the choice here."""
        share, writes = self.hurry_in_use(hurry), self.writes

        def given_values(batch: Batch, column: str) -> Column:
            values = Column.blank(batch.treebank.n_words) if retag else batch.original(column)
            return lexicon.overlaid(column, batch.treebank.column("FORM"), values) if lexicon else values

        def annotate(batch: Batch, report: InputReport) -> Batch:
            treebank, kept = batch.treebank, {}
            for column in () if retag else writes:
                if not treebank.is_empty(column):
                    kept[column] = self.is_given(column, treebank)
            if len(kept) == len(writes) and all(flags.all() for flags in kept.values()):
                return batch
            limits = self.limits_in_use(batch, partial(given_values, batch))
            labels = self.classifier_.classify(batch, report, limits, hurry=share).labels
            columns = dict(self.columns_of(Column(labels, self.classifier_.labels), treebank))
            for column, flags in kept.items():
                columns[column] = columns[column].replaced(flags, treebank.column(column))
            return batch.with_columns(columns)

        return annotate

    def is_given(self, column: str, treebank: Treebank) -> NDArray[np.bool_]:
        """Per word, whether its value counts as given.

        Many words rightly have no FEATS, so there one value makes a whole sentence count.
        """
        filled = treebank.column(column).flags("_".__ne__)
        return treebank.in_sentences_with(filled) if canonical(column) == "FEATS" else filled

    def _explained(self, sentence: Batch) -> tuple[Batch, LabelLimits | None]:
        return sentence, self.limits(sentence.treebank)

    def to_stored(self) -> dict[str, Any]:
        seen = self.seen_.to_stored() if self.seen_ else None
        return super().to_stored() | {"seen": seen}

    def restore(self, stored: Stored) -> None:
        self.seen_ = SeenLabels.from_stored(stored.child("seen")) if "seen" in stored else None
        super().restore(stored)
        require(self.classifier_.system == _SYSTEM, "not a tagger's system")


def tagged_trees(labels: Column, treebank: Treebank) -> Trees:
    """Labels as the tagging system builds them: each word hangs from the root."""
    return Trees(np.zeros(treebank.n_words, np.int32), labels, treebank.starts)


def _share_right(columns: Mapping[str, Column], gold: Treebank) -> float:
    right = np.ones(gold.n_words, bool)
    for name, found in columns.items():
        expected = gold.column(name)
        right &= found.numbered_as(expected.strings) == expected.ids
    return float(right.mean())
