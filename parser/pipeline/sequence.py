"""What models of several trained stages have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rbmfeat.core.container import Stored, require
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.models import Model, Stage, storage
from rbmfeat.parser.models.running import Run
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.stages.trees import TreeStage
from rbmfeat.parser.treebank import TreebankLike, as_treebank

if TYPE_CHECKING:
    from rbmfeat.parser.transition.explaining import Transition


def stored_stages(stages: Sequence[Stage]) -> list[dict[str, Any]]:
    return [storage.entry(stage) for stage in stages]


def restored_stages(stored: Stored, owner: Model) -> list[Stage]:
    """The stages that `stored_stages` gave, kept under the name "stages". They share the owner's sources."""
    stages = []
    for entry in stored.children("stages"):
        stage = storage.from_entry(entry, owner.format_, owner.sources_)
        require(isinstance(stage, Stage), "a whole model where a stage is needed")
        assert isinstance(stage, Stage)
        stages.append(stage)
    return stages


def explain(model: Model, sentence: TreebankLike) -> "list[Transition]":
    """The transitions of the model's tree stage, once the stages before it have run."""
    for place, stage in enumerate(model.stages):
        if isinstance(stage, TreeStage):
            batch = Batch(as_treebank(sentence, model.format_))
            return stage.transitions(Run(model.KIND, model.stages[:place], {}).annotate_batch(batch))
    raise RbmfeatError("explain needs a model with a transition parser")
