"""Each command's CoNLL-U passes the official validator, as its input does."""

import pytest

from rbmfeat import Pipeline, read_treebank, sample
from tests.validation import ud_faults

# A paragraph whose first sentence runs on into the next, so that no other paragraph may follow that one.
RUNS_ON = """\
# newpar
# sent_id = on{0}
# text = Zork{0} tathe
1	Zork{0}	zork	VERB	VB	_	0	root	_	_
2-3	tathe	_	_	_	_	_	_	_	SpaceAfter=No
2	to	to	ADP	IN	_	3	case	_	_
3	the	the	DET	DT	_	1	obl	_	_

# sent_id = next{0}
# text = Yes
1	Yes	yes	INTJ	UH	_	0	root	_	_

"""
QUICK = "--pipeline", "--set", "folds=1", "--learner", "linear", "--epochs", 2, "--threads", 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valid")
    trees = str(read_treebank(sample.path("dev.conllu"))) + "".join(map(RUNS_ON.format, "abcd"))
    (folder / "trees").write_text(trees)
    assert not ud_faults(folder / "trees")
    Pipeline(folds=1).fit(sample.path("train.conllu")).save(folder / "model")
    return folder


@pytest.mark.parametrize(
    "line",
    [
        ("crossval", "trees", "--folds", 2, "--given", "text", *QUICK),
        ("crossval", "trees", "--folds", 2, "--given", "words", *QUICK),
        ("crossval", "trees", "--folds", 2, "--given", "tags", *QUICK),
        ("select", "model", "trees"),
        ("parse", "model", "trees", "--retag", "--confidence"),
        ("convert", "trees"),
    ],
    ids=lambda line: " ".join(map(str, line[:6])),
)
def test_the_output_is_valid(line, run, folder, monkeypatch):
    monkeypatch.chdir(folder)
    run(*line, "-o", "out")
    assert not ud_faults("out")


@pytest.mark.parametrize("given", ["words", "tags"])
def test_crossval_leaves_no_empty_node_unattached(given, run, tmp_path):
    sentence = (
        "# sent_id = {0}\n# text = Me\n1\tMe\tI\tPRON\tPRP\t_\t0\troot\t1.1:nsubj\t_\n"
        "1.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t0:root\t_\n\n"
    )
    (tmp_path / "trees").write_text("".join(map(sentence.format, range(4))))
    assert not ud_faults(tmp_path / "trees")
    run("crossval", tmp_path / "trees", "--folds", 2, "--given", given, "--tagger", "-o", tmp_path / "out")
    assert not ud_faults(tmp_path / "out")
