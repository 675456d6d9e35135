"""Each ready model: its card, what its file holds, and how well it parses."""

import json
import re
import struct
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

import rbmfeat
from rbmfeat import shipped
from rbmfeat.building.recipe import ModelRecipe
from rbmfeat.core.files import read_bytes
from rbmfeat.parser.treebank.tokens import raw_text

ROOT = Path(__file__).parents[2]
PRIVATE = re.compile(r"\w@\w|://\w|www\.\w|\w\.(com|org|net|edu|gov|uk)\b|(\d[-/:.,]?){5}", re.ASCII)
# A sentence, and the lemma of its root, the person and the place.
SENTENCES = {
    "en": ("Mary swam near Bristol.", "swim", "Mary", "Bristol"),
    "es": ("María vive en Sevilla.", "vivir", "María", "Sevilla"),
    "fr": ("Marie Dupont habite à Lyon.", "habiter", "Marie Dupont", "Lyon"),
    "pt": ("Maria Silva mora em Lisboa.", "morar", "Maria Silva", "Lisboa"),
    "ja": ("山田太郎は京都に住んでいる。", "住む", "山田太郎", "京都"),
    "zh": ("王明出生于北京。", "出生", "王明", "北京"),
}


class Ready(NamedTuple):
    code: str
    file: Path
    recipe: Path
    project: Path  # the folder of its pyproject.toml
    page: Path
    model: rbmfeat.Pipeline


@pytest.fixture(scope="module", params=[shipped.BUILT_IN, *shipped.PACKAGED])
def ready(request):
    code = request.param
    if code == shipped.BUILT_IN:
        file = shipped.of_language(code)
        paths = file.with_name("en.toml"), ROOT, ROOT / "docs/english-model.md"
    else:
        folder = ROOT / "models" / code
        file = folder / f"rbmfeat_{code}/{code}.model.zst"
        paths = folder / "recipe.toml", folder, folder / "README.md"
    return Ready(code, file, *paths, rbmfeat.load(file))


def strings_in(file):
    """Every string in a model's file, in lower case."""
    data = b"".join(read_bytes(file))
    end = 24 + struct.unpack_from("<Q", data, 16)[0]
    header = data[24:end].decode()
    strings = set(map(json.loads, set(re.findall(r'"(?:[^"\\]|\\.)*"', header))))
    for size, offset in re.findall(r'\["\|u1",\[(\d+)\],(\d+)\]', header):
        strings.update(
            data[end + int(offset) : end + int(offset) + int(size)].decode(errors="replace").split("\0")
        )
    return set(map(str.lower, strings))


def test_it_parses_a_sentence_and_finds_its_names(ready):
    text, lemma, person, place = SENTENCES[ready.code]
    (sentence,) = ready.model.parse_text(text)
    assert [word.lemma for word in sentence if word.deprel == "root"] == [lemma]
    assert [(name.type, name.text) for name in sentence.entities] == [("PER", person), ("LOC", place)]
    assert ready.model.language_ == ready.code and ready.model["entities"].types_ == ["LOC", "ORG", "PER"]


def test_its_card_is_in_the_file_and_its_credit_in_the_package(ready):
    recipe, card = tomllib.loads(ready.recipe.read_text("utf-8")), ready.model.describe()
    assert all(card[key] == recipe[key] for key in ("description", "licence", "data", "credit"))
    project = tomllib.loads((ready.project / "pyproject.toml").read_text("utf-8"))["project"]
    files = [file for pattern in project["license-files"] for file in ready.project.glob(pattern)]
    notices = "".join(file.read_text("utf-8") for file in files)
    assert not [work for work in card["credit"] if work not in notices]
    las = card["test_scores_from_text"]["las"]
    assert f"{las:.2f}" in ready.page.read_text("utf-8")
    assert re.search(rf"\| \[`{ready.code}`\].* {las:.1f} \|", (ROOT / "README.md").read_text("utf-8"))


def test_it_is_small(ready):
    assert ready.file.stat().st_size <= (22e6 if ready.code == shipped.BUILT_IN else 15e6)


def test_it_holds_no_path_address_long_number_or_sentence(ready, shared):
    strings = strings_in(ready.file)
    assert not [string for string in strings if re.match(r"(/|~/|[a-z]:\\)[a-z]+[/\\]\w", string)]
    treebank = ModelRecipe.read(ready.recipe, shared / "data").treebank("train")
    words = {word.lower() for word in treebank.column("FORM").strings}
    private = set(filter(PRIVATE.search, words))
    assert private and not private & strings and len(words & strings) > 5000
    assert not strings & {sentence.text.lower() for sentence in treebank if len(sentence) > 8}
    assert not list(filter(PRIVATE.search, ready.model.vectors_.words))


def test_it_scores_what_its_card_says(ready, shared):
    gold = ModelRecipe.read(ready.recipe, shared / "data").treebank("dev")
    scores = rbmfeat.evaluate_all(gold, ready.model.parse_text(raw_text(gold)))
    assert scores._asdict() == pytest.approx(ready.model.describe()["dev_scores_from_text"], abs=0.1)
