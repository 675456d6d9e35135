from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbmfeat.errors import RbmfeatError
from rbmfeat.parser.treebank import Column, read_treebank, read_trees, treebank_from_string
from rbmfeat.parser.treebank.pseudoprojective import STRATEGIES, deprojectivise, projectivise
from tests.strategies import ancestors, conllu, crossing_words, head_lists

CROSSING = [2, 0, 1]


def trees_of(*sentences):
    return read_trees(treebank_from_string(conllu(*sentences)))


def arcs(trees):
    return list(zip(trees.heads.tolist(), trees.labels.values(), strict=True))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_both_directions_equal_maltparsers(strategy, shared):
    folder, name = shared / "maltparser" / "reference", strategy.replace("+", "_")
    original, lifted, lowered = (
        read_trees(read_treebank(folder / path))
        for path in ("input.conllu", f"pproj/{name}.proj.conllu.gz", f"pproj/{name}.deproj.conllu.gz")
    )
    assert arcs(projectivise(original, strategy)) == arcs(lifted)
    assert arcs(deprojectivise(lifted, strategy)) == arcs(lowered)


@pytest.mark.parametrize(
    "strategy, labels",
    [("head", "l1 l2 l3|l1"), ("path", "l1% l2 l3|"), ("head+path", "l1% l2 l3|l1")],
)
def test_the_marks_lead_back(strategy, labels):
    lifted = projectivise(trees_of(CROSSING), strategy)
    assert arcs(lifted) == list(zip([2, 0, 2], labels.split(), strict=True))
    assert arcs(deprojectivise(lifted, strategy)) == arcs(trees_of(CROSSING))


@given(head_lists(), st.sampled_from(STRATEGIES))
def test_lifted_trees_are_projective_and_projective_ones_unchanged(heads, strategy):
    lifted = projectivise(trees_of(heads), strategy)
    assert not crossing_words(lifted.heads.tolist())
    assert (arcs(lifted) == arcs(trees_of(heads))) == (not crossing_words(heads))


@given(head_lists(), st.sampled_from(STRATEGIES[1:]), st.data())
def test_lowering_any_marks_leaves_a_tree(heads, strategy, data):
    labels = [data.draw(st.sampled_from(["a", "a%", "a|", "a|a", "a|a%", "a|b"])) for _ in heads]
    lowered = deprojectivise(replace(trees_of(heads), labels=Column.of(labels)), strategy)
    assert all(ancestors(lowered.heads.tolist(), word + 1) for word in range(len(heads)))
    assert set(lowered.labels.values()) == {"a"}


def test_only_flagged_sentences_and_frequent_labels_are_marked():
    trees = trees_of(CROSSING, CROSSING)
    lifted = projectivise(trees, min_count=2, where=np.array([False, True]))
    assert (lifted.heads.tolist(), lifted.labels.values()) == ([2, 0, 1, 2, 0, 2], trees.labels.values())


def test_labels_that_look_marked_are_refused():
    with pytest.raises(RbmfeatError, match="mark lifted arcs"):
        projectivise(projectivise(trees_of(CROSSING)))
