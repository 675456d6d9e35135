"""Learns the weights of long vectors, such as an encoder's, a few hundred words at a time with Adam.

In the kernel, each state multiplies such a vector by its weights and then changes them all. Here one matrix
product gives every word's sums at every address, the kernel only adds those and collects their gradients,
and a second product turns these into one update (Kingma and Ba 2015). That is faster and more accurate,
and it gives the gradient at the vectors, from which a recurrent layer beneath them learns.
"""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.container import Stored
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.ext.transition.learning import Learner
from rbmfeat.ext.transition.templates import GROUP_SHIFT
from rbmfeat.parser.neural.recurrent import Floats, RecurrentPass, initial_weights
from rbmfeat.parser.training.examples import EncodedBlock
from rbmfeat.parser.transition.classifier import Classifier

# All were chosen on dev sets.
_BATCH_WORDS = 400
_RATE = 0.2  # of the learning rate
_DROPOUT = 0.15  # of a vector's dimensions
_RECURRENT_RATE = 0.075  # of the learning rate
_RECURRENT_DROPOUT = 0.2
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.95


def with_recurrent_layer(classifier: Classifier, random: np.random.Generator) -> Classifier:
    """An untrained classifier, with a new recurrent layer."""
    encoder = classifier.features.featuriser
    if encoder.adaptive_source is None:
        raise RbmfeatError("a recurrent layer needs a template that reads an encoder, such as s0.context")
    weights = initial_weights(encoder.dims[encoder.adaptive_source], random)
    return replace(classifier, parameters=replace(classifier.parameters, recurrent=weights))


class Adam:
    """Changes `weights` in place. `moments` has the running means of the gradient and of its square."""

    def __init__(self, weights: Floats) -> None:
        self.weights, self.moments = weights, np.zeros((2, *weights.shape), np.float32)
        self.steps = 0

    def descend(self, gradient: Floats, rate: float) -> None:
        """One step; `gradient` serves as scratch memory."""
        self.steps += 1
        mean, square = self.moments
        mean *= _MEAN_DECAY
        mean += (1 - _MEAN_DECAY) * gradient
        mean += 1e-25  # this and the next keep an unused weight's moments normal floats, and its step tiny
        np.square(gradient, out=gradient)
        gradient *= 1 - _SQUARE_DECAY
        gradient += 1e-18
        square *= _SQUARE_DECAY
        square += gradient
        np.sqrt(square, out=gradient)
        np.divide(mean, gradient, out=gradient)
        gradient *= rate * math.sqrt(1 - _SQUARE_DECAY**self.steps) / (1 - _MEAN_DECAY**self.steps)
        self.weights -= gradient


class AdaptiveWeights:
    """Learns a classifier's recurrent layer, and its templates that are just a vector of the adaptive source.

    Several threads may call `learn` at once; as in the kernel, they take no locks.
    """

    def __init__(self, classifier: Classifier) -> None:
        features, parameters = classifier.features, classifier.parameters
        self.source = features.featuriser.adaptive_source
        name = None if self.source is None else list(features.featuriser.vector_sources)[self.source]
        ends = np.cumsum(features.table.block_sizes(parameters.block_keys))
        groups = (parameters.block_keys >> np.uint64(GROUP_SHIFT)).tolist()
        weights_of = dict(zip(groups, np.split(parameters.dense, ends), strict=False))
        self.blocks: dict[int, Adam] = {}  # by row in the kernel's table
        for row, group in enumerate(features.groups):
            template = features.model.templates[group]
            if group not in weights_of or all(atom.source != name for atom in template.vectors):
                continue
            if len(template.atoms) == 1:
                self.blocks[row] = Adam(weights_of[group])
            elif parameters.recurrent is not None:
                raise template.fault(
                    f"with a recurrent layer, {name} must stand alone; or set recurrent false"
                )
        self.recurrent = None if parameters.recurrent is None else Adam(parameters.recurrent)

    def limited_threads(self) -> AbstractContextManager[object]:
        """Within the block, the matrix products of `learn` stay on the calling thread."""
        if not self.blocks:
            return nullcontext()
        from threadpoolctl import threadpool_limits

        return threadpool_limits(1, "blas")

    def learn(
        self,
        learner: Learner,
        data: EncodedBlock,
        sentences: NDArray[np.int64],
        rate: float,
        exploration: float,
    ) -> float:
        """Does what `learner.learn` does, and learns these weights too."""
        if not self.blocks:
            return learner.learn(sentences, rate, exploration)
        words = int((data.starts[sentences + 1] - data.starts[sentences]).sum())
        batches = np.array_split(sentences, min(len(sentences), math.ceil(words / _BATCH_WORDS)))
        return sum(self._learn_batch(learner, data, batch, rate, exploration) for batch in batches)

    def _learn_batch(
        self,
        learner: Learner,
        data: EncodedBlock,
        sentences: NDArray[np.int64],
        rate: float,
        exploration: float,
    ) -> float:
        assert self.source is not None
        random, matrix = np.random.default_rng(learner.seed), data.matrices[self.source]
        lengths = data.starts[sentences + 1] - data.starts[sentences]
        vectors = np.concatenate([matrix[data.starts[s] : data.starts[s + 1]] for s in sentences])
        vectors *= _mask(lengths, matrix.shape[1], _DROPOUT, random)
        if self.recurrent:
            z_mask, h_mask = (
                _mask(lengths, size, _RECURRENT_DROPOUT, random) for size in RecurrentPass.MASK_SIZES
            )
            layer = RecurrentPass(self.recurrent.weights, vectors, lengths, (z_mask, h_mask))
            vectors = layer.result
        blocks = list(self.blocks.values())
        sums = np.stack([vectors @ block.weights for block in blocks])
        d_sums = np.zeros_like(sums)
        loss = learner.learn_with_sums(sentences, rate, exploration, list(self.blocks), sums, d_sums)
        if self.recurrent:
            d_vectors = np.zeros_like(vectors)
            for block, d_block in zip(blocks, d_sums, strict=True):
                d_vectors += d_block @ block.weights.T
            self.recurrent.descend(layer.gradient(d_vectors), _RECURRENT_RATE * rate)
        for block, d_block in zip(blocks, d_sums, strict=True):
            block.descend(vectors.T @ d_block, _RATE * rate)
        return loss

    def _optimisers(self) -> dict[str, Adam]:
        named = {str(row): block for row, block in self.blocks.items()}
        return named | {"recurrent": self.recurrent} if self.recurrent else named

    def to_stored(self) -> dict[str, Any]:
        return {
            name: {"steps": adam.steps, "moments": adam.moments} for name, adam in self._optimisers().items()
        }

    def restore(self, stored: Stored) -> None:
        for name, adam in self._optimisers().items():
            adam.steps = max(stored.child(name).value("steps", int), 0)
            adam.moments[...] = stored.child(name).array("moments", np.float32, *adam.moments.shape)


def _mask(lengths: NDArray[np.int64], size: int, dropout: float, random: np.random.Generator) -> Floats:
    """(words, size): factors for dropout, which leaves out the same dimensions throughout a sentence."""
    kept = random.random((len(lengths), size), np.float32) >= dropout
    return np.repeat(kept / np.float32(1 - dropout), lengths, axis=0)
