"""A stage: one step of annotation, which is also a model on its own."""

import copy
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from rbmfeat.core import workers
from rbmfeat.core.container import Stored
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.core.settings import check_range
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.models.model import Model, Training
from rbmfeat.parser.models.running import Run
from rbmfeat.parser.sources import Batch, Sources
from rbmfeat.parser.training.data import Block, Dataset, TrainingData
from rbmfeat.parser.treebank import Treebank, concatenate

# Annotates one batch. Each thread makes its own, so it may keep caches and scratch memory.
Annotator = Callable[[Batch, InputReport], Batch]


class Stage(Model):
    """The base of the steps of a `Pipeline`.

    A subclass has a `KIND`, says which columns it `reads` and `writes`, and defines `annotate`. If it learns
    anything, it also defines `train`, `to_stored` and `restore`.

    Examples
    --------
    >>> from rbmfeat import Pipeline, sample
    >>> class LowerCaseLemmas(Stage):
    ...     KIND, reads, writes = "lower-case lemmas", ("FORM",), ("LEMMA",)
    ...     def annotate(self, batch):
    ...         return batch.with_columns({"LEMMA": batch.treebank.column("FORM").mapped(str.lower)})
    >>> pipeline = Pipeline(lemmatiser=LowerCaseLemmas()).fit(sample.path("train.conllu"))
    >>> [token.lemma for token in pipeline.predict([["Dogs", "bark"]])[0]]
    ['dogs', 'bark']
    """

    OPTIONS: ClassVar[tuple[str, ...]] = ()  # those of `predict` that its `annotator` takes

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns that it reads. A pipeline runs it after the stages that write them."""
        return ("FORM",)

    @property
    def stages(self) -> list["Stage"]:
        return [self]

    def check_input(self, training: Training) -> None:
        """Refuses to learn from a column that is empty, or that will be missing in use."""
        for column in self.reads:
            if column in training.unavailable:
                raise RbmfeatError(f"the {self.KIND} stage reads {column}, which no stage before it writes")
            if column != "FORM" and training.data.is_empty(column):
                raise RbmfeatError(
                    f"the {self.KIND} stage reads {column}, which is empty", training.data.name
                )

    def has_data(self, data: Dataset) -> bool:
        """Whether there is anything to learn. If not, a pipeline leaves its default stage out."""
        return not all(data.is_empty(column) for column in self.writes)

    def train(self, training: Training) -> None:
        """Learns from `training.data`. A stage that follows fixed rules has nothing to do."""

    def annotate(self, batch: Batch) -> Batch:
        """The batch with new values in the columns that the stage writes. Several threads may call it."""
        raise NotImplementedError

    def annotator(self, **options: Any) -> Annotator:
        """What one thread annotates with. A stage that has `OPTIONS`, or caches, defines this instead."""
        return lambda batch, _: self.annotate(batch)

    def to_stored(self) -> dict[str, Any]:
        return {}

    def restore(self, stored: Stored) -> None:
        pass

    def predicted(self, batch: Batch) -> Batch:
        """The batch with the stage's own values in place of any that are given."""
        can_retag = any("retag" in stage.OPTIONS for stage in self.stages)
        return Run(self.KIND, self.stages, {"retag": can_retag}).annotate_batch(batch)

    def jackknife(self, X: TrainingData, folds: int = 5) -> Treebank:
        """The sentences with values as faulty as new text's: each part's come from a model of the rest."""
        check_range("the number of folds", folds, 2, 100)
        return self.jackknifed(self.training_for(X), folds).whole().treebank

    def jackknifed(self, training: Training, folds: int) -> Dataset:
        """The training data, as faulty as new text will be: each fold is annotated by a stage of the rest."""
        count = min(folds, training.data.largest_part)
        stages: list[Stage] = []

        def train(fold: int) -> Stage:
            data = training.data.without_fold(fold, count)
            checkpoint = training.checkpoint and f"{os.fspath(training.checkpoint)}.{fold + 1}"
            quiet = replace(
                training, data=data, dev=None, checkpoint=checkpoint, threads=1, verbose=False, is_fold=True
            )
            return copy.copy(self).fit_to(quiet)

        def note(stage: Stage) -> None:
            stages.append(stage)
            bar.update()

        def annotate(block: Block) -> Batch:
            fold_of = block.folds(count)
            parts = [
                stages[fold].predicted(block.batch.select(fold_of == fold)) for fold in np.unique(fold_of)
            ]
            return block.batch.annotated(concatenate([part.treebank for part in parts]))

        if count < 2:
            return training.data
        with workers.progress("Jackknifing", count, "folds", training.verbose) as bar:
            workers.run_in_order(train, range(count), training.threads, note)
        return training.data.map(annotate)

    def check_nested(self, sources: Sources) -> None:
        """`check_settings`, for a stage within another model, whose `sources` it shares."""
        if self.vectors is not None:
            raise RbmfeatError(f"the {self.KIND} shares its model's vectors: give them to that")
        if self.encoder is not None:
            raise RbmfeatError(f"the {self.KIND} shares its model's encoder: give it to that")
        self.checked_params()
        sources.add_all(self.functions)
        self.check_settings(sources)
