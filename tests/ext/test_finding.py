"""Listing a template's rows gives the parses that hashing its features does."""

from dataclasses import replace

import numpy as np
import pytest

from rbmfeat import Parser, read_treebank, sample
from rbmfeat.ext.transition import finding
from rbmfeat.parser.sources import Batch

TRAIN, DEV = read_treebank(sample.path("train.conllu")), read_treebank(sample.path("dev.conllu"))
FEW_VALUES = ["s0.form", "s0.upos:b0.upos:b1.upos", "s0.ldep.deprel:s0.nleft", "s1.exists:b0.form.suffix2"]
MANY_VALUES = ["s0.form:b0.form:b1.form:s1.form"]


@pytest.fixture(scope="module")
def parser():
    return Parser([*FEW_VALUES, *MANY_VALUES], epochs=2).fit(TRAIN)


def test_templates_with_few_values_are_listed_while_there_is_room(parser, monkeypatch):
    table = parser.classifier_.features.table
    sizes = finding.listing_sizes(table)
    assert np.count_nonzero(sizes) == len(FEW_VALUES) and len(sizes) == len(FEW_VALUES) + 1
    monkeypatch.setattr(finding, "MOST_IN_ALL", sum(sizes) - 1)
    assert np.count_nonzero(finding.listing_sizes(table)) == len(FEW_VALUES) - 1


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("room", [0, 1000])
def test_listings_change_no_decision(parser, monkeypatch, beam, room):
    listed = parser.classifier_
    monkeypatch.setattr(finding, "MOST_IN_ALL", room)
    hashed = replace(listed)
    inputs, _ = listed.encode(Batch(DEV))
    expected = hashed.decide(inputs, beam, confidence=True)
    np.testing.assert_array_equal(listed.decide(inputs, beam, confidence=True), expected)
