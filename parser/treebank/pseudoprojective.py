"""Pseudo-projective parsing (Nivre and Nilsson 2005): lift crossing arcs, note it in the labels, undo it.

The marks are MaltParser's. A lifted word's label `dep` becomes `dep|` (path) or `dep|h` (head, head+path),
where h is the label of its original head; a word that it was lifted over gains `%` (path, head+path).
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from rbmfeat.errors import RbmfeatError, choose, quoted
from rbmfeat.ext.trees import lift
from rbmfeat.parser.treebank.table import Column
from rbmfeat.parser.treebank.trees import Trees
from rbmfeat.workers import poll

STRATEGIES = ("baseline", "head", "path", "head+path")


def projectivise(
    trees: Trees, strategy: str = "head", min_count: int = 1, where: NDArray[np.bool_] | None = None
) -> Trees:
    """Projective trees, in the sentences flagged by `where` or in all.

    A marked label that would occur fewer than `min_count` times is left unmarked: a classifier could not
    learn it, and each label widens every row of weights.
    """
    strategy = choose("pseudo-projective strategy", strategy, STRATEGIES)
    heads, passed = lift(trees.heads, trees.starts, poll)
    if where is not None:
        heads = np.where(trees.per_word(where), heads, trees.heads)
        passed &= trees.per_word(where)
    if strategy == "baseline":
        return Trees(heads, trees.labels, trees.starts)
    for label in filter(is_marked, trees.labels.strings):
        raise RbmfeatError(f"the label {quoted(label)} holds | or ends in %, which mark lifted arcs")
    plain = trees.labels.values()
    labels = plain.copy()
    original_heads = trees.per_word(trees.starts[:-1]) + trees.heads - 1
    for word in np.flatnonzero(heads != trees.heads):
        labels[word] += "|" + plain[original_heads[word]] * ("head" in strategy)
    if "path" in strategy:
        for word in np.flatnonzero(passed):
            labels[word] += "%"
    counts = Counter(labels)
    kept = [
        marked if counts[marked] >= min_count else label for marked, label in zip(labels, plain, strict=True)
    ]
    return Trees(heads, Column.of(kept), trees.starts)


def deprojectivise(trees: Trees, strategy: str = "head") -> Trees:
    """Lowers each lifted arc to the head that its marks point to, and removes the marks."""
    strategy = choose("pseudo-projective strategy", strategy, STRATEGIES)
    if strategy == "baseline":
        return trees
    ids, strings = trees.labels
    lifted = np.array(["|" in label for label in strings], bool)[ids]
    heads = trees.heads.copy()
    for sentence in np.flatnonzero(trees.any_word(lifted)):
        words = slice(*trees.starts[sentence : sentence + 2])
        heads[words] = _lower(heads[words].tolist(), [strings[i] for i in ids[words].tolist()], strategy)
    plain = Column.of([unmarked(label) for label in strings])
    return Trees(heads, Column(plain.ids[ids], plain.strings), trees.starts)


def is_marked(label: str) -> bool:
    return "|" in label or label.endswith("%")


def unmarked(label: str) -> str:
    return label.removesuffix("%").partition("|")[0]


def _lower(heads: list[int], labels: list[str], strategy: str) -> list[int]:
    heads, labels = [0, *heads], ["", *labels]
    children: list[list[int]] = [[] for _ in heads]
    for word in range(1, len(heads)):
        children[heads[word]].append(word)

    def below(word: int, follow: Callable[[int], bool]) -> Iterator[int]:
        """The candidates for `word`'s head: breadth first under its present head, nearest to it first."""
        queue = deque([heads[word]])
        while queue:
            for child in sorted(children[queue.popleft()], key=lambda node: (abs(node - word), node)):
                if child != word and follow(child):
                    yield child
                    queue.append(child)

    def on_path(node: int) -> bool:
        return labels[node].endswith("%")

    def target(word: int) -> int | None:
        wanted = labels[word].removesuffix("%").partition("|")[2]
        candidates = below(word, on_path if "path" in strategy else lambda _: True)
        if strategy == "path":
            return next((node for node in candidates if not any(map(on_path, children[node]))), None)
        return next((node for node in candidates if unmarked(labels[node]) == wanted), None)

    waiting = [word for word in range(1, len(heads)) if "|" in labels[word]]
    for _ in range(2):  # a word's true head may come into reach only when another arc has been lowered
        for word in waiting.copy():
            if (head := target(word)) is not None:
                children[heads[word]].remove(word)
                children[head].append(word)
                heads[word] = head
                waiting.remove(word)
    return heads[1:]
