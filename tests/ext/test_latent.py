"""The kernels of the generative parsers, on tiny networks with large random weights."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from rbmfeat.ext.latent.layer import KINDS, Network
from rbmfeat.ext.latent.search import PrefixBeam, Sampler
from rbmfeat.ext.latent.steps import Examples
from rbmfeat.ext.latent.training import LatentTrainer
from rbmfeat.parser.features import FeatureModel
from rbmfeat.parser.generative.lookahead import BASES
from rbmfeat.parser.sources import Batch
from rbmfeat.parser.treebank import treebank_from_words
from rbmfeat.vectors import WordVectors
from tests.compiling import compiled
from tests.parser.generative import reference

# All that a state holds, so that the search must restore all of it when it takes steps back.
EVERYTHING = [
    *("s0.form", "b0.form", "s1.form", "s0.head.form", "s0.deprel", "s0.ldep.deprel", "s0.rdep.deprel"),
    *("b0.ldep.form", "b0.ldep.rsib.form", "s0.rdep.lsib.form", "s0.rdep.rsib.form", "b0.ldep.lsib.form"),
    *("s1.prdesc.form", "s2.rdesc.form", "b0.pldesc.form", "s0.nright", "b0.leftlabels", "s0.vector"),
]
HEADS = [2, 6, 2, 2, 4, 0, 8, 6]  # a tree whose derivation uses all seven links


def ints(values):
    return np.array(values, np.int32)


class Tiny:
    """A network over some (tag, word) pairs, which are written as the forms "tag.word"."""

    def __init__(self, kind, templates=(), hidden=3, n_labels=2, word_counts=(2, 2, 3), scale=1.0):
        self.kind, self.word_counts = kind, word_counts
        self.tokens = [(tag, word) for tag in range(1, len(word_counts)) for word in range(word_counts[tag])]
        random, forms = np.random.default_rng(0), [f"{tag}.{word}" for tag, word in self.tokens]
        vectors = WordVectors(forms, random.normal(size=(len(forms), 2)))
        model, labels = FeatureModel.of(list(templates)), list("abcdefgh"[:n_labels])
        self.features = compiled(model, treebank_from_words([forms]), labels, BASES, vectors)
        sentence = list(itertools.islice(itertools.cycle(self.tokens), 4))
        trees = [(sentence, *tree) for tree in reference.labelled_trees(4, n_labels, 1)]
        keys = [index.keys for index in self.examples(trees).count_features(int)]
        self.network = network = Network(kind, hidden, n_labels, word_counts, self.features.table, *keys)
        matrix = random.normal(0, scale, (network.n_rows, network.width)).clip(-6, 6).astype(np.float32)
        matrix[: network.n_options, hidden:] = matrix[network.constant_row :, hidden:] = 0
        network.adopt(matrix)

    def inputs(self, sentences):
        return self.features.encode(
            Batch(treebank_from_words([[f"{t}.{w}" for t, w in s] for s in sentences]))
        )[0]

    def examples(self, trees):
        sentences, heads, labels = zip(*trees, strict=True)
        tags, words = np.concatenate(sentences).T
        columns = (ints(np.hstack(column)) for column in (heads, labels, tags, words))
        return Examples(self.features.table, self.inputs(sentences), *columns)

    def trainer(self, trees):
        return LatentTrainer(self.network, self.examples(trees), int)

    def reference(self, sentence, heads, labels, matrix=None, inputs=None):
        actions = ACTIONS[tuple(heads)]
        matrix = self.network.matrix.astype(float) if matrix is None else matrix
        arguments = (
            self.kind,
            self.network,
            self.word_counts,
            matrix,
            actions,
            labels,
            *zip(*sentence, strict=True),
        )
        return reference.follow(*arguments, inputs and (lambda *where: inputs(matrix, *where)))

    def search(self, ways, k, beam, poll=int):
        """Parses one sentence, whose word i may be any of the ways[:][i]."""
        tags, words = map(ints, np.concatenate(ways).T)
        starts, additions = np.array([0, len(ways[0])]), np.zeros(len(tags), np.float32)
        arguments = self.features.table, self.inputs(ways), starts, tags, words, additions
        return PrefixBeam(self.network, *arguments, beam, 10, poll).run(k)


ACTIONS = {tuple(heads): actions for n in range(1, 5) for actions, heads in reference.derivations(n)}
ACTIONS[tuple(HEADS)] = ["LRDS".index(letter) for letter in "SSLSRSDRSRSDDLSSLRS"]
SENTENCE = [(1, 0), (2, 2), (2, 0), (1, 1), (2, 1), (1, 0), (2, 2), (1, 1)]
TREE = SENTENCE, HEADS, [0, 1, 1, 0, 1, 1, 0, 0]


def test_each_projective_tree_has_one_derivation():
    for n, count in enumerate([1, 2, 7, 30, 143, 728], 1):
        trees, scores, _, _ = Tiny("trbm", n_labels=1, word_counts=(1, 1)).search([[(1, 0)] * n], 1000, 5000)
        found = trees[np.isfinite(scores[0]), 0].tolist()
        assert len(found) == count
        assert sorted(found) == sorted(heads for _, heads in reference.derivations(n))
        assert len(set(map(tuple, found))) == count


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("hidden", "scale"), [(3, 1.0), (20, 0.5)])
def test_likelihood_and_latents_are_the_references(kind, hidden, scale):
    tiny = Tiny(kind, hidden=hidden, scale=scale)
    expected, means, _ = tiny.reference(*TREE)
    trainer, shifts = tiny.trainer([TREE]), np.flatnonzero(np.equal(ACTIONS[tuple(HEADS)], 3))[:-1]
    assert trainer.log_likelihoods()[0] == pytest.approx(expected, rel=2e-4)
    assert trainer.latents(False) == pytest.approx(means[shifts], abs=2e-3)
    assert trainer.latents(True) == pytest.approx(means[shifts + 1], abs=2e-3)


def test_the_product_form_survives_the_largest_layer_and_weights():
    tiny = Tiny("trbm", hidden=512, scale=0.01)
    for sign in (1, -1):
        tiny.network.matrix[: tiny.network.n_options] = sign * 6 - sign * np.abs(tiny.network.matrix[-1])
        tiny.network.matrix[tiny.network.constant_row] = -sign * 3
        tiny.network.refresh()
        assert tiny.trainer([TREE]).log_likelihoods()[0] == pytest.approx(tiny.reference(*TREE)[0], rel=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_matches_central_differences_in_every_block(kind):
    tiny = Tiny(kind, ["b0.exists", "b0.vector"], scale=0.7)
    network, encoding = (
        tiny.network,
        tiny.features.encode(Batch(treebank_from_words([[f"{t}.{w}" for t, w in SENTENCE]])))[1],
    )
    vectors = encoding.matrices[0][encoding.columns[-1]]

    def inputs(matrix, state, previous):
        rows = matrix[:, : network.hidden]
        dense = vectors[state.front - 1] @ rows[network.dense_rows :] if state.front else 0
        return rows[network.action_rows + previous] + rows[network.sparse_rows + (state.front > 0)] + dense

    matrix = network.matrix.astype(float)
    expected, _, links = tiny.reference(*TREE, matrix, inputs)
    total, gradient = tiny.trainer([TREE]).differentiate(np.array([0]))
    assert total == pytest.approx(expected, rel=1e-4)
    assert len(links) == (0 if kind == "linear" else 7)
    link_starts = range(network.link_rows, network.action_rows, network.hidden) if links else []
    first_word = network.n_options - sum(tiny.word_counts)
    cuts = [0, 4, first_word - 3, first_word, network.bias_rows, network.constant_row, *link_starts]
    cuts += [network.action_rows, network.sparse_rows, network.dense_rows, network.n_rows]
    for start, end in itertools.pairwise(cuts):
        direction = np.zeros_like(matrix)
        direction[start:end] = np.random.default_rng(start).normal(size=(end - start, network.width))
        above, below = (tiny.reference(*TREE, matrix + d * direction, inputs)[0] for d in (1e-5, -1e-5))
        assert abs(above - below) > 1e-8
        assert (gradient * direction).sum() == pytest.approx((above - below) / 2e-5, rel=3e-3, abs=1e-3)


def test_the_gradient_of_a_batch_is_the_sum_of_its_sentences():
    tiny = Tiny("trbm", EVERYTHING)
    one = tiny.trainer([TREE]).differentiate(np.array([0]))[1]
    assert tiny.trainer([TREE] * 40).differentiate(np.arange(40))[1] == pytest.approx(
        40 * one, rel=1e-3, abs=1e-3
    )


def test_the_trbm_sums_over_all_latent_states():
    """A word alone: the first Shift, with its tag and word, and then the end."""
    tiny = Tiny("trbm", hidden=4)
    network, states = tiny.network, np.array(list(itertools.product([0, 1], repeat=4)))
    rows, biases = network.matrix[:, :4].astype(float), network.matrix[network.bias_rows :].ravel()

    def decide(z, options, chosen):
        weights = np.exp(biases[options, None] + (z + rows[options]) @ states.T)
        posterior = weights[options.index(chosen)]
        return np.log(posterior.sum() / weights.sum()), z + rows[chosen], posterior @ states / posterior.sum()

    tag, z, _ = decide(rows[network.constant_row] + rows[3], [9, 10], 10)
    word, _, means = decide(z, [15, 16, 17], 16)
    end, z, _ = decide(
        rows[network.constant_row] + means @ rows[network.link_rows + 24 :][:4] + rows[3], [8, 9, 10], 8
    )
    trainer = tiny.trainer([([(2, 1)], [0], [1])])
    assert trainer.log_likelihoods()[0] == pytest.approx(
        tag + word + end + decide(z, [11, 12], 12)[0], abs=1e-4
    )
    assert trainer.latents(False)[0] == pytest.approx(means, abs=1e-5)


def test_contrastive_divergence_averages_to_its_expectation():
    tiny = Tiny("trbm")
    network, states = tiny.network, np.array(list(itertools.product([0, 1], repeat=3)))
    rows, biases = network.matrix[:, :3].astype(float), network.matrix[network.bias_rows :].ravel()
    on = expit(rows[[network.constant_row, 3, 10, 16]].sum(axis=0))
    scores = biases[15:18] + states @ rows[15:18].T
    drawn = np.where(states, on, 1 - on).prod(axis=1) @ np.exp(scores - logsumexp(scores, 1, keepdims=True))
    trainer = tiny.trainer([([(2, 1)], [0], [1])])
    gradient = trainer.differentiate(np.zeros(20_000, np.int64), contrastive=True)[1]
    assert gradient[network.bias_rows :].ravel()[15:18] / 20_000 == pytest.approx([0, 1, 0] - drawn, abs=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_finished_sentences_and_longer_prefixes_have_probability_one(kind):
    tiny = Tiny(kind, EVERYTHING, word_counts=(2, 1, 2), scale=0.4)
    trees = [
        (sentence, *tree)
        for n in (1, 2, 3)
        for sentence in itertools.product(tiny.tokens, repeat=n)
        for tree in reference.labelled_trees(n, 2, 2)
    ]
    finished = np.exp(tiny.trainer(trees).log_likelihoods()).sum()
    longer = np.exp(tiny.search([[token] * 4 for token in tiny.tokens], 1, 10_000)[2][-1])
    assert min(finished, longer) > 1e-3
    assert finished + longer == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_wide_beam_ranks_all_trees_as_the_trainer_scores_them(kind):
    tiny = Tiny(kind, EVERYTHING, scale=0.5)
    trees = [(SENTENCE[:5], *tree) for tree in reference.labelled_trees(5, 2, 2)]
    expected = tiny.trainer(trees).log_likelihoods()
    found, scores, _, totals = tiny.search([SENTENCE[:5]], len(trees), 10_000)
    assert found[0, :2].tolist() == list(trees[expected.argmax()][1:])
    by_tree = dict(zip((str([heads, labels]) for _, heads, labels in trees), expected, strict=True))
    assert scores[0] == pytest.approx([by_tree.pop(str(tree[:2].tolist())) for tree in found], abs=2e-3)
    assert totals[0] == pytest.approx(logsumexp(expected), abs=1e-3)


@pytest.mark.parametrize("beam", [1, 3, 10])
@pytest.mark.parametrize("templates", [EVERYTHING, [t for t in EVERYTHING if "rdesc" not in t]])
def test_a_narrow_beam_ends_in_trees_that_have_the_scores_it_gives(beam, templates):
    tiny = Tiny("trbm", templates)
    ways = [SENTENCE * 40, SENTENCE[::-1] * 40]
    found, scores, _, _ = tiny.search(ways, beam, beam)
    trees = [(np.concatenate(ways)[tokens], heads, labels) for heads, labels, tokens in found]
    finite = np.isfinite(scores[0])
    assert finite[0]
    assert scores[0, finite] == pytest.approx(tiny.trainer(trees).log_likelihoods()[finite], abs=1e-2)


def test_a_later_word_changes_no_earlier_step():
    tiny = Tiny("trbm", EVERYTHING)
    changed = [*SENTENCE[:5], (2, 0)], [2, 6, 2, 2, 4, 0], TREE[2][:6]
    first, second = (tiny.trainer([tree]).latents(False) for tree in (TREE, changed))
    assert np.array_equal(first[:5], second[:5])
    assert not np.allclose(first[5], second[5])


@pytest.mark.parametrize("kind", KINDS)
def test_trees_are_drawn_as_often_as_they_are_likely(kind):
    tiny = Tiny(kind, EVERYTHING, word_counts=(2, 1, 1), scale=0.4)
    first = np.array([0] * (tiny.network.n_options - 1) + [1, 2])
    sampler = Sampler(tiny.network, tiny.features.table, tiny.inputs([tiny.tokens]), first, 2, 0, int)
    drawn = Counter(str(tree.tolist()) for _ in range(10_000) if (tree := sampler.draw()) is not None)
    trees = [
        [heads, labels, list(tokens)]
        for n in (1, 2)
        for heads, labels in reference.labelled_trees(n, 2, 2)
        for tokens in itertools.product(range(2), repeat=n)
    ]
    trainer = tiny.trainer(
        [([tiny.tokens[t] for t in tokens], heads, labels) for heads, labels, tokens in trees]
    )
    expected = 10_000 * np.exp(trainer.log_likelihoods())
    assert np.all(np.abs([drawn.pop(str(tree), 0) for tree in trees] - expected) < 4 * np.sqrt(expected) + 2)
    assert expected.sum() > 300 and not drawn


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -3e38])
def test_broken_weights_still_give_a_tree(kind, value):
    tiny = Tiny(kind, EVERYTHING)
    tiny.network.matrix[::2] = value
    tiny.network.refresh()
    heads, labels, _ = tiny.search([SENTENCE], 1, 4)[0][0]
    assert len(tiny.trainer([(SENTENCE, heads, labels)]).log_likelihoods()) == 1  # it refuses all else


@pytest.mark.parametrize(
    "tree",
    [
        (SENTENCE[:2], [0, 0], [0, 0]),
        (SENTENCE[:2], [2, 1], [0, 0]),
        (SENTENCE[:2], [0, 3], [0, 0]),
        (SENTENCE[:2], [0, 1], [0, 2]),
        (SENTENCE[:2], [0, 1], [2, 0]),
        (SENTENCE[:4], [3, 4, 0, 3], [0] * 4),
        ([(1, 2)], [0], [0]),
        ([(3, 0)], [0], [0]),
    ],
)
def test_what_the_model_cannot_generate_is_refused(tree):
    with pytest.raises(ValueError, match="out of range|not projective"):
        Tiny("trbm").trainer([tree]).log_likelihoods()


def test_a_long_sentence_can_be_interrupted():
    def interrupt():
        raise KeyboardInterrupt

    tiny, n = Tiny("trbm", hidden=100, scale=0.1), 2000
    with pytest.raises(KeyboardInterrupt):
        tiny.search([[(1, 0)] * n], 1, 10, interrupt)
    with pytest.raises(KeyboardInterrupt):
        LatentTrainer(
            tiny.network, tiny.examples([([(1, 0)] * n, range(n), [0] * n)]), interrupt
        ).log_likelihoods()
