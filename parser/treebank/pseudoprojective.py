"""Pseudo-projective parsing (Nivre and Nilsson 2005): lift crossing arcs, note it in the labels, undo it.

The marks are MaltParser's. A lifted word's label `dep` becomes `dep|` (path) or `dep|h` (head, head+path),
where h is the label of its original head; a word that it was lifted over gains `%` (path, head+path).
A covered root that was given a head gains `|null`.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.errors import RbmfeatError, choose, quoted
from rbmfeat.core.workers import poll
from rbmfeat.ext.transition.trees import lift
from rbmfeat.parser.treebank.columns import Column
from rbmfeat.parser.treebank.lifting import COVERED_ROOTS, LIFTING_ORDERS, LiftedTree
from rbmfeat.parser.treebank.trees import Trees

STRATEGIES = ("baseline", "head", "path", "head+path")

_ATTACHING = ("left", "right", "head")  # the places for covered roots that give them a head
_COVERED = "|null"


def projectivise(
    trees: Trees,
    strategy: str = "head",
    min_count: int = 1,
    where: NDArray[np.bool_] | None = None,
    covered_root: str = "none",
    order: str = "shortest",
) -> Trees:
    """Projective trees, in the sentences flagged by `where` or in all.

    A marked label that would occur fewer than `min_count` times is left unmarked: a classifier could not
    learn it, and each label widens every row of weights. `covered_root` and `order` are MaltParser's -pcr and
    -plo; covered roots are attached in all sentences.
    """
    strategy = choose("pseudo-projective strategy", strategy, STRATEGIES)
    covered_root = choose("place for covered roots", covered_root, COVERED_ROOTS)
    order = choose("lifting order", order, LIFTING_ORDERS)
    if where is None:
        where = np.ones(len(trees.starts) - 1, bool)
    heads, lifted, passed, covered = _moved(trees, where, covered_root, order)
    if not has_marks(strategy, covered_root):
        return Trees(heads, trees.labels, trees.starts)
    if marked := next(filter(is_marked, trees.labels.strings), None):
        raise RbmfeatError(f"the label {quoted(marked)} holds | or ends in %, which mark lifted arcs")
    plain = trees.labels.values()
    labels = plain.copy()
    if strategy != "baseline":
        original_heads = trees.per_word(trees.starts[:-1]) + trees.heads - 1
        for word in np.flatnonzero(lifted & ~covered):
            labels[word] += f"|{plain[original_heads[word]]}" if "head" in strategy else "|"
    if "path" in strategy:
        for word in np.flatnonzero(passed & ~covered):
            labels[word] += "%"
    counts = Counter(labels)
    labels = [new if counts[new] >= min_count else old for new, old in zip(labels, plain, strict=True)]
    if covered_root in _ATTACHING:
        for word in np.flatnonzero(covered):
            labels[word] += _COVERED
    return Trees(heads, Column.of(labels), trees.starts)


def _moved(
    trees: Trees, where: NDArray[np.bool_], covered_root: str, order: str
) -> tuple[NDArray[np.int32], NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
    """Per word: its new head, and whether it was lifted, was lifted over, and is a covered root."""
    heads, passed = lift(trees.heads, trees.starts, poll)
    if (covered_root, order) == ("none", "shortest"):
        chosen = trees.per_word(where)
        heads = np.where(chosen, heads, trees.heads)
        return heads, heads != trees.heads, passed & chosen, np.zeros(len(heads), bool)
    has_crossing = trees.any_word(heads != trees.heads)
    heads = trees.heads.copy()
    lifted, passed, covered = np.zeros((3, len(heads)), bool)
    for sentence in np.flatnonzero(has_crossing):
        start, end = trees.starts[sentence : sentence + 2]
        tree = LiftedTree(heads[start:end].tolist())
        if covered_root in _ATTACHING:
            tree.attach_covered_roots(covered_root)
        if where[sentence]:
            tree.lift(order, ignore_covered_roots=covered_root == "ignore")
        heads[start:end] = tree.heads[1:]
        for flags, words in (lifted, tree.lifted), (passed, tree.passed), (covered, tree.covered):
            flags[[start + word - 1 for word in words]] = True
    return heads, lifted, passed, covered


def deprojectivise(trees: Trees, strategy: str = "head", covered_root: str = "none") -> Trees:
    """Lowers each lifted arc to the head that its marks point to, and removes the marks."""
    strategy = choose("pseudo-projective strategy", strategy, STRATEGIES)
    if choose("place for covered roots", covered_root, COVERED_ROOTS) in _ATTACHING:
        is_root = trees.labels.flags(lambda label: label.endswith(_COVERED))
        labels = trees.labels.mapped(lambda label: label.removesuffix(_COVERED))
        trees = Trees(np.where(is_root, np.int32(0), trees.heads), labels, trees.starts)
    if strategy == "baseline":
        return trees
    ids, strings = trees.labels
    heads = trees.heads.copy()
    for sentence in np.flatnonzero(trees.any_word(trees.labels.flags(lambda label: "|" in label))):
        words = slice(*trees.starts[sentence : sentence + 2])
        heads[words] = _lower(heads[words].tolist(), [strings[i] for i in ids[words].tolist()], strategy)
    return Trees(heads, trees.labels.mapped(unmarked), trees.starts)


def has_marks(strategy: str, covered_root: str) -> bool:
    """Whether `projectivise` changes labels."""
    return strategy != "baseline" or covered_root in _ATTACHING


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
