from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.parser.treebank import treebank_from_string
from rbmfeat.parser.treebank.phrases import Phrases, Subtrees, parent_words
from tests.strategies import conllu, head_lists

FRENCH = """\
1 Fin _ _ _ _ 0 root _ _
2-3 du _ _ _ _ _ _ _ _
2 de _ _ _ _ 4 case _ _
3 le _ _ _ _ 4 det _ _
4 jeu _ _ _ _ 1 nmod _ SpaceAfter=No
5 ! _ _ _ _ 1 punct _ _
"""


@given(st.lists(head_lists(), max_size=4))
def test_subtrees_are_those_of_the_tokens(sentences):
    treebank = treebank_from_string(conllu(*sentences))
    subtrees = Subtrees.of(parent_words(treebank))
    for sentence, start in zip(treebank, treebank.starts, strict=False):
        for token in sentence:
            assert list(subtrees.words(start + token.id - 1) - start + 1) == [t.id for t in token.subtree]


def test_a_multiword_token_is_written_whole_or_as_its_words():
    phrases = Phrases(treebank_from_string(FRENCH))
    assert [phrases.phrase(word) for word in range(5)] == ["Fin du jeu!", "de", "le", "du jeu", "!"]
    assert (phrases.text(0, 2), phrases.text(2, 5)) == ("Fin de", "le jeu!")


def test_the_text_comment_gives_the_spacing_unless_it_disagrees():
    assert (
        Phrases(treebank_from_string(f"# text = Fin  du jeu\xa0!\n{FRENCH}")).phrase(0) == "Fin  du jeu\xa0!"
    )
    assert Phrases(treebank_from_string(f"# text = Fin  d'un jeu\n{FRENCH}")).phrase(0) == "Fin du jeu!"


def test_an_interrupted_phrase_leaves_out_what_interrupts_it():
    assert Phrases(treebank_from_string(conllu([2, 3, 0, 2, 4]))).phrase(1) == "w1 w2 w4 w5"
