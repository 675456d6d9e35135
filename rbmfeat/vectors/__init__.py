"""Word vectors: training them with a word RBM, reading other people's, and looking words up."""

from rbmfeat.vectors.rbm import WordRBM
from rbmfeat.vectors.word_vectors import WordVectors

__all__ = ["WordRBM", "WordVectors"]
