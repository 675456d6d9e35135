import numpy as np
import pytest
from udtools import udeval

from rbmfeat.core.errors import RbmfeatError
from rbmfeat.parser.evaluation import evaluate
from rbmfeat.parser.treebank import read_treebank, read_trees
from tests.parser.evaluation.samples import GOLD, PARSED, trees, written


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, (80, 60, 10)),
        ({"official": True}, (80, 70, 10)),
        ({"punctuation": False}, (87.5, 62.5, 8)),
        ({"punctuation": False, "official": True}, (87.5, 75, 8)),
    ],
)
def test_rules(rules, expected):
    assert evaluate(trees(*GOLD), trees(*PARSED), **rules) == expected


def test_without_ud_tags_punctuation_is_told_by_its_characters():
    gold = trees(*GOLD).with_columns({"UPOS": ["X"] * 10})
    assert evaluate(gold, trees(*PARSED), punctuation=False).words == 7


def test_agrees_with_the_official_scorer(shared, tmp_path):
    source = shared / "data/treebanks/en_ewt-ud-dev.conllu"  # has multiword tokens and empty nodes
    gold, random = read_treebank(source), np.random.default_rng(0)
    right = read_trees(gold)
    above = right.heads[np.maximum(right.per_word(gold.starts[:-1]) + right.heads - 1, 0)]
    lifted = (right.heads > 0) & (above > 0) & (random.random(gold.n_words) < 0.2)
    labels = np.array(right.labels.values(), object)
    labels = np.where(random.random(gold.n_words) < 0.3, random.permutation(labels), labels)
    labels = [label.partition(":")[0] if random.random() < 0.5 else label for label in labels]
    parsed = gold.with_columns(
        {"HEAD": list(map(str, np.where(lifted, above, right.heads))), "DEPREL": labels}
    )
    parsed.write(tmp_path / "parsed")

    theirs = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (source, tmp_path / "parsed")))
    ours = evaluate(gold, parsed, official=True)
    assert ours == pytest.approx((100 * theirs["UAS"].f1, 100 * theirs["LAS"].f1, theirs["LAS"].gold_total))
    assert evaluate(gold, parsed).las < ours.las < ours.uas < 95


@pytest.mark.parametrize(
    ("parsed", "message"),
    [
        (
            (GOLD[0], GOLD[1].replace("chase", "Chase").replace("daily", "now")),
            r"parsed, line 7: the words differ: 'Chase' here, but 'chase' in .*gold, line 7",
        ),
        (GOLD[:1], r"gold, line 6: the words differ: .*parsed ends before 'Dogs'"),
        ((*GOLD, GOLD[0]), r"parsed, line 13: the words differ: .*gold ends before 'Her'"),
        (
            (" ".join(GOLD),),
            r"parsed, line 5: .* 'Dogs' \(word 5 of its sentence\) here, but 'Dogs' \(word 1\)",
        ),
        ((), "gold, line 1: the words differ"),
        ((GOLD[0].replace("/0/", "/_/"), GOLD[1]), "parsed, line 3: the word has no HEAD"),
    ],
)
def test_a_parse_that_does_not_fit_is_refused_at_its_first_fault(tmp_path, parsed, message):
    with pytest.raises(RbmfeatError, match=message):
        evaluate(written(tmp_path / "gold", *GOLD), written(tmp_path / "parsed", *parsed))


@pytest.mark.parametrize("sentences", [(), ("!/PUNCT/0/root",)])
def test_nothing_to_score_is_refused(sentences):
    with pytest.raises(RbmfeatError, match="no words to score"):
        evaluate(trees(*sentences), trees(*sentences), punctuation=False)
