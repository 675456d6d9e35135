import pytest

from rbmfeat import sample
from rbmfeat.parser.generative import GenerativeParser
from rbmfeat.parser.treebank import read_treebank

QUICK = {"hidden": 24, "epochs": 30, "learning_rate": 0.03, "min_count": 2}


@pytest.fixture(scope="package")
def train():
    return read_treebank(sample.path("train.conllu"))


@pytest.fixture(scope="package")
def dev():
    return read_treebank(sample.path("dev.conllu"))


@pytest.fixture(scope="package")
def parser(train):
    return GenerativeParser(**QUICK).fit(train)
