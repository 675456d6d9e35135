"""Running a model's stages in order over a stream."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from rbmfeat.core.caches import PerThread
from rbmfeat.core.errors import RbmfeatError, choose
from rbmfeat.parser.features.inputs import InputReport
from rbmfeat.parser.models.old_trees import OldTrees
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.treebank import Treebank
from rbmfeat.parser.treebank.fromtext import PendingBatch

if TYPE_CHECKING:
    from rbmfeat.parser.models.stage import Annotator, Stage


def stages_until(stages: Sequence["Stage"], last: str | None) -> Sequence["Stage"]:
    """The stages up to the one of the kind `last`, or all of them."""
    if last is None:
        return stages
    kinds = [stage.KIND for stage in stages]
    return stages[: kinds.index(choose("stage", last, kinds)) + 1]


def _annotators(stages: Sequence["Stage"], options: Mapping[str, Any]) -> list["Annotator"]:
    return [
        stage.annotator(**{name: options[name] for name in stage.OPTIONS if name in options})
        for stage in stages
    ]


class Run:
    """The stages of a model of some `kind`, with `predict`'s options, for any number of threads."""

    def __init__(self, kind: str, stages: Sequence["Stage"], options: Mapping[str, Any]) -> None:
        known = {"until", "clear_deps", *(name for stage in stages for name in stage.OPTIONS)}
        for name, value in options.items():
            if name == "retag" and value and name not in known:
                raise RbmfeatError("the model has no tagger; train one with --tagger")
            if name not in known and (name != "retag" or value):
                raise RbmfeatError(f"a {kind} has no option {name}")
        stages = stages_until(stages, options.get("until"))
        self._annotators = PerThread(partial(_annotators, stages, options))
        replaces_trees = any("HEAD" in stage.writes for stage in stages)
        self._old_trees = OldTrees(options.get("clear_deps")) if replaces_trees else None
        # Every stage refuses what it cannot read, but one warning of unusual input is enough: the last one's.
        predicted = [column for stage in stages[:-1] for column in stage.writes]
        self._reports = [InputReport(predicted) for _ in stages]

    def annotate(self, treebank: Treebank | PendingBatch) -> Treebank:
        if callable(treebank):
            treebank = treebank()
        elif self._old_trees:
            treebank = self._old_trees.forget(treebank)
        return self.annotate_batch(Batch(treebank)).treebank

    def annotate_batch(self, batch: Batch) -> Batch:
        annotators = self._annotators.get()
        if len(batch.treebank):
            for annotate, report in zip(annotators, self._reports, strict=True):
                batch = annotate(batch, report)
        return batch

    def warn(self) -> None:
        """Gives one warning for all that was unusual in the input, and one for a stale DEPS column."""
        if self._old_trees:
            self._old_trees.warn()
        if self._reports:
            self._reports[-1].warn()
