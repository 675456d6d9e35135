"""Which shipped feature models are used when none is named."""

from rbmfeat.parser.features.model import FeatureModel
from rbmfeat.vectors import WordVectors

DEFAULT_ALGORITHM = "nivreeager"


def parser_features(algorithm: str, network: bool, vectors: WordVectors | None) -> FeatureModel:
    name = ("network-stack" if algorithm.startswith("stack") else "network") if network else algorithm
    return FeatureModel.shipped(name, *["vectors"] * bool(vectors))


def tagger_features(vectors: WordVectors | None) -> FeatureModel:
    return FeatureModel.shipped("tagger", *["tagger-vectors"] * bool(vectors))
