"""One model, used from many threads and processes."""

import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import joblib
import pytest

from rbmfeat import Parser, WordRBM, load, read_treebank, sample
from rbmfeat.parser.generative import GenerativeParser

TRAIN = read_treebank(sample.path("train.conllu"))
PARTS = list(TRAIN.batches(30))

pytestmark = pytest.mark.filterwarnings("ignore:.*never saw")


@pytest.fixture(scope="module", params=["linear", "network", "trbm"])
def parser(request, tmp_path_factory):
    vectors = WordRBM(dim=8, hidden=8, stacked=0).fit(sample.path("text.txt")).vectors_
    path = tmp_path_factory.mktemp("sharing") / "model"
    features = ["bl", "s0.vector", "s1.hidden"]
    model = Parser(features, learner=request.param, vectors=vectors, tagger=True, epochs=2)
    if request.param == "trbm":
        model = GenerativeParser(vectors=vectors, hidden=8, beam=2, epochs=2)
    model.fit(TRAIN).save(path)
    return load(path)


def test_threads_get_the_results_of_one_thread(parser):
    def parse(part):
        return str(parser.predict(part, retag=True, beam=1 + part.n_words % 2))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(parse, PARTS * 4)) == list(map(parse, PARTS)) * 4


def test_a_pickled_model_is_the_same_model(parser, tmp_path):
    parser.save(tmp_path / "original")
    copy = pickle.loads(pickle.dumps(parser))
    copy.save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == (tmp_path / "original").read_bytes()
    assert str(copy.predict(TRAIN)) == str(parser.predict(TRAIN))


def test_joblibs_read_only_memory_maps_work(parser):
    found = joblib.Parallel(2, max_nbytes=0)(joblib.delayed(parser.predict)(part) for part in PARTS[:2])
    assert list(map(str, found)) == [str(parser.predict(part)) for part in PARTS[:2]]


def test_a_fresh_process_gives_the_same_trees(parser):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert str(pool.submit(parser.predict, TRAIN).result()) == str(parser.predict(TRAIN))
