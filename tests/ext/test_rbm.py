import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from rbmfeat.ext.rbm.contrastive import RbmTrainer, alias_table, row_width


def model(words, dim, width, hidden, seed=0):
    random = np.random.default_rng(seed)
    table = np.ones((words, row_width(dim)), np.float32)
    table[:, : dim + 1] = random.normal(0, 0.7, (words, dim + 1))
    weights = random.normal(0, 0.7, (width * dim + 1, hidden)).astype(np.float32)
    return table, weights, np.zeros((2, *weights.shape), np.float32), random.dirichlet(np.full(words, 4))


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=40).filter(any))
def test_alias_table_keeps_the_distribution(counts):
    probabilities = np.array(counts) / sum(counts)
    chances, aliases = alias_table(probabilities)
    drawn = chances + np.bincount(aliases, 1 - chances, len(counts))
    assert np.allclose(drawn / len(counts), probabilities, atol=1e-6)


def test_states_and_chains_match_the_exact_conditionals():
    words, dim, width, n = 5, 3, 2, 64
    table, weights, moments, q = model(words, dim, width, hidden=2)
    trainer = RbmTrainer(table, weights, moments, *alias_table(q), dim, n, 100, 1)
    window = [1, 3]
    seen = np.zeros((2, 2, words, words))
    for _ in range(4000):
        trainer.train(np.tile(np.int32(window), (n, 1)), 0, 0, 0)
        states, samples = trainer.last_batch(n)
        np.add.at(seen, (*(states > 0).T.astype(int), *samples.T), 1)

    D, b, U = table[:, :dim], table[:, dim], weights[:-1].reshape(width, dim, 2)
    on = expit(D[window].ravel() @ weights[:-1] + weights[-1])
    for h in np.ndindex(2, 2):
        assert seen[h].sum() / seen.sum() == pytest.approx(np.where(h, on, 1 - on).prod(), abs=0.004)
        first, second = softmax(D @ U @ (np.array(h) - 0.5) + b + np.log(q), axis=1)
        assert np.abs(seen[h] / seen[h].sum() - np.outer(first, second)).max() < 0.012


@given(st.integers(1, 20), st.integers(1, 5), st.integers(1, 20), st.integers(1, 40), st.integers(0, 99))
def test_update_follows_the_free_energys_gradient(dim, width, hidden, n, seed):
    table, weights, moments, q = model(30, dim, width, hidden, seed)
    D, b, W = table[:, :dim].astype(float), table[:, dim].astype(float), weights.astype(float)
    observed = np.random.default_rng(seed).integers(30, size=(n, width), dtype=np.int32)
    trainer = RbmTrainer(table, weights, moments, *alias_table(q), dim, 40, 10, seed)
    trainer.train(observed, 0.3, 0.1, 0.01)

    dD, db, dW = np.zeros_like(D), np.zeros_like(b), np.zeros_like(W)
    for sign, windows in ((1, observed), (-1, trainer.last_batch(n)[1])):
        x = np.c_[D[windows].reshape(n, -1), np.ones(n)]
        h = sign * (expit(x @ W) - 0.5)
        dW += x.T @ h
        np.add.at(dD, windows, (h @ W[:-1].T).reshape(n, width, dim))
        np.add.at(db, windows, sign)
    assert np.allclose(table[:, :dim], D + 0.3 * dD / np.sqrt(1 + (dD**2).mean(1, keepdims=True)), atol=1e-4)
    assert np.allclose(table[:, dim], b + 0.1 * db / np.sqrt(1 + db**2), atol=1e-5)
    assert np.allclose(moments, [0.1 * dW, 0.01 * dW**2], atol=1e-4, rtol=1e-3)
    assert np.allclose(weights, W + 0.01 * moments[0] / np.sqrt(moments[1]), atol=1e-5)


@pytest.mark.parametrize("windows", [[[0, 5]], [[-1, 0]], [[0, 1, 2]]])
def test_windows_that_do_not_fit_are_refused(windows):
    table, weights, moments, q = model(5, 3, 2, 2)
    with pytest.raises(ValueError, match="do not fit"):
        RbmTrainer(table, weights, moments, *alias_table(q), 3, 8, 5, 0).train(np.int32(windows), 0, 0, 0)


def test_arrays_that_do_not_fit_are_refused():
    table, weights, moments, q = model(5, 3, 2, 2)
    with pytest.raises(ValueError, match="do not fit"):
        RbmTrainer(table[:4], weights, moments, *alias_table(q), 3, 8, 5, 0)
