"""A refusal says what to do, and comes before the work."""

import pytest

from rbmfeat import GenerativeParser, sample

TREES = sample.path("dev.conllu")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (("train", TREES, "--pipeline", "--set", "learning_rate=0.1"), "parser__learning_rate"),
        (("train", TREES, "--pipeline", "--set", "learning-rat=0.1"), "tagger__learning_rate"),
        (("train", TREES, "--set", "tagger__epochs=1"), "needs tagger to be set first"),
        (("distil", TREES, TREES, TREES, "--set", "epochs=3"), "parser__epochs"),
    ],
)
def test_a_wrong_setting_gets_the_right_hint(run, line, message):
    assert message in run(*line, "-o", "out", status=1).stderr


def test_an_output_with_too_long_a_name_is_refused_before_training(run):
    errors = run("train", TREES, "-o", "n" * 300, status=1).stderr
    assert "File name too long" in errors and "Epoch" not in errors


@pytest.mark.filterwarnings("ignore:.*learned little")
def test_select_says_which_models_serve(run):
    GenerativeParser(hidden=4, epochs=1).fit(TREES).save("model")
    assert "use a model with a transition parser" in run("select", "model", TREES, status=1).stderr
