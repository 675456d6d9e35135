"""Files of format versions 3 to 5 keep their meaning. They must never be made anew."""

from pathlib import Path

import pytest

from rbmfeat import WordVectors, load
from tests.version_2.test_files import CONFIDENCE

TESTS = Path(__file__).parent
each_version = pytest.mark.parametrize("folder", [TESTS / f"version_{n}" for n in "345"], ids=list("345"))


@each_version
def test_a_pipeline_with_a_context_layer(folder):
    """It has all the stages, word vectors as an input of the layer, unique labels and respelling."""
    text = "The dogs don't sleep.  “Cafés” opened at 10.30!\n\nA FARMER SOLD THE HORSES."
    found = str(load(folder / "pipeline.model.xz").parse_text(text, confidence=True))
    expected = (folder / "pipeline.conllu").read_text("utf-8")
    assert CONFIDENCE.sub("", found) == CONFIDENCE.sub("", expected)
    confidences = [list(map(float, CONFIDENCE.findall(parsed))) for parsed in (found, expected)]
    assert confidences[0] == pytest.approx(confidences[1], abs=0.03)


@each_version
def test_vectors_equal_those_of_version_2(folder):
    new, old = (WordVectors.load(own / "words.vec") for own in (folder, TESTS / "version_2"))
    assert (new.words, new.matrix.tolist()) == (old.words, old.matrix.tolist())
