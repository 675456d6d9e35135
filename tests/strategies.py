"""Random trees and tables, and plain-Python readings of them."""

import itertools

from hypothesis import strategies as st

values = st.text("ab_#é語-.1 ", min_size=1, max_size=12).map(lambda text: text.strip() or "_")


@st.composite
def head_lists(draw, most=12, single_root=False):
    """The heads of any tree, projective or not."""
    order = draw(st.permutations(range(1, draw(st.integers(1, most)) + 1)))
    root = [] if single_root else [0]
    heads = {word: draw(st.sampled_from(order[:i][::-1] + root)) if i else 0 for i, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


def trees(most=9):
    return head_lists(most, single_root=True)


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


@st.composite
def tables(draw):
    """Sentences, each a list of rows of ten CoNLL-U values."""
    return [
        [
            [str(i), draw(values), "_", draw(values), "_", "_", str(head), "dep", "_", draw(values)]
            for i, head in enumerate(heads, 1)
        ]
        for heads in draw(st.lists(head_lists(5), max_size=5))
    ]


def text_of(table):
    return "".join("".join("\t".join(row) + "\n" for row in rows) + "\n" for rows in table)


def conllu(*head_lists):
    """Sentences with these heads, in which word i is "wi" and has the label "li"."""
    return text_of(
        [
            [str(i), f"w{i}", "_", "X", "X", "_", str(head), f"l{i}", "_", "_"]
            for i, head in enumerate(heads, 1)
        ]
        for heads in head_lists
    )


def ancestors(heads, word):
    """The words above `word`, ending with 0; or None if its heads never reach the root."""
    chain = []
    while word:
        word = heads[word - 1]
        if word in chain or not 0 <= word <= len(heads):
            return None
        chain.append(word)
    return chain


def crossing_words(heads):
    """The words whose arc spans a word that their head does not dominate."""
    return [
        word
        for word, head in enumerate(heads, 1)
        if any(head not in ancestors(heads, i) for i in range(min(word, head) + 1, max(word, head)))
    ]


def crossings(heads):
    spans = [sorted(arc) for arc in enumerate(heads, 1)]
    pairs = itertools.permutations(enumerate(spans), 2)
    return [(i, j) for (i, (a, b)), (j, (c, d)) in pairs if a < c < b < d]


def is_two_planar(heads):
    crossing = crossings(heads)
    planes = itertools.product([0, 1], repeat=len(heads))
    return any(all(plane[i] != plane[j] for i, j in crossing) for plane in planes)


def is_tree(heads, single_root=True):
    rooted = all(ancestors(heads, word + 1) for word in range(len(heads)))
    return rooted and (list(heads).count(0) == 1 or not single_root)
