import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.treebank import as_treebank, read_trees, treebank_from_string, treebank_from_words
from tests.strategies import ancestors, conllu, head_lists

TEXT = """\
# newpar
# sent_id = a=1
# text = Don't  go au 10 000.
1-2|Don't|_|_|_|_|_|_|_|_
1|Do|do|AUX|_|Mood=Imp;VerbForm=Fin|3|aux|_|Confidence=0.750
2|n't|not|PART|_|_|3|advmod|_|_
3|go|go|VERB|_|_|0|root|_|_
3.1|went|_|_|_|_|_|_|_|_
4-5|au|_|_|_|_|_|_|_|_
4|à|à|ADP|_|_|6|case|_|_
5|le|le|DET|_|_|6|det|_|_
6|10 000|_|NUM|_|_|3|obl|_|SpaceAfter=No
7|.|.|PUNCT|_|_|3|punct|_|_
""".replace("|", "\t").replace(";", "|")
PIECES = ["Do", "n't", "go", "au", "au", "10 000", "."]


def pieces(sentence, text):
    return [text[token.start_char : token.end_char] for token in sentence]


def test_comments_and_columns():
    [sentence] = treebank_from_string(TEXT)
    assert (sentence.sent_id, sentence.text) == ("a=1", "Don't  go au 10 000.")
    assert (sentence.comments[0], sentence.metadata["newpar"]) == ("# newpar", "")
    assert [token.morph for token in sentence[:2]] == [{"Mood": "Imp", "VerbForm": "Fin"}, {}]
    assert [token.confidence for token in sentence[:2]] == [0.75, None]
    assert sentence.root == sentence[0].parent == sentence[2] != sentence[3]
    assert pieces(sentence, sentence.text) == PIECES


def test_without_comments_the_text_comes_from_the_spacing():
    [sentence] = treebank_from_string(TEXT[TEXT.index("1-2") :])
    assert (sentence.sent_id, sentence.comments, sentence.text) == (None, [], "Don't go au 10 000.")
    assert pieces(sentence, sentence.text) == PIECES


def test_a_format_without_ids_has_no_comments():
    [sentence] = treebank_from_string("#\tSYM\t0\troot\n1-2\tCD\t1\tdep\n", "malttab")
    assert (sentence.comments, sentence.text, sentence[1].start_char, sentence[1].morph) == (
        [],
        "# 1-2",
        2,
        {},
    )


def test_offsets_stop_where_the_text_and_the_forms_disagree():
    [sentence] = treebank_from_string(TEXT.replace("go au", "come au"))
    assert [token.start_char for token in sentence] == [0, 2, None, None, None, None, None]


def test_recorded_offsets_come_first_and_stay_with_their_words():
    written = treebank_from_words([[{"form": "a", "misc": "TokenRange=7:8"}, "b"]])
    assert [(token.start_char, token.end_char) for token in written[0]] == [(7, 8), (None, None)]
    recorded = replace(treebank_from_words([["c"], ["d"]]), spans=np.array([[3, 4], [9, 10]]))
    mixed = (written + recorded[::-1]).with_columns({"LEMMA": list("wxyz")})
    assert [sentence[0].start_char for part in mixed.batches(1) for sentence in part] == [7, 9, 3]


@given(head_lists())
def test_children_and_subtrees(heads):
    [sentence] = treebank_from_string(conllu(heads))
    for token in sentence:
        assert token.children == [other for other in sentence if other.parent == token]
        below = [other for other in sentence if other == token or token.id in ancestors(heads, other.id)]
        assert token.subtree == below


def test_faulty_and_missing_heads():
    cycle, far = treebank_from_string(conllu([2, 1], [9]))
    assert cycle[0].subtree == list(cycle) and cycle.root is None
    with pytest.raises(RbmfeatError, match="line 4: HEAD 9 is out of range"):
        _ = far[0].parent
    [[word]] = treebank_from_words([["a"]])
    assert (word.parent, word.children, word.subtree) == (None, [], [word])


def test_a_sum_remembers_each_words_file():
    good, bad = (
        treebank_from_string(conllu([0], [0]), name="good"),
        treebank_from_string(conllu([0], [1]), name="bad"),
    )
    total = good + bad + good
    assert (str(total), total.name) == (str(good) + str(bad) + str(good), "good + bad")
    with pytest.raises(RbmfeatError, match="^bad, line 3: word 1 is its own head"):
        read_trees(total[1:])
    with pytest.raises(TypeError):
        good + "text"


def test_dictionaries_can_be_read_back():
    treebank = treebank_from_string(conllu([0, 1], ["_"]))
    [[_, second], [unparsed]] = treebank.to_dicts()
    assert (second["id"], second["form"], second["head"], unparsed["head"]) == (2, "w2", 1, None)
    assert str(as_treebank(treebank.to_dicts())) == str(treebank)


def test_a_frame(monkeypatch):
    treebank = treebank_from_string(TEXT + "\n" + conllu(["_"]))
    frame = treebank.to_pandas()
    assert frame.loc[1, ["sentence", "sent_id", "id", "form", "head", "end_char"]].tolist() == [
        1,
        "a=1",
        2,
        "n't",
        3,
        5,
    ]
    assert frame["head"].isna().tolist() == [False] * 7 + [True] and frame.confidence.sum() == 0.75
    assert list(treebank[:0].to_pandas()) == list(frame)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(RbmfeatError, match=r"rbmfeat\[pandas\]"):
        treebank.to_pandas()
