"""Random trees, their classes, and kernel objects made from them."""

import itertools

import numpy as np
from hypothesis import strategies as st

from rbmfeat.ext.derivations import Stepper
from rbmfeat.ext.systems import TreeReader


@st.composite
def trees(draw, most=9):
    """A list of heads with one root word."""
    order = draw(st.permutations(range(1, draw(st.integers(1, most)) + 1)))
    heads = {order[0]: 0} | {word: draw(st.sampled_from(order[:i])) for i, word in enumerate(order) if i}
    return [heads[word] for word in sorted(heads)]


@st.composite
def projective_trees(draw, most=12):
    heads = [0] * draw(st.integers(1, most))

    def cover(first, last, head, whole):
        while first <= last:
            end = last if whole else draw(st.integers(first, last))
            top = draw(st.integers(first, end))
            heads[top - 1] = head
            cover(first, top - 1, top, False)
            cover(top + 1, end, top, False)
            first = end + 1

    cover(1, len(heads), 0, True)
    return heads


def crossings(heads):
    spans = [sorted(arc) for arc in enumerate(heads, 1)]
    pairs = itertools.permutations(enumerate(spans), 2)
    return [(i, j) for (i, (a, b)), (j, (c, d)) in pairs if a < c < b < d]


def is_two_planar(heads):
    crossing = crossings(heads)
    planes = itertools.product([0, 1], repeat=len(heads))
    return any(all(plane[i] != plane[j] for i, j in crossing) for plane in planes)


def is_tree(heads, single_root=True):
    def reaches_root(word):
        for _ in heads:
            word = word and heads[word - 1]
        return word == 0

    in_range = all(0 <= head <= len(heads) for head in heads)
    rooted = in_range and all(map(reaches_root, range(1, len(heads) + 1)))
    return rooted and (list(heads).count(0) == 1 or not single_root)


def stepper(system, heads):
    array = np.array(heads, np.int32)
    return Stepper(system.kernel(), TreeReader(array, np.zeros_like(array), np.array([0, len(heads)])))
