import random

import pytest

from rbmfeat.vectors import WordRBM

NOUNS = ["boat", "gull", "pilot", "tide", "crane"]
VERBS = ["lifts", "follows", "meets", "passes", "hides"]
SMALL = {"dim": 8, "hidden": 6, "stacked": 4, "proposals": 10, "epochs": 2}


@pytest.fixture(scope="session")
def sentences():
    pick = random.Random(0).choice
    return [["The", pick(NOUNS), pick(VERBS), pick("123"), pick(NOUNS), "."] for _ in range(4000)]


@pytest.fixture(scope="session")
def text_file(sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "text.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return path


@pytest.fixture(scope="session")
def trained(sentences):
    return WordRBM(**SMALL).fit(sentences).vectors_
