"""How much a request may ask for, so that none hangs. docs/search.md states these figures."""

import math
import re
import time
import warnings
from collections.abc import Sequence

from rbmfeat.core.errors import RbmfeatError, quoted

MAX_CHARACTERS = 100_000
MAX_NODES = 20  # of the pattern and any one `with` or `without`
MAX_CONDITIONS = 200  # blocks, clauses, features and regular expressions
MAX_UNROLLED = 1_000_000  # an expression's length times its counts of repetition
MAX_TABLE_ROWS = 5_000_000

# Each is a reserve to begin with, and what every word that is searched adds to it.
STEPS = 200_000_000, 2_000
MATCHES = 2_000_000, 50
EXPRESSION_SECONDS = 2, 50e-6

_NARROW = "tie the nodes together by edges or order, or describe them more narrowly"
_COUNT = re.compile(r"\{([\d\s]+)")


class Allowance:
    """An amount that work uses up and words refill. What a batch leaves is kept, up to the reserve."""

    def __init__(self, reserve: float, per_word: float, refusal: str) -> None:
        self.left = reserve
        self._reserve, self._per_word, self._refusal = reserve, per_word, refusal

    def refill(self, words: int) -> None:
        self.left = min(self.left, self._reserve) + words * self._per_word

    def spend(self, amount: float) -> None:
        self.left -= amount
        if self.left < 0:
            raise RbmfeatError(self._refusal)


class Budget:
    """The allowances of one search, which last through all its files."""

    def __init__(self) -> None:
        work = "the request is past the limit of work, {:,} steps and {:,} more a word".format(*STEPS)
        many = "the request is past the limit of {:,} matches and {:,} more a word".format(*MATCHES)
        self.steps = Allowance(*STEPS, f"{work}; {_NARROW}")
        self.matches = Allowance(*MATCHES, f"{many}; only count them, or {_NARROW}")
        self.seconds = Allowance(*EXPRESSION_SECONDS, "a regular expression is past the limit of work")

    def refill(self, words: int) -> None:
        for allowance in (self.steps, self.matches, self.seconds):
            allowance.refill(words)


class Expression:
    """A regular expression in Python's syntax. The `regex` package runs it, since `re` cannot be stopped."""

    def __init__(self, source: str) -> None:
        import regex

        # `regex` writes counted repetitions out as it compiles, which no timeout covers.
        counts = (int("0" + "".join(count.split())[:20]) for count in _COUNT.findall(source))
        if len(source) * math.prod(max(count, 1) for count in counts) > MAX_UNROLLED:
            raise RbmfeatError("the counts of repetition in this regular expression are past the limit")
        self.source = source
        try:
            with warnings.catch_warnings(action="ignore"):  # of what later Pythons may read otherwise
                re.compile(source)
            self._compiled = regex.compile(source, regex.VERSION0)
        except (re.error, regex.error, OverflowError, ValueError) as error:
            raise RbmfeatError(f"not a regular expression: {getattr(error, 'msg', error)}") from None
        except RecursionError:
            raise RbmfeatError("the regular expression is nested too deeply") from None

    def matches(self, values: Sequence[str], seconds: Allowance) -> list[bool]:
        """Per value, whether the expression matches all of it. The processor time comes out of `seconds`."""
        found = []
        now = time.thread_time()
        deadline = now + seconds.left
        for value in values:
            try:
                found.append(self._compiled.fullmatch(value, timeout=deadline - now) is not None)
                now = time.thread_time()
            except (TimeoutError, MemoryError):
                now = deadline
            if now >= deadline:
                cause = f"the regular expression {quoted(self.source)} is past the limit of work"
                raise RbmfeatError(f"{cause} at {quoted(value)}; avoid a repetition within a repetition")
        seconds.left = deadline - now
        return found
