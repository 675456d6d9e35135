"""What a thread keeps from one call to the next changes no result."""

import pickle

import pytest

from rbmfeat import FeatureModel, Parser, read_treebank, sample
from rbmfeat.parser.features import vocabulary

DEV = read_treebank(sample.path("dev.conllu"))


@pytest.fixture
def parser():
    return Parser(FeatureModel.of(["bl", "s0.form.suffix2"]), epochs=2).fit(sample.path("train.conllu"))


def test_sentences_one_by_one_parse_as_in_one_call(parser):
    expected = str(pickle.loads(pickle.dumps(parser)).predict(DEV))
    assert "".join(str(parser.predict(DEV[i : i + 1])) for i in range(len(DEV))) == expected


def test_an_interrupted_call_leaves_nothing_half_computed(parser, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    expected = str(pickle.loads(pickle.dumps(parser)).predict(DEV))
    parser.predict(DEV[:1])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(vocabulary, "find_symbols", interrupt)
        parser.predict(DEV)
    assert str(parser.predict(DEV)) == expected
