"""The decoders' short cuts change no result: batches, shared scores, and copying only what differs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

from rbmfeat.core.workers import poll
from rbmfeat.ext.transition.decoding import parse
from rbmfeat.ext.transition.derivations import Stepper
from rbmfeat.ext.transition.scoring import Scorer
from rbmfeat.ext.transition.systems import TreeReader
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.treebank import treebank_from_words
from tests.ext.test_scoring import FEATURES, LABELS, MOVES, SYSTEM, WORDS, random_classifier


def sentences(*lengths):
    random = np.random.default_rng(0)
    return treebank_from_words([[WORDS[i][0] for i in random.integers(4, size=n)] for n in lengths])


@pytest.mark.parametrize("hidden", [0, 80])
@pytest.mark.parametrize("rounded", [False, True])
def test_sentences_parse_together_as_they_do_alone(hidden, rounded):
    classifier, treebank = random_classifier(hidden), sentences(*range(1, 12), 40, 1, 1, 7)
    if rounded:
        classifier = replace(classifier, parameters=classifier.parameters.rounded())
    together = classifier.decide(FEATURES.encode(Batch(treebank))[0], confidence=True)
    alone = [
        classifier.decide(FEATURES.encode(Batch(treebank[i : i + 1]))[0], confidence=True)
        for i in range(len(treebank))
    ]
    for found, parts in zip(together, zip(*alone, strict=True), strict=True):
        np.testing.assert_array_equal(found, np.concatenate(parts))


@pytest.mark.parametrize("beam", [1, 3])
def test_only_the_chosen_sentences_are_parsed(beam):
    classifier, treebank = random_classifier(0), sentences(*range(1, 20))
    inputs, chosen = FEATURES.encode(Batch(treebank))[0], np.arange(19) % 3 == 1
    expected = classifier.decide(inputs, beam).heads * np.repeat(chosen, treebank.lengths)
    np.testing.assert_array_equal(classifier.decide(inputs, beam, chosen=chosen).heads, expected)


@pytest.mark.parametrize(("length", "width"), [(70, 3), (12, 11)])
def test_the_beam_is_the_one_that_copies_and_scores_everything(length, width):
    classifier, treebank = random_classifier(0, seed=1), sentences(length)
    inputs, no_arcs = FEATURES.encode(Batch(treebank))[0], np.zeros(length, np.int32)
    scorer = Scorer(classifier.weights, inputs, poll)

    def state_after(choices):
        state = Stepper(SYSTEM.kernel(), TreeReader(no_arcs, no_arcs, treebank.starts))
        for choice in choices:
            state.apply(moves[choice], labels[choice])
        return state

    moves, labels, beam = MOVES.tolist(), LABELS.tolist(), [(0.0, ())]
    for _ in range(2 * length):
        longer = []
        for total, choices in beam:
            state = state_after(choices)
            legal = np.flatnonzero(np.isin(MOVES, state.legal()))
            scores = log_softmax(state.score(scorer)[0][legal].astype(float))
            longer += [(total + score, (*choices, c)) for c, score in zip(legal, scores, strict=True)]
        longer.sort(key=lambda item: -item[0])
        beam = [item for item in longer[:width] if item[0] >= longer[0][0] - 5]
    assert classifier.decide(inputs, width).heads.tolist() == state_after(beam[0][1]).heads()


@pytest.mark.parametrize("margin", [0.01, 0.3, 1000])
def test_a_first_look_decides_where_it_leads_by_the_margin(margin):
    whole, first = random_classifier(80), random_classifier(0, seed=1)
    treebank = sentences(*range(1, 20), 40, 1, 7)
    inputs, no_arcs = FEATURES.encode(Batch(treebank))[0], np.zeros(treebank.n_words, np.int32)
    first_scorer, scorer, expected = (
        Scorer(first.weights, inputs, poll),
        Scorer(whole.weights, inputs, poll),
        [],
    )
    for number in range(len(treebank)):
        state = Stepper(SYSTEM.kernel(), TreeReader(no_arcs, no_arcs, treebank.starts), number)
        while state.legal():
            legal = np.flatnonzero(np.isin(MOVES, state.legal()))
            scores = state.score(first_scorer)[0][legal]
            if (scores > scores.max() - margin).sum() > 1:
                scores = state.score(scorer)[0][legal]
            state.apply(MOVES[legal[scores.argmax()]], LABELS[legal[scores.argmax()]])
        expected += state.heads()
    found = parse(whole.weights, inputs, poll, None, 1, None, False, None, first.weights, margin)
    assert found[0].tolist() == expected
