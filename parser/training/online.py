"""Our own learner: epochs of stochastic gradient descent (ext/transition/learning.pyx)."""

import queue
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rbmfeat.core import workers
from rbmfeat.core.container import Stored, require
from rbmfeat.core.epochs import Checkpoint, History, Trainer, note_epoch, run_epochs
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.transition.learning import Learner
from rbmfeat.parser.training import schedule
from rbmfeat.parser.training.examples import DevScorer, TrainingSet
from rbmfeat.parser.training.minibatches import AdaptiveWeights, with_recurrent_layer
from rbmfeat.parser.training.settings import LearnerSettings
from rbmfeat.parser.transition.classifier import Classifier
from rbmfeat.parser.transition.weights import Parameters

# All were chosen on dev sets.
_LINEAR = {"margin": 4.0, "hidden_dropout": 0.0, "shared_rate": 0.1}
_NETWORK = {"margin": 2.0, "hidden_dropout": 0.15, "shared_rate": 0.2}
_NEGLIGIBLE = 0.2  # a linear model drops a row that has no larger weight
_FEW_ROWS = 10_000  # unless it is this small, when small weights may be all that it has
# Training overfits the scores' scale. This brings probabilities in line with how often they are right,
# which confidences and a beam need, and greedy parsing does not notice.
_SOFTENING = 0.37
_BEAM_RATE = 0.04  # of the greedy learning rate


def learn(
    examples: TrainingSet, settings: LearnerSettings, dev: DevScorer | None, checkpoint: Checkpoint | None
) -> tuple[Classifier, History]:
    """Greedy epochs and, with `global_training`, one more that learns from a beam's whole derivations."""
    trainer = OnlineTrainer(examples, settings, dev)
    history = run_epochs(trainer, settings.epochs, checkpoint, settings.verbose)
    trainer.best.parameters.scale(_SOFTENING)
    if settings.global_training:
        trainer.current.parameters.scale(_SOFTENING)
        rates = _BEAM_RATE * settings.learning_rate, 0.0
        with workers.progress("With the beam", trainer.size, trainer.UNIT, settings.verbose) as bar:
            loss = trainer.learn(rates, settings.exploration, settings.beam, bar.update)
        results = trainer.dev_results(settings.beam)
        note_epoch(history, loss, results, settings.verbose)
        if dev is None or results["dev_score"] >= dev(trainer.best, settings.beam):
            trainer.keep(_SOFTENING)
    return trainer.best, history


@dataclass
class _Thread:
    """One thread's random state, and its learners for the blocks of this round."""

    seed: int
    learners: dict[int, Learner] = field(default_factory=dict)


class OnlineTrainer(Trainer):
    """`current` has the weights that are being changed, and `best` a rounded copy of the best so far."""

    CHECKPOINT_KIND = "classifier checkpoint"
    PATIENCE = 4
    COOLS_DOWN = True

    def __init__(self, examples: TrainingSet, settings: LearnerSettings, dev: DevScorer | None) -> None:
        self.examples, self.settings, self.dev = examples, settings, dev
        self.size = sum(visit.sentences for visit in schedule.visits(examples.sizes))
        self.random = np.random.default_rng(settings.random_state)
        self.current = self.best = examples.untrained(
            settings.hidden, settings.min_count, settings.max_features
        )
        if settings.recurrent:
            self.current = self.best = with_recurrent_layer(self.current, self.random)
        self.adaptive = AdaptiveWeights(self.current)
        p = self.current.parameters
        if p.output is not None:
            n_classes = examples.classes.shape[1]
            p.output[:, :n_classes] = self.random.normal(0, 0.1, (len(p.bias), n_classes))
            p.bias[:] = 0.1
        if examples.start:
            self._take_weights(examples.start)
        self.threads = [_Thread(seed) for seed in self.random.integers(2**63, size=settings.threads).tolist()]

    def _take_weights(self, start: Classifier) -> None:
        places = {pair: place for place, pair in enumerate(zip(*self.examples.classes.tolist(), strict=True))}
        classes = np.array([places[pair] for pair in zip(*start.classes.tolist(), strict=True)])
        self.current.parameters.take_over(start.parameters, classes)
        self.current.parameters.scale(1 / _SOFTENING)

    def run_epoch(self, epoch: int, last: bool, advance: Callable[[int], None]) -> float:
        """The rate falls to zero: over all epochs or, when the dev score stalls, within the last one."""
        rate, epochs = self.settings.learning_rate, self.settings.epochs
        rates = rate * (1 - epoch / epochs), 0 if last else rate * (1 - (epoch + 1) / epochs)
        return self.learn(rates, self.settings.exploration if epoch else 0, 1, advance)

    def learn(
        self, rates: tuple[float, float], exploration: float, beam: int, advance: Callable[[int], object]
    ) -> float:
        """The loss per word of one pass, in which the rate goes from the first of `rates` to the second."""
        total = 0.0
        for pieces in schedule.rounds(self.examples.sizes, self.random):
            total += self._learn_round(pieces, rates, exploration, beam, advance)
        if not (np.isfinite(total) and np.isfinite(self.current.parameters.bias).all()):
            raise RbmfeatError("training diverged; lower the learning rate")
        return total / sum(size.words * size.weight for size in self.examples.sizes)

    def _learn_round(
        self,
        pieces: list[schedule.Piece],
        rates: tuple[float, float],
        exploration: float,
        beam: int,
        advance: Callable[[int], object],
    ) -> float:
        options = (_NETWORK if self.settings.hidden else _LINEAR) | {"dropout": self.settings.dropout}
        idle: queue.SimpleQueue[_Thread] = queue.SimpleQueue()
        for thread in self.threads:
            idle.put(thread)
        blocks = {number: self.examples.block(number) for number in {piece.block for piece in pieces}}
        for number, block in blocks.items():
            weights, inputs = self.current.weights, self.examples.inputs(block)
            for thread in self.threads:
                thread.learners[number] = Learner(
                    weights, inputs, block.taught(), workers.poll, beam, 0, **options
                )
        losses = []

        def work(piece: schedule.Piece) -> tuple[float, int]:
            thread = idle.get()
            try:
                learner = thread.learners[piece.block]
                rate = rates[0] + piece.progress * (rates[1] - rates[0])
                learner.seed = thread.seed
                loss = self.adaptive.learn(learner, blocks[piece.block], piece.sentences, rate, exploration)
                thread.seed = learner.seed
                return loss, len(piece.sentences)
            finally:
                idle.put(thread)

        def note(result: tuple[float, int]) -> None:
            losses.append(result[0])
            advance(result[1])

        with self.adaptive.limited_threads():
            workers.run_in_order(work, pieces, len(self.threads), note)
        for thread in self.threads:
            thread.learners.clear()
        return sum(losses)

    def dev_results(self, beam: int = 1) -> dict[str, float]:
        return {"dev_score": self.dev(self.current, beam)} if self.dev else {}

    def keep(self, scale: float = 1.0) -> None:
        """`scale` is what the present scores have been multiplied by."""
        negligible = 0.0
        if not self.settings.hidden and len(self.current.parameters.rows) > _FEW_ROWS:
            negligible = scale * min(_NEGLIGIBLE, 3 * self.settings.learning_rate)
        self.best = replace(self.current, parameters=self.current.parameters.rounded(negligible))

    def to_stored(self) -> dict[str, Any]:
        return {
            "current": self.current.parameters.learned(),
            "best": None if self.best is self.current else self.best.parameters.to_stored(),
            "adaptive": self.adaptive.to_stored(),
            "random": self.random.bit_generator.state,
            "seeds": np.array([thread.seed for thread in self.threads], np.uint64),
        }

    def restore(self, stored: Stored) -> None:
        for name, array in self.current.parameters.learned().items():
            array[...] = stored.child("current").array(name, np.float32, *array.shape)
        if "best" in stored:
            self.best = replace(self.current, parameters=Parameters.from_stored(stored.child("best")))
        require("best" in stored or len(stored.value("history", list)) < self.settings.epochs, "no result")
        self.adaptive.restore(stored.child("adaptive"))
        self.random.bit_generator.state = stored.value("random", dict)
        for thread, seed in zip(self.threads, stored.array("seeds", np.uint64, None).tolist(), strict=False):
            thread.seed = seed
