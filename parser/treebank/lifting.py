"""MaltParser's other ways of making one tree projective: covered roots, and lifting the deepest arc first.

A root is covered if an arc spans it and all that depends on it, as often happens to punctuation. The usual
way, which treats it as any other word and lifts the shortest arc first, is in ext/transition/trees.pyx.
"""

from rbmfeat.core.workers import poll

COVERED_ROOTS = ("none", "ignore", "left", "right", "head")
LIFTING_ORDERS = ("shortest", "deepest")


class LiftedTree:
    """One sentence while its arcs are moved. Words count from 1, and 0 is the root.

    Attributes
    ----------
    heads : list of int
        Each word's head; the first entry stands for the root.
    lifted, passed, covered : set of int
        The words whose arc was lifted, those that an arc was lifted over, and the covered roots.
    """

    def __init__(self, heads: list[int]) -> None:
        self.heads = [0, *heads]
        self.words = range(1, len(self.heads))
        self.lengths = [abs(word - head) for word, head in enumerate(self.heads)]  # before any move
        self.lifted: set[int] = set()
        self.passed: set[int] = set()
        self.covered: set[int] = set()

    def attach_covered_roots(self, end: str) -> None:
        """Each goes to the "left" end, "right" end or "head" of the first word's arc that covers it."""
        for word in self.words:
            self._attach_under(word, end)

    def lift(self, order: str, ignore_covered_roots: bool) -> None:
        """Moves crossing arcs up, a step at a time, until none is left. Ties go to the leftmost word."""
        while crossing := self._crossing():
            poll()
            if order == "deepest":
                word = max(crossing, key=lambda word: len(self._ancestors(word)))
            else:
                word = min(crossing, key=self.lengths.__getitem__)
            if ignore_covered_roots and self._attach_under(word, "head"):
                continue
            self.lifted.add(word)
            self.passed.add(self.heads[word])
            self.heads[word] = self.heads[self.heads[word]]
        if ignore_covered_roots:  # they were attached only to be out of the way
            for word in self.covered:
                self.heads[word] = 0

    def _attach_under(self, word: int, end: str) -> bool:
        """Attaches the roots that this word's arc covers, and says whether there were any."""
        head = self.heads[word]
        left, right = sorted([word, head])
        roots = [
            inner for inner in range(left + 1, right) if self.heads[inner] == 0 and inner not in self.lifted
        ]
        if head == 0 or not roots:
            return False
        outside = [other for other in self.words if not left < other < right]
        reaching_out = {ancestor for other in outside for ancestor in self._ancestors(other)}
        covered = [root for root in roots if root not in reaching_out]
        for root in covered:
            self.heads[root] = {"left": left, "right": right, "head": head}[end]
        self.covered.update(covered)
        return bool(covered)

    def _crossing(self) -> list[int]:
        """The words whose arc spans a word that their head does not dominate."""
        above = [set(self._ancestors(word)) for word in range(len(self.heads))]

        def crosses(word: int, head: int) -> bool:
            return any(head not in above[inner] for inner in range(min(word, head) + 1, max(word, head)))

        return [word for word in self.words if self.heads[word] and crosses(word, self.heads[word])]

    def _ancestors(self, word: int) -> list[int]:
        found = []
        while word := self.heads[word]:
            found.append(word)
        return found
