"""The stage that finds named entities, or any other spans of words."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored, require
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.estimator import estimator
from rbmfeat.parser.evaluation.spans import span_f1
from rbmfeat.parser.features import FeaturesLike
from rbmfeat.parser.features.compiler import CompiledFeatures
from rbmfeat.parser.learning.classifier import Classifier, LabelLimits
from rbmfeat.parser.learning.data import Block, Dataset, TrainingData, as_tagged
from rbmfeat.parser.learning.examples import DevScorer, Targets
from rbmfeat.parser.learning.learners import LearnerLike
from rbmfeat.parser.learning.lesson import SOFTENING, Lesson
from rbmfeat.parser.learning.recipe import Recipe
from rbmfeat.parser.model import Model, Training
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.stages.classifier_stage import Plan
from rbmfeat.parser.stages.tagging import TaggingStage, tagged_trees
from rbmfeat.parser.treebank import Column, Treebank
from rbmfeat.parser.treebank.entities import ENTITIES, Spans, is_tag, read_spans
from rbmfeat.parser.treebank.formats import canonical

_OUTSIDE = "O"
# F1 gains from a span that is a little less likely than not, so this is taken off the score of `O`.
_BOLDNESS = 0.6
_PULL = 0.2  # how much entities count for a shared layer; more costs LAS
_UNLABELLED = "_"  # in training, on the words of a sentence that teaches only other stages


@estimator
class Recogniser(TaggingStage):
    """Finds the spans of whatever types its data has, and writes them in IOB2, with nothing on other words.

    It labels each word as the beginning, the inside or the last of a span, as one alone, or as outside.

    Parameters
    ----------
    features : as for `Tagger`. By default, `entities`.
    column : where the tags stand.

    The other parameters are those of `Tagger`. Alone, it learns from files as `read_tagged` takes them.

    Attributes
    ----------
    types_ : those that it knows, such as PER.

    Examples
    --------
    >>> from rbmfeat import Recogniser, sample
    >>> recogniser = Recogniser().fit(sample.path("entities.iob2"))
    >>> recogniser.predict([["We", "met", "Ann", "Lund", "."]])[0].entities
    [<Entity PER 'Ann Lund'>]
    """

    KIND = FEATURES = "entities"
    VECTOR_FEATURES = ("entities-vectors",)
    LAYER_FEATURES = "entities-with-layer"
    CONTEXT_FEATURES = ("entities-context",)

    features: FeaturesLike | None = None
    _: KW_ONLY
    column: str = ENTITIES
    learner: LearnerLike = None

    @property
    def writes(self) -> tuple[str, ...]:
        return (canonical(self.column),)

    @property
    def types_(self) -> list[str]:
        return sorted({label[2:] for label in self.classifier_.labels if label != _OUTSIDE})

    def training_for(
        self,
        X: TrainingData,
        dev: TrainingData | None = None,
        start: Model | None = None,
        entities: TrainingData | None = None,
    ) -> Training:
        if self.column == ENTITIES:
            X, dev = as_tagged(X), None if dev is None else as_tagged(dev)
        return super().training_for(X, dev, start, entities)

    def has_data(self, data: Dataset) -> bool:
        return any(
            any(map(_is_in_span, batch.treebank.column_or_blank(self.column).strings))
            for batch in data.batches()
        )

    def plan_for(self, training: Training) -> Plan:
        plan, min_count = super().plan_for(training), Recipe(training.data.words).entity_min_count
        if min_count and self.features is None and self.min_count is None:
            return plan._replace(settings=replace(plan.settings, min_count=min_count))
        return plan

    def lesson(self, training: Training) -> Lesson | None:
        if not training.data.format.has(self.column):
            raise RbmfeatError(f"entities go in {self.column}, which {training.data.format.name} lacks")
        has_dev = training.dev and not training.dev.treebank.is_empty(self.column)
        data = labelled_sentences(training.data, training.entities, self.column)
        lesson = super().lesson(replace(training, data=data, dev=training.dev if has_dev else None))
        if lesson and lesson.is_shared:
            lesson.vector_weights.pull = _PULL
        if lesson and lesson.examples.start:
            _add_to_outside(lesson.current, _BOLDNESS / SOFTENING)
        return lesson

    def adopt(self, lesson: Lesson) -> None:
        _add_to_outside(lesson.best, -_BOLDNESS)
        lesson.best = replace(lesson.best)
        super().adopt(lesson)

    def gold_labels(self, treebank: Treebank) -> Column:
        """Each word's tag in BILOU."""
        spans = read_spans(treebank, self.column)
        places = np.ones(treebank.n_words, np.int32)
        places[spans.firsts], places[spans.ends - 1] = 0, 2
        places[spans.firsts[spans.ends - spans.firsts == 1]] = 3
        ids = np.append(spans.types.ids, -1)[spans.of_words(treebank.n_words)]
        labels = [f"{place}-{name}" for name in spans.types.strings for place in "BILU"]
        return Column(np.where(ids < 0, 0, 1 + 4 * ids + places), [_OUTSIDE, *labels]).take()

    def labelled(self, treebank: Treebank) -> Treebank:
        return treebank.take(treebank.column(self.column).flags(_UNLABELLED.__ne__)[treebank.starts[:-1]])

    def targets(self, batch: Batch) -> Targets:
        """A word without a label gets one choice, and so teaches nothing."""
        treebank = batch.treebank
        is_unlabelled = treebank.column(self.column).flags(_UNLABELLED.__eq__)
        limits = LabelLimits(np.where(is_unlabelled, 0, -1).astype(np.int32), [[_OUTSIDE]])
        return Targets(tagged_trees(self.gold_labels(treebank), treebank), limits)

    def columns_of(self, labels: Column, treebank: Treebank) -> Mapping[str, Column]:
        return {self.writes[0]: Spans.of(labels, treebank.starts).tags(treebank.n_words)}

    def is_given(self, column: str, treebank: Treebank) -> NDArray[np.bool_]:
        """One tag, even `O`, makes a whole sentence count."""
        return treebank.in_sentences_with(super().is_given(column, treebank))

    def dev_scorer(self, features: CompiledFeatures, dev: Batch) -> DevScorer:
        def f1(classifier: Classifier, beam: int) -> float:
            labels = Column(classifier.decide(classifier.encode(dev)[0], beam).labels, features.labels)
            found = dev.treebank.with_columns(self.columns_of(labels, dev.treebank))
            return span_f1(dev.treebank, found, self.column)

        return f1

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"types": self.types_}

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        require(all(map(is_tag, self.classifier_.labels)), "bad tags")


def _add_to_outside(classifier: Classifier, amount: float) -> None:
    """Changes the score of `O`, unless the classifier reads an encoder, with which it is bold enough."""
    featuriser, parameters = classifier.features.featuriser, classifier.parameters
    if featuriser.adaptive_name and not featuriser.learned_source:
        return
    biases = parameters.bias if parameters.output_bias is None else parameters.output_bias
    for place, label in enumerate(classifier.classes[1].tolist()):
        if classifier.labels[label] == _OUTSIDE:
            biases[place] += amount


def _is_in_span(tag: str) -> bool:
    return len(tag) > 2 and is_tag(tag)


def labelled_sentences(data: Dataset, further: Dataset | None, column: str) -> Dataset:
    """The blocks of the treebank that have any labels, and then the `further` sentences that it lacks.

    A sentence of the treebank takes the tags of the further one that has the same words. So a context layer
    reads it once for all stages. Every word of a labelled sentence has a tag, if only `O`.
    """
    known: dict[tuple[str, ...], list[str]] = {}
    for batch in further.batches() if further else ():
        tags = read_spans(batch.treebank).tags(batch.treebank.n_words, _OUTSIDE).values()
        for words, (first, end) in zip(
            batch.sentences(), pairwise(batch.treebank.starts.tolist()), strict=True
        ):
            known.setdefault(words, tags[first:end])

    def with_tags(batch: Batch, source: str) -> Batch:
        return batch.with_columns(
            {column: read_spans(batch.treebank, source).tags(batch.treebank.n_words, _OUTSIDE)}
        )

    def blocks() -> Iterator[Block]:
        matched = set()
        for block in data:
            if not block.batch.treebank.is_empty(column):
                yield block._replace(batch=with_tags(block.batch, column))
            elif block.is_gold and (own := known.keys() & (sentences := block.batch.sentences())):
                matched |= own
                tags = [tag for words in sentences for tag in known.get(words) or [_UNLABELLED] * len(words)]
                yield block._replace(batch=block.batch.with_columns({column: tags}))
        for block in further or ():
            is_new = np.array([words not in matched for words in block.batch.sentences()])
            if is_new.any():
                yield block._replace(batch=with_tags(block.batch.select(is_new), ENTITIES))

    return replace(data, blocks=list(blocks()).copy if data.in_memory else blocks).with_filled([column])
