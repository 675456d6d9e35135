"""Regular expressions that cannot hang."""

import contextlib
import math
import re
import time
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbmfeat.core.caches import TypeCache
from rbmfeat.core.errors import RbmfeatError, quoted
from rbmfeat.parser.search.limits import MAX_CLASSES, MAX_UNROLLED, Allowance

_COUNT = re.compile(r"\{([\d\s]+)")
_REPEATED_GROUP = re.compile(r"\)[*+{\s#]")  # in verbose mode, a space or a comment may precede the sign
_BACK_REFERENCE = re.compile(r"\\[1-9]|\(\?P=")
_QUICK_STEPS = 1_000_000  # a few milliseconds
_GROUP = 256  # values between two looks at the clock, where each is sure to be quick


class Expression:
    """A regular expression in Python's syntax. The `regex` package runs it, since `re` cannot be stopped."""

    def __init__(self, source: str) -> None:
        import regex

        try:
            with warnings.catch_warnings(action="ignore"):  # of what later Pythons may read otherwise
                re.compile(source)
            self._compiled = regex.compile(source, regex.VERSION0)
        except (re.error, regex.error, OverflowError, ValueError) as error:
            raise RbmfeatError(f"not a regular expression: {getattr(error, 'msg', error)}") from None
        except RecursionError:
            raise RbmfeatError("the regular expression is nested too deeply") from None
        self.source = source
        self._quick_length = _quick_length(source)
        self._known = TypeCache()

    def matches(self, values: Sequence[str], seconds: Allowance) -> NDArray[np.bool_]:
        """Per distinct value, whether the expression matches all of it. The time comes out of `seconds`."""
        found = self._known.look_up(values, lambda new: [np.array(self._tried(new, seconds), bool)])
        return found.tables[0].take(found.rows)

    def _tried(self, values: Sequence[str], seconds: Allowance) -> list[bool]:
        found: list[bool] = []
        deadline = time.thread_time() + seconds.left
        for start in range(0, len(values), _GROUP):
            group = values[start : start + _GROUP]
            if max(map(len, group)) <= self._quick_length and time.thread_time() < deadline:
                found += map(bool, map(self._compiled.fullmatch, group))  # a timeout costs ten times this
            else:
                found += (self._matches_before(deadline, value) for value in group)
        seconds.left = deadline - time.thread_time()
        return found

    def _matches_before(self, deadline: float, value: str) -> bool:
        left = deadline - time.thread_time()
        if left > 0:
            with contextlib.suppress(TimeoutError, MemoryError):
                return self._compiled.fullmatch(value, timeout=left) is not None
        cause = f"the regular expression {quoted(self.source)} is past the limit of work at {quoted(value)}"
        raise RbmfeatError(f"{cause}; avoid a repetition within a repetition")


def check_sizes(sources: Sequence[str]) -> None:
    """Refuses expressions that together would take long to compile, which no timeout covers."""
    if sum(source.count("[") for source in sources) > MAX_CLASSES:
        raise RbmfeatError(f"the regular expressions are past the limit of {MAX_CLASSES} classes in brackets")
    if sum(map(_unrolled_length, sources)) > MAX_UNROLLED:
        raise RbmfeatError("the counts of repetition in the regular expressions are past the limit")


def _unrolled_length(source: str) -> int:
    """At least the length that the expression has when `regex` writes its counted repetitions out."""
    length = len(source)
    for count in _COUNT.findall(source):
        times = int("0" + "".join(count.split()).lstrip("0")[:20])
        length = min(length * max(times, 1), MAX_UNROLLED + 1)
    return length


def _quick_length(source: str) -> float:
    """A length of value up to which a match is sure to be quick, or -1.

    Unless a group is repeated, a path through the expression makes each choice once: one of two at | or ?,
    and one of the value's length at a repetition. A back reference may cost that length too. Signs that are
    escaped only make the bound more careful.
    """
    repetitions = sum(map(source.count, "*+{")) + len(_BACK_REFERENCE.findall(source))
    doublings = sum(map(source.count, "|?"))
    spare = math.log2(_QUICK_STEPS / (len(source) + 1)) - doublings
    if spare < 0 or _REPEATED_GROUP.search(source):
        return -1
    return 2 ** (spare / max(repetitions, 1)) - 1
