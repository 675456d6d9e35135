"""Our own learner: epochs of stochastic gradient descent (ext/learning.pyx), with early stopping."""

import logging
import os
import queue
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat import workers
from rbmfeat.errors import RbmfeatError
from rbmfeat.ext.learning import Learner
from rbmfeat.parser.classifier import Classifier
from rbmfeat.parser.learners.settings import Settings
from rbmfeat.parser.learners.task import History, Judge, Task, tree_reader

_log = logging.getLogger(__name__)


def X(name: str, default: float) -> float:
    return float(os.environ.get("X_" + name, default))


_WORDS_PER_CALL = 2000
_PATIENCE = 4  # epochs without a better dev score


def learn(task: Task, settings: Settings, judge: Judge | None) -> tuple[Classifier, History]:
    random = np.random.default_rng(settings.random_state)
    classifier, counts = task.untrained(settings.hidden, settings.min_count)
    if (p := classifier.parameters).output is not None:
        p.output[:, : task.classes.shape[1]] = random.normal(
            0, X("INIT", 0.1), (len(p.bias), task.classes.shape[1])
        )
        p.bias[:] = X("BIAS", 0.1)
    history: History = []
    best = _Run(task, classifier, counts, replace(settings, beam=1), random).train(judge, history)
    if settings.beam > 1:
        tuning = replace(
            settings,
            epochs=int(X("BEPOCHS", 4)),
            learning_rate=settings.learning_rate * X("BRATE", 0.25),
            dropout=X("BDROP", settings.dropout),
        )
        best = _Run(task, replace(classifier, is_global=not X("LOCAL", 0)), counts, tuning, random).train(
            judge, history
        )
    return best, history


class _Run:
    """Epochs over which the learning rate falls to zero. They change the classifier's weights in place."""

    def __init__(
        self,
        task: Task,
        classifier: Classifier,
        counts: NDArray[np.int32],
        settings: Settings,
        random: np.random.Generator,
    ) -> None:
        self.task, self.classifier, self.settings, self.random = task, classifier, settings, random
        self.learners: queue.SimpleQueue[Learner] = queue.SimpleQueue()
        self.counts = counts
        for _ in range(settings.threads):
            learner: Any = Learner(
                classifier.weights,
                task.inputs,
                tree_reader(task.trees),
                workers.poll,
                settings.beam,
                settings.dropout,
                X("HDROP", 0.1) if settings.beam == 1 else X("BHDROP", 0.1),
                int(random.integers(2**63)),
            )
            learner.x_out, learner.x_dense = X("OUT", 0.2 if settings.hidden else 0.1), X("DENSE", 1)
            learner.x_margin = X("COST", 2 if settings.hidden else 4)
            self.learners.put(learner)

    def train(self, judge: Judge | None, history: History) -> Classifier:
        """The classifier of the best epoch. When the dev score stalls, one last epoch takes the rate to 0."""
        epochs, best, best_score, stalled = self.settings.epochs, None, -1.0, 0
        for epoch in range(epochs):
            last = epoch == epochs - 1 or stalled == _PATIENCE
            shares = 1 - epoch / epochs, 0 if last else 1 - (epoch + 1) / epochs
            loss = self._epoch(len(history) + 1, shares, X("EXPLORE", 0.9) if epoch else 0)
            score = judge and judge(self.classifier)
            history.append({"epoch": len(history) + 1, "loss": loss, "dev_score": score})
            if self.settings.verbose:
                _log.info(f"Epoch {len(history)}: loss {loss:.3f}" + (f", dev {score:.2f}" if judge else ""))
            stalled += score is not None
            if last if score is None else score >= best_score:
                best, best_score, stalled = (
                    self.classifier.parameters.rounded(
                        X("PRUNE", 0 if self.settings.hidden else min(0.2, 3 * self.settings.learning_rate))
                    ),
                    score or 0,
                    0,
                )
            if last:
                break
        assert best is not None
        return replace(self.classifier, parameters=best)

    def _epoch(self, number: int, shares: tuple[float, float], exploration: float) -> float:
        """The loss per word. The rate goes from one share of the full rate to the other."""
        inputs = self.task.inputs
        order = self.random.permutation(inputs.n_sentences)
        parts = np.array_split(order, min(len(order), max(10, inputs.n_words // _WORDS_PER_CALL)))
        rates = self.settings.learning_rate * np.linspace(*shares, len(parts), endpoint=False)
        losses = []

        def work(job: tuple[NDArray[np.int64], float]) -> tuple[float, int]:
            learner = self.learners.get()
            try:
                return learner.learn(*job, exploration), len(job[0])
            finally:
                self.learners.put(learner)

        def note(result: tuple[float, int]) -> None:
            losses.append(result[0])
            bar.update(result[1])

        with workers.progress(f"Epoch {number}", len(order), "sentences", self.settings.verbose) as bar:
            workers.run_in_order(work, zip(parts, rates, strict=True), self.settings.threads, note)
        if not (np.isfinite(sum(losses)) and np.isfinite(self.classifier.parameters.bias).all()):
            raise RbmfeatError("training diverged; lower the learning rate")
        return sum(losses) / inputs.n_words
