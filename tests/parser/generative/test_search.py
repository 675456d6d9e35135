import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat import RbmfeatError, RbmfeatWarning
from rbmfeat.parser.generative import GenerativeParser
from rbmfeat.parser.treebank import concatenate, read_trees, treebank_from_words
from tests.parser.generative.conftest import QUICK


def blanked(treebank, *columns):
    return treebank.with_columns({column: ["_"] * treebank.n_words for column in columns})


def tag_accuracy(gold, tagged):
    return np.mean(np.equal(gold.column("XPOS").values(), tagged.column("XPOS").values()))


def test_parsing_changes_heads_and_labels_only_and_ignores_those_given(parser, dev):
    bare = blanked(dev, "HEAD", "DEPREL")
    parsed = parser.predict(bare)
    assert str(parsed) == str(parser.predict(dev))
    assert str(blanked(parsed, "HEAD", "DEPREL")) == str(bare)


def test_untagged_sentences_are_tagged_and_others_only_on_request(parser, dev):
    bare, retagged = blanked(dev, "UPOS", "XPOS"), parser.predict(dev, retag=True)
    assert 0.75 < tag_accuracy(dev, retagged) < 1
    assert str(parser.predict(concatenate([bare, dev]))) == str(retagged) + str(parser.predict(dev))


@pytest.mark.parametrize("features", [None, "none"])
def test_unknown_tags_stay_in_the_output_with_a_warning(train, dev, features):
    parser = GenerativeParser(features=features, **QUICK).fit(train)
    foreign = dev.with_columns({"UPOS": ["NN1"] * dev.n_words, "XPOS": ["NN1"] * dev.n_words})
    with pytest.warns(RbmfeatWarning, match=f"{dev.n_words} of {dev.n_words} words have tags .*'NN1'"):
        parsed = parser.predict(foreign)
    assert parsed.column("XPOS").strings == ["NN1"]
    assert np.array_equal(parsed.numbers("HEAD"), parser.predict(dev, retag=True).numbers("HEAD"))


def test_a_missing_tag_column_is_inferred_from_the_other(parser, train):
    with pytest.warns(RbmfeatWarning, match="XPOS, empty here"):
        parsed = parser.predict(blanked(train, "XPOS"))
    assert parsed.is_empty("XPOS")
    assert np.mean(parsed.numbers("HEAD") == train.numbers("HEAD")) > 0.85


@given(
    st.lists(
        st.lists(st.sampled_from(["the", "dog", "."]) | st.text("aZß1İ#_ ", max_size=9), min_size=1),
        max_size=3,
    )
)
def test_any_words_get_one_tree_each_and_a_finite_surprisal(parser, sentences):
    parsed = parser.predict(sentences, beam=2)
    assert parsed.lengths.tolist() == list(map(len, sentences))
    assert np.count_nonzero(read_trees(parsed).heads == 0) == len(sentences)
    assert all(-math.inf < scored.log_probability < 0 for scored in parser.surprisals(sentences, beam=2))


@pytest.mark.parametrize("word", [("the", "DT"), "dog"])
def test_a_sentence_of_5000_words_parses(train, word):
    parser = GenerativeParser(tags="XPOS", features="none", **QUICK).fit(train)
    assert np.count_nonzero(read_trees(parser.predict([[word] * 5000], beam=3)).heads == 0) == 1


def test_k_best_trees_are_distinct_ordered_and_scored_as_given_trees_are(parser, dev):
    for parses, best in zip(parser.k_best(dev, 5), parser.predict(dev), strict=True):
        sentences, logs, shares = zip(*parses, strict=True)
        assert str(sentences[0]) == str(best)
        assert len(set(map(str, sentences))) == 5
        assert list(logs) == sorted(logs, reverse=True)
        assert logs == pytest.approx(parser.log_probabilities(sentences), abs=1e-3)
        assert 0 < sum(shares) <= 1
        assert np.log(shares) - logs == pytest.approx(np.log(shares[0]) - logs[0])


def test_k_best_gives_no_more_trees_than_there_are(parser, train):
    (parses,) = parser.k_best([[{"FORM": "dog", "UPOS": "NOUN", "XPOS": "NN"}]], 50)
    assert [parse.probability for parse in parses] == [1]


def test_a_tree_with_an_unknown_label_is_impossible(parser, dev):
    odd = dev[:1].with_columns({"DEPREL": ["odd"] * len(dev[0])})
    assert np.isfinite(parser.log_probabilities(concatenate([odd, dev[:1]]))).tolist() == [False, True]


def test_surprisals_add_up_to_the_probability_of_all_trees_found(parser, dev):
    for scored, parses in zip(parser.surprisals(dev, beam=20), parser.k_best(dev, 20), strict=True):
        assert len(scored.words) == len(scored.sentence) and min(scored.words) > 0
        assert (sum(scored.words) + scored.end) * -math.log(2) == pytest.approx(
            scored.log_probability, abs=1e-4
        )
        assert np.logaddexp.reduce([p.log_probability for p in parses]) == pytest.approx(
            scored.log_probability
        )


def test_surprisal_depends_on_earlier_words_only(parser, train):
    words = [token.form for token in train[0]]
    usual, cut, reversed_ = parser.surprisals([words, [*words[:3], "zzz"], words[::-1]])
    assert usual.words[:3] == cut.words[:3]
    assert usual.words[3] < cut.words[3]
    assert usual.log_probability > reversed_.log_probability


def test_samples_are_trees_over_known_words_that_the_model_finds_likely(parser, train):
    drawn = parser.sample(60, max_words=12, random_state=1)
    assert len(drawn) == 60 and drawn.lengths.max() <= 12
    assert set(drawn.column("FORM").strings) <= {*train.column("FORM").strings, "<unk>"}
    assert str(drawn) == str(parser.sample(60, 12, 1)) != str(parser.sample(60, 12, 2))
    assert np.isfinite(parser.log_probabilities(drawn)).all()
    assert parser.score(drawn) > 0.6


def test_latents_follow_the_parse_where_no_tree_is_given(parser, dev):
    latents = parser.latents(blanked(dev, "HEAD"))
    assert latents.shape == (dev.n_words, QUICK["hidden"])
    assert np.array_equal(latents, parser.latents(parser.predict(dev)))
    assert not np.array_equal(latents, parser.latents(parser.predict(dev), "next"))


def test_many_threads_share_one_model(train, dev):
    parser, many = GenerativeParser(**QUICK).fit(train), concatenate([dev] * 20)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: str(parser.predict(dev, retag=True)), range(8)))
    assert set(results) == {str(parser.predict(dev, retag=True))}
    scores = [[s.log_probability for s in parser.set_params(n_jobs=n).surprisals(many)] for n in (1, 3)]
    assert scores[0] == scores[1]


def test_nothing_gives_nothing(parser):
    empty = treebank_from_words([])
    assert (parser.k_best(empty), parser.surprisals(empty), len(parser.log_probabilities(empty))) == (
        [],
        [],
        0,
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda parser: parser.predict([["a"]], beam=1001), "beam must be a whole number from 1 to 1,000"),
        (lambda parser: parser.predict([["a"]], partial=True), "has no option partial"),
        (lambda parser: parser.k_best([["a"]], 0), "k must be"),
        (lambda parser: parser.k_best([["a"] * 1001], 1000), "line 1: .*limit of 1,000,000 words"),
        (lambda parser: parser.sample(1, max_words=10_001), "max_words must be"),
        (lambda parser: parser.latents([["a"]], "last"), "unknown step"),
        (lambda _: GenerativeParser().surprisals([["a"]]), "not trained yet"),
    ],
)
def test_bad_requests_are_refused(parser, call, message):
    with pytest.raises(RbmfeatError, match=message):
        call(parser)


def test_sampling_without_a_seed_draws_one_from_numpy(parser):
    def sampled(seed):
        np.random.seed(seed)
        return str(parser.sample(5, random_state=None))

    assert sampled(1) == sampled(1) != sampled(2)
