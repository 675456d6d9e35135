import pytest

from rbmfeat import sample
from rbmfeat.parser.treebank import read_treebank
from tests.strategies import crossing_words
from tests.validation import ud_faults


@pytest.mark.parametrize("name", ["train.conllu", "dev.conllu"])
def test_the_sample_is_valid_and_has_the_hard_cases(name):
    treebank = read_treebank(sample.path(name))
    assert ud_faults(sample.path(name)) == []
    assert any(crossing_words([token.head for token in sentence]) for sentence in treebank)
    assert "\n2-3\t" in str(treebank) and "model-labelled" in str(treebank[0])
