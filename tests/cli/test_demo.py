import re
import shutil

import pytest

from rbmfeat import load, sample
from rbmfeat.core.files import write_text


def test_the_demo_runs_the_whole_job_and_leaves_nothing(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = run("demo").output
    scores = re.findall(r"(?:gold tags|raw text) +([\d.]+)", output)
    assert len(scores) == 3 and min(map(float, scores)) > 65
    assert re.search(r"farmer +farmer +NOUN +3 +nsubj", output) and "Epoch" not in output
    assert "model-labelled" in output and not list(tmp_path.iterdir())


def test_the_sample_replaces_no_file_of_the_user(run, tmp_path):
    (tmp_path / "dev.conllu").write_text("mine")
    assert "dev.conllu: would be replaced" in run("demo", "--keep", tmp_path, status=1).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_folder_of_data_and_the_files_made_from_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("treebanks", "text"):
        (tmp_path / "data" / folder).mkdir(parents=True)
    shutil.copy(sample.path("dev.conllu"), "data/treebanks/small-train.conllu")
    shutil.copy(sample.path("train.conllu"), "data/treebanks/trains-train.conllu")
    shutil.copy(sample.path("dev.conllu"), "data/treebanks/trains-test.conllu")
    write_text("data/text/own.txt.gz", sample.path("text.txt").read_text() + "zebra zebra zebra\n")
    assert "trains-test.conllu" in run("demo", "--data", "data", "--keep", "kept").stdout
    assert "zebra" in load("kept/bl+fw2.model").vectors_.words


@pytest.mark.parametrize(
    "names, message",
    [
        ([], "no training treebank"),
        (["train.conllu"], "no dev.conllu"),
        (["train.conllu", "dev.conllu"], "no text"),
    ],
)
def test_what_a_folder_lacks_is_named(names, message, run, tmp_path):
    for name in names:
        shutil.copy(sample.path(name), tmp_path)
    assert message in run("demo", "--data", tmp_path, status=1).stderr
