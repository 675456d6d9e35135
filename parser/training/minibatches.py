"""Learns the weights of long vectors, such as an encoder's, a few hundred words at a time with Adam.

In the kernel, each state multiplies such a vector by its weights and then changes them all. Here one matrix
product gives every word's sums at every address, the kernel only adds those and collects their gradients,
and a second product turns these into one update. That is faster and more accurate, and it gives the gradient
at the vectors, from which a `LearnedSource` learns.
"""

import numpy as np
from numpy.typing import NDArray

from rbmfeat.ext.transition.learning import Learner
from rbmfeat.parser.neural.optimiser import Adam
from rbmfeat.parser.sources.learned import Floats
from rbmfeat.parser.transition.classifier import Classifier

_RATE = 0.2  # of the learning rate; chosen on dev sets


class VectorWeights:
    """Learns a classifier's templates that are just a vector of its adaptive source.

    Several threads may call `learn` at once; as in the kernel, they take no locks.
    """

    def __init__(self, classifier: Classifier) -> None:
        self.blocks = {row: Adam(weights) for row, weights in classifier.adaptive_blocks().items()}

    def learn(
        self,
        learner: Learner,
        sentences: NDArray[np.int64],
        vectors: Floats,
        d_vectors: Floats | None,
        rate: float,
        exploration: float,
    ) -> float:
        """As `learner.learn`, given the words' vectors. Their gradient is added to `d_vectors`."""
        if not self.blocks:
            return learner.learn(sentences, rate, exploration)
        sums = np.stack([vectors @ block.weights for block in self.blocks.values()])
        d_sums = np.zeros_like(sums)
        loss = learner.learn_with_sums(sentences, rate, exploration, list(self.blocks), sums, d_sums)
        for block, d_block in zip(self.blocks.values(), d_sums, strict=True):
            if d_vectors is not None:
                d_vectors += d_block @ block.weights.T
            block.descend(vectors.T @ d_block, _RATE * rate)
        return loss
