"""Our own learner: stochastic gradient descent, for one lesson or for several that share a source."""

import math
import queue
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core import workers
from rbmfeat.core.container import Stored, require
from rbmfeat.core.epochs import Checkpoint, History, Trainer, note_epoch, run_epochs
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.transition.learning import Learner
from rbmfeat.parser.learning.examples import BlockSize, EncodedBlock
from rbmfeat.parser.learning.lesson import SOFTENING, Lesson
from rbmfeat.parser.learning.recipe import Recipe
from rbmfeat.parser.sources.base import dropout_mask
from rbmfeat.parser.treebank.columns import offsets

_WORDS_PER_PIECE = 2000
_BLOCKS_PER_ROUND = 4  # that are in memory together, and whose pieces take turns

# These were chosen on dev sets.
_MINIBATCH_WORDS = 400
_VECTOR_DROPOUT = 0.15  # of the dimensions of a fixed source's vectors

_RATE = 0.04  # of the greedy learning rate


class Piece(NamedTuple):
    """What one call of the kernel learns from."""

    block: int
    sentences: NDArray[np.int64]
    progress: float  # the share of the epoch that lies before it


class Visit(NamedTuple):
    """One pass over all of a block's sentences or, for a fraction of a weight, over some."""

    block: int
    sentences: int
    pieces: int


def visits(sizes: Sequence[BlockSize], scale: int = 1) -> list[Visit]:
    """An epoch's visits, in the order of the blocks. Their pieces have `scale` times the usual size."""
    found = []
    for block, (sentences, words, weight, _) in enumerate(sizes):
        for done in range(math.ceil(weight)):
            share = min(weight - done, 1)
            chosen = math.ceil(share * sentences)
            pieces = int(share * words) // (scale * _WORDS_PER_PIECE)
            found.append(Visit(block, chosen, min(chosen, max(10, pieces))))
    return found


def rounds(
    sizes: Sequence[BlockSize], random: "np.random.Generator", scale: int = 1
) -> Iterator[list[Piece]]:
    """An epoch's pieces in a random order, in rounds that each need only a few blocks."""
    planned = visits(sizes, scale)
    order = random.permutation(len(planned)).tolist()
    total, done = sum(visit.pieces for visit in planned), 0
    for first in range(0, len(order), _BLOCKS_PER_ROUND):
        pieces = []
        for visit in (planned[i] for i in order[first : first + _BLOCKS_PER_ROUND]):
            sentences = random.permutation(sizes[visit.block].sentences)[: visit.sentences]
            for i, some in enumerate(np.array_split(sentences, visit.pieces)):
                pieces.append(((i + 0.5) / visit.pieces, visit.block, some))
        pieces.sort(key=lambda piece: piece[0])
        yield [Piece(block, some, i / total) for i, (_, block, some) in enumerate(pieces, done)]
        done += len(pieces)


def learn(lessons: Sequence[Lesson], checkpoint: Checkpoint | None) -> History:
    """Leaves each lesson's result in its `best`. Several lessons must read one `LearnedSource`."""
    trainer, settings = OnlineTrainer(lessons), lessons[-1].settings
    if all(lesson.examples.start and lesson.dev for lesson in lessons):
        trainer.keep_start()
    history = run_epochs(trainer, trainer.epochs, checkpoint, settings.verbose)
    for lesson in lessons:
        lesson.best.parameters.scale(SOFTENING)
        lesson.best = replace(lesson.best)
    trainer.restore_best_source()
    if settings.global_training:  # which gains nothing on dev
        learn_globally(OnlineTrainer(lessons[-1:], trainer.seeds), history)
    return history


class _Block(NamedTuple):
    """Sentences in memory, with the lessons that have them and each lesson's kernel for each thread."""

    encoded: EncodedBlock
    lessons: list[Lesson]
    learners: list[list[Learner]]


class OnlineTrainer(Trainer):
    """Takes the lessons through their sentences in step, for as many epochs as the last one asks."""

    CHECKPOINT_KIND = "classifier checkpoint"
    PATIENCE = 4
    COOLS_DOWN = True
    trains_source = True
    start_score, last_score = -math.inf, math.inf  # on the dev set

    def __init__(self, lessons: Sequence[Lesson], seeds: list[int] | None = None) -> None:
        self.lessons, self.random, settings = lessons, lessons[-1].random, lessons[-1].settings
        self.epochs = settings.epochs
        self.seeds: list[int] = seeds or self.random.integers(2**63, size=settings.threads).tolist()
        self.source = lessons[-1].source
        self.optimisers = self.source.optimisers() if self.source else {}
        if self.source and self.source.by_length:
            self.PATIENCE = self.epochs // 3 + 4  # type: ignore[misc]  # the score wavers until the rate falls
        self.best_source: dict[str, NDArray[np.float32]] = {}
        # Lessons share a pass over each block that they have in common.
        alike: dict[tuple[BlockSize, int], list[tuple[Lesson, int]]] = {}
        for lesson in lessons:
            for number, size in enumerate(lesson.examples.sizes):
                repeats = lesson.examples.sizes[:number].count(size)
                alike.setdefault((size, repeats), []).append((lesson, number))
        self.blocks, self.sizes = list(alike.values()), [size for size, _ in alike]
        self.scale = Recipe(sum(size.words for size in self.sizes)).minibatch_scale if self.source else 1
        self.size = sum(visit.sentences for visit in visits(self.sizes))

    def run_epoch(self, epoch: int, last: bool, advance: Callable[[int], None]) -> float:
        """The rate falls to zero: over all epochs or, when the dev score stalls, within the last one."""
        shares = 1 - epoch / self.epochs, 0 if last else 1 - (epoch + 1) / self.epochs
        return self.learn(shares, epoch > 0, 1, advance)

    def learn(
        self, shares: tuple[float, float], explores: bool, beam: int, advance: Callable[[int], object]
    ) -> float:
        """The loss per word of one pass, in which the rates go from the first of `shares` to the second."""
        from threadpoolctl import threadpool_limits

        has_products = any(lesson.vector_weights.blocks for lesson in self.lessons)
        with threadpool_limits(1, "blas") if has_products else nullcontext():
            epoch = rounds(self.sizes, self.random, self.scale**2)
            total = sum(self._learn_round(pieces, shares, explores, beam, advance) for pieces in epoch)
        biases = np.concatenate([lesson.current.parameters.bias for lesson in self.lessons])
        if not (np.isfinite(total) and np.isfinite(biases).all()):
            raise RbmfeatError("training diverged; lower the learning rate")
        if self.source:
            self.source.revision += 1
        return total / sum(size.words * size.weight for size in self.sizes)

    def _learn_round(
        self,
        pieces: list[Piece],
        shares: tuple[float, float],
        explores: bool,
        beam: int,
        advance: Callable[[int], object],
    ) -> float:
        blocks = {number: self._load(number, beam) for number in {piece.block for piece in pieces}}
        idle: queue.SimpleQueue[int] = queue.SimpleQueue()
        for thread in range(len(self.seeds)):
            idle.put(thread)
        losses = []

        def work(piece: Piece) -> tuple[float, int]:
            thread, block = idle.get(), blocks[piece.block]
            share = shares[0] + piece.progress * (shares[1] - shares[0])
            try:
                parts = self._minibatches(block, piece.sentences)
                return sum(self._step(block, part, thread, share, explores) for part in parts), len(
                    piece.sentences
                )
            finally:
                idle.put(thread)

        def note(result: tuple[float, int]) -> None:
            losses.append(result[0])
            advance(result[1])

        workers.run_in_order(work, pieces, len(self.seeds), note)
        return sum(losses)

    def _load(self, block: int, beam: int) -> _Block:
        lessons, learners = [lesson for lesson, _ in self.blocks[block]], []
        for lesson, number in self.blocks[block]:
            encoded = lesson.examples.block(number)
            learners.append(lesson.learners(encoded, beam, len(self.seeds)))
        return _Block(encoded, lessons, learners)

    def _minibatches(self, block: _Block, sentences: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        if not any(lesson.vector_weights.blocks for lesson in block.lessons):
            return [sentences]
        lengths = block.encoded.starts[sentences + 1] - block.encoded.starts[sentences]
        count = min(len(sentences), math.ceil(lengths.sum() / (self.scale * _MINIBATCH_WORDS)))
        if not (self.source and self.source.by_length):
            return np.array_split(sentences, count)
        order = np.argsort(lengths, kind="stable")
        parts = (np.cumsum(lengths[order]) - 1) * count // lengths.sum()
        # The sentences are shuffled, so taking each part where its first one stood shuffles the parts.
        return [
            sentences[np.sort(order[parts == part])]
            for part in dict.fromkeys(parts[np.argsort(order)].tolist())
        ]

    def _step(
        self, block: _Block, sentences: NDArray[np.int64], thread: int, share: float, explores: bool
    ) -> float:
        """Each lesson learns from the sentences, and then the source from them all. Returns the loss."""
        encoded, vectors, d_vectors = block.encoded, np.zeros(0, np.float32), None
        if any(lesson.vector_weights.blocks for lesson in block.lessons):
            random = np.random.default_rng(self.seeds[thread])
            lengths = encoded.starts[sentences + 1] - encoded.starts[sentences]
            starts = offsets(lengths)
            words = np.arange(starts[-1]) + np.repeat(encoded.starts[sentences] - starts[:-1], lengths)
            if self.source:
                vectors, backward = self.source.forward(encoded.adaptive, words, starts, random)
                d_vectors = np.zeros_like(vectors) if self.trains_source else None
            else:
                vectors = encoded.adaptive[words]
                vectors *= dropout_mask(starts, vectors.shape[1], _VECTOR_DROPOUT, random)
        loss = 0.0
        for lesson, learners in zip(block.lessons, block.learners, strict=True):
            rate, exploration = (
                share * lesson.settings.rate_share * lesson.settings.learning_rate,
                lesson.settings.exploration if explores else 0,
            )
            learners[thread].seed = self.seeds[thread]
            loss += lesson.vector_weights.learn(
                learners[thread], sentences, vectors, d_vectors, rate, exploration
            )
            self.seeds[thread] = learners[thread].seed
        if d_vectors is not None:
            backward(d_vectors, share * self.lessons[-1].settings.rate_share)
        return loss

    def dev_results(self, beam: int = 1) -> dict[str, float]:
        scores = [lesson.dev(lesson.current, beam) for lesson in self.lessons if lesson.dev]
        self.last_score = sum(scores) / len(scores) if scores else math.inf
        return {"dev_score": self.last_score} if scores else {}

    def keep_start(self) -> None:
        """Counts the model to start from as epoch 0, so that only a better one takes its place."""
        self.dev_results()
        self.keep()
        self.start_score = self.last_score

    def keep(self) -> None:
        if self.last_score <= self.start_score:
            return
        for lesson in self.lessons:
            lesson.keep()
        self.best_source = {name: adam.weights.copy() for name, adam in self.optimisers.items()}

    def restore_best_source(self) -> None:
        """Gives the source the weights that it had when the lessons were last kept."""
        for name, weights in self.best_source.items():
            self.optimisers[name].weights[...] = weights
        if self.source:
            self.source.revision += 1

    def to_stored(self) -> dict[str, Any]:
        source = {
            name: adam.to_stored() | {"weights": adam.weights, "best": self.best_source.get(name)}
            for name, adam in self.optimisers.items()
        }
        return {
            "lessons": {str(number): lesson.to_stored() for number, lesson in enumerate(self.lessons)},
            "source": source,
            "random": self.random.bit_generator.state,
            "seeds": np.array(self.seeds, np.uint64),
        }

    def restore(self, stored: Stored) -> None:
        for number, lesson in enumerate(self.lessons):
            lesson.restore(own := stored.child("lessons").child(str(number)))
            require("best" in own or len(stored.value("history", list)) < self.epochs, "no result")
        for name, adam in self.optimisers.items():
            own = stored.child("source").child(name)
            adam.restore(own)
            adam.weights[...] = own.array("weights", np.float32, *adam.weights.shape)
            if "best" in own:
                self.best_source[name] = own.array("best", np.float32, *adam.weights.shape)
        self.random.bit_generator.state = stored.value("random", dict)
        saved = stored.array("seeds", np.uint64, None).tolist()[: len(self.seeds)]
        self.seeds[: len(saved)] = saved


def learn_globally(trainer: OnlineTrainer, history: History) -> None:
    """Adds the epoch for the trainer's one lesson. Its result is kept unless it is worse on the dev set."""
    (lesson,), settings = trainer.lessons, trainer.lessons[0].settings
    trainer.trains_source = False  # which the best weights so far, and other stages, rely on
    lesson.current.parameters.scale(SOFTENING)
    with workers.progress("With the beam", trainer.size, trainer.UNIT, settings.verbose) as bar:
        loss = trainer.learn((_RATE, 0.0), True, settings.beam, bar.update)
    results = trainer.dev_results(settings.beam)
    note_epoch(history, loss, results, settings.verbose)
    if lesson.dev is None or results["dev_score"] >= lesson.dev(lesson.best, settings.beam):
        lesson.keep(SOFTENING)
