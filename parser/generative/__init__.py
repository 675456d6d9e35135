"""The generative parsers: the temporal RBM and the incremental sigmoid belief network."""

from rbmfeat.parser.generative.estimator import GenerativeParser
from rbmfeat.parser.generative.search import Parse, Surprisal

__all__ = ["GenerativeParser", "Parse", "Surprisal"]
