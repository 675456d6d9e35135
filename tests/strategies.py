"""Random trees and tables, and plain-Python readings of them."""

from hypothesis import strategies as st

values = st.text("ab_#é語-.1 ", min_size=1, max_size=12).map(lambda text: text.strip() or "_")


@st.composite
def head_lists(draw, max_words=12):
    """The heads of any tree: not always projective, and with one or more root words."""
    order = draw(st.permutations(range(1, draw(st.integers(1, max_words)) + 1)))
    heads = {word: draw(st.sampled_from([*order[:i][::-1], 0])) for i, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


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
