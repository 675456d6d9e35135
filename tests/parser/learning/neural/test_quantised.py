import os
import pickle
import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rbmfeat.core.byte_matrix import packed
from rbmfeat.core.workers import poll
from rbmfeat.ext.common.cpu import BYTE_LOOPS
from rbmfeat.ext.neural.quantised import rounded_rows, sum_scaled_rows
from rbmfeat.parser.learning.neural.lstm import LSTMWeights, QuantisedLSTM
from tests.parser.learning.neural.reference import lstm, random_weights, starts_of, states_as_floats

SIZES = st.integers(1, 70)
MORE_THAN_THE_LANES = [3, 0, 1, 9, 2] * 8


def case(inputs, widths, lengths, gain=1):
    """Layers, ten types' inputs, each word's type, and the starts."""
    random = np.random.default_rng([inputs, *widths])
    sizes = zip([inputs, *(2 * units for units in widths)], widths, strict=False)
    layers = [LSTMWeights(*(gain * array for array in random_weights(random, *size))) for size in sizes]
    rows = random.integers(10, size=sum(lengths), dtype=np.int32)
    return layers, random.standard_normal((10, inputs), np.float32), rows, starts_of(lengths)


def run(layers, x, rows, starts):
    network = QuantisedLSTM(layers)
    return network.run(network.first_sums(*rounded_rows(x)), rows, starts)


@given(SIZES, SIZES, st.integers(0, 60), st.sampled_from(["normal", "positive", "negative", "one large"]))
def test_sums_are_exact_even_at_the_extremes(inputs, outputs, n, kind):
    random = np.random.default_rng([inputs, outputs, n])
    weights = random.standard_normal((inputs, outputs), np.float32)
    if kind == "one large":
        weights[0] *= 1000
    elif kind != "normal":
        weights = (1 + weights / 50) * (1 if kind == "positive" else -1)
    x = random.integers(-127, 128, (n, inputs))
    x[:, 0], x[:2] = 127, np.array([[127], [-127]])[:n]
    matrix = packed(weights)
    rounded, scales = matrix.__reduce__()[1]
    assert np.all(np.abs(rounded * scales * 127 - weights) <= 0.51 * scales * 127)
    assert np.array_equal(matrix.times_floats(np.float32(x), poll), np.float32(x @ rounded) * scales * 127)


@given(SIZES, SIZES, st.integers(0, 60))
def test_with_a_bias_sums_are_rounded_to_16_bits(inputs, outputs, n):
    random = np.random.default_rng([inputs, outputs, n])
    matrix = packed(random.standard_normal((inputs, outputs), np.float32), 1000)
    x, bias = random.standard_normal((n, inputs), np.float32), np.float32(random.normal(0, 20_000, outputs))
    expected = np.clip(matrix.times_floats(x, poll) + bias, -32767, 32767)
    np.testing.assert_allclose(matrix.times_rounded(*rounded_rows(x), poll, bias), expected, rtol=0, atol=1)


@given(SIZES, st.integers(0, 20), st.integers(0, 5))
def test_scaled_rows_are_summed(width, n, parts):
    random = np.random.default_rng([width, n, parts])
    matrix, scales = random.integers(-127, 128, (9, width), np.int8), random.random(9, np.float32)
    rows = random.integers(9, size=(n, parts), dtype=np.int32)
    expected = (matrix * scales[:, None])[rows].sum(axis=1)
    np.testing.assert_allclose(sum_scaled_rows(matrix, scales, rows), expected, atol=1e-3)
    with pytest.raises((IndexError, ValueError)):
        sum_scaled_rows(matrix, scales, np.int32([[9]]))


def test_products_are_near_those_of_floats_at_any_scale():
    random = np.random.default_rng(0)
    weights = np.float32(random.normal(size=(256, 50)) * np.logspace(-6, 2, 50))
    x = np.float32(random.normal(size=(70, 256)) * np.logspace(-9, 9, 70)[:, None])
    sizes = np.linalg.norm(x, axis=1)[:, None] * weights.std(axis=0)
    errors = (packed(weights).times_floats(x, poll) - x @ weights) / sizes
    assert np.sqrt(np.mean(errors**2)) < 0.025
    assert np.abs(errors).max() < 0.12


def test_zeros_give_zeros_and_a_row_that_is_not_finite_spoils_no_other():
    x = np.float32([[0, 0], [np.nan, 1], [np.inf, 1], [1, -1]])
    product = packed(np.float32([[1, 0], [-1, 0]])).times_floats(x, poll)
    assert np.allclose(product[[0, 3]], [[0, 0], [2, 0]])
    assert not np.isfinite(product[1:3, 0]).any()


@settings(max_examples=30, deadline=None)
@given(SIZES, st.lists(SIZES, min_size=1, max_size=3), st.lists(st.integers(0, 6), max_size=6))
@example(20, [40, 17], MORE_THAN_THE_LANES)
def test_states_are_near_those_of_floats(inputs, widths, lengths):
    layers, x, rows, starts = case(inputs, widths, lengths)
    expected = x[rows]
    for depth, layer in enumerate(layers, 1):
        expected = lstm(layer, expected, starts)
        errors = np.abs(states_as_floats(run(layers[:depth], x, rows, starts)) - expected)
        assert errors.max(initial=0) < 0.1
        assert errors.sum() <= 0.01 * errors.size + 0.03


@pytest.mark.parametrize("units", [1, 32])
def test_every_sum_opens_the_gates_as_tanh_does(units):
    network = QuantisedLSTM([LSTMWeights(*(np.zeros(s, np.float32) for s in LSTMWeights.shapes(1, units)))])
    sums = np.arange(-32768, 32768, dtype=np.int16)
    table = np.full((len(sums), 2, 4, units), 32767, np.int16)
    table[:, 0, 3] = table[:, 1, 2] = sums[:, None]  # one direction's candidate, the other's show
    states = network.run(table.reshape(len(sums), -1), np.arange(len(sums), dtype=np.int32), np.arange(65537))
    squashed = np.tanh(sums / 512)
    expected = np.c_[np.tanh(squashed), (1 + squashed) / 2 * np.tanh(1)]
    assert np.abs(states_as_floats(states[:, ::units]) - expected).max() < 0.007


def test_a_cell_that_only_grows_does_not_wrap_around():
    weights = LSTMWeights(*(np.full(shape, 99, np.float32) for shape in LSTMWeights.shapes(1, 17)))
    states = run([weights], np.ones((1, 1), np.float32), np.zeros(500, np.int32), starts_of([500]))
    assert np.all(states[5:-5] == 127)


def test_a_sentence_has_the_same_states_alone_on_any_thread_and_after_pickling():
    layers, x, rows, starts = case(20, [40, 17], MORE_THAN_THE_LANES)
    network = pickle.loads(pickle.dumps(QuantisedLSTM(layers)))

    def alone(span):
        types = rows[slice(*span)]
        own_rows = np.arange(len(types), dtype=np.int32)
        return network.run(network.first_sums(*rounded_rows(x[types])), own_rows, starts_of([len(types)]))

    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(
            np.vstack(list(pool.map(alone, pairwise(starts)))), run(layers, x, rows, starts)
        )


def results():
    """For the copies of the kernel to agree on. The larger gain makes the sums saturate."""
    found = []
    for gain in 1, 4, 300:
        layers, x, rows, starts = case(37, [48, 21], [*MORE_THAN_THE_LANES, 200], gain)
        states, matrix = run(layers[:1], x, rows, starts), packed(layers[1].from_input[0])
        found += [states, run(layers, x, rows, starts), matrix.times_floats(np.float32(states) / 7, poll)]
    return b"".join(array.tobytes() for array in found)


@pytest.mark.parametrize("kind", ["plain", "avx2"] if "vnni" in BYTE_LOOPS else ["plain"])
def test_every_copy_gives_the_same_bits_and_none_imports_scipy(kind):
    script = (
        f"import sys, {__name__} as t; sys.stdout.buffer.write(t.results()); exit('scipy' in sys.modules)"
    )
    environment = os.environ | {"RBMFEAT_LOOPS": kind, "PYTHONPATH": os.pathsep.join(sys.path)}
    child = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    assert child.stdout == results()


def test_a_long_run_can_be_abandoned(monkeypatch):
    def give_up():
        raise CancelledError

    monkeypatch.setattr("rbmfeat.parser.learning.neural.lstm.poll", give_up)
    with pytest.raises(CancelledError):
        run(*case(4, [128], [20_000]))


@pytest.mark.parametrize(
    "change",
    [
        lambda table, rows, starts: (table[:, :-2], rows, starts),
        lambda table, rows, starts: (table[:, ::-1], rows, starts),
        lambda table, rows, starts: (table, rows + 10, starts),
        lambda table, rows, starts: (table, rows - 10, starts),
        lambda table, rows, starts: (table, rows[:-1], starts),
        lambda table, rows, starts: (table, rows, starts[:0]),
        lambda table, rows, starts: (table, rows, np.array([0, 9, 5])),
    ],
)
def test_words_that_do_not_fit_are_refused(change):
    layers, x, rows, starts = case(3, [4, 4], [2, 3])
    network = QuantisedLSTM(layers)
    with pytest.raises(ValueError, match=r"fit|contiguous|table|starts"):
        network.run(*change(network.first_sums(*rounded_rows(x)), rows, starts))


def test_weights_and_inputs_that_do_not_fit_are_refused():
    for weights in [1], [[]], [[np.nan]], [[1e30]]:
        with pytest.raises(ValueError, match="matrix"):
            packed(np.float32(weights))
    matrix = packed(np.ones((4, 2), np.float32))
    with pytest.raises(ValueError, match="rows of 4"):
        matrix.times_floats(np.ones((1, 5), np.float32), poll)
    for depth, n_sizes, n_biases in (5, 1, 2), (4, 0, 2), (4, 1, 1):
        sizes, bias = np.ones(n_sizes, np.float32), np.ones(n_biases, np.float32)
        with pytest.raises(ValueError, match="row"):
            matrix.times_rounded(np.ones((1, depth), np.uint8), sizes, poll, bias)
