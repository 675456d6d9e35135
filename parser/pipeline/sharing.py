"""Whether a pipeline has a context layer, and with which inputs."""

import logging
from collections.abc import Sequence

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.features import FeatureModel, FeaturesLike
from rbmfeat.parser.models import Stage, Training
from rbmfeat.parser.sources import Sources
from rbmfeat.parser.stages.classifier_stage import ClassifierStage

_log = logging.getLogger(__name__)

FEWEST_WORDS = 5000  # for the default layer to pay


def asked_layer(
    context: bool | FeaturesLike, stages: Sequence[Stage], sources: Sources
) -> FeatureModel | None:
    """The layer that the pipeline's setting `context`, or else a stage's feature file, declares."""
    declared = [stage.feature_model(sources) for stage in stages if isinstance(stage, ClassifierStage)]
    declared = [features for features in declared if features.inputs]
    if context is not True and context is not False:
        declared.insert(0, FeatureModel.of(context))
        if not declared[0].inputs or declared[0].templates:
            raise RbmfeatError("context must be true, false, or a file with `input` lines and no templates")
    if len({frozenset(features.inputs) for features in declared}) > 1:
        raise RbmfeatError(
            "the stages share one context layer, but the feature files give it different inputs"
        )
    return declared[0] if declared else None


def default_layer(stages: Sequence[Stage], training: Training) -> FeatureModel | None:
    """The shipped layer, where it serves."""
    readers = [stage for stage in stages if isinstance(stage, ClassifierStage) and stage.writes]
    if training.sources.context or not readers or any(getattr(stage, "fast", False) for stage in stages):
        return None
    words = sum(part["words"] for part in training.data.files)
    if training.start:
        _log.info("The model to start from has no context layer, so this one has none either.")
    elif not any(stage.reads_layer() for stage in readers):
        _log.info("No stage's features and learner can use the context layer, so it is left out.")
    elif words < FEWEST_WORDS and not any(
        stage.get_params()["features"] is not None and stage.reads_layer() for stage in readers
    ):
        _log.info(
            f"{training.data.name}: {words:,} words are too few for the context layer, so it is left out."
        )
    else:
        return FeatureModel.shipped(
            "context-layer", *(["context-layer-vectors"] if training.sources.vectors else [])
        )
    return None
