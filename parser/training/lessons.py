"""One classifier while it learns by stochastic gradient descent (ext/transition/learning.pyx)."""

from dataclasses import replace
from typing import Any

import numpy as np

from rbmfeat.core import workers
from rbmfeat.core.container import Stored
from rbmfeat.ext.transition.learning import Learner
from rbmfeat.parser.neural.context import ContextLayer
from rbmfeat.parser.training.examples import DevScorer, EncodedBlock, TrainingSet
from rbmfeat.parser.training.minibatches import VectorWeights
from rbmfeat.parser.training.settings import LearnerSettings
from rbmfeat.parser.transition.classifier import Classifier
from rbmfeat.parser.transition.weights import Parameters

# All were chosen on dev sets.
_LINEAR = {"margin": 4.0, "hidden_dropout": 0.0, "shared_rate": 0.1}
_NETWORK = {"margin": 2.0, "hidden_dropout": 0.15, "shared_rate": 0.2}
_BESIDE_LAYER = {"margin": 4.0, "vector_dropout": 0.0}  # a context layer has dropout of its own
_NEGLIGIBLE = 0.2  # a linear model drops a row that has no larger weight
_FEW_ROWS = 10_000  # unless it is this small, when small weights may be all that it has

# Training overfits the scores' scale. This brings probabilities in line with how often they are right,
# which confidences and a beam need, and greedy parsing does not notice.
SOFTENING = 0.37


class Lesson:
    """`current` has the weights that are being changed, and `best` a rounded copy of the best so far."""

    def __init__(self, examples: TrainingSet, settings: LearnerSettings, dev: DevScorer | None) -> None:
        self.examples, self.settings, self.dev = examples, settings, dev
        self.random = np.random.default_rng(settings.random_state)
        self.current = self.best = examples.untrained(
            settings.hidden, settings.min_count, settings.max_features
        )
        self.vector_weights = VectorWeights(self.current)
        p = self.current.parameters
        if p.output is not None:
            n_classes = examples.classes.shape[1]
            p.output[:, :n_classes] = self.random.normal(0, 0.1, (len(p.bias), n_classes))
            p.bias[:] = 0.1
        if examples.start:
            self._take_weights(examples.start)

    def _take_weights(self, start: Classifier) -> None:
        places = {pair: place for place, pair in enumerate(zip(*self.examples.classes.tolist(), strict=True))}
        classes = np.array([places[pair] for pair in zip(*start.classes.tolist(), strict=True)])
        self.current.parameters.take_over(start.parameters, classes)
        moves = self.examples.classes[0]
        for new in np.setdiff1d(np.arange(len(moves)), classes):
            self.current.parameters.start_below(new, classes[moves[classes] == moves[new]])
        self.current.parameters.scale(1 / SOFTENING)

    def learners(self, block: EncodedBlock, beam: int, count: int) -> list[Learner]:
        """A kernel for each of `count` threads."""
        options = (_NETWORK if self.settings.hidden else _LINEAR) | {"dropout": self.settings.dropout}
        layer = self.current.features.featuriser.learned_source
        if isinstance(layer, ContextLayer):
            options |= _BESIDE_LAYER
            options["hidden_dropout"] = min(options["hidden_dropout"], layer.settings.context_dropout)
        weights, inputs = self.current.weights, self.examples.inputs(block)
        return [
            Learner(weights, inputs, block.taught(), workers.poll, beam, 0, **options) for _ in range(count)
        ]

    def keep(self, scale: float = 1.0) -> None:
        """Makes the present weights the best. `scale` is what their scores have been multiplied by."""
        negligible = 0.0
        if (
            not (self.settings.hidden or self.examples.start)
            and len(self.current.parameters.rows) > _FEW_ROWS
        ):
            negligible = scale * min(_NEGLIGIBLE, 3 * self.settings.learning_rate)
        self.best = replace(self.current, parameters=self.current.parameters.rounded(negligible))

    def to_stored(self) -> dict[str, Any]:
        return {
            "current": self.current.parameters.learned(),
            "best": None if self.best is self.current else self.best.parameters.to_stored(),
            "adaptive": {str(row): adam.to_stored() for row, adam in self.vector_weights.blocks.items()},
        }

    def restore(self, stored: Stored) -> None:
        for name, array in self.current.parameters.learned().items():
            array[...] = stored.child("current").array(name, np.float32, *array.shape)
        if "best" in stored:
            self.best = replace(self.current, parameters=Parameters.from_stored(stored.child("best")))
        for row, adam in self.vector_weights.blocks.items():
            adam.restore(stored.child("adaptive").child(str(row)))
