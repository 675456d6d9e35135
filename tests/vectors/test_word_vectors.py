import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from rbmfeat.core import container
from rbmfeat.core.errors import RbmfeatError
from rbmfeat.vectors import WordVectors
from tests.vectors.conftest import NOUNS, VERBS


def test_lookup_tries_the_form_then_its_normalised_form():
    vectors = WordVectors(["Bill", "bill", "-LRB-", "7"], np.eye(4))
    assert vectors.lookup(["Bill", "BILL", "(", "7", "8", ""]).tolist() == [0, 1, 2, 3, 4, 4]
    assert vectors.matrix[4].tolist() == [0.25] * 4
    assert WordVectors(["a", "<unk>"], np.eye(2)).lookup(["b"]).tolist() == [1]


@pytest.mark.parametrize(
    ("words", "matrix"),
    [([], np.eye(0)), (["a", "a"], np.eye(2)), (["a"], np.eye(3)), (["a"], [[np.nan]]), ([1], [[1]])],
)
def test_bad_arrays_are_refused(words, matrix):
    with pytest.raises(RbmfeatError):
        WordVectors(words, matrix)


def test_neighbours():
    vectors = WordVectors(["east", "north", "near", "none"], [[1, 0], [-1, 1], [4, 3], [0, 0]])
    assert vectors.neighbours("East", 2) == [("near", pytest.approx(0.8)), ("none", 0)]
    with pytest.raises(RbmfeatError, match="nearest is 'north'"):
        vectors.neighbours("nrth")


def test_layers_match_a_plain_reading_whatever_the_batch(trained):
    random = np.random.default_rng(0)
    starts = np.cumsum([0, *random.integers(0, 6, 300)])
    rows = random.integers(len(trained.words), size=starts[-1])
    pad, stored = trained.words.index("<pad>"), trained.to_stored()
    hidden, stacked = trained.hidden(rows, starts), trained.stacked(rows, starts)
    for start, end in zip(starts, starts[1:], strict=False):
        padded = trained.matrix[[pad, *rows[start:end], pad]]
        inputs = np.hstack([padded[:-2], padded[1:-1], padded[2:]])
        first = expit(inputs @ stored["hidden"]["weights"] + stored["hidden"]["bias"])
        second = expit(first @ stored["stacked"]["weights"] + stored["stacked"]["bias"])
        assert (np.abs(hidden[start:end] - first) < 0.5001).all()
        assert np.allclose(stacked[start:end], second, atol=1e-3)
        assert np.array_equal(trained.stacked(rows[start:end], [0, end - start]), stacked[start:end])


def test_missing_layers_and_bad_starts_are_refused(trained):
    with pytest.raises(RbmfeatError, match="no hidden layer"):
        WordVectors(["a"], [[1]]).hidden([0], [0, 1])
    with pytest.raises(RbmfeatError, match="starts"):
        trained.hidden([0, 1], [0, 1])


def test_clusters_are_repeatable_and_keep_word_classes_apart(trained):
    clusters = trained.clusters(6)
    assert np.array_equal(clusters, trained.clusters(6))
    assert not set(clusters[trained.lookup(NOUNS)]) & set(clusters[trained.lookup(VERBS)])
    assert trained.clusters(1000).max() < len(trained.words)


def test_saving_compacting_and_pickling_change_nothing(trained, tmp_path):
    container.save(tmp_path / "half", "vectors", trained.to_stored(compact=True))
    trained.save(tmp_path / "whole")
    in_bytes = trained.quantised(trained.words)
    in_bytes.save(tmp_path / "bytes")
    rows = np.arange(len(trained.words))
    for before, after in [
        (in_bytes, WordVectors.load(tmp_path / "bytes").compacted()),
        (trained, WordVectors.load(tmp_path / "whole")),
        (trained, pickle.loads(pickle.dumps(trained))),
        (trained.compacted(), WordVectors.load(tmp_path / "half")),
    ]:
        assert before.words == after.words and np.array_equal(before.matrix, after.matrix)
        assert np.array_equal(before.stacked(rows, [0, len(rows)]), after.stacked(rows, [0, len(rows)]))
    with pytest.raises(RbmfeatError, match="65,504"):
        WordVectors(["a"], [[1e6]]).compacted()


@given(arrays(np.float32, (3, 4), elements=st.floats(-1e4, 1e4, width=32)))
def test_quantising_keeps_the_chosen_words_and_the_unknown_one_within_a_step(matrix):
    whole = WordVectors("abc", matrix)
    pruned = whole.quantised("cax").compacted()
    assert pruned.words == ["a", "c"] and pruned.to_stored()["matrix"].dtype == np.int8
    before = whole.matrix[whole.lookup(["a", "c", "x"])]
    error = np.abs(pruned.matrix[pruned.lookup(["a", "c", "b"])] - before)
    assert (error <= np.abs(before).max(axis=1, keepdims=True) / 126 + 1e-20).all()
    for vectors in whole, pruned:
        assert np.array_equal(vectors.of_forms(["c", "x"]), vectors.matrix[vectors.lookup(["c", "x"])])


@pytest.mark.parametrize("steps", [[[1]], [[1], [0]], [[1], [np.nan]], [[1], [3e38]], [1, 1]])
def test_vectors_in_bytes_need_a_sound_step_for_each_row(steps):
    with pytest.raises(RbmfeatError, match="need a step"):
        WordVectors("a", np.ones((2, 3), np.int8), steps=np.float32(steps))


@pytest.mark.parametrize(
    "change",
    [
        {"words": ["a"]},
        {"words": [f"w{i}" for i in range(15)]},
        {"matrix": np.zeros((15, 7), np.float32)},
        {"matrix": np.zeros((15, 0), np.float32)},
        {"compact": True},
        {"steps": np.ones((15, 1), np.float32)},
        {"normalisation": {}},
        {"stacked": {"weights": np.zeros((5, 4), np.float32), "bias": np.zeros(4, np.float32)}},
    ],
)
def test_an_altered_file_is_refused(trained, tmp_path, change):
    container.save(tmp_path / "v", "vectors", trained.to_stored() | change)
    with pytest.raises(RbmfeatError) as refusal:
        WordVectors.load(tmp_path / "v")
    assert refusal.value.file == str(tmp_path / "v")


def test_a_version_1_file_opens_whole():
    vectors = WordVectors.load(Path(__file__).with_name("version-1.vec"))
    assert vectors.words == ["<unk>", "<pad>", "café", "<num>"]
    assert vectors.matrix.tolist() == [[0, 0], [1, 0], [0, 1], [-1, 0.5]]
    rows = vectors.lookup(["CAFÉ", "1,000", "tea"])
    assert rows.tolist() == [2, 3, 0]
    assert vectors.hidden(rows, [0, 3]).tolist() == [[1, 1], [0, 1], [0, 0]]
    assert vectors.stacked(rows, [0, 3])[:, 0] == pytest.approx(
        expit(expit([0.75, -0.25, -1.25]) - expit([0.75, 0.25, -0.25]) + 0.5), abs=1e-4
    )


def test_importing_is_light():
    heavy = "{'scipy', 'sklearn', 'nltk', 'joblib'} & sys.modules.keys()"
    code = f"import sys, rbmfeat.vectors; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_export_does_not_replace_the_file_that_it_came_from(tmp_path):
    WordVectors(["a"], [[1]]).save(tmp_path / "v")
    with pytest.raises(RbmfeatError, match="is also an input"):
        WordVectors.load(tmp_path / "v").export(tmp_path / "v")
