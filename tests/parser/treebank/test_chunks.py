import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat import RbmfeatError
from rbmfeat.parser.treebank import treebank_from_words
from rbmfeat.parser.treebank.chunks import noun_chunks
from tests.parser.search.samples import corpus
from tests.strategies import head_lists


def chunks(words):
    rows = (
        dict(zip(("form", "upos", "head", "deprel"), word.split("/"), strict=True)) for word in words.split()
    )
    return [chunk.text for chunk in treebank_from_words([rows])[0].noun_chunks]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            "a/DET/2/det map/NOUN/0/root of/ADP/5/case New/PROPN/5/compound York/PROPN/2/nmod",
            "a map|New York",
        ),
        (
            "Ann/PROPN/5/nmod:poss s/PART/1/case very/ADV/4/advmod old/ADJ/5/amod boat/NOUN/0/root",
            "Ann s very old boat",
        ),
        (
            "cats/NOUN/0/root and/CCONJ/3/cc dogs/NOUN/1/conj that/PRON/5/nsubj bark/VERB/3/acl:relcl",
            "cats|dogs|that",
        ),
        ("un/DET/2/det homme/NOUN/0/root fier/ADJ/2/amod de/ADP/5/case lui/PRON/3/obl", "un homme fier|lui"),
        (
            "die/DET/5/det in/ADP/3/case Rom/PROPN/4/obl lebende/ADJ/5/amod Frau/NOUN/0/root",
            "die in Rom lebende Frau",
        ),
        (
            "it/PRON/2/expl is/AUX/0/root Ann/PROPN/2/nsubj Lund/PROPN/3/flat ,/PUNCT/6/punct old/ADJ/3/amod",
            "Ann Lund",
        ),
        ("the/_/2/det dog/_/3/nsubj barks/_/0/root", "the dog"),
    ],
)
def test_what_a_chunk_holds(words, expected):
    assert chunks(words) == expected.split("|")


@given(head_lists(), st.data())
def test_chunks_hold_their_roots_and_never_overlap(heads, data):
    def each(*values):
        return [data.draw(st.sampled_from(values)) for _ in heads]

    labels = each("det", "amod", "obj", "case", "punct", "nmod:poss", "conj")
    found = noun_chunks(each("NOUN", "ADJ"), [head - 1 for head in heads], labels)
    assert all(first <= root < end for first, end, root in found)
    assert all(one.end <= following.first for one, following in itertools.pairwise(found))


def test_chunks_and_phrases_are_as_written():
    sentence = corpus()[0]
    chunk = sentence.noun_chunks[1]
    assert (
        str(chunk) == sentence[4].phrase == sentence.text[chunk.start_char : chunk.end_char] == "a red  bike"
    )
    assert (list(chunk), chunk.root) == (sentence[2:5], sentence[4])
    with pytest.raises(RbmfeatError, match="parse the sentence first"):
        _ = treebank_from_words([["a"]])[0].noun_chunks
