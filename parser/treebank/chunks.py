"""Noun chunks, by the tags and labels of Universal Dependencies.

A chunk is a noun, a name or a pronoun with its determiners, numbers, adjectives, possessors and the other
parts of its name. It has no preposition, conjunct or clause after it, and no chunk lies within another.
"""

from collections.abc import Sequence
from typing import NamedTuple

_NOMINAL_TAGS = ("NOUN", "PROPN", "PRON")
_NOMINAL_LABELS = ("nsubj", "obj", "iobj", "obl", "nmod", "appos")  # which tell, where there are no tags
_MODIFIERS = ("det", "amod", "nummod", "clf", "compound", "flat", "fixed", "goeswith")
_BEFORE_ONLY = ("nmod:poss", "nmod:desc")  # as in `Ann's boat` and `Captain Lund`
_IN_MODIFIERS = (*_MODIFIERS, "advmod", "case", "cc", "conj", "punct")


class Chunk(NamedTuple):
    """The words first : end of a sentence, from 0. The others depend on `root`."""

    first: int
    end: int
    root: int


def noun_chunks(tags: Sequence[str], parents: Sequence[int], labels: Sequence[str]) -> list[Chunk]:
    """The chunks of one tree, in order. `parents` has each word's head, from 0, or -1 for a root.

    Examples
    --------
    >>> noun_chunks(["ADP", "DET", "NOUN"], [2, 2, -1], ["case", "det", "root"])
    [Chunk(first=1, end=3, root=2)]
    """
    kinds = [label.partition(":")[0].lower() for label in labels]
    top_down = _top_down(parents)
    owners = [-1] * len(parents)  # per word, the root of the chunk that it would belong to
    for word in top_down:
        parent = parents[word]
        owner = owners[parent] if parent >= 0 else -1
        is_modifier = kinds[word] in (_MODIFIERS if owner == parent else _IN_MODIFIERS)
        is_possessor = labels[word] in _BEFORE_ONLY and word < parent
        if owner >= 0 and (is_modifier or is_possessor):
            owners[word] = owner
        elif tags[word] in _NOMINAL_TAGS or (tags[word] in ("_", "") and kinds[word] in _NOMINAL_LABELS):
            owners[word] = -1 if kinds[word] in ("expl", "fixed") else word

    chunks, is_taken = [], [False] * len(parents)
    for root in top_down:
        if owners[root] == root and not is_taken[root]:
            first = _first_word(root, owners, parents, kinds, is_taken)
            end = _end(root, owners, parents, kinds, is_taken)
            is_taken[first:end] = [True] * (end - first)
            chunks.append(Chunk(first, end, root))
    return sorted(chunks)


def _top_down(parents: Sequence[int]) -> list[int]:
    """The words below the roots, each after its head."""
    children: dict[int, list[int]] = {}
    for word, parent in enumerate(parents):
        children.setdefault(parent, []).append(word)
    words = children.get(-1, [])
    for word in words:  # which grows as it is read
        words += children.get(word, [])
    return words


def _first_word(
    root: int, owners: list[int], parents: Sequence[int], kinds: list[str], taken: list[bool]
) -> int:
    """The chunk's leftmost modifier. Whatever else of the subtree stands after that comes along."""
    first = reach = root  # the leftmost head of the words passed, which must be passed in its turn
    for word in range(root - 1, -1, -1):
        if taken[word] or not 0 <= parents[word] <= root:
            break
        reach = min(reach, parents[word])
        if owners[word] == root and reach >= word and kinds[word] not in ("case", "cc"):
            first = word
    return first


def _end(root: int, owners: list[int], parents: Sequence[int], kinds: list[str], taken: list[bool]) -> int:
    """Past the modifiers that follow without a break. A comma or a bracket before an adjective is one."""
    end = root + 1
    for word in range(root + 1, len(owners)):
        if taken[word] or owners[word] != root or (kinds[word] == "punct" and kinds[parents[word]] == "amod"):
            break
        if kinds[word] not in ("punct", "cc"):
            end = word + 1
    return end
