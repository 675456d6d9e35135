import pytest

from rbmfeat import read_treebank, sample
from rbmfeat.parser.sources import CodeFile

TREES = sample.path("dev.conllu")
CODE = """
from pathlib import Path

DATA_FILES = ["words.txt"]
WORDS = Path(__file__).with_name("words.txt").read_text().split()

def mine(token):
    return token.form in WORDS
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(CODE)
    (tmp_path / "words.txt").write_text("the")
    (tmp_path / "mine.feat").write_text("include bl\nb0.call(mine)\nset epochs 1\n")


@pytest.mark.parametrize("command", ["distil", "experiment"])
def test_cached_work_is_redone_when_the_code_or_its_data_changes(command, run, tmp_path):
    if command == "distil":
        run("train", TREES, "-o", "teacher", "--tagger", "-F", "mine.feat", "--code", "mine.py")
        arguments = "teacher", TREES, sample.path("text.txt"), "--words", 20, "--set", "folds=1"
    else:
        spec = f"[treebanks.a]\ntrain = '{TREES}'\ntest = '{TREES}'\n[grid]\nfeatures = 'mine'\n"
        (tmp_path / "spec.toml").write_text(spec)
        arguments = ("spec.toml",)

    def is_cached():
        return "1 cached" in run(command, *arguments, "-o", "out", "--code", "mine.py", "--jobs", 1).stderr

    assert not is_cached() and is_cached()
    (tmp_path / "mine.py").write_text(CODE.replace(" in ", " not in "))
    assert not is_cached()
    (tmp_path / "words.txt").write_text("dog")
    assert not is_cached()


def test_a_file_is_run_again_when_its_data_has_changed(tmp_path):
    word = read_treebank(TREES)[0][0]
    assert not CodeFile("mine.py")["mine"](word)
    (tmp_path / "words.txt").write_text(word.form)
    assert CodeFile("mine.py")["mine"](word)


@pytest.mark.parametrize(
    "code",
    [
        "sys.exit(0)",
        "def mine(token): sys.exit(0)",
        "class Mine(SymbolSource):\n  name = 'mine'\n  def of_words(self, _): sys.exit(0)\nmine = Mine()",
    ],
)
def test_sys_exit_is_no_success(code, run, tmp_path):
    (tmp_path / "mine.py").write_text(f"import sys\nfrom rbmfeat.parser.sources import SymbolSource\n{code}")
    result = run("train", TREES, "-o", "model", "-F", "mine.feat", "--code", "mine.py", status=1)
    assert "sys.exit(0)" in result.stderr
