"""Comments by their keys. test_columns.py has them among the other changes of a treebank."""

from rbmfeat.parser.treebank import treebank_from_words


def test_a_number_is_a_value_for_all_sentences_or_for_one():
    treebank = treebank_from_words([["a"], ["b"]]).with_comments({"year": 2011, "rank": range(1, 3)})
    assert treebank.comment("year").values() == ["2011", "2011"]
    assert treebank.comment("rank").values() == ["1", "2"]
